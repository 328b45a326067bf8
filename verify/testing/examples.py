"""A Hypothesis strategy of the cases that meet a claim's hypotheses.

Hypothesis draws the genes of the search's `Space`, which puts each unknown between its bounds. Where a hypothesis is
left to luck, the arrays give way, one by one, to those of a sample that is known to meet it.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

from verify.algebra import exact
from verify.algebra.precision import working_precision
from verify.claims.catalogue import ClaimSource
from verify.claims.statement import Statement
from verify.errors import InputError
from verify.evaluation.cases import Witness, read_case, specialisations
from verify.evaluation.judging import PRECISIONS, SATISFIES, UNDEFINED, VIOLATES, status_of, statuses
from verify.evaluation.numbers import UnsupportedError
from verify.evidence.value_text import equations
from verify.methods.search import evaluate
from verify.methods.search.sampling import VACUOUS, Sampler, joined, rows
from verify.methods.search.shrinking import complexity
from verify.methods.search.space import EPS0, BatchPlan, Genes, Space
from verify.testing.reading import narrowed

#: The pilot run: plans wanted, plans tried, samples drawn in each, and samples kept of them.
PLANS, ATTEMPTS, DRAWN, KEPT = 6, 66, 64, 8
DECIDED = (SATISFIES, VIOLATES, UNDEFINED)

# Genes are read as decimals, so the denominators are made of 2 and 5. The simplest value comes first.
_DECIMALS = list(dict.fromkeys(p / q for q in (1, 2, 4, 10, 20) for p in range(q + 1)))
_ENTRIES = st.sampled_from([0.0, *(sign * size for size in _DECIMALS[1:] for sign in (1, -1))])
_WEIGHTS = st.sampled_from([1.0, 2.0, 3.0, 0.0, 4.0, 5.0, 10.0, 100.0, 1e4])
_SIZES = [*_DECIMALS[1:6], 2, 3, 10, *_DECIMALS[6:], 0.01, 0.99, 1e-3, 1e-6, 100]
_SCALARS = st.sampled_from([*_SIZES, 0, *(-size for size in _SIZES[:12])])


class Example(Witness):
    """A witness, as a dictionary of exact values, that remembers the class of games in which it was drawn."""

    def __init__(self, statement: Statement, witness: Witness) -> None:
        super().__init__(witness)
        self.statement = statement

    @property
    def kind(self) -> str:
        return self.statement.setting.kind

    def value(self, expression: str) -> Any:
        """An expression of the claim language here: a Fraction, an Enclosure, a truth, None, or a tuple of these."""
        return evaluate(self.statement, self, expression)

    def __repr__(self) -> str:
        return f"<{self.kind or 'numbers'}: {', '.join(equations(self))}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


class _Pilot(NamedTuple):
    sampler: Sampler
    regulariser: str
    plan: BatchPlan
    #: Samples that meet the hypotheses and the premises of a conclusion, the simplest first.
    admissible: list[Genes]


def _admissible(sampler: Sampler, plan: BatchPlan, unclear: bool) -> list[Genes]:
    """Fresh samples that exact arithmetic accepts, among the few that floats point to."""
    genes = sampler.draw(plan, DRAWN)
    likely = np.flatnonzero(sampler.score(plan, genes, learn=True).margin < VACUOUS)[:KEPT]
    if not len(likely):
        return []
    if genes and len(likely) < KEPT // 2:  # where luck is rare, the neighbours of a lucky sample do better
        genes = joined(rows(genes, likely), sampler.mutated(plan, rows(genes, likely), 2 * DRAWN))
        likely = np.flatnonzero(sampler.score(plan, genes).margin < VACUOUS)[: 4 * KEPT]
    evaluated = sampler.space.decode(plan, rows(genes, likely), True)
    status, position = statuses(evaluated, len(likely))
    kept = np.isin(status, DECIDED) | (unclear & (position >= len(sampler.statement.hypotheses)))
    for formula in sampler.space.standing:
        kept &= evaluated.over(formula) > 0
    return [rows(genes, [row]) for row in likely[kept]]


def _pilots(statement: Statement, regulariser: str, largest: int, unclear: bool, attempts: int) -> Iterator[_Pilot]:
    sampler = Sampler(Space(statement), np.random.default_rng(0))
    least = statement.claim.sizes[0] if statement.claim.sizes else 2
    for turn in range(attempts):
        plan = sampler.plan(least + turn % max(1, largest - least + 1), turn)
        if plan and not plan.hostile and (found := _admissible(sampler, plan, unclear)):
            yield _Pilot(sampler, regulariser, plan, sorted(found, key=lambda one: complexity(one)[0]))


def _gene(draw: st.DrawFn, key: str, known: np.ndarray) -> np.ndarray:
    if key.endswith((":family", ":along")):
        return known
    values = _WEIGHTS if key in ("x", "y") else _ENTRIES if known.ndim > 1 else _SCALARS
    return np.reshape(draw(st.lists(values, min_size=known.size, max_size=known.size)), known.shape) + 0.0


def _first_admissible(pilot: _Pilot, drawn: Genes, known: Genes, unclear: bool) -> Witness | None:
    space, keys = pilot.sampler.space, sorted(known, key=lambda key: -known[key].ndim)
    replaced = [keys[:count] for count in range(len(keys))] + [set(keys) - {key} for key in keys] + [keys]
    mixed = joined(*(drawn | {key: known[key] for key in some} for some in replaced))
    likely = np.flatnonzero(pilot.sampler.score(pilot.plan, mixed).margin < VACUOUS).tolist()
    for row in dict.fromkeys(likely[:1] + likely[len(likely) // 2 :][:1] + likely[-1:]):
        try:
            step_limit = {"eps0": EPS0} if space.statement.claim.small_step else {}
            case = read_case(space.statement, space.witness(pilot.plan, rows(mixed, [row])) | step_limit)
        except InputError:  # a parameter that floats took for positive is exactly 0
            continue
        status, position, _ = status_of(case)
        if status in DECIDED or (unclear and position >= len(space.statement.hypotheses)):
            return case.witness
    return None


def cases(
    claim: ClaimSource,
    game: Any = None,
    *,
    kind: str | None = None,
    delta: Any = None,
    eps: Any = None,
    lam: Any = None,
    largest: int = 4,
    unclear: bool = False,
) -> st.SearchStrategy[Example]:
    """Cases that surely meet the claim's hypotheses, and at which exact or ball arithmetic decides its conclusions.

    They have up to `largest` actions a player, unless the hypotheses or the game ask for more. `unclear` also keeps
    the cases whose conclusion stays undecided, as an equality between irrational numbers always does.
    """
    size, choices = exact.count(largest, "largest", 2, 10), narrowed(claim, game, kind, delta, eps, lam)
    versions = [(one, *version) for one in choices for version in specialisations(one).items()]
    name, wanted = choices[0].claim.id, max(min(size - 1, 3), max(PLANS, size - 1) // len(versions))
    try:
        with working_precision(PRECISIONS[0]), np.errstate(all="ignore"):
            pilots = [
                (statement, pilot)
                for statement, regulariser, version in versions
                for pilot in islice(
                    _pilots(version, regulariser, size, unclear, ATTEMPTS // min(len(versions), 3)), wanted
                )
            ]
    except UnsupportedError as error:
        raise InputError(f"{name} has no cases to draw: {error}") from None
    if not pilots:
        raise InputError(f"no sample met the hypotheses of {name}" + " and decided its conclusions" * (not unclear))
    pilots.sort(key=lambda pair: (pair[1].plan.n + pair[1].plan.m, pair[1].plan.boxes, pair[1].plan.t))

    @st.composite
    def example(draw: st.DrawFn) -> Example:
        statement, pilot = pilots[draw(st.integers(0, len(pilots) - 1))]
        known = pilot.admissible[draw(st.integers(0, len(pilot.admissible) - 1))]
        drawn = {key: _gene(draw, key, gene) for key, gene in known.items()}
        with working_precision(PRECISIONS[0]), np.errstate(all="ignore"):
            witness = _first_admissible(pilot, drawn, known, unclear)
        if witness is None:
            reject()
        return Example(statement, ({"regulariser": pilot.regulariser} if pilot.regulariser else {}) | witness)

    return example()
