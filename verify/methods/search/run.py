"""One search, under one regulariser: explore in floats, descend from the tightest samples, confirm exactly, and follow
trends.

The budget of work ends the looking, and never the examination of something that was seen to fail.
"""

from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from hashlib import blake2b
from itertools import islice
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from verify.algebra.effort import attempt, spend, uncounted, uninterrupted
from verify.algebra.precision import working_precision
from verify.claims.statement import LONG_RUN, Statement
from verify.errors import InputError
from verify.evaluation.cases import Witness, follows_one_map
from verify.evaluation.floats import TIE, VOID
from verify.evaluation.judging import (
    OUTSIDE,
    PRECISIONS,
    SATISFIES,
    UNCLEAR,
    UNDEFINED,
    VIOLATES,
    Judgement,
    judge,
)
from verify.evaluation.long_run import MOST_SINGLE
from verify.evaluation.numbers import TooLargeError, UnsupportedError
from verify.games.game import ONE_POPULATION
from verify.methods.search import families
from verify.methods.search.cycles import on_cycles
from verify.methods.search.record import GreatestSizes, Search
from verify.methods.search.resting import can_rest, moves_the_point, resting
from verify.methods.search.sampling import LARGE_SIZES, VACUOUS, Sampler, Scored, Scores, count_of, joined, rows
from verify.methods.search.scales import EXPONENTS, scaled
from verify.methods.search.shrinking import checked_in, complexity, exact_statuses, first_with, shrunk
from verify.methods.search.space import BatchPlan, Genes, Space
from verify.methods.search.trends import CLEAR, EARLY_ROUNDS, LAST_ROUND, TURNING_ROUNDS, Trends

#: The number of confirmed samples that the verdict `tested` needs.
SAMPLES = 1000
#: Budgets at effort 1, in the unit of `Sampler.cost`. Work is counted and never timed, so a seed gives one answer.
EXPLORING, DESCENDING, CONFIRMING, BATCH, LARGE = 27e6, 36e6, 8e6, 4e5, 2.5e6
#: The units of effort for drawing and decoding a batch. The evaluator reports its own.
DRAWING = 2000
ELITE, STARTS = 12, 8
#: Up to this effort a search is a quick look, which keeps to small sizes and early rounds.
BRIEF = 0.2
#: The samples on one trend that exact arithmetic may reject before the trend is left.
FALSE_ALARMS = 8
#: The most that one exact sample may cost if its numbers are to be scaled.
SCALABLE = 5000
#: Boxes that are narrow enough for a ball to follow them through many rounds.
NARROW = ("1e-40", "1e-500")
#: The sizes of the batches of resting cases, and their width where they serve only to refute.
RESTING_SIZES, RESTING_GLANCE = (2, 2, 3, 2, 3, 2, 3, 3), 32
UNCONFIRMED = "some cases seem to break it, and ball arithmetic neither confirms nor excludes them"


def _merged(batches: list[Scored]) -> Scored:
    scores = Scores(*map(np.concatenate, zip(*(batch.scores for batch in batches), strict=True)))
    return Scored(batches[0].plan, joined(*(batch.genes for batch in batches)), scores)


class _Refuted(Exception):
    """Ends a search at its first counterexample."""


def _closeness(margin: np.ndarray) -> np.ndarray:
    """Least for the tightest. A tie of two real sides is tighter than any margin, and 0 against 0 says nothing."""
    return np.where(np.abs(margin) == TIE, 0.0, np.where(margin == 0, VOID, np.abs(margin)))


