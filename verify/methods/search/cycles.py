"""Witnesses for the long run that start on a fixed point or a cycle of the rule, which the judge then has to prove."""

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
from verify.dynamics.local.jets import Jet
from verify.errors import InputError
from verify.evaluation.cases import Witness, longest_cycle, read_case
from verify.evaluation.enclosed_cycles import MAX_UNKNOWNS
from verify.evaluation.exact import Exact
from verify.evaluation.judging import OUTSIDE, UNDEFINED, VIOLATES, Judgement, judge
from verify.evaluation.local_states import CaseStates
from verify.evaluation.numbers import UnsupportedError
from verify.evaluation.primitive_values import Scene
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
    scene = space.decode(plan, genes, False)
    scene = scene.anew(0, {**scene.leaves, "eps": scene.numbers.constant(step)}) if step else scene
    before, after = (scene.frame(None, t).array("z").real for t in (ROUNDS, ROUNDS + 1))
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


def _starts(statement: Statement, witness: Witness, seed: int) -> Iterator[Witness]:
    case = read_case(statement, witness)
    scene = Scene(statement, Exact(), case.n, case.m, 0, case.leaves)
    states = CaseStates(statement.setting, scene.shape, scene.array)
    late = scene.frame(None, SETTLING).array("p")[0]
    if all(isinstance(entry, fmpq) for entry in late):  # a flat choice can catch an orbit in a cycle of rationals
        yield witness | {"start": list(map(to_fraction, late))}
    for period in range(1, 1 + min(LONGEST, longest_cycle(statement), MAX_UNKNOWNS // states.dimension)):
        effort.spend(NEWTON_WORK)
        found = orbits.candidates(states, period, seed, STARTS).orbits
        # Far out, where the strategies are at a corner, floats see fixed points that are none.
        found = [orbit for orbit in found if period > 1 or np.abs(orbit).max() < -np.log(orbits.SAME)]
        if not found and period == 1:  # a cycle mostly surrounds a fixed point
            return
        for orbit in found[:MAX_ORBITS]:
            for z in orbits.strategies(states, orbit):  # a hypothesis may single out one of its points
                p = states.cumulative(orbits.JETS, Jet(orbits.JETS.numbers, z[:, None, None])).value[:, 0, 0]
                p = p - p[states.last] if statement.setting.rule.is_on_simplex else p
                if np.isfinite(p).all():
                    start = states.by_player([round(Fraction(entry), PLACES) for entry in p])
                    yield witness | {"start": start if len(start) > 1 else start[0], "cycle": period}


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
