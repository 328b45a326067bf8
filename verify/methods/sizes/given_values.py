"""The evidence that a user's game and parameters give before any method runs."""

from typing import Any

from verify.claims.statement import Statement
from verify.evidence.records import GivenValues, HypothesisStatus
from verify.language import tree
from verify.language.tree import COMPARISONS
from verify.methods.sizes.fixed_values import FixedValues, on_small_steps
from verify.methods.sizes.greatest_step import greatest_step

_ALWAYS_SHOWN = ("n", "m", "a_max", "c", "gap_min", "gap_max", "s", "eps", "delta", "lam")


def given_values(statement: Statement) -> GivenValues:
    if not statement.game and not statement.fixed:
        return GivenValues(tuple(map(HypothesisStatus, statement.hypotheses)), on_small_steps=on_small_steps(statement))
    given = FixedValues(statement)
    statuses = given.hypotheses()
    left_open = (status.sentence for status in statuses if status.holds is None)
    undetermined = [sentence for sentence in left_open if statement.game and not given.free(sentence.formula)]
    return GivenValues(statuses, _quantities(given), tuple(undetermined), on_small_steps(statement))


def _quantities(given: FixedValues) -> dict[str, Any]:
    statement, vocabulary = given.statement, given.vocabulary
    written = (part.name for formula in statement.formulas for part in formula.walk() if part.op == "name")
    builtin = [name for name in (*_ALWAYS_SHOWN, *written) if name[0] != "." and vocabulary.get(name)]
    meanings = {name: tree.name(name) for name in builtin if not vocabulary[name].parameters}
    meanings |= {name: meaning.body for name, meaning in statement.own.items() if not meaning.parameters}
    values = {name: given.value(expr) for name, expr in meanings.items() if not statement.misreads(expr)}
    values = statement.beside_own(values | {"eps_max": greatest_step(given), "bound": _bound(given)}, values)
    return {name: value for name, value in values.items() if value is not None and not isinstance(value, bool)}


def _bound(given: FixedValues) -> Any:
    """The fixed side of the first conclusion that compares something free with something fixed."""
    for sentence in given.statement.conclusions:
        body = sentence.formula.args[0] if sentence.formula.is_bind("all") else sentence.formula
        for part in tree.conjuncts(tree.peeled(body)[1]):
            fixed = [side for side in part.args if not given.free(side) and not side.free]
            if part.op in COMPARISONS and len(fixed) == 1 and tree.constant(fixed[0]) is None:
                return given.value(fixed[0])
    return None
