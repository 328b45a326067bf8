"""Witnesses for the long run that start on a fixed point or a cycle, or tend to one, as the judge has to prove."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

import numpy as np
from flint import fmpq

from verify.algebra import effort
from verify.algebra.rationals import to_fraction
from verify.claims.statement import Statement
from verify.errors import InputError
from verify.evaluation.cases import Witness, admits_limit_cycle, longest_cycle, read_case
from verify.evaluation.enclosed_cycles import MAX_UNKNOWNS
from verify.evaluation.exact import Exact
from verify.evaluation.judging import OUTSIDE, UNDEFINED, VIOLATES, Judgement, judge
from verify.evaluation.limit_cycles import CHECKS
from verify.evaluation.local_states import CaseStates
from verify.evaluation.numbers import UnsupportedError
from verify.evaluation.primitive_values import EvaluatedCases
from verify.evaluation.rule_map import RuleMap
from verify.methods.search.sampling import VACUOUS, Scored, count_of, rows
from verify.methods.search.shrinking import complexity
from verify.methods.search.space import BatchPlan, Genes, Space
from verify.methods.stability import orbits

#: The batches that are screened, and the cases of each kind that are judged, and that are searched.
MAX_BATCHES, MAX_JUDGED, MAX_CASES = 6, 60, 8
LONGEST, MAX_ORBITS = 4, 3
#: The work of looking for one period in one game, in the unit of `effort`.
NEWTON_WORK = 30_000
#: Beside a sample's own step. Cycles need steps that few samples have.
STEPS = (3, 5, 8, 12, 30)
#: A sample is restless if its strategies still move by this much after so many rounds.
RESTLESS, ROUNDS = 0.02, 40
#: Newton's method has three times this many starts, and a witness lists its start to this many places.
STARTS, PLACES = 12, 12
#: The rounds after which an exact orbit is tried as a start.
SETTLING = 8


class _Sample(NamedTuple):
    plan: BatchPlan
    genes: Genes
    #: None for its own.
    step: int | None
    is_restless: bool
    rank: float


def _restless(space: Space, plan: BatchPlan, genes: Genes, step: int | None) -> np.ndarray:
    evaluated = space.decode(plan, genes, False)
    evaluated = evaluated.anew(0, {**evaluated.leaves, "eps": evaluated.numbers.constant(step)}) if step else evaluated
    before, after = (evaluated.frame(None, t).array("z").real for t in (ROUNDS, ROUNDS + 1))
    return np.broadcast_to(np.abs(after - before).max(axis=1) > RESTLESS, count_of(genes))


def _samples(space: Space, batches: list[Scored]) -> list[_Sample]:
    """The admissible ones of the smallest batches, at each step, with the plainest first."""
    samples = []
    small = sorted(batches, key=lambda batch: batch.plan.n + batch.plan.m)
    for plan, genes, scores in [batch for batch in small if (batch.scores.margin < VACUOUS).any()][:MAX_BATCHES]:
        genes = rows(genes, scores.margin < VACUOUS)
        ranks = complexity({key: values for key, values in genes.items() if key not in ("start", "eps")} or genes)
        for turn, step in enumerate([None] if "eps" in space.statement.fixed else [None, *STEPS]):
            for row, is_restless in enumerate(_restless(space, plan, genes, step)):
                samples.append(_Sample(plan, rows(genes, [row]), step, is_restless, ranks[row] + turn))
    return sorted(samples, key=lambda sample: sample.rank)


def _cases(space: Space, samples: Iterable[_Sample]) -> Iterator[Witness]:
    """With different games or steps, and with no hypothesis broken that another start would not mend."""
    statement, seen, too_long = space.statement, set(), set()
    for sample in islice((sample for sample in samples if sample.step not in too_long), MAX_JUDGED):
        case = space.witness(sample.plan, sample.genes) | {"t": 0} | ({"eps": sample.step} if sample.step else {})
        if (key := repr(case | {"start": None})) in seen:
            continue
        seen.add(key)
        with suppress(InputError):  # a parameter that floats took for positive is exactly 0
            found = judge(statement, case)
            varies = statement.vocabulary.varies(found.hypothesis.formula) if found.hypothesis else frozenset()
            if found.status != OUTSIDE or "point" in varies:
                yield case
            elif sample.step and varies == {"eps"}:
                too_long.add(sample.step)


def _as_start(play: RuleMap, state: np.ndarray, places: int) -> object:
    p = np.zeros(play.states.table.size)
    p[play.states.free] = state[: play.count]
    start = play.states.by_player([round(Fraction(entry), places) for entry in p])
    return start if len(start) > 1 else start[0]


def _on_cycles(play: RuleMap, longest: int, seed: int) -> Iterator[Witness]:
    for period in range(1, 1 + longest):
        effort.spend(NEWTON_WORK)
        found = orbits.candidates(play, period, seed, STARTS).orbits
        # Far out, where the strategies are at a corner, floats see fixed points that are none.
        found = [orbit for orbit in found if period > 1 or np.abs(orbit).max() < -np.log(orbits.SAME)]
        if not found and period == 1:  # a cycle mostly surrounds a fixed point
            return
        for orbit in found[:MAX_ORBITS]:
            for state in orbit:  # a hypothesis may single out one of its points
                yield {"start": _as_start(play, state, PLACES), "cycle": period}


def _towards_cycles(play: RuleMap, longest: int, seed: int) -> Iterator[Witness]:
    """For each period, the plainest start whose orbit seems to settle on a cycle."""
    effort.spend(NEWTON_WORK)
    p = np.zeros((STARTS, play.states.table.size))
    p[1:, play.states.free] = np.random.default_rng(seed).integers(-3, 4, (STARTS - 1, play.count))
    with np.errstate(all="ignore"):
        starts = play.started(orbits.JETS, p[np.argsort(np.abs(p).sum(axis=1), kind="stable")].T).T
    periods = orbits.settled_periods(play, starts, CHECKS[1], longest)
    for period, row in reversed(list(zip(*np.unique(periods, return_index=True), strict=True))):
        if period:
            effort.spend(NEWTON_WORK)
            yield {"start": _as_start(play, starts[row], 0), "limit_cycle": int(period)}


def _starts(statement: Statement, witness: Witness, seed: int) -> Iterator[Witness]:
    case = read_case(statement, witness)
    evaluated = EvaluatedCases(statement, Exact(), case.n, case.m, 0, case.leaves)
    play = RuleMap(CaseStates(statement.setting, evaluated.shape, evaluated.array))
    late = evaluated.frame(None, SETTLING).array("p")[0]
    if all(isinstance(entry, fmpq) for entry in late):  # a flat choice can catch an orbit in a cycle of rationals
        yield witness | {"start": list(map(to_fraction, late))}
    longest = min(LONGEST, MAX_UNKNOWNS // play.dimension)
    yield from (witness | keys for keys in _on_cycles(play, min(longest, longest_cycle(statement)), seed))
    if play.rule.has_memory and admits_limit_cycle(statement):  # the first memory is not that of a cycle
        yield from (witness | keys for keys in _towards_cycles(play, longest, seed))


def on_cycles(space: Space, batches: list[Scored], seed: int) -> Iterator[Judgement]:
    """Those that break the statement, or at which it has no value."""
    with suppress(UnsupportedError):
        samples = _samples(space, batches)
        restless = [sample for sample in samples if sample.is_restless]
        # Unstable cycles show in no orbit, and the plainest games have none. So some samples are taken at random.
        shuffled = [samples[k] for k in np.random.default_rng(seed).permutation(len(samples))[: 2 * MAX_JUDGED]]
        for kind in (restless, samples, shuffled):
            for case in islice(_cases(space, kind), MAX_CASES):
                for witness in _starts(space.statement, case, seed):
                    if (judgement := judge(space.statement, witness)).status in (VIOLATES, UNDEFINED):
                        yield judgement
