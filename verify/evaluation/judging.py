"""Does this case refute this statement? Everything is recomputed from the case alone, exactly or in balls."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq

from verify.algebra.enclosure import Enclosure
from verify.algebra.precision import working_precision
from verify.algebra.rationals import to_fraction
from verify.claims.definedness import defined
from verify.claims.statement import Sentence, Statement
from verify.errors import InputError
from verify.evaluation.cases import Case, Witness, as_claimed, at_one_point, needs, read_case
from verify.evaluation.exact import Exact
from verify.evaluation.frames import MAX_ROUNDS
from verify.evaluation.germs import Germs
from verify.evaluation.long_run import LATE
from verify.evaluation.numbers import Array, UnsupportedError
from verify.evaluation.primitive_values import EvaluatedCases
from verify.evaluation.sequences import Bare
from verify.language import tree
from verify.language.parser import parse
from verify.language.printing import to_text
from verify.language.tree import COMPARISONS, Expr, Index

VIOLATES, SATISFIES, OUTSIDE, UNDEFINED, UNCLEAR = "violates", "satisfies", "outside", "undefined", "unclear"
#: Bits of the balls; each is tried while the answer is unclear.
PRECISIONS = (256, 2048)
BITS_PER_ROUND = 4
#: The values of eps0 that are tried for a small-step claim whose witness names none.
STEP_LIMITS = [Fraction(1, 10**k) for k in (1, 2, 3, 4, 6, 9, 12, 18, 30)]
#: Larger arrays are left out of `values`.
MAX_SHOWN = 36


@dataclass(frozen=True)
class Judgement:
    status: str
    witness: Witness
    #: The hypothesis that fails, has no value or is unclear.
    hypothesis: Sentence | None = None
    #: The conclusion that fails, has no value or is unclear; if all hold, the tightest.
    conclusion: Sentence | None = None
    #: By name or text: a Fraction, an Enclosure, a bool, None for no value, or nested tuples of these.
    #: For a small-step claim, whose status holds on all of (0, eps0], these and the slack are read at eps0.
    values: Mapping[str, Any] = field(default_factory=dict)
    #: By how much the deciding comparison holds; negative when it fails.
    slack: Fraction | Enclosure | None = None
    #: Why the status is unclear.
    reason: str = ""
    #: The period of the cycle on which the exact start lies, if the witness lists only a start near it.
    cycle: int = 0
    #: The period of the cycle that the orbit was shown to tend to.
    limit_cycle: int = 0

    @property
    def admissible(self) -> bool:
        """Whether every hypothesis surely holds, whatever is known of the conclusions."""
        return self.status in (VIOLATES, SATISFIES, UNDEFINED) or self.conclusion is not None


def plain(value: Any) -> Any:
    """Exact data as Python values. An enclosure is rounded outwards to decimals."""
    if isinstance(value, np.ndarray):
        return tuple(map(plain, value))
    if isinstance(value, float):
        return None if value == 0 else bool(value > 0)
    if isinstance(value, fmpq):
        return to_fraction(value)
    if not isinstance(value, arb) or not value.is_finite():
        return None
    middle, radius, exponent = (int(part) for part in value.mid_rad_10exp(20))
    if abs(exponent) > 10_000:
        return None
    unit = Fraction(10) ** exponent
    return Enclosure((middle - radius) * unit, (middle + radius) * unit) if radius else middle * unit


class Truths(NamedTuple):
    """For each sentence and each case: 1 surely, -1 surely not, 0 unknown."""

    defined: Array
    true: Array

    @property
    def fails(self) -> Array:
        return (self.defined > 0) & (self.true < 0)


def _truths(evaluated: EvaluatedCases, formulas: list[Expr], batch: int) -> Truths:
    conditions = list(map(defined, formulas))
    rows = ([np.broadcast_to(evaluated.over(formula), batch) for formula in group] for group in (conditions, formulas))
    return Truths(*(np.array(group).reshape(len(formulas), batch) for group in rows))


def statuses(evaluated: EvaluatedCases, batch: int = 1) -> tuple[Array, Array]:
    """The status of each exactly evaluated case, and the position in `formulas` of the sentence that decides it."""
    statement = evaluated.statement
    given = _truths(evaluated, [sentence.formula for sentence in statement.hypotheses], batch)
    claimed = _truths(evaluated, list(as_claimed(statement)), batch)
    # A consequence can refute a conclusion, but only the conclusion itself can confirm it.
    implied = _truths(evaluated, [at_one_point(sentence.formula) for sentence in statement.conclusions], batch)
    met, after = np.minimum(*given), len(statement.hypotheses)
    in_order = [
        (OUTSIDE, met < 0, 0),
        (UNCLEAR, met == 0, 0),
        (VIOLATES, claimed.fails | implied.fails, after),
        (UNDEFINED, claimed.defined < 0, after),
        (UNCLEAR, np.minimum(*claimed) <= 0, after),
    ]
    status, sentence = np.full(batch, SATISFIES, dtype=object), np.full(batch, -1)
    for name, found, offset in reversed(in_order):
        if (where := found.any(axis=0)).any():
            status[where], sentence[where] = name, offset + found.argmax(axis=0)[where]
    return status, sentence


def evaluated_exactly(statement: Statement, n: int, m: int, t: int, leaves: Mapping[str, Array]) -> EvaluatedCases:
    """Given `eps0`, the step is every number in (0, eps0] at once."""
    if "eps0" not in leaves:
        return EvaluatedCases(statement, Exact(), n, m, t, leaves)
    return EvaluatedCases(statement, Germs(), n, m, t, {**leaves, "eps": Germs().step(leaves["eps0"])})


def precisions(case: Case) -> tuple[int, ...]:
    """Those that are tried in turn. A ball loses a few bits in each round of an orbit."""
    needed = BITS_PER_ROUND * min(case.t, MAX_ROUNDS) if "start" in case.leaves else 0
    return (*PRECISIONS, needed) if needed > PRECISIONS[-1] else PRECISIONS


def status_of(case: Case, precision: int = PRECISIONS[0]) -> tuple[str, int, EvaluatedCases]:
    with working_precision(precision), np.errstate(all="ignore"):
        evaluated = evaluated_exactly(case.statement, case.n, case.m, case.t, case.leaves)
        (status,), (position,) = statuses(evaluated)
    return status, position, evaluated


def _comparisons(evaluated: EvaluatedCases, formula: Expr, fails: bool) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The slack and the two sides of each comparison that the formula asserts, at its worst indices."""
    pending = [(formula, tree.TRUE)]
    for part, guard in pending:
        if part.op == "and" or part.is_bind("all") or (fails and part.op == "or"):
            pending += [(arg, guard) for arg in part.args]
        elif part.op == "implies":
            pending.append((part.args[1], tree.conjunction([guard, part.args[0]])))
        elif part.op in COMPARISONS:
            indices = tuple(index for index in tree.node("and", guard, part).free if not index.fixed)
            applies, truth, a, b = (evaluated.over(expr, indices)[0, ...] for expr in (guard, part, *part.args))
            places = [tuple(place) for place in np.argwhere((applies > 0) & ((truth < 0) == fails))[:1000]]
            slacks = {place: _slack(part.op, a[place] - b[place]) for place in places}
            if slacks:
                at = min(slacks, key=lambda place: arb(slacks[place]).mid())
                moved = {i: Index(str(k + 1), i.domain) for i, k in zip(indices, at, strict=True)}
                sides = zip(map(evaluated.statement.abbreviated, part.args), (a[at], b[at]), strict=True)
                yield slacks[at], {to_text(tree.rename(e, moved)): plain(v) for e, v in sides if e.op != "num"}


