"""The search for a counterexample: explore in floats, descend from the tightest samples, confirm exactly."""

from collections.abc import Callable
from dataclasses import replace
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np

from verify.algebra.exact import count
from verify.algebra.precision import working_precision
from verify.claims.statement import LONG_RUN, POINTWISE, Statement
from verify.evaluation.cases import needs, specialisations
from verify.evaluation.floats import TIE, VOID
from verify.evaluation.judging import (
    PRECISIONS,
    SATISFIES,
    UNCLEAR,
    UNDEFINED,
    VIOLATES,
    judge,
)
from verify.evaluation.numbers import TooLargeError, UnsupportedError
from verify.methods.search.record import Search
from verify.methods.search.sampling import LARGE_SIZES, VACUOUS, Sampler, Scores, count_of, joined, rows
from verify.methods.search.shrinking import complexity, exact_statuses, first_with, shrunk
from verify.methods.search.space import NO_SAMPLE, Genes, Plan, Space
from verify.methods.search.traps import confirmed, stand_ins

#: The number of confirmed samples that the verdict `tested` needs.
SAMPLES = 1000
MAX_SAMPLES, MAX_EFFORT = 1_000_000, 50
QUICK_EFFORT, QUICK_SAMPLES = 0.08, 20
#: Budgets at effort 1, in the unit of `Sampler.cost`. Work is counted and never timed, so a seed gives one answer.
EXPLORING, DESCENDING, CONFIRMING, BATCH, LARGE = 27e6, 36e6, 8e6, 4e5, 2.5e6
#: A search that confirms less than this share of its samples has hardly seen the claim, and gets a second, longer run.
SCARCE, SECOND_EFFORT = 0.25, 2.5
ELITE, STARTS = 12, 8


class Batch(NamedTuple):
    plan: Plan
    genes: Genes
    scores: Scores


def _merged(batches: list[Batch]) -> Batch:
    scores = Scores(*map(np.concatenate, zip(*(batch.scores for batch in batches), strict=True)))
    return Batch(batches[0].plan, joined(*(batch.genes for batch in batches)), scores)


class _Refuted(Exception):
    """Ends a search at its first counterexample."""


def _closeness(margin: np.ndarray) -> np.ndarray:
    """Least for the tightest. A tie of two real sides is tighter than any margin, and 0 against 0 says nothing."""
    return np.where(np.abs(margin) == TIE, 0.0, np.where(margin == 0, VOID, np.abs(margin)))


