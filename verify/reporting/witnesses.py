"""A witness, worked out so that a reader can follow it with a pencil. Each value is computed anew from the witness."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from verify.claims.statement import Sentence, Statement
from verify.errors import InputError
from verify.evaluation.judging import VIOLATES
from verify.evaluation.sequences import followed
from verify.evidence.value_text import cycle_text
from verify.games.game import ONE_POPULATION
from verify.language import tree
from verify.language.tree import Expr, Index
from verify.methods.search import evaluate, judge
from verify.methods.stored_witness import without_hypothesis
from verify.reporting.document import Block, Display, Inline, Math, Numbered, aside, joined, say
from verify.reporting.mathematics import equation, is_exact, is_number, number
from verify.reporting.statements import Asserted, asserted, assignment, assignments, quantified
from verify.verdicts.outcome import Outcome

Case = Mapping[str, Any]

#: What leads to det J, in the order in which one would compute it: (expression, its name in print).
_PENCIL = (("u[a]", "u"), ("R[a,b]", r"R = \frac{\partial u}{\partial p}"), ("d1", "d_1"), ("d2", "d_2"))
_WITH_STEP = (("J[a,b]", "J"), ("det", r"\det J"), ("det - 1", r"\det J - 1"))


def at_step(case: Case) -> dict[str, Any]:
    """The witness of a small-step claim, at the end of its interval."""
    return {("eps" if key == "eps0" else key): value for key, value in case.items()}


def _value(statement: Statement, case: Case, source: Any) -> Any:
    """None where the witness does not determine it."""
    try:
        return evaluate(statement, case, source)
    except InputError:
        return None


def _heaviest(case: Case) -> Case:
    return max(case["density"], key=lambda box: box["weight"])


def _at_start(statement: Statement, case: Case, text: str) -> Any:
    """At the centre of the density, if the case has no point. The term in p makes the evaluator read the start."""
    if "x" in case:
        return _value(statement, case, text)
    case = {**case, "start": case["start"] if "start" in case else _heaviest(case)["centre"]}
    return _value(statement, case, f"{text} + 0 * sum(p[e] for e in actions)")


def strategies_of(statement: Statement, case: Case) -> list[np.ndarray]:
    """The point of a case in round 0, or the centre of its density, in floats."""
    names = [f"{side.strategy}[{side.letter}]" for side in statement.setting.game_class.sides]
    if not case.keys() & {"x", "start", "density"}:
        raise InputError("the case has no point")
    found = [_at_start(statement, {**case, "t": 0}, name) for name in names]
    if None in found:
        raise InputError("the point of the case has no value")
    return [np.array(list(map(float, x))) for x in found]


def _sequence(statement: Statement, witness: Case, key: str) -> Block:
    name, period = key.lstrip("."), min(witness.get("period", 1), len(witness[key]))
    if followed(statement)[f".{name}"]:
        then = "follows its recurrence"
    else:
        then = "stays as it is" if period == 1 else f"repeats its last {period} values"
    values = joined((Math(number(value)) for value in witness[key]), ", ")
    return say("The sequence ", Math(statement.latex(name)), " starts with ", *values, f", and then {then}.")


def witness_values(statement: Statement, witness: Case) -> list[Block]:
    sequences = [key for key in witness if followed(statement).keys() & {key, f".{key}"}]
    in_words = {"density", "period", *sequences, *({"points", "gaussian", "cycle"} - statement.own.keys())}
    blocks = assignments(statement, {key: value for key, value in witness.items() if key not in in_words})
    blocks += [_sequence(statement, witness, key) for key in sequences]
    for point in witness.get("points", ()) if "points" in in_words else ():
        strategies = [point] if statement.setting.game_class.is_within(ONE_POPULATION) else point
        named = (Math(assignment(statement, name, x)) for name, x in zip("xy", strategies, strict=False))
        blocks.append(say("A further point is ", *joined(named, " and "), "."))
    if "cycle" in in_words and "cycle" in witness:
        blocks.append(say(f"The orbit repeats itself, and {cycle_text(witness['cycle'])}."))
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


def _sides(statement: Statement, case: Case, part: Asserted, at: Mapping[Index, Index]) -> Iterator[str]:
    """The value of each side of a comparison, with these positions for its free indices."""
    names = {Index(index.name): position for index, position in at.items()}
    for side, written in zip(part.comparison.args, part.written.args, strict=True):
        if tree.constant(side) is None and (value := _value(statement, case, tree.rename(side, at))) is not None:
            yield equation(statement.latex(_renamed(written, names)), value)


def _renamed(written: Expr, names: Mapping[Index, Index]) -> Expr:
    """Before it is resolved, an index that stands alone, as in j == k, is a name."""
    if written.op == "name" and not written.indices and Index(written.name) in names:
        return tree.num(int(names[Index(written.name)].name))
    if written.op == "bind":
        bound = {index.name for index in written.indices}
        return written.map(lambda part: _renamed(part, {a: b for a, b in names.items() if a.name not in bound}))
    inner = written.map(lambda part: _renamed(part, names))
    return replace(inner, indices=tuple(names.get(index, index) for index in written.indices))


def _failures(statement: Statement, case: Case, sentence: Sentence) -> Iterator[tuple[list[str], Any]]:
    """For each comparison that fails, at its first such indices: its two sides, and their distance."""
    for part in asserted(statement, sentence):
        formula = tree.node("implies", part.premise, part.comparison)
        truths = np.array(_value(statement, case, formula), dtype=object)
        for place in [place for place in np.ndindex(truths.shape) if truths[place] is False][:1]:
            free = (index for index in formula.free if not index.fixed)
            at = {index: Index(str(k + 1), index.domain) for index, k in zip(free, place, strict=True)}
            distance = tree.rename(tree.call("abs", tree.node("-", *part.comparison.args)), at)
            yield list(_sides(statement, case, part, at)), _value(statement, case, distance)


def _hypotheses(statement: Statement, case: Case) -> list[Block]:
    blocks: list[Block] = []
    for k, sentence in enumerate(statement.hypotheses, 1):
        parts = [part for part in asserted(statement, sentence) if all(i.fixed for i in part.comparison.free)]
        given = {assignment(statement, key, value) for key, value in case.items() if isinstance(value, int | Fraction)}
        values = dict.fromkeys(side for part in parts for side in _sides(statement, case, part, {}))
        sides = [Math(side) for side in values if side not in given]
        blocks.append(
            say(
                f"(H{k}) ",
                Math(quantified(statement, sentence.written)),
                *([", since ", *joined(sides, " and ")] if sides else []),
                ".",
            )
        )
    return [say("Every hypothesis holds."), *blocks] if blocks else []


def _jacobian(statement: Statement, case: Case) -> list[Block]:
    if not {"det", "d1", "d2", "dh", "J"} & set(statement.names) or not case.keys() & {"x", "start", "density"}:
        return []
    on_orbit, one = statement.setting.on_orbit, statement.setting.game_class.is_within(ONE_POPULATION)
    rows = [] if "x" in case else [("x[j]", "x"), *[("y[k]", "y")] * (not one)]
    rows += [*_PENCIL, *_WITH_STEP * ("eps" in case)]
    values = [(latex, value) for text, latex in rows if (value := _at_start(statement, case, text)) is not None]
    if "x" in case or "start" in case:
        opening = "At the point" + " of round t" * on_orbit + ", the payoffs and their derivatives are as follows."
    else:
        opening = (
            "For orientation, these are the values at the centre of the "
            + "heaviest " * (len(case["density"]) > 1)
            + "cube. The change of entropy is the mean of log |det J|, which ball arithmetic encloses over the whole "
            "support."
        )
    return [say(opening), *(Display(equation(latex, value)) for latex, value in values)] if values else []


def _broken(statement: Statement, broken: Sentence, case: Case) -> list[Block]:
    blocks: list[Block] = [say("The claim is"), Display(quantified(statement, broken.written))]
    for sides, distance in _failures(statement, case, broken):
        blocks += [say("but"), *map(Display, sides)] if sides else [say("which is false.")]
        if distance:
            blocks.append(
                say("The two sides differ by ", "about " * (not is_exact(distance)), Math(number(distance)), ".")
            )
        return blocks
    return [*blocks, say("which is false for these values.")]


def worked_witness(outcome: Outcome) -> list[Block]:
    statement, witness = outcome.statement, outcome.witness or outcome.undefined_at
    if not witness:
        return []
    given = witness_values(statement, witness)
    broken = outcome.broken_conclusion
    if broken is None:
        return [say("A conclusion has no value in this admissible case."), *given]
    if statement.claim.experiment:
        found: list[Block] = [say("The procedure then finds"), *assignments(statement, outcome.values)]
        false: list[Block] = [
            say("These values meet every hypothesis, and break"),
            Display(statement.latex(broken.written)),
        ]
        return [Numbered([[say("Take"), *given], found, false])]
    case = at_step(witness)
    if "eps0" in witness:
        limit = Math(r"0 < \varepsilon \le \varepsilon_0")
        given.append(say("The claim fails for every step ", limit, ". The values below are those at the greatest."))
    named = {key: value for key, value in outcome.values.items() if key.isidentifier() and key not in ("x", "y")}
    named = {key: value for key, value in named.items() if key not in ("det", "d1", "d2", "J") and is_number(value)}
    named = {key: value for key, value in named.items() if not isinstance(value, bool)}
    items = [
        [say("Take"), *given],
        [say("Then"), *assignments(statement, named)] if named else [],
        _hypotheses(statement, case),
        _jacobian(statement, case),
        _broken(statement, broken, case),
    ]
    note = aside(
        "A value after ", Math(r"\approx"), " is rounded for print. The verdict rests on exact values or enclosures."
    )
    return [Numbered([item for item in items if item]), note]


def needed_hypotheses(outcome: Outcome) -> list[Block]:
    """Only those whose stored witness breaks the claim without them, when it is judged now."""
    general, blocks = replace(outcome.statement, game=None, fixed={}), list[Block]()
    for k, sentence in enumerate(general.hypotheses, 1):
        weaker = without_hypothesis(general, sentence.text)
        try:
            case = judge(weaker, weaker.claim.witness) if weaker.claim.witness else None
        except InputError:
            continue  # the witness belongs to another class or rule
        if case and case.status == VIOLATES:
            opening = say(f"Without (H{k}), ", Math(quantified(general, sentence.written)), ", the claim fails at")
            blocks += [opening, *witness_values(general, case.witness)]
    return blocks