def _slack(op: str, difference: Any) -> Any:
    return difference if ">" in op else -difference if "<" in op else abs(difference) * (1 if op == "!=" else -1)


def _written(evaluated: EvaluatedCases, witness: Witness) -> dict[str, Any]:
    """The values of the names that the statement and its definitions write."""
    statement, values = evaluated.statement, {}
    texts = [sentence.text for sentence in (*statement.hypotheses, *statement.conclusions)]
    parts = (part for text in (*texts, *statement.claim.define.values()) for part in parse(text).walk())
    known = needs(statement)
    for name in dict.fromkeys(part.name for part in parts if part.op == "name" and part.name not in witness):
        quantity = statement.vocabulary.get(name)
        meaning = statement.own.get(name) or (
            quantity and tree.Template(quantity.parameters, tree.name(name, *quantity.parameters))
        )
        if name not in statement.own and quantity and quantity.entry.is_partial:
            meaning = quantity.definition
        if not meaning or not set(statement.vocabulary.reach(meaning.body)) <= set(statement.names):
            continue
        if statement.misreads(meaning.body):
            continue
        if "point" in statement.vocabulary.varies(meaning.body) and not evaluated.leaves.keys() & {"x", "start"}:
            continue
        if np.prod([evaluated.sizes[index.domain] for index in meaning.parameters]) <= MAX_SHOWN:
            values[name] = plain(evaluated.over(meaning.body, meaning.parameters)[0])
    if "start" in known.keys:
        game = statement.setting.game_class
        values |= {game.keys.get(name, name): plain(evaluated.array(name)[0]) for name, *_ in game.sides}
    return values


