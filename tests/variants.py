"""Variants of a claim's example: with one more action, and with periodic sequences. They may miss the hypotheses."""

from fractions import Fraction
from itertools import product

import numpy as np

from verify.evaluation.sequences import followed

#: How an array gets its new entries: 0, those of the last action, or those of the identity matrix.
PADDINGS = ("zeros", "copy", "identity")
#: The values in one period, as multiples of a sequence's first value.
WAVES = [(1, -1), (1, Fraction(1, 2), 0), (1, 2), (Fraction(1, 2), 1)]


def _fractions(value):
    return np.frompyfunc(Fraction, 1, 1)(np.array(value, dtype=object))


def _padded(value, axes, padding):
    """One longer in each of its last axes."""
    array = _fractions(value)
    widths = [(0, 0)] * (array.ndim - axes) + [(0, 1)] * axes
    longer = np.pad(array, widths, "edge" if padding == "copy" else "constant")
    if padding == "identity":
        longer[(..., *[-1] * axes)] = 1
    return longer.tolist()


def _indexed(statement, witness):
    """The keys whose values have axes of actions, and how many."""
    quantities = {key: statement.vocabulary.get(f".{key}") or statement.vocabulary.get(key) for key in witness}
    return {key: len(quantity.parameters) for key, quantity in quantities.items() if quantity and quantity.parameters}


def _grown(statement, witness, paddings):
    grown = {key: _padded(witness[key], axes, paddings[key]) for key, axes in _indexed(statement, witness).items()}
    if "start" in witness:
        grown["start"] = _padded(witness["start"], 1, "copy")
    if "density" in witness:
        grown["density"] = [box | {"centre": _padded(box["centre"], 1, "copy")} for box in witness["density"]]
    return witness | grown


def with_one_more_action(statement, witness, faults):
    """Each array is padded in the way that leaves the fewest `faults`, one array after another."""
    keys = _indexed(statement, witness)

    def count(paddings):
        return faults(_grown(statement, witness, paddings))

    paddings, least = None, np.inf
    for padding in reversed(PADDINGS):
        if least and (found := count(trial := dict.fromkeys(keys, padding))) <= least:
            paddings, least = trial, found
    for key, padding in product(keys, PADDINGS):
        if least and padding != paddings[key] and (found := count(trial := paddings | {key: padding})) < least:
            paddings, least = trial, found
    return _grown(statement, witness, paddings)


def with_periodic_sequences(statement, witness):
    """Each sequence that follows no law goes on from its first value in a wave: all of them together, then singly."""
    free = [name[1:] for name, law in followed(statement).items() if law is None and name[1:] in witness]
    groups = dict.fromkeys([tuple(free), *((key,) for key in free)]) if free else ()
    for keys, wave in product(groups, WAVES):
        variant = witness | {"period": len(wave)}
        for key in free:
            listed = list(_fractions(witness[key]))
            first = listed[0] if np.any(listed[0]) else listed[0] + 1
            repeating = [first * factor for factor in wave] if key in keys else [listed[-1]] * len(wave)
            variant[key] = np.array([listed[0], *repeating], dtype=object).tolist()
        yield variant
