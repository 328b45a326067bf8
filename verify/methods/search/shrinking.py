"""From a witness to one that a reader can follow with a pencil: few actions, small numbers, an interior point."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from verify.claims.statement import Statement
from verify.errors import InputError
from verify.evaluation.cases import Witness, read_case
from verify.evaluation.judging import OUTSIDE, Judgement, judge, status_of, statuses
from verify.evaluation.long_run import MOST_SINGLE
from verify.evaluation.primitive_values import EvaluatedCases
from verify.games.random_games import rounded
from verify.methods.search.sampling import ROUNDS, Sampler, count_of, rows
from verify.methods.search.space import BatchPlan, Genes, Space

RESTARTS, PASSES = 3, 14
#: In the unit of `Sampler.cost`: the floats of one pass, and its exact checks.
FLOAT_WORK, EXACT_WORK = 400_000, 15_000


class Screened(NamedTuple):
    status: np.ndarray
    #: Whether the hypotheses surely hold.
    admissible: np.ndarray
    #: The values that were drawn.
    leaves: dict[str, np.ndarray]


def checked_in(space: Space, evaluated: EvaluatedCases, count: int) -> Screened:
    status, position = statuses(evaluated, count)
    for formula in space.standing:
        status[np.broadcast_to(evaluated.over(formula) <= 0, status.shape)] = OUTSIDE
    admissible = (status != OUTSIDE) & ((position < 0) | (position >= len(space.statement.hypotheses)))
    return Screened(
        status, admissible, {name: evaluated.leaves[name] for name in evaluated.leaves.keys() - space.held.keys()}
    )


def exact_statuses(space: Space, plan: BatchPlan, genes: Genes) -> Screened:
    return checked_in(space, space.decode(plan, genes, True), count_of(genes))


def _plainest(key: str, array: np.ndarray) -> float:
    return float((array.ndim == 1 and key != "B:along") or key in ("x", "y", "more_x", "more_y"))


def complexity(genes: Genes) -> np.ndarray:
    """Roughly the number of digits. A point on the boundary of the simplex counts heavily."""
    total = np.zeros(count_of(genes))
    for key, array in genes.items():
        if not key.endswith(":family"):
            digits = sum(2 * (np.abs(rounded(array, k) - array) > 1e-13 * np.abs(array)) for k in (1, 2, 3, 4, 6, 9))
            size = np.abs(np.log10(np.abs(array) + (array == 0)))
            own = digits + size + (array != _plainest(key, array)) + (np.abs(array) != 1) * (array != 0) / 2
            own = own + (array == 0) * (100 if key in ("x", "y") else 0)
            total += own.reshape(len(array), -1).sum(axis=1)
    return total


def _simplified(rng: np.random.Generator, genes: Genes, count: int) -> Genes:
    total = sum(array.size for array in genes.values())
    chance, alike = rng.choice([1 / total, 1 / total, 2 / total, 0.3, 1], count), rng.random(count) < 0.5
    shared, result = rng.integers(10, size=count), {}
    for key, array in genes.items():
        gene, each = np.repeat(array, count, axis=0), (count, *[1] * (array.ndim - 1))
        reach = np.abs(array).max() or 1.0
        options = [np.full_like(gene, _plainest(key, array)), np.sign(gene), np.round(gene / reach * 2) / 2]
        options += [rounded(gene * 10.0 ** rng.choice([-1, 1, 1, 2], each), 1), rounded(gene + reach / 10, 1)]
        options += [rounded(gene, digits) for digits in (1, 2, 3, 5, 8)]
        picks = np.where(alike.reshape(each), shared.reshape(each), rng.integers(len(options), size=gene.shape))
        changed = (rng.random(gene.shape) < chance.reshape(each)) | (rng.random(each) < 0.1)
        result[key] = gene if key.endswith(":family") else np.where(changed, np.choose(picks, options), gene)
    return result


def first_with(sampler: Sampler, plan: BatchPlan, genes: Genes, status: str, below: float = math.inf) -> Genes | None:
    """The simplest of these samples that has the status, among the few that floats point to."""
    scores, size = sampler.score(plan, genes), complexity(genes)
    likely = np.where(scores.failing | scores.undefined, 0, np.where(np.isin(np.abs(scores.margin), (0, 2, 3)), 1, 2))
    most = max(1, min(12, EXACT_WORK // sampler.exact_cost(plan)))
    for level in (0, 1):
        candidates = np.flatnonzero((likely == level) & (size < below))
        distinct = candidates[np.unique(size[candidates], return_index=True)[1]]
        # The very simplest are the likeliest to be false alarms, so the rest is sampled too.
        picks = distinct[np.unique((np.linspace(0, 1, most) ** 2 * (len(distinct) - 1)).astype(int))[: len(distinct)]]
        if (
            len(picks)
            and (found := np.flatnonzero(exact_statuses(sampler.space, plan, rows(genes, picks))[0] == status)).size
        ):
            return rows(genes, [picks[found[0]]])
    return None


def _nearby(value: Fraction) -> Iterator[Fraction]:
    """Simpler numbers, the simplest first."""
    found = {value.limit_denominator(10**k) for k in (0, 1, 2, 3, 6)}
    magnitude = math.floor(math.log10(abs(value.numerator) or 1) - math.log10(value.denominator))
    for unit in (Fraction(10) ** (magnitude - k) for k in (-1, 0, 1, 2, 5, 10)):
        found |= {unit * math.floor(value / unit), unit * math.ceil(value / unit)}
    simpler = (near for near in found if near and _length(near) < _length(value))
    return iter(sorted(simpler, key=lambda near: (_length(near), near)))


def _length(value: Fraction) -> float:
    return len(str(value).replace("0", "")) + len(str(value)) / 4


def _variants(witness: Witness) -> Iterator[Iterator[Witness]]:
    """For each number in turn, the changes to try. The caller updates the witness in between."""
    for key in [key for key, value in witness.items() if isinstance(value, Fraction) and key not in ("eps0", "period")]:
        yield ({key: near} for near in _nearby(witness[key]))
    if "draws" in witness:
        yield ({"draws": witness["draws"][:rounds]} for rounds in range(1, len(witness["draws"])))
    if "density" in witness:
        widths = (Fraction(1, 10**k) for k in (2, 3, 4, 6, 9, 12, 18, 24))
        wider = (width for width in widths if _length(width) < _length(witness["density"][0]["half_width"]))
        yield ({"density": [{**box, "half_width": width} for box in witness["density"]]} for width in wider)


def _fewer_points(statement: Statement, witness: Witness, status: str) -> Witness:
    rest = {key: value for key, value in witness.items() if key != "points"}
    for k in range(len(witness.get("points", ()))):
        others = [point for i, point in enumerate(witness["points"]) if i != k]
        fewer = rest | ({"points": others} if others else {})
        if judge(statement, fewer).status == status:
            return _fewer_points(statement, fewer, status)
    return witness


def shrunk(sampler: Sampler, plan: BatchPlan, genes: Genes, status: str) -> Judgement:
    """`genes` is one sample with this exact status. The judge has the last word on the result."""
    space, statement = sampler.space, sampler.statement

    if sampler.cost(plan) > FLOAT_WORK or plan.t > MOST_SINGLE and space.runs_forward:
        return judge(statement, space.witness(plan, genes))

    def fewer_actions(plan: BatchPlan, genes: Genes) -> tuple[BatchPlan, Genes]:
        for smaller, candidates in sampler.smaller(plan, genes):
            if (found := first_with(sampler, smaller, candidates, status)) is not None:
                return fewer_actions(smaller, found)
        return plan, genes

    plan, genes = fewer_actions(plan, genes)
    misses, count = 0, min(256, FLOAT_WORK // sampler.cost(plan))
    for _ in range(RESTARTS if genes and count > 3 else 0):
        genes = first_with(sampler, plan, sampler.draw(plan, 2 * count), status, complexity(genes)[0]) or genes
    for _ in range(PASSES if genes and count > 3 else 0):
        found = first_with(sampler, plan, _simplified(sampler.rng, genes, count), status, complexity(genes)[0])
        genes, misses = (genes, misses + 1) if found is None else (found, 0)
        if misses == 2:
            break
    plan, genes = fewer_actions(plan, genes)
    for t in range(min(plan.t, max(ROUNDS))) if space.laws or statement.setting.follows_orbit else ():
        if first_with(sampler, replace(plan, t=t), genes, status) is not None:
            plan = replace(plan, t=t)
            break
    witness = space.witness(plan, genes)
    if "points" in space.needs.optional:
        witness = _fewer_points(statement, witness, status)
    fixed = {name.lstrip(".") for name in statement.fixed}

    def keeps(change: Witness) -> bool:
        try:
            case = read_case(
                statement, {**witness, **change, **({"eps0": "1e-18"} if "eps0" in space.needs.keys else {})}
            )
        except InputError:
            return False
        too_wide = "delta" in change and witness["delta"] * max(plan.n, plan.m) <= 1 < change["delta"] * max(
            plan.n, plan.m
        )
        return not fixed & change.keys() and not too_wide and status_of(case)[0] == status

    for changes in _variants(witness) if sampler.cost(plan) < EXACT_WORK else ():
        witness.update(next((change for change in changes if keeps(change)), {}))
    return judge(statement, witness)