def _explained(evaluated: EvaluatedCases, case: Case, status: str, position: int) -> Judgement:
    statement = case.statement
    sentences, after = (*statement.hypotheses, *statement.conclusions), len(statement.hypotheses)
    assumed = 0 <= position < after
    read = (lambda formula: formula) if assumed else at_one_point
    found = [
        (slack, sides, sentence)
        for sentence in (sentences[after:] if status == SATISFIES else [sentences[position]])
        for slack, sides in _comparisons(evaluated, read(sentence.formula), status in (VIOLATES, OUTSIDE))
        if status != UNDEFINED
    ]
    slack, sides, sentence = min(found, key=lambda f: arb(f[0]).mid(), default=(None, {}, sentences[position]))
    # Beside a density, a period in a judgement says that the box is trapped.
    unshown = not evaluated.cycle and not (evaluated.laws and evaluated.period > 1)
    return Judgement(
        status,
        {key: value for key, value in case.witness.items() if not (unshown and key == "period")},
        sentence if assumed else None,
        None if assumed else sentence,
        _written(evaluated, case.witness) | sides,
        plain(slack),
        f"ball arithmetic does not decide {sentence.text}" if status == UNCLEAR else "",
        case.witness["cycle"] if "cycle" in case.leaves else 0,
        case.witness["limit_cycle"] if LATE in case.leaves else 0,
    )


def judge(statement: Statement, case: Mapping[str, Any]) -> Judgement:
    """A case violates a statement when each hypothesis surely has a value and holds, and a conclusion surely fails.

    A malformed case is an InputError. A statement that no case can decide gives "unclear", with the reason.
    """
    try:
        open_ended = statement.claim.small_step and "eps0" not in case
        if open_ended:
            tries = ((read_case(statement, {**case, "eps0": eps0}), PRECISIONS[0]) for eps0 in STEP_LIMITS)
        else:
            given = read_case(statement, case)
            tries = ((given, precision) for precision in precisions(given))
        for read, precision in tries:
            status, position, evaluated = status_of(read, precision)
            if status != UNCLEAR:
                break
        with working_precision(precision), np.errstate(all="ignore"):
            if "eps0" in read.leaves:
                at_limit = {**read.leaves, "eps": read.leaves["eps0"]}
                evaluated = EvaluatedCases(read.statement, Exact(), read.n, read.m, read.t, at_limit)
            return _explained(evaluated, read, status, position)
    except UnsupportedError as error:
        return Judgement(UNCLEAR, dict(case), reason=str(error))


def expression(statement: Statement, source: Expr | str) -> tuple[Expr, tuple[Index, ...]]:
    """A number or a formula in the statement's names, and its free indices in order of appearance."""
    expr = statement.reader().read(source, None) if isinstance(source, str) else source
    return expr, tuple(index for index in expr.free if not index.fixed)


def evaluate(statement: Statement, case: Mapping[str, Any], source: Expr | str) -> Any:
    """The exact value of an expression, as in `Judgement.values`. The case need hold only what the expression uses."""
    expr, indices = expression(statement, source)
    if "regulariser" not in case and statement.vocabulary.sees_the_open_regulariser(statement.vocabulary.reach(expr)):
        raise InputError(f"cannot evaluate {to_text(expr)}: it depends on the regulariser, and the case names none")
    try:
        read = read_case(bare(statement), case, expr)
        along_orbit = "start" in read.leaves and read.t > PRECISIONS[0] // BITS_PER_ROUND
        with working_precision(precisions(read)[-1 if along_orbit else 0]), np.errstate(all="ignore"):
            evaluated = EvaluatedCases(read.statement, Exact(), read.n, read.m, read.t, read.leaves)
            exists = evaluated.over(defined(expr), indices) > 0
            values = evaluated.over(expr, indices)
            return plain(np.where(exists, values, None if values.dtype == object else 0.0)[0])
    except UnsupportedError as error:
        raise InputError(f"cannot evaluate {to_text(expr)}: {error}") from None


@lru_cache(maxsize=64)
def bare(statement: Statement) -> Statement:
    """The statement's names and fixed values, without its sentences."""
    claim = replace(statement.claim, small_step=False)
    parts = {part.name: getattr(statement, part.name) for part in fields(statement)}
    return Bare(**{"whole": statement, **parts, "claim": claim, "hypotheses": (), "conclusions": ()})
