"""A witness, worked out so that a reader can follow it with a pencil. Each value is computed anew from the witness."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from verify.claims.statement import Sentence, Statement
from verify.errors import InputError
from verify.evaluation.judging import VIOLATES, Judgement
from verify.evaluation.sequences import followed
from verify.evidence.value_text import cycle_text, limit_cycle_text
from verify.exposition.numbers import is_exact, is_number, number
from verify.exposition.rewriting import renamed
from verify.exposition.statements import Asserted, asserted, sentence_math
from verify.exposition.typesetting import assignment, assignments, quantified, template, typeset, valued
from verify.games.game import ONE_POPULATION
from verify.language import tree
from verify.language.parser import parse
from verify.language.tree import Expr, Index
from verify.methods.search import evaluate, judge
from verify.methods.stored_witness import without_hypothesis
from verify.results.blocks import Block, Display, Inline, Math, Numbered, aside, joined, listed, say

CaseValues = Mapping[str, Any]

#: What leads to det J, in the order in which one would compute it: without a step, and with one.
_PENCIL, _WITH_STEP = ("u[a]", "R[a,b]", "d1", "d2"), ("J[a,b]", "det", "det - 1")


def at_step(case: CaseValues) -> dict[str, Any]:
    """The witness of a small-step claim, at the end of its interval."""
    return {("eps" if key == "eps0" else key): value for key, value in case.items()}


def _value(statement: Statement, case: CaseValues, source: Any) -> Any:
    """None where the witness does not determine it."""
    try:
        return evaluate(statement, case, source)
    except InputError:
        return None


def _heaviest(case: CaseValues) -> CaseValues:
    return max(case["density"], key=lambda box: box["weight"])


def _at_start(statement: Statement, case: CaseValues, text: str) -> Any:
    """At the centre of the density, if the case has no point."""
    has_point = "x" in case or "start" in case
    return _value(statement, case if has_point else {**case, "start": _heaviest(case)["centre"]}, text)


def strategies_of(statement: Statement, case: CaseValues) -> list[np.ndarray]:
    """The point of a case in round 0, or the centre of its density, in floats."""
    names = [f"{side.strategy}[{side.letter}]" for side in statement.setting.game_class.sides]
    if not case.keys() & {"x", "start", "density"}:
        raise InputError("the case has no point")
    found = [_at_start(statement, {**case, "t": 0}, name) for name in names]
    if None in found:
        raise InputError("the point of the case has no value")
    return [np.array(list(map(float, x))) for x in found]


def _sequence(statement: Statement, witness: CaseValues, key: str) -> Block:
    name, period = key.lstrip("."), min(witness.get("period", 1), len(witness[key]))
    if followed(statement)[f".{name}"]:
        then = "follows its recurrence"
    else:
        then = "stays as it is" if period == 1 else f"repeats its last {period} values"
    values = joined((Math(number(value)) for value in witness[key]), ", ")
    return say("The sequence ", typeset(statement, tree.name(name)), " starts with ", *values, f", and then {then}.")


def witness_values(statement: Statement, witness: CaseValues) -> list[Block]:
    sequences = [key for key in witness if followed(statement).keys() & {key, f".{key}"}]
    in_words = {
        "density",
        "period",
        *sequences,
        *({"points", "gaussian", "cycle", "limit_cycle"} - statement.own.keys()),
    }
    blocks = assignments(statement, {key: value for key, value in witness.items() if key not in in_words})
    if statement.claim.experiment:
        inputs = listed(typeset(statement, tree.name(key), [key]) for key in witness)
        blocks.insert(0, say("Let the experiment's inputs ", *inputs, " be as follows."))
    blocks += [_sequence(statement, witness, key) for key in sequences]
    for point in witness.get("points", ()) if "points" in in_words else ():
        strategies = [point] if statement.setting.game_class.is_within(ONE_POPULATION) else point
        named = (assignment(statement, name, x) for name, x in zip("xy", strategies, strict=False))
        blocks.append(say("A further point is ", *joined(named, " and "), "."))
    if "cycle" in in_words and "cycle" in witness:
        blocks.append(say(f"The orbit repeats itself, and {cycle_text(witness['cycle'])}."))
    if "limit_cycle" in in_words and "limit_cycle" in witness:
        blocks.append(say(f"In the long run {limit_cycle_text(witness['limit_cycle'])}."))
    if "gaussian" in in_words and "gaussian" in witness:
        rest = " Otherwise:" if "density" in witness else ""
        text_after = f", the first cumulative payoffs are independent standard Gaussians.{rest}"
        blocks.append(say("With probability ", Math(number(witness["gaussian"])), text_after))
    for box in witness.get("density", ()):
        share: list[Inline] = (
            ["With probability ", Math(number(box["weight"])), ", the"] if box["weight"] < 1 else ["The"]
        )
        centre = box["centre"]
        centre = [entry for part in centre for entry in part] if isinstance(centre[0], tuple | list) else centre
        text: list[Inline] = [" first cumulative payoffs are uniform on the cube with centre ", Math(number(centre))]
        blocks.append(say(*share, *text, " and half-width ", Math(number(box["half_width"])), "."))
    if "period" in witness and "density" in witness and not sequences:
        rounds = "Each round" if witness["period"] == 1 else f"Every run of {witness['period']} rounds"
        blocks.append(
            say(
                f"{rounds} takes this cube into itself, up to a constant for each player, which changes no strategy. "
                "So what holds on the cube and on its images in between holds again for ever."
            )
        )
    return blocks


def _sides(statement: Statement, case: CaseValues, part: Asserted, at: Mapping[Index, Index]) -> Iterator[Math]:
    """The value of each side of a comparison, with these positions for its free indices."""
    names = {index.name: position.name for index, position in at.items()}
    for side, written in zip(part.comparison.args, part.written.args, strict=True):
        if tree.constant(side) is None and (value := _value(statement, case, tree.rename(side, at))) is not None:
            yield valued(typeset(statement, renamed(written, names)), value)


def _failures(statement: Statement, case: CaseValues, sentence: Sentence) -> Iterator[tuple[list[Math], Any]]:
    """For each comparison that fails, at its first such indices: its two sides, and their distance."""
    for part in asserted(statement, sentence):
        formula = tree.node("implies", part.premise, part.comparison)
        truths = np.array(_value(statement, case, formula), dtype=object)
        for place in [place for place in np.ndindex(truths.shape) if truths[place] is False][:1]:
            free = (index for index in formula.free if not index.fixed)
            at = {index: Index(str(k + 1), index.domain) for index, k in zip(free, place, strict=True)}
            distance = tree.rename(tree.call("abs", tree.node("-", *part.comparison.args)), at)
            yield list(_sides(statement, case, part, at)), _value(statement, case, distance)


def _hypotheses(statement: Statement, case: CaseValues) -> list[Block]:
    blocks: list[Block] = []
    for k, sentence in enumerate(statement.hypotheses, 1):
        parts = [part for part in asserted(statement, sentence) if all(i.fixed for i in part.comparison.free)]
        given = {assignment(statement, key, value) for key, value in case.items() if isinstance(value, int | Fraction)}
        values = dict.fromkeys(side for part in parts for side in _sides(statement, case, part, {}))
        sides = [side for side in values if side not in given]
        blocks.append(
            say(
                f"(H{k}) ",
                sentence_math(statement, sentence),
                *([", since ", *joined(sides, " and ")] if sides else []),
                ".",
            )
        )
    return [say("Every hypothesis holds."), *blocks] if blocks else []


def _jacobian(statement: Statement, case: CaseValues) -> list[Block]:
    if not {"det", "d1", "d2", "dh", "J"} & set(statement.names) or not case.keys() & {"x", "start", "density"}:
        return []
    on_orbit, one = statement.setting.on_orbit, statement.setting.game_class.is_within(ONE_POPULATION)
    rows = [] if "x" in case else ["x[j]", *["y[k]"] * (not one)]
    rows += [*_PENCIL, *_WITH_STEP * ("eps" in case)]
    values = {replace(parse(text), indices=()): _at_start(statement, case, text) for text in rows}
    shown = [valued(typeset(statement, whole), value) for whole, value in values.items() if value is not None]
    if "x" in case or "start" in case:
        opening = "At the point" + " of round t" * on_orbit + ", the payoffs and their derivatives are as follows."
    else:
        opening = (
            "For orientation, these are the values at the centre of the "
            + "heaviest " * (len(case["density"]) > 1)
            + "cube. The change of entropy is the mean of log |det J|, which ball arithmetic encloses over the whole "
            "support."
        )
    return [say(opening), *map(Display, shown)] if shown else []


def sides_at(statement: Statement, broken: Sentence, witness: CaseValues) -> list[Block]:
    """In one sentence, the values of the comparison that fails."""
    for sides, _ in () if statement.claim.experiment else _failures(statement, at_step(witness), broken):
        return [say("There ", *joined(sides, ", but "), ".")] if sides else []
    return []


def compared_sides(sentence: Sentence) -> list[Expr]:
    """As the file writes them, and without the numbers."""
    sides = (side for part in sentence.written.walk() if part.op in tree.COMPARISONS for side in part.args)
    return list(dict.fromkeys(side for side in sides if tree.constant(side) is None))


def _parts(statement: Statement, broken: Sentence, case: CaseValues) -> Iterator[Block]:
    """What a sentence compares, and on a cycle each value of what it asks to converge."""

    def shown(written: Expr, at: CaseValues) -> list[Math]:
        with suppress(InputError):  # an index of it is bound further out, or it has no value
            return [
                valued(typeset(statement, written), evaluate(statement, at, statement.reader().read(written, False)))
            ]
        return []

    if not any(part.is_call(*tree.OVER_ALL_ROUNDS) for part in broken.written.walk()):  # else no one round decides
        for side in compared_sides(broken):
            yield from map(Display, shown(side, case))
    for written in dict.fromkeys(part.args[0] for part in broken.written.walk() if part.is_call("converges")):
        for t in range(case.get("cycle", 0)):
            yield from (say(f"In round {t} of the cycle, ", value, ".") for value in shown(written, {**case, "t": t}))


def _broken(statement: Statement, broken: Sentence, case: CaseValues) -> list[Block]:
    blocks: list[Block] = [say("The claim is"), Display(quantified(statement, broken.written))]
    for sides, distance in _failures(statement, case, broken):
        blocks += [say("but"), *map(Display, sides)] if sides else [say("which is false.")]
        if distance:
            blocks.append(
                say("The two sides differ by ", "about " * (not is_exact(distance)), Math(number(distance)), ".")
            )
        return blocks
    parts = list(_parts(statement, broken, case))
    return [
        *blocks,
        say("which is false. Its parts have these values." if parts else "which is false for these values."),
        *parts,
    ]


def _offsets(statement: Statement, case: CaseValues) -> list[Block]:
    """Why c has its value."""
    residual = "A[j,k] - c_row[j] - c_col[k]"
    values = {text: _value(statement, case, text) for text in ("c_row[j]", "c_col[k]", residual)}
    if None in values.values() or not all(map(is_exact, values.values())):
        return []
    row, column, rest = values.values()
    offsets: list[Inline] = [assignment(statement, "c_row", row), " and ", assignment(statement, "c_col", column)]
    spread = say("whose greatest entry exceeds its least by ", template(statement, "`c`"), ". No offsets do better.")
    return [
        say("The offsets ", *offsets, " leave"),
        Display(valued(template(statement, f"(`{residual}`)"), rest)),
        spread,
    ]


def worked_witness(statement: Statement, judgement: Judgement | None, broken: Sentence | None) -> list[Block]:
    """With nothing broken, the case is one at which a conclusion has no value."""
    if judgement is None or not judgement.witness:
        return []
    witness = judgement.witness
    given = witness_values(statement, witness)
    if broken is None:
        return [say("A conclusion has no value in this admissible case."), *given]
    if statement.claim.experiment:
        found: list[Block] = [say("The procedure then finds"), *assignments(statement, judgement.values)]
        false: list[Block] = [
            say("These values meet every hypothesis, and break"),
            Display(typeset(statement, broken.written)),
        ]
        return [Numbered([given, found, false])]
    case = at_step(witness)
    if "eps0" in witness:
        limit = template(statement, r"0 < `eps` \le \varepsilon_0")
        given.append(say("The claim fails for every step ", limit, ". The values below are those at the greatest."))
    named = {key: value for key, value in judgement.values.items() if key.isidentifier() and key not in ("x", "y")}
    named = {key: value for key, value in named.items() if key not in ("det", "d1", "d2", "J") and is_number(value)}
    named = {key: value for key, value in named.items() if not isinstance(value, bool)}
    offsets = _offsets(statement, case) if "c" in named and "c" not in statement.own else []
    items = [
        [say("Take"), *given],
        [say("Then"), *assignments(statement, named), *offsets] if named else [],
        _hypotheses(statement, case),
        _jacobian(statement, case),
        _broken(statement, broken, case),
    ]
    note = aside(
        "A value after ", Math(r"\approx"), " is rounded for print. The verdict rests on exact values or enclosures."
    )
    return [Numbered([item for item in items if item]), note]


def needed_hypotheses(statement: Statement) -> list[Block]:
    """Only those whose stored witness breaks the claim without them, when it is judged now."""
    general, blocks = replace(statement, game=None, fixed={}), list[Block]()
    for k, sentence in enumerate(general.hypotheses if general.claim.needed else (), 1):
        weaker = without_hypothesis(general, sentence)
        try:
            case = judge(weaker, weaker.claim.witness) if weaker.claim.witness else None
        except InputError:
            continue  # the witness belongs to another class or rule
        if case and case.status == VIOLATES:
            opening = say(f"Without (H{k}), ", sentence_math(general, sentence), ", the claim fails at")
            blocks += [opening, *witness_values(general, case.witness)]
    return blocks