class _Run:
    """One search, for one regulariser."""

    def __init__(self, statement: Statement, seed: int, effort: float, report: Callable[[float], None]) -> None:
        self.statement, self.effort, self.report = statement, effort, report
        self.sampler = Sampler(Space(statement), np.random.default_rng(seed))
        self.result, self.regulariser = Search(), str(statement.setting.regulariser)
        self.batches: list[Batch] = []
        self.confirmed: set[int] = set()
        self.best: dict[str, tuple[float, Plan, Genes]] = {}
        self.alarms = {VIOLATES: 0, UNDEFINED: 0}
        self.work = 0.0
        #: Why no sample could be judged, should that be so.
        self.obstacle = ""

    def _width(self, plan: Plan, work: float = BATCH) -> int:
        return max(1, min(512, int(work // self.sampler.cost(plan)))) if self.sampler.space.unknowns else 1

    def _found(self, plan: Plan, genes: Genes, status: str) -> None:
        judgement = shrunk(self.sampler, plan, genes, status)
        if judgement.status == VIOLATES:
            self.result = replace(self.result, counterexample=judgement, example=judgement)
            raise _Refuted
        if judgement.status == UNDEFINED:
            self.result = replace(self.result, undefined=judgement, example=judgement)

    def look(self, plan: Plan, genes: Genes, learn: bool = False) -> Scores | None:
        """Score a batch, and follow up what seems to fail. False alarms are followed less and less often."""
        self.work += self.sampler.overhead(plan) + count_of(genes) * self.sampler.cost(plan)
        try:
            scores = self.sampler.score(plan, genes, learn)
            size = max(plan.n, plan.m) if (scores.margin < VACUOUS).any() else 0
            drawn, size = self.result.drawn + count_of(genes), max(size, self.result.greatest_size)
            self.result = replace(self.result, drawn=drawn, greatest_size=size)
            for status, seems in (
                (VIOLATES, scores.failing),
                (UNDEFINED, scores.undefined & (not self.result.undefined)),
            ):
                if seems.any() and self.sampler.rng.random() * self.alarms[status] < 6:
                    self.alarms[status] += 1
                    if (one := first_with(self.sampler, plan, rows(genes, seems), status)) is not None:
                        self._found(plan, one, status)
        except TooLargeError as error:
            self.obstacle = str(error)
            return None
        self.batches.append(Batch(plan, genes, scores))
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

    def explore_large(self) -> None:
        """Fresh structured games, and the tightest samples of smaller sizes grown to the new one."""
        for size in LARGE_SIZES if self.sampler.space.needs.sizes and self.effort > 0.2 else ():
            plan = self.sampler.plan(size, 0)
            if plan is None or max(plan.n, plan.m) != size or self.sampler.cost(plan) > 2 * LARGE:
                continue
            width = min(128, self._width(plan, LARGE * min(1, self.effort)))
            self.look(plan, self.sampler.draw(plan, width))
            largest = sorted(self.batches, key=lambda batch: -min(batch.plan.n, batch.plan.m))[:8]
            for batch in sorted(largest, key=lambda batch: batch.scores.objective.min())[: 1 + (width > 3)]:
                grown = replace(batch.plan, n=plan.n, m=plan.m, t=plan.t, boxes=batch.plan.boxes)
                best = np.resize(np.argsort(batch.scores.objective)[: 1 + width // 4], 1 + width // 2)
                if batch.genes and batch.plan.n <= plan.n and batch.plan.m <= plan.m:
                    self.look(grown, self.sampler.larger(batch.plan, rows(batch.genes, best), grown))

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
                        alive[i] = elite = self._elite(_merged([elite, Batch(elite.plan, children, scores)]))
            alive = sorted(alive, key=lambda batch: batch.scores.objective[0])[: (len(alive) + 1) // 2]
            self.report(0.3 + 0.4 * (stage + 1) / stages)

    def _elite(self, batch: Batch) -> Batch:
        best = np.unique(batch.scores.objective, return_index=True)[1][:ELITE]
        return Batch(batch.plan, rows(batch.genes, best), Scores(*(part[best] for part in batch.scores)))

    def _check(self, batch: Batch, picks: np.ndarray) -> None:
        plan, genes = batch.plan, rows(batch.genes, picks)
        status, leaves = exact_statuses(self.sampler.space, plan, genes)
        size = complexity(genes)
        for wanted in (VIOLATES, UNDEFINED)[: 1 if self.result.undefined else 2]:
            if (found := np.flatnonzero(status == wanted)).size:
                self._found(plan, rows(genes, [found[size[found].argmin()]]), wanted)
        if (status == UNCLEAR).any():
            self.obstacle = "ball arithmetic decides none of the samples"
        margin, sizes = batch.scores.margin[picks], [getattr(plan, size) for size in self.sampler.space.needs.sizes]
        for row in np.flatnonzero(status == SATISFIES).tolist():
            if margin[row] < VACUOUS:
                case = [array[min(row, len(array) - 1), ...].tolist() for _, array in sorted(leaves.items())]
                text = repr([self.regulariser, *sizes, plan.t, case])
                self.confirmed.add(int.from_bytes(blake2b(text.encode(), digest_size=8).digest()))
            plain = size[row] + plan.n + plan.m
            for role, rank in (("tightest", _closeness(margin[row]) + 1e-18 * plain), ("example", plain + margin[row])):
                if role not in self.best or rank < self.best[role][0]:
                    self.best[role] = float(rank), plan, rows(genes, [row])

    def confirm(self, samples: int) -> None:
        """First the samples that floats could not call and the tightest, then others until there are enough."""
        rng, cost = self.sampler.rng, self.sampler.exact_cost
        budget = CONFIRMING * max(self.effort, samples / SAMPLES)
        by_plan: dict[Plan, list[Batch]] = {}
        for batch in self.batches:
            by_plan.setdefault(batch.plan, []).append(batch)
        merged = list(map(_merged, by_plan.values()))
        merged = sorted((b for b in merged if (b.scores.margin < VACUOUS + 5).any()), key=lambda b: cost(b.plan))
        merged = [batch for batch in merged if cost(batch.plan) <= budget / 20] or merged[:1]
        # When every case is dear, as for a large given game, it is worth spending more to reach the number.
        if merged and (needed := 1.2 * samples * cost(merged[0].plan)) > budget:
            budget = needed if needed < 3 * budget else budget / 2
        if self.effort < 0.2:
            merged = sorted(merged, key=lambda batch: batch.scores.objective.min())[:2]
        queues = [self._by_doubt(batch.scores.margin, rng) for batch in merged]
        # A germ is so dear that, after one look at each size, only the smallest cases can make up the number.
        dear = self.statement.claim.small_step
        thrift = [cost(batch.plan) ** (-4.0 if dear else -1.0) for batch in merged]
        spent, share = 0.0, budget / 5 / max(1, len(merged))
        for turn in range(1000):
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

    def finish(self) -> Search:
        space = self.sampler.space
        found: dict[str, Any] = {}
        for role, (_, plan, genes) in () if self.result.counterexample else self.best.items():
            dear = self.sampler.exact_cost(plan) > BATCH
            judgement = found["tightest"] if found and dear else judge(self.statement, space.witness(plan, genes))
            found |= {role: judgement} if judgement.status == SATISFIES else {}
        unsupported = "" if found or self.result.example else self.obstacle
        found |= {"confirmed": len(self.confirmed), "fingerprints": frozenset(self.confirmed)}
        return replace(self.result, unsupported=unsupported, **found)


def _search_one(
    statement: Statement, seed: int, effort: float, samples: int, report: Callable[[float], None]
) -> Search:
    try:
        run = _Run(statement, seed, effort, report)
        try:
            run.explore()
            run.descend()
            run.explore_large()
            run.confirm(samples)
        except _Refuted:
            pass
        return run.finish()
    except UnsupportedError as error:
        return Search(unsupported=str(error))


def _sees_regulariser(statement: Statement) -> bool:
    names = {"v_x", "v_y", "W_x", "W_y", "steep", "softmax", "injective", "p"}
    return statement.kind != POINTWISE or bool(names.intersection(statement.names))


def _labelled(found: Search, regulariser: str) -> Search:
    cases = {role: getattr(found, role) for role in ("counterexample", "undefined", "tightest", "example")}
    changed = {role: replace(j, witness={"regulariser": regulariser, **j.witness}) for role, j in cases.items() if j}
    return replace(found, **changed) if regulariser else found


def _long_run(statement: Statement, **options: Any) -> Search:
    """Only a counterexample counts: cases that are trapped, or seen in one round, are no fair sample."""
    try:
        needs(statement)
    except UnsupportedError:
        return Search(unsupported=NO_SAMPLE)
    drawn = 0
    for stand_in, lift in stand_ins(statement):
        found = search(stand_in, **options)
        drawn += found.drawn
        if found.counterexample and (case := confirmed(statement, lift(found.counterexample.witness))):
            return Search(case, example=case, drawn=drawn)
    return Search(unsupported=NO_SAMPLE, drawn=drawn)


def search(
    statement: Statement,
    *,
    seed: int = 0,
    samples: int | None = None,
    effort: float | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> Search:
    """Look for a case that breaks the statement, and confirm `samples` cases that do not.

    `samples=0` is a quick look, for a claim that is proved. `effort` scales the hunt, and by default grows with
    `samples`; without it, a search that confirms few samples is repeated once.
    `progress` is called with a label, the work done and the whole.
    """
    if statement.kind == LONG_RUN:
        effort = effort or (QUICK_EFFORT if samples == 0 else 1.0)
        return _long_run(statement, seed=seed, samples=0, effort=effort, progress=progress)
    wanted = SAMPLES if samples is None else count(samples, "the number of samples", 0, MAX_SAMPLES)
    may_repeat = wanted > 0 and not effort
    effort = effort or (min(max(1.0, wanted / SAMPLES / 4), MAX_EFFORT) if wanted else QUICK_EFFORT)
    versions, total = specialisations(statement), Search()
    if len(versions) > 1 and not _sees_regulariser(statement):
        versions = dict([next(iter(versions.items()))])
    for done, (regulariser, version) in enumerate(versions.items()):

        def report(share: float, done: int = done) -> None:
            if progress:
                progress("Searching for a counterexample", int(100 * (done + share) / len(versions)), 100)

        # A later regulariser makes up for samples that an earlier one could not confirm.
        own = -((total.confirmed - (wanted or QUICK_SAMPLES)) // (len(versions) - done))
        with working_precision(PRECISIONS[0]), np.errstate(all="ignore"):
            found = _search_one(version, seed, effort / len(versions), max(own, 1), report)
            if may_repeat and found.drawn and not found.counterexample and found.confirmed < SCARCE * own:
                again = _search_one(version, seed + 2**32, SECOND_EFFORT * effort / len(versions), own, report)
                best = max(found, again, key=lambda run: (bool(run.counterexample), run.confirmed, bool(run.example)))
                found = replace(best, drawn=found.drawn + again.drawn, undefined=found.undefined or again.undefined)
        total = total.joined(_labelled(found, regulariser))
        if found.counterexample:
            break
    return total
