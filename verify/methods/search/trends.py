"""Following samples to greater sizes and later rounds, in floats, for as long as their slack shrinks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from verify.algebra.effort import uninterrupted
from verify.claims.game_class import MAX_COUNT
from verify.evaluation.cases import held
from verify.evaluation.floats import TIE
from verify.evaluation.long_run import MOST_SINGLE
from verify.evaluation.numbers import TooLargeError
from verify.evaluation.primitive_values import EvaluatedCases
from verify.games.random_games import rounded
from verify.methods.search.guide import Guide
from verify.methods.search.patterns import PATTERNS, continued
from verify.methods.search.record import GreatestSizes
from verify.methods.search.sampling import INADMISSIBLE, VACUOUS, Sampler, Scored, Scores, count_of, joined, rows
from verify.methods.search.slack import levels_left, points_at_failure, share_left, slacks
from verify.methods.search.space import BatchPlan, Genes

#: Every size up to the first is tried while some slack shrinks. Past it, a slack must be heading below 0.
SURE_SIZE, FIRST_SIZE = 256, 8
#: The longest array that a witness is to list.
LAST_SIZE = 32_768
LAST_ROUND, EARLY_ROUNDS, FIRST_ROUND = 10_240, 40, 5
#: One population needs this many actions to turn in circles. Such samples are bred for a turn's length, and run on.
TURNING_SIZE, TURNING_ROUNDS = 3, 320
#: In the unit of `Sampler.cost`: the work at one size, and the most that one sample may take.
LEVEL_WORK, DEAREST = 1.5e6, 6e7
#: The batches that the samples come from, and the samples from each.
SOURCES, SEEDS = 6, 12
#: The generations in which samples are bred to lose their slack quickly.
GENERATIONS = 8
#: Up to a round, the number of samples that are run on.
RUNNERS = ((MOST_SINGLE * 2, 192), (1280, 24), (MAX_COUNT, 6))
#: Where `LongOrbits` makes rounds cheap: the samples that are run on, and the round that they always reach.
QUICK_RUNNERS, SURE_ROUND = 32, 5120
#: How many samples that seem to fail at one level are followed up.
SUSPECTS = 2
#: A margin that is negative by more than this is not put down to rounding.
CLEAR = 1e-6
#: The same for a late round, where a false alarm is dear, until there has been one.
LATE_CLEAR = 1e-9


@dataclass
class Trail:
    """How far the samples were followed."""

    drawn: int = 0
    greatest: int = 0
    #: Whether the slack was still heading below 0 at the end.
    unfinished: bool = False


@dataclass(frozen=True)
class _Family:
    """Small samples, each with a pattern that continues it, for one or both players."""

    plan: BatchPlan
    genes: Genes
    patterns: np.ndarray
    growing: str
    history: np.ndarray

    def only(self, which: np.ndarray) -> "_Family":
        return replace(self, genes=rows(self.genes, which), patterns=self.patterns[which], history=self.history[which])

    def plan_at(self, size: int) -> BatchPlan:
        sizes = {name: max(size, getattr(self.plan, name)) for name in self.growing}
        return replace(self.plan, n=sizes.get("n", self.plan.n), m=sizes.get("m", self.plan.m))


def _least(fails: Callable[[int], bool], holds_at: int, fails_at: int) -> int:
    while fails_at - holds_at > 1:
        middle = (holds_at + fails_at) // 2
        holds_at, fails_at = (holds_at, middle) if fails(middle) else (middle, fails_at)
    return fails_at


def _promising(history: np.ndarray, objective: np.ndarray, count: int) -> np.ndarray:
    """In turn, the samples that head below 0 the fastest, that have lost the most, and that are the tightest."""
    places: list[np.ndarray] = []
    for measure in (levels_left(history), share_left(history), objective):
        # Samples that behave alike take one place.
        first = np.unique(measure, return_index=True)[1]
        place = np.full(len(measure), np.inf)
        place[first] = np.where(np.isfinite(measure[first]), np.arange(len(first)), np.inf)
        places.append(place + len(places) / 3)
    best = np.min(places, axis=0) + np.where(objective < INADMISSIBLE, 0, len(objective))
    return np.argsort(best, kind="stable")[:count]


def _seeds(sampler: Sampler, batch: Scored, count: int) -> Genes:
    """The tightest samples, and others that meet the hypotheses: a tight one often stays as tight as it is."""
    objective = batch.scores.objective
    tightest = np.unique(objective, return_index=True)[1][: count // 4]
    others = sampler.rng.permutation(len(objective))
    chosen = np.concatenate([tightest, others[objective[others] < INADMISSIBLE]])[:count]
    return rows(batch.genes, chosen)


def _sources(batches: list[Scored]) -> list[Scored]:
    """The tightest batch of each size and goal, the tightest first."""
    best: dict[tuple[int, int, int], Scored] = {}
    for batch in sorted(batches, key=lambda batch: batch.scores.objective.min()):
        if (batch.scores.margin < INADMISSIBLE).any():
            best.setdefault((batch.plan.n, batch.plan.m, batch.plan.goal), batch)
    return list(best.values())


class Trends:
    """`sizes` and `rounds` yield single samples that seem to fail, each first where it starts to. To ask for more
    is to say that those were false alarms.
    """

    def __init__(self, sampler: Sampler, batches: list[Scored], tried: GreatestSizes) -> None:
        self.sampler, self.space, self.batches, self.tried = sampler, sampler.space, batches, tried
        self.by_size, self.by_round = Trail(), Trail()
        self._misled = False

    def _suspects(self, scores: Scores, t: int = 0) -> list[int]:
        """After a false alarm, only a clear failure counts."""
        worst, late = np.argsort(scores.margin, kind="stable"), t > MOST_SINGLE and "start" in self.space.unknowns
        failing = scores.failing & (scores.margin < (-CLEAR if self._misled else -LATE_CLEAR * late))
        return worst[failing[worst]][:SUSPECTS].tolist()

    # Sizes

    def _families(self) -> list[_Family]:
        sampler, space = self.sampler, self.space
        sources = sorted(_sources(self.batches), key=lambda batch: max(batch.plan.n, batch.plan.m, FIRST_SIZE))
        families = []
        for source in sources[:SOURCES]:
            plan = replace(source.plan, hostile=False)
            fresh = sampler.draw(plan, max(1, min(256, int(LEVEL_WORK / 4 / sampler.cost(plan)))))
            seeds = joined(
                _seeds(sampler, source, SEEDS),
                _seeds(sampler, Scored(plan, fresh, sampler.score(plan, fresh)), SEEDS),
            )
            patterns = np.repeat(PATTERNS if seeds else PATTERNS[:1], count_of(seeds))
            genes = rows(seeds, np.arange(len(patterns)) % count_of(seeds))
            history = np.zeros((len(patterns), len(space.goals), 0))
            for growing in ("nm", "n", "m") if len(space.needs.sizes) == 2 else ("nm",):
                families.append(_Family(plan, genes, patterns, growing, history))
        return families

    def _at_size(self, family: _Family, size: int) -> tuple[Scored, EvaluatedCases]:
        plan = family.plan_at(size)
        genes = continued(self.space, family.plan, family.genes, family.patterns, plan)
        evaluated = self.space.decode(plan, genes, False)
        self.by_size.drawn += len(family.patterns)
        return Scored(plan, genes, self.sampler.score_in(evaluated, plan, genes)), evaluated

    def _fails_at(self, one: _Family, size: int) -> bool:
        return bool(self._at_size(one, size)[0].scores.failing[0])

    def sizes(self) -> Iterator[Scored]:
        if (
            not self.space.needs.sizes
            or "n" in held(self.space.statement)
            or not self.space.game_class.sizes_tell_shape
        ):
            return
        families, size = self._families(), FIRST_SIZE
        has_arrays = any(self.space.needs.domains.values())
        while families and size <= (LAST_SIZE if has_arrays else MAX_COUNT):
            seen, objectives = [], []
            for family in families:
                try:
                    if self.sampler.cost(family.plan_at(size)) > DEAREST:
                        continue
                    batch, evaluated = self._at_size(family, size)
                    slack = slacks(self.space, evaluated, len(family.patterns))
                    evaluated.drop_frames()
                except TooLargeError:
                    continue
                for row in self._suspects(batch.scores):
                    one = family.only(np.array([row]))
                    smaller = size // 2 if size > FIRST_SIZE else 1
                    with uninterrupted():
                        least = _least(partial(self._fails_at, one), smaller, size)
                        suspects = [self._at_size(one, each)[0] for each in (least, size)]
                    yield from suspects
                    self._misled = True
                if (batch.scores.margin < VACUOUS).any():
                    self.by_size.greatest = max(self.by_size.greatest, batch.plan.n, batch.plan.m)
                    self.tried.with_sizes(batch.plan)
                slack = np.where((batch.scores.margin < INADMISSIBLE)[:, None], slack, np.nan)
                seen.append(replace(family, history=np.dstack([family.history, slack])))
                objectives.append(batch.scores.objective)
            if not seen:
                break
            size *= 2
            self.by_size.unfinished = points_at_failure(np.concatenate([family.history for family in seen]))
            families = self._survivors(seen, np.concatenate(objectives), size)

    def _survivors(self, families: list[_Family], objective: np.ndarray, size: int) -> list[_Family]:
        """As many as the work at the next size allows."""
        history = np.concatenate([family.history for family in families])
        counts = [len(family.patterns) for family in families]
        costs = np.repeat([self.sampler.cost(family.plan_at(size)) for family in families], counts)
        order = _promising(history, objective, len(objective))
        order = order[objective[order] < INADMISSIBLE]
        heading = np.isfinite(levels_left(history)[order])
        if size > SURE_SIZE:
            order = order[heading | (costs[order] < LEVEL_WORK / 10) & (size <= 4 * SURE_SIZE)]
        kept = np.zeros(len(objective), bool)
        kept[order[np.cumsum(costs[order]) < LEVEL_WORK]] = True
        shrinking = share_left(history)[order] < 1 - 1e-9
        kept[order[:3][shrinking[:3]]] = True
        parts = np.split(kept, np.cumsum(counts)[:-1])
        return [family.only(part) for family, part in zip(families, parts, strict=True) if part.any()]

    # Rounds

    def _runners(self, is_brief: bool, is_turning: bool) -> tuple[BatchPlan, Genes] | None:
        """One batch of small cases, since a long run takes as long for one sample as for a hundred."""
        sampler, count = self.sampler, RUNNERS[0][1]
        sources = [batch for batch in _sources(self.batches) if not is_turning or batch.plan.n >= TURNING_SIZE]
        if not sources:
            return None
        source = min(sources, key=lambda batch: (max(batch.plan.n + batch.plan.m, 4), batch.plan.boxes))
        plan = replace(source.plan, hostile=False)
        if is_brief:
            return plan, _seeds(sampler, source, SEEDS)
        fresh = sampler.draw(plan, max(1, min(8 * count, int(LEVEL_WORK / sampler.cost(plan)))))
        others = _seeds(sampler, Scored(plan, fresh, sampler.score(plan, fresh)), count - SEEDS)
        bred = self._bred(plan, others, EARLY_ROUNDS // 2 if is_turning else FIRST_ROUND)
        return plan, joined(_seeds(sampler, source, SEEDS), others, bred)

    def _bred(self, plan: BatchPlan, genes: Genes, since: int) -> Genes:
        """Descendants that lose the greatest share of their slack between this round and its double."""
        sampler = self.sampler
        for _ in range(GENERATIONS if genes else 0):
            evaluated, count = self.space.decode(plan, genes, False), count_of(genes)
            rounds = [evaluated.frame(None, t) for t in (since - 1, 2 * since)]
            share = share_left(np.dstack([slacks(self.space, frame, count) for frame in rounds]))
            share[~(sampler.score_in(rounds[-1], plan, genes).objective < TIE)] = np.inf
            best = rows(genes, np.unique(share, return_index=True)[1][:SEEDS])
            genes = joined(best, sampler.mutated(plan, best, RUNNERS[0][1]))
        return rows(genes, np.arange(min(SEEDS, count_of(genes))))

    def _in_round(self, evaluated: EvaluatedCases, plan: BatchPlan, genes: Genes, t: int) -> Scores:
        self.by_round.drawn += count_of(genes)
        return self.sampler.score_in(evaluated.frame(None, t), plan, genes)

    def rounds(self, last: int, is_brief: bool = False, is_turning: bool = False) -> Iterator[Scored]:
        space = self.space
        if self.sampler.rounds == [0] or (runners := self._runners(is_brief, is_turning)) is None:
            return
        plan, genes = runners
        numbers = [part.value for f in space.statement.formulas for part in f.walk() if part.op == "num"]
        named = max(numbers, default=0) if "t" in space.statement.names else 0
        # A step such as eps <= 1/t must be placed anew for each horizon.
        tied = any(
            "time" in space.statement.vocabulary.varies(f) and space.rests_on(f) for f in space.constraints(plan)
        )
        history = np.zeros((count_of(genes), len(space.goals), 0))
        evaluated, done, horizon = None, 0, FIRST_ROUND
        while horizon <= (last if space.runs_forward or is_brief else MAX_COUNT):
            if evaluated is None or tied:
                evaluated = space.decode(replace(plan, t=horizon) if tied else plan, genes, False)
            stride = max(1, horizon // 16) if horizon > 2 * MOST_SINGLE else 1
            for t in range(done + stride, horizon + 1, stride):
                scores = self._in_round(evaluated, plan, genes, t)
                if self._suspects(scores, t):
                    with uninterrupted():
                        suspects = list(self._first_failure(evaluated, plan, genes, t - stride, t))
                    yield from suspects
                    self._misled = True
                if (scores.margin < VACUOUS).any():
                    self.by_round.greatest = max(self.by_round.greatest, t)
            slack = slacks(space, evaluated.frame(None, horizon), count_of(genes))
            history = np.dstack([history, np.where((scores.margin < INADMISSIBLE)[:, None], slack, np.nan)])
            self.by_round.unfinished = points_at_failure(history)
            shrinking = history[..., -1] < np.nanmin(history[..., :-1], axis=-1, initial=np.inf) * (1 - 1e-9)
            quick = isinstance(evaluated, Guide) and evaluated.long_orbits and "X" not in space.statement.names
            least = SURE_ROUND - 1 if quick else MOST_SINGLE
            if space.runs_forward and horizon > max(named, least) and not shrinking.any():
                return
            done, horizon = horizon, 2 * horizon
            count = next(count for until, count in RUNNERS if min(horizon, MAX_COUNT) <= until)
            count = max(count, QUICK_RUNNERS) if quick else count
            if count < len(history) and space.runs_forward:
                kept = _promising(history, scores.objective, count)
                genes, history, evaluated = rows(genes, kept), history[kept], None

    def _with_fewer_digits(self, plan: BatchPlan, one: Genes) -> Iterator[Scored]:
        """The first rounding of a sample that seems to fail too. A late witness is too dear to be shrunk exactly."""
        variants = [{key: rounded(gene, digits) for key, gene in one.items()} for digits in (1, 2, 4)]
        genes = joined(*variants) | {key: one[key].repeat(len(variants)) for key in one if key.endswith(":family")}
        scores = self.sampler.score(plan, genes)
        for row in np.flatnonzero(scores.failing & (scores.margin < -CLEAR))[:1]:
            yield Scored(plan, rows(genes, [row]), Scores(*(part[[row]] for part in scores)))

    def _first_failure(
        self, evaluated: EvaluatedCases, plan: BatchPlan, genes: Genes, holds_at: int, fails_at: int
    ) -> Iterator[Scored]:
        def fails(t: int) -> bool:
            return bool(self._suspects(self._in_round(evaluated, plan, genes, t), t))

        for t in dict.fromkeys([_least(fails, holds_at, fails_at), fails_at]):
            scores = self._in_round(evaluated, plan, genes, t)
            for row in self._suspects(scores, t):
                if self.space.statement.setting.follows_orbit:
                    yield from self._with_fewer_digits(replace(plan, t=t), rows(genes, [row]))
                yield Scored(replace(plan, t=t), rows(genes, [row]), Scores(*(part[[row]] for part in scores)))