class _Run:
    def __init__(self, statement: Statement, seed: int, effort: float, report: Callable[[float], None]) -> None:
        self.statement, self.effort, self.report = statement, effort, report
        self.sampler = Sampler(Space(statement), np.random.default_rng(seed))
        self.result, self.regulariser = Search(), str(statement.setting.regulariser)
        self.batches: list[Scored] = []
        self.tried, self.confirmed_sizes = (GreatestSizes(self.sampler.space.needs.sizes) for _ in range(2))
        self.confirmed: set[int] = set()
        self.best: dict[str, tuple[float, BatchPlan, Genes]] = {}
        #: A sample that meets the hypotheses, and of which the conclusions are not decided.
        self.undecided: tuple[BatchPlan, Genes] | None = None
        self.alarms = {VIOLATES: 0, UNDEFINED: 0}
        self.work = 0.0
        #: Exact checks so far, and those of them whose sides agree in floats and in balls without being shown equal.
        self.checked = self.unconfirmed_ties = 0
        #: Why no sample could be judged, should that be so.
        self.obstacle = ""

    def _width(self, plan: BatchPlan, work: float = BATCH) -> int:
        return max(1, min(512, int(work // self.sampler.cost(plan)))) if self.sampler.space.unknowns else 1

    @property
    def ties_prevail(self) -> bool:
        return moves_the_point(self.statement) and 4 * self.unconfirmed_ties > self.checked

    def _note(self, **facts: Any) -> None:
        self.result = self.result.joined(Search(**facts))

    def _round(self, plan: BatchPlan) -> int | None:
        """If it matters."""
        return None if self.sampler.rounds == [0] else plan.t

    @uncounted()
    def _found(self, plan: BatchPlan, genes: Genes, status: str) -> None:
        self._keep(shrunk(self.sampler, plan, genes, status))

    @uncounted()
    def _examine(self, plan: BatchPlan, suspects: Genes, status: str) -> None:
        if (one := first_with(self.sampler, plan, suspects, status)) is not None:
            self._found(plan, one, status)

    def _keep(self, judgement: Judgement) -> None:
        if judgement.status == VIOLATES:
            self.result = replace(self.result, counterexample=judgement, example=judgement)
            raise _Refuted
        if judgement.status == UNDEFINED:
            self.result = replace(self.result, undefined=judgement, example=judgement)

    def look(self, plan: BatchPlan, genes: Genes, learn: bool = False) -> Scores | None:
        """Score a batch, and follow up what seems to fail. False alarms are followed less and less often."""
        self.work += self.sampler.overhead(plan) + count_of(genes) * self.sampler.cost(plan)
        spend(DRAWING)
        try:
            scores = self.sampler.score(plan, genes, learn)
            self._note(drawn=count_of(genes))
            if (scores.margin < VACUOUS).any():
                self._note(greatest_size=self.tried.with_sizes(plan), greatest_round=self._round(plan))
                self._note(greatest_players=len(plan.players))
            for status, seems in (
                (VIOLATES, scores.failing),
                (UNDEFINED, scores.undefined & (not self.result.undefined)),
            ):
                if seems.any() and self.sampler.rng.random() * self.alarms[status] < 6:
                    self.alarms[status] += 1
                    self._examine(plan, rows(genes, seems), status)
        except TooLargeError as error:
            self.obstacle = str(error)
            return None
        self.batches.append(Scored(plan, genes, scores))
        return scores

    def explore(self) -> None:
        budget = EXPLORING * self.effort
        for turn, plan in enumerate(self.sampler.plans()):
            if (self.work > budget and turn > 3) or (plan is None and turn > 3 and not self.batches):
                return
            if plan is None or self.sampler.cost(plan) > 20 * LARGE:
                self.work += BATCH
                self.obstacle = "it is too large to evaluate at these sizes" if plan else self.obstacle
            else:
                self.look(plan, self.sampler.draw(plan, self._width(plan)), learn=True)
            self.report(0.3 * min(1, self.work / budget))

    def explore_resting(self, count: int) -> list[Scored]:
        """Small cases that do not move. Their sizes and rounds are drawn as those of the others are."""
        known = len(self.batches)
        for turn, size in enumerate(RESTING_SIZES if can_rest(self.sampler.space) else ()):
            plan = self.sampler.plan(size, turn)
            if plan and self.sampler.cost(plan) <= 10 * SCALABLE:
                self.look(plan, resting(self.sampler, plan, count))
        return self.batches[known:]

    def explore_cycles(self) -> None:
        keys = self.sampler.space.needs.keys
        if "start" in keys and "density" not in keys:
            for judgement in on_cycles(self.sampler.space, self.batches, int(self.sampler.rng.integers(2**32))):
                if judgement.status == VIOLATES or not self.result.undefined:
                    self._keep(judgement)

    def confirm_resting(self, samples: int) -> None:
        """Balls can break an equation but never confirm it, so the number is made up with rational cases."""
        if not self.unconfirmed_ties or len(self.confirmed) >= samples:
            return
        for batch in sorted(self.explore_resting(samples // 2), key=lambda batch: self.sampler.cost(batch.plan)):
            picks = np.flatnonzero(batch.scores.margin < VACUOUS)[: 10 + samples - len(self.confirmed)]
            if len(picks) and len(self.confirmed) < samples:
                self._check(batch, picks)

    def explore_large(self) -> None:
        """Fresh structured games."""
        for size in LARGE_SIZES if self.sampler.space.needs.sizes else ():
            plan = self.sampler.plan(size, 0)
            is_as_asked = plan and size in (max(self.tried.sizes_of(plan)), len(plan.players))
            if plan and is_as_asked and self.sampler.cost(plan) <= 2 * LARGE:
                self.look(plan, self.sampler.draw(plan, min(128, self._width(plan, LARGE * min(1, self.effort)))))

    def follow_trends(self, last_round: int) -> None:
        trends = Trends(self.sampler, self.batches, self.tried)
        with attempt(1 if self.sampler.rounds == [0] else 0.4):
            self._follow(trends.sizes())
        with attempt():
            self._follow(trends.rounds(last_round))
        if trends.by_round.greatest < EARLY_ROUNDS:  # however dear the claim is, a few cases are run on this far
            with uncounted():
                self._follow(trends.rounds(EARLY_ROUNDS, is_brief=True))
        if self.statement.setting.follows_orbit and self.statement.setting.game_class.is_within(ONE_POPULATION):
            turning = Trends(self.sampler, self.batches, self.tried)
            with attempt():
                self._follow(turning.rounds(min(last_round, TURNING_ROUNDS), is_turning=True))
            self._note(drawn=turning.by_round.drawn)
        sizes, rounds = trends.by_size, trends.by_round
        self._note(drawn=sizes.drawn + rounds.drawn, greatest_size=self.tried.common)
        self._note(greatest_round=rounds.greatest or None)
        if sizes.unfinished:
            self._note(gaps=(f"its slack is still heading below 0 at {sizes.greatest:,} actions",))
        if rounds.unfinished and last_round == LAST_ROUND:
            self._note(gaps=(f"its slack is still heading below 0 in round {rounds.greatest:,}",))

    def _follow(self, suspects: Iterator[Scored]) -> None:
        space = self.sampler.space
        for plan, genes, scores in islice(suspects, FALSE_ALARMS):
            try:
                witness = space.witness(plan, genes)
            except TooLargeError:
                self._note(gaps=(UNCONFIRMED,))
                return
            judgement = self._judged(witness)
            if judgement.admissible and self.statement.setting.follows_orbit:
                self._note(greatest_round=plan.t)
            if judgement.status == VIOLATES and self.sampler.cost(plan) < SCALABLE * 10:
                self._found(plan, genes, VIOLATES)
            self._keep(judgement)
            if judgement.status == UNCLEAR and scores.margin[0] < -CLEAR:
                self._note(gaps=(UNCONFIRMED,))

    @uninterrupted()
    def _judged(self, witness: Witness) -> Judgement:
        """A box that is too wide to be followed may still hold a narrower one that can be."""
        try:
            judgement = judge(self.statement, witness)
        except InputError:  # a parameter that floats took for positive is exactly 0
            return Judgement(OUTSIDE, witness)
        for width in NARROW if "density" in witness else ():
            if judgement.status == UNCLEAR:
                boxes = [{**box, "half_width": width} for box in witness["density"]]
                judgement = judge(self.statement, {**witness, "density": boxes})
        return judgement

    def follow_scales(self) -> None:
        """From the tightest and the plainest confirmed samples, or else from those nearest to the hypotheses."""
        samples = [(plan, genes) for _, plan, genes in self.best.values()]
        for batch in sorted(self.batches, key=lambda batch: self.sampler.cost(batch.plan))[:1]:
            samples.append((batch.plan, rows(batch.genes, [int(batch.scores.objective.argmin())])))
        space = self.sampler.space
        for plan, genes in samples if not self.statement.claim.small_step else ():
            if self.sampler.exact_cost(plan) > SCALABLE:
                continue
            found = scaled(space, plan, genes)
            if found.violating:
                self._keep(self._judged(space.witness(plan, found.violating)))
            if found.satisfying and not self.best:
                self._note(example=judge(self.statement, space.witness(plan, found.satisfying)))
            if found.unfinished:
                self._note(gaps=(f"its slack is still heading below 0 at a scale of 10^{EXPONENTS[-1]}",))

    def descend(self) -> None:
        """Evolve the best samples of several batches, and give the most promising half more time, again and again."""
        ranked = sorted(self.batches, key=lambda batch: batch.scores.objective.min())
        ranked = [batch for batch in ranked if batch.genes and self._width(batch.plan) >= 16] or ranked[:1]
        by_size = {(batch.plan.n + batch.plan.m, batch.plan.goal): batch for batch in ranked[::-1]}
        varied = sorted(by_size.values(), key=lambda batch: batch.plan.n + batch.plan.m)[: STARTS - 2]
        starts = [*varied, *(batch for batch in ranked if all(batch is not other for other in varied))]
        alive = [
            self._elite(batch) for batch in starts[: max(1, min(STARTS, int(STARTS * self.effort)))] if batch.genes
        ]
        stages = len(alive).bit_length()
        for stage in range(stages):
            for i, elite in enumerate(alive):
                until = self.work + DESCENDING * self.effort / stages / len(alive)
                while self.work < until:
                    children = self.sampler.mutated(elite.plan, elite.genes, min(256, self._width(elite.plan)))
                    if (scores := self.look(elite.plan, children)) is not None:
                        alive[i] = elite = self._elite(_merged([elite, Scored(elite.plan, children, scores)]))
            alive = sorted(alive, key=lambda batch: batch.scores.objective[0])[: (len(alive) + 1) // 2]
            self.report(0.3 + 0.4 * (stage + 1) / stages)

    def _elite(self, batch: Scored) -> Scored:
        best = np.unique(batch.scores.objective, return_index=True)[1][:ELITE]
        return Scored(batch.plan, rows(batch.genes, best), Scores(*(part[best] for part in batch.scores)))

    def _check(self, batch: Scored, picks: np.ndarray) -> None:
        plan, genes = batch.plan, rows(batch.genes, picks)
        space = self.sampler.space
        status, admissible, leaves = exact_statuses(space, plan, genes)
        size = complexity(genes)
        for wanted in (VIOLATES, UNDEFINED)[: 1 if self.result.undefined else 2]:
            if (found := np.flatnonzero(status == wanted)).size:
                self._found(plan, rows(genes, [found[size[found].argmin()]]), wanted)
        if (status == UNCLEAR).any():
            self.obstacle = "ball arithmetic decides none of the samples"
        margin = batch.scores.margin[picks]
        self.checked += len(picks)
        self.unconfirmed_ties += int(((status == UNCLEAR) & admissible & np.isin(margin, (TIE, VOID))).sum())
        # Floats see a box at its centre alone, which says little once a wide one has moved.
        if ((status == UNCLEAR) & (margin < -CLEAR) & (margin > -TIE)).any() and not (space.sees_width and plan.t):
            self._note(gaps=(UNCONFIRMED,))
        if self.undecided is None and (undecided := np.flatnonzero(admissible & (status == UNCLEAR))).size:
            self.undecided = plan, rows(genes, [undecided[size[undecided].argmin()]])
        if ((status == SATISFIES) & (margin < VACUOUS)).any():
            self._note(confirmed_size=self.confirmed_sizes.with_sizes(plan), confirmed_round=self._round(plan))
            self._note(greatest_size=self.tried.with_sizes(plan), greatest_round=self._round(plan))
            self._note(densities=families.densities(space, plan), sequences=families.sequences(space))
        for row in np.flatnonzero(status == SATISFIES).tolist():
            if margin[row] < VACUOUS:
                self._count(plan, leaves, row)
            plain = size[row] + plan.n + plan.m
            for role, rank in (("tightest", _closeness(margin[row]) + 1e-18 * plain), ("example", plain + margin[row])):
                if role not in self.best or rank < self.best[role][0]:
                    self.best[role] = float(rank), plan, rows(genes, [row])

    def _count(self, plan: BatchPlan, leaves: dict[str, np.ndarray], row: int) -> None:
        sizes = [getattr(plan, size) for size in self.sampler.space.needs.sizes]
        case = [array[min(row, len(array) - 1), ...].tolist() for _, array in sorted(leaves.items())]
        text = repr([self.regulariser, *sizes, *plan.players, plan.t, case])
        self.confirmed.add(int.from_bytes(blake2b(text.encode(), digest_size=8).digest()))

    def confirm_rounds(self, samples: int) -> None:
        """Where the hypotheses leave little to draw but the round, one sample is confirmed round after round."""
        space = self.sampler.space
        if "example" not in self.best or self.sampler.rounds == [0] or "density" in space.unknowns:
            return
        _, plan, genes = self.best["example"]
        if self.sampler.exact_cost(plan) > SCALABLE:
            return
        evaluated, guide, misses = space.decode(plan, genes, True), space.decode(plan, genes, False), 0
        for t in range(2 * samples):
            if len(self.confirmed) >= samples or misses > MOST_SINGLE:
                return
            (status,), _, leaves = checked_in(space, evaluated.frame(None, t), 1)
            if status == VIOLATES:
                self._keep(self._judged(space.witness(plan, genes) | {"t": t}))
            if status == SATISFIES and self.sampler.score_in(guide.frame(None, t), plan, genes).margin[0] < VACUOUS:
                self._count(replace(plan, t=t), leaves, 0)
                self._note(confirmed_round=t, greatest_round=t)
            else:
                misses += 1

    def confirm(self, samples: int) -> None:
        """First the samples that floats could not call and the tightest, then others until there are enough."""
        rng, cost = self.sampler.rng, self.sampler.exact_cost
        budget = CONFIRMING * max(self.effort, samples / SAMPLES)
        by_plan: dict[BatchPlan, list[Scored]] = {}
        for batch in self.batches:
            by_plan.setdefault(batch.plan, []).append(batch)
        merged = list(map(_merged, by_plan.values()))
        merged = sorted((b for b in merged if (b.scores.margin < VACUOUS + 5).any()), key=lambda b: cost(b.plan))
        merged = [batch for batch in merged if cost(batch.plan) <= budget / 20] or merged[:1]
        # When every case is dear, as for a large given game, it is worth spending more to reach the number.
        if merged and (needed := 1.2 * samples * cost(merged[0].plan)) > budget:
            budget = needed if needed < 3 * budget else budget / 2
        if self.effort < BRIEF:
            merged = sorted(merged, key=lambda batch: batch.scores.objective.min())[:2]
        queues = [self._by_doubt(batch.scores.margin, rng) for batch in merged]
        # A germ, or a table of many players' payoffs, is so dear that, after one look at each size, only the smallest
        # cases can make up the number.
        dear = self.statement.claim.small_step or bool(self.statement.setting.players)
        thrift = [cost(batch.plan) ** (-4.0 if dear else -1.0) for batch in merged]
        spent, share = 0.0, budget / 5 / max(1, len(merged))
        before = -1
        for turn in range(1000):
            if len(self.confirmed) == before:  # a whole turn confirmed nothing new
                return
            if self.ties_prevail and can_rest(self.sampler.space):  # more of the same would stay unconfirmed too
                return
            before = len(self.confirmed)
            for i, batch in enumerate(merged):
                enough = len(self.confirmed) >= samples
                if spent > budget or (turn and (enough or not self.confirmed)) or not any(map(len, queues)):
                    return
                # Cheap cases are checked beyond the need, since a tie in floats may hide a violation.
                most = int(samples * (1 + turn + 3 * (cost(batch.plan) < 200)) * thrift[i] / sum(thrift))
                if dear and turn:
                    width = min(most, samples // 10)
                else:
                    width = max(1, min(max(most, 2), int(share / cost(batch.plan))))
                picks, queues[i] = queues[i][:width], queues[i][width:]
                if len(picks):
                    self._check(batch, picks)
                    spent += len(picks) * cost(batch.plan) + self.sampler.overhead(batch.plan) / 30
                self.report(0.7 + 0.3 * min(1, len(self.confirmed) / max(1, samples)))

    def _by_doubt(self, margin: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The admissible rows, taken in turn from each kind of margin, so that no kind crowds out the rest."""
        shuffled = rng.permutation(np.flatnonzero(margin < VACUOUS + 5))
        margin, place = margin[shuffled], np.zeros(len(shuffled))
        clear = (margin > 0) & (margin < TIE)
        kinds = [(margin < 0, 2), (margin == TIE, 4), (margin == VOID, 1), (margin == 0, 0.2), (clear, 2)]
        for kind, rate in [*kinds, (margin >= VACUOUS, 0.01)]:
            place[kind] = np.arange(1, kind.sum() + 1) / rate
        place[np.flatnonzero(clear)[np.argsort(margin[clear])[:2]]] = 0
        return shuffled[np.argsort(place, kind="stable")]

    def all_stages(self, samples: int, last_round: int) -> None:
        """Each has its own budget, and may take a share of the work that the claim has left."""
        with attempt(0.25):
            self.explore()
        if self.statement.kind == LONG_RUN:  # the future of no other orbit is known
            with attempt(0.2):
                self.explore_resting(RESTING_GLANCE)
        if self.effort > BRIEF and follows_one_map(self.statement):
            with attempt(0.3):
                self.explore_cycles()
        with attempt(0.35):
            self.descend()
        if self.effort > BRIEF:
            with attempt(0.15):
                self.explore_large()
        with attempt(0.9):
            self.confirm(samples)
            self.confirm_resting(samples)
            if self.effort > BRIEF:
                self.confirm_rounds(samples)
        if self.effort > BRIEF:
            with attempt(0.3):
                self.follow_scales()
            self.follow_trends(last_round)

    def finish(self) -> Search:
        space = self.sampler.space
        found: dict[str, Any] = {}
        for role, (_, plan, genes) in () if self.result.counterexample else self.best.items():
            dear = self.sampler.exact_cost(plan) > BATCH
            judgement = found["tightest"] if found and dear else judge(self.statement, space.witness(plan, genes))
            found |= {role: judgement} if judgement.status == SATISFIES else {}
        if self.undecided and "example" not in found and not self.result.example:
            judgement = judge(self.statement, space.witness(*self.undecided))
            found |= {"example": judgement} if judgement.admissible else {}
        unsupported = "" if found or self.result.example else self.obstacle
        found |= {"only_rational": self.ties_prevail}
        found |= {"confirmed": len(self.confirmed), "fingerprints": frozenset(self.confirmed)}
        return replace(self.result, unsupported=unsupported, **found)


def search_once(
    statement: Statement, seed: int, effort: float, samples: int, report: Callable[[float], None], last_round: int
) -> Search:
    try:
        run = _Run(statement, seed, effort, report)
        # On a busy machine BLAS's threads make the larger sizes many times slower.
        one_thread = threadpool_limits(1, "blas") if effort > BRIEF else nullcontext()
        with one_thread, working_precision(PRECISIONS[0]), np.errstate(all="ignore"), suppress(_Refuted):
            run.all_stages(samples, last_round)
        with working_precision(PRECISIONS[0]), np.errstate(all="ignore"):
            return run.finish()
    except UnsupportedError as error:
        return Search(unsupported=str(error))
