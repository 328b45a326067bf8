"""The cases of a statement, as functions of unconstrained numbers called genes.

Unknowns are placed one after another, each between the bounds that the hypotheses give in terms of earlier ones. The
same genes decode to floats and to exact numbers, so an equality or a tight bound that holds in one holds in the other.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq

from verify.algebra.rationals import to_fraction
from verify.claims.definedness import defined
from verify.claims.game_class import COLS, PLAYERS, ROWS
from verify.claims.statement import Statement
from verify.evaluation.cases import Witness, as_claimed, at_one_point, held, leaves_of, needs
from verify.evaluation.exact import ZERO, Exact, each, midpoint, to_fmpq
from verify.evaluation.floats import Floats, pair
from verify.evaluation.judging import bare, evaluated_exactly
from verify.evaluation.numbers import Array
from verify.evaluation.primitive_values import EvaluatedCases
from verify.evaluation.sequences import LISTED, followed
from verify.evaluation.solved import solved_variables
from verify.games import random_games
from verify.games.players import blocks, by_player
from verify.language import tree
from verify.language.parser import parse
from verify.language.tree import Expr
from verify.methods.search import isolation
from verify.methods.search.guide import Guide, careful
from verify.methods.search.isolation import EQUAL, LOWER, UPPER, IsolatedBound

Genes = dict[str, np.ndarray]

#: Each is proportional to the payoffs, so rescaling the game gives it any positive value.
GAUGES = ("a_max", "c", "s", "gap_max", "gap_min")
#: Boxes this small have the mean of their centre to more digits than any margin that floats can find.
POINT_LIKE = 1e-40
#: For a small-step claim: the step at which floats look, and the eps0 on which samples are confirmed.
SMALL_STEP, EPS0 = 1e-7, 1e-18
#: The weight of the Gaussian in an unbounded density that has boxes too.
FAINT = 1e-30
#: The rounds for which a sample lists the draws, which then repeat.
LISTED_DRAWS = 8
_STANDING = {"eps": ["eps > 0"], "delta": ["delta > 0"], "lam": ["lam >= 0", "lam <= 1"]}
_USUAL_ORDER = ("A", "x", "start", "density", "delta", "eps", "lam")


class Goal(NamedTuple):
    premises: tuple[Expr, ...]
    formula: Expr


@dataclass(frozen=True)
class BatchPlan:
    """What a batch of samples shares."""

    n: int
    m: int
    t: int
    boxes: int
    order: tuple[str, ...]
    #: The position of the goal whose premises are aimed at.
    goal: int
    gauge: str
    #: Whether delta is kept at most 1/n, and whether so small that S1 holds the start or the first box.
    roomy: bool
    inside: bool
    #: Whether the failure of the goal is taken as one more bound.
    hostile: bool
    #: How many values a free sequence lists, and how many of the last ones repeat.
    listed: int = 1
    period: int = 1
    #: The number of further points, and whether a Gaussian is mixed into the density.
    points: int = 0
    gaussian: bool = False
    #: For a class with any number of players, the number of actions of each.
    players: tuple[int, ...] = ()


def to_exact(values: np.ndarray) -> Array:
    """Each float as a decimal of at most 14 digits. Genes beyond the range of floats are exact already."""
    if values.dtype == object:
        return values
    distinct, where = np.unique(values, return_inverse=True)
    exact = [fmpq(*Decimal(f"{value:.14g}").as_integer_ratio()) for value in distinct.tolist()]
    return np.array(exact, dtype=object)[where].reshape(values.shape)


def _floats_reach(value: Any) -> bool:
    """Floats ignore a bound that they cannot hold, and so must exact numbers, if both are to decode alike."""
    return bool(abs(arb(value)) < 1e300)


def _rational_inside(value: Any, side: int) -> Any:
    if isinstance(value, fmpq) or not value.is_finite() or not 1e-300 < abs(float(value)) < 1e300:
        return midpoint(value) if isinstance(value, fmpq) else ZERO
    end = float(value.lower() if side == UPPER else value.upper())
    return fmpq(*Decimal(f"{end - side * abs(end) * 2e-14:.14e}").as_integer_ratio())


def _nonzero(values: Array) -> Array:
    return np.where(values == 0, values + 1, values)


def _against(values: Array, array: Array) -> Array:
    return values.reshape(-1, *[1] * (array.ndim - 1))


def _without_noise(changed: Array, original: Array) -> Array:
    """What cancels in exact numbers must be 0 in floats too, or rescaling would blow the rounding up."""
    reach = _against(np.abs(original).reshape(len(original), -1).max(axis=1), original)
    return np.where(np.abs(changed) < 1e-14 * reach, 0.0, changed)


def _parts(formula: Expr) -> list[Expr]:
    """The conjuncts, also from under "for every" and `always`."""
    if formula.is_bind("all") and len(inner := _parts(formula.args[0])) > 1:
        return list(map(tree.closure, inner))
    if formula.is_call("always"):
        return [tree.call("always", part) for part in _parts(formula.args[0])]
    return [part for arg in formula.args for part in _parts(arg)] if formula.op == "and" else [formula]


def _in_every_round(formula: Expr) -> bool:
    return formula.is_call("always") or (formula.is_bind("all") and _in_every_round(formula.args[0]))


def looks_to_infinity(formula: Expr) -> bool:
    """Whether no finite number of rounds can show the formula to be true, nor to be false."""
    return any(part.is_call("infinitely_often", "limit", "converges") for part in formula.walk())


class Space:
    def __init__(self, statement: Statement) -> None:
        self.statement, self.needs = statement, needs(statement)
        fixed = held(statement)
        names = [name for name in self.needs.keys.values() if name not in ("t", "eps0", "period")]
        self.game_class, vocabulary = statement.setting.game_class, statement.vocabulary
        given = {name: fixed[name] for name in names if name in fixed}
        self.held = leaves_of(self.game_class.in_one_set(given, fixed["actions"]) if "actions" in fixed else given)
        #: The primitives that have a sampler -> that sampler. Those that share one are one unknown, of its name.
        self.drawn = {
            name: sampler for name in names if name in vocabulary.drawn() and (sampler := vocabulary[name].sampler)
        }
        self.samplers = {sampler.name: sampler for sampler in self.drawn.values()}
        if statement.claim.small_step:
            self.held["eps"] = to_exact(np.array([SMALL_STEP]))
        self.held_floats = {name: pair(Exact().floats(value)) for name, value in self.held.items()}
        #: The names that a given game settles, and their values, exact and not, which are computed once.
        self.of_held_game = [
            name for name in statement.names if "A" in self.held and statement.vocabulary[name].varies == {"game"}
        ]
        self.measures: dict[bool, dict[str, Array]] = {}
        self.solved = solved_variables(statement)
        free = [name for name in names if name not in self.held and name not in ("B", "y", *self.drawn, *self.solved)]
        free += self.samplers
        free += ["points"] * ("points" in self.needs.optional)
        self.laws = followed(statement)
        self.unknowns = tuple(sorted(free, key=lambda name: (name in self.laws, (*_USUAL_ORDER, name).index(name))))
        #: What the judge checks as it reads a case.
        self.standing = [parse(text) for name in free for text in _STANDING.get(name, ())]
        self.standing += [law for name in self.drawn for law in vocabulary[name].laws]
        equations = {law.comparison for law in self.laws.values() if law and law.is_equation}
        assumed = (part for h in statement.hypotheses for part in _parts(h.formula))
        self.hypotheses = self.standing + [
            part for part in assumed if not (_in_every_round(part) and equations.intersection(part.walk()))
        ]
        #: The conclusions that a sample can decide. The fate of a density is for `traps` to find.
        self.open = [f for f in as_claimed(statement) if "density" not in names or not looks_to_infinity(f)]
        self.goals = [goal for formula in self.open or [tree.TRUE] for goal in self._goals((), formula)]
        self.defined = tree.conjunction(defined(at_one_point(c.formula)) for c in statement.conclusions)
        self._totals: dict[tuple[str, int], list[Expr]] = {}
        self._rests_on: dict[Expr, frozenset[str]] = {}
        self._bounds: dict[tuple[str, str, Expr], list[IsolatedBound]] = {}

    def _goals(self, premises: tuple[Expr, ...], formula: Expr) -> Iterator[Goal]:
        for part in tree.conjuncts(formula) or [formula]:
            more, rest = tree.peeled(isolation.as_implication(part))
            yield from self._goals((*premises, *more), rest) if more else [Goal(premises, rest)]

    def rests_on(self, expr: Expr) -> frozenset[str]:
        """The unknowns that the value depends on."""
        if expr not in self._rests_on:
            names = set(needs(bare(self.statement), expr).keys.values())
            names |= {sampler.name for name, sampler in self.drawn.items() if name in names}
            if "x" in names and "start" in self.unknowns:  # with memory, the point is the end of an orbit
                names |= {"start", "A", "eps"} if self.statement.setting.on_orbit else {"start"}
            self._rests_on[expr] = frozenset(names.intersection(self.unknowns))
        return self._rests_on[expr]

    def constraints(self, plan: BatchPlan) -> list[Expr]:
        return [*self.hypotheses, *self.goals[plan.goal].premises]

    def bounds(self, unknown: str, name: str, formula: Expr) -> list[IsolatedBound]:
        key = unknown, name, formula
        if key not in self._bounds:
            mentioned = any(part.op == "name" and part.name == name for part in formula.walk())
            found = isolation.bounds(formula, name, lambda expr: unknown in self.rests_on(expr)) if mentioned else ()
            self._bounds[key] = list(found)
        return self._bounds[key]

    def totals(self, name: str, plan: BatchPlan) -> list[Expr]:
        """The single numbers that are affine in an array, and that the constraints put at 0."""
        if (name, plan.goal) not in self._totals:
            found = (isolation.totals(f, name, lambda e: name in self.rests_on(e)) for f in self.constraints(plan))
            self._totals[name, plan.goal] = [total for own in found for total in own]
        return self._totals[name, plan.goal]

    def loose(self, order: tuple[str, ...], goal: int) -> int:
        """How many constraints give no bound on the last of their unknowns, and so are left to luck."""
        found = 0
        for formula in (*self.hypotheses, *self.goals[goal].premises):
            for last in [name for name in order if name in self.rests_on(formula)][-1:]:
                names = {"A": (*GAUGES, "A", "B"), "x": ("x_min", "x", "y"), "start": ("p",)}.get(last, (last,))
                found += not any(self.bounds(last, name, formula) for name in names)
        return found

    @cached_property
    def gauges(self) -> list[str]:
        formulas = [*self.hypotheses, *(premise for goal in self.goals for premise in goal.premises)]
        found = (name for name in GAUGES for f in formulas for b in self.bounds("A", name, f) if b.expr != tree.ZERO)
        return list(dict.fromkeys(["a_max", *found]))

    def shape(self, domains: tuple[str, ...], plan: BatchPlan) -> tuple[int, ...]:
        """A domain made of digits is that many rounds or points."""
        sizes = {ROWS: plan.n, COLS: plan.m, PLAYERS: plan.m}
        return tuple(int(domain) if domain.isdigit() else sizes.get(domain, plan.n + plan.m) for domain in domains)

    def domains(self, name: str) -> tuple[str, ...]:
        """Those of one round's value."""
        return tuple(domain for domain in self.needs.domains.get(name, ()) if domain != LISTED)

    def listed(self, name: str, plan: BatchPlan) -> int:
        law = self.laws[name]
        return plan.listed if law is None else law.order if law.is_equation else max(law.order, plan.listed)

    @cached_property
    def runs_forward(self) -> bool:
        """Whether a round can only be reached through all earlier ones."""
        vocabulary = self.statement.vocabulary
        recurrence = any(law and law.order for law in self.laws.values())
        bodies = [definition.body for name in self.statement.names if (definition := vocabulary[name].definition)]
        totals = any(part.is_call("total") for expr in (*self.statement.formulas, *bodies) for part in expr.walk())
        orbit = "start" in self.unknowns and self.statement.setting.on_orbit
        return recurrence or totals or orbit or "density" in self.unknowns

    def families(self, name: str, plan: BatchPlan) -> list[random_games.Family]:
        shape = self.shape(self.domains(name), plan)
        return list(random_games.families(len(shape), len(set(shape[-2:])) == 1).values())

    def layout(self, plan: BatchPlan) -> dict[str, tuple[str, ...]]:
        """The sets that each array of genes ranges over."""
        found: dict[str, tuple[str, ...]] = {}
        actions = (self.statement.setting.domain("actions"),)
        for name in self.unknowns:
            if name in ("start", "density"):
                for part in ["start"] if name == "start" else [f"centre{box}" for box in range(plan.boxes)]:
                    found |= {part: actions, f"{part}:scale": ()}
                found |= {"weight": ()} if name == "density" and plan.boxes > 1 else {}
                found |= {"half_width": ()} if name == "density" and self.sees_width else {}
                continue
            if name == "draws":
                found[name] = (str(LISTED_DRAWS), *actions)
            if name in self.samplers:
                found[name] = tuple(map(self.statement.setting.domain, self.samplers[name].sets))
            if name == "points":
                for part, domain in zip(("more_x", "more_y"), (ROWS, COLS)[: len(self.needs.sizes)], strict=False):
                    found[part] = (str(plan.points), domain)
            for part in [name, *{"A": "B", "x": "y"}.get(name, "")]:
                if part in self.needs.domains:
                    rounds = (str(self.listed(part, plan)),) if part in self.laws else ()
                    found[part] = (*rounds, *self.domains(part))
                    if self.domains(part) and name != "x":
                        found |= {f"{part}:scale": (), f"{part}:family": ()}
        return found | ({"B:along": ()} if "B" in found else {})

    def structure(self, players: tuple[int, ...], exact: bool) -> dict[str, Array]:
        """The leaves that say whose each action is."""
        leaves = self.game_class.shape_leaves(players or self.game_class.least_shape)
        return leaves_of(leaves) if exact else {name: pair(np.array([value], float)) for name, value in leaves.items()}

    @cached_property
    def sees_width(self) -> bool:
        parts = (part for formula in self.statement.formulas for part in formula.walk())
        return any(part.op == "name" and part.name in ("h", "radius") for part in parts)

    def decode(self, plan: BatchPlan, genes: Genes, exact: bool) -> EvaluatedCases:
        decoder = _Decoder(self, plan, genes, exact)
        for name in plan.order:
            decoder.place(name)
        if exact and self.statement.claim.small_step:
            return evaluated_exactly(
                self.statement, plan.n, plan.m, plan.t, decoder.leaves | {"eps0": to_exact(np.array([EPS0]))}
            )
        return decoder.evaluated

    def witness(self, plan: BatchPlan, genes: Genes) -> Witness:
        """One sample, as the judge reads it."""
        evaluated = self.decode(plan, genes, True)
        solved = {name: evaluated.array(name) for name in self.solved}
        rational = {name: array for name, array in solved.items() if all(type(entry) is fmpq for entry in array.flat)}
        leaves = {**evaluated.leaves, **rational}
        values = {
            name: each(to_fraction, array[0, ...]).tolist()
            for name, array in leaves.items()
            if name != "eps" or "eps0" not in leaves
        }
        if "weight" in values:
            keys = ("weight", "centre", "half_width")
            values["density"] = [dict(zip(keys, box, strict=True)) for box in zip(*map(values.pop, keys), strict=True)]
        values |= {"t": plan.t}
        sizes = self.game_class.sizes_in_witness({size: getattr(plan, size) for size in self.needs.sizes}, plan.players)
        values = self.game_class.with_written_payoffs(values, plan.players)
        left_out = {"eps0", *solved.keys() - rational.keys()}
        witness: Witness = sizes | {key: values[name] for key, name in self.needs.keys.items() if name not in left_out}
        if "more_x" in values:
            both = "more_y" in values
            witness["points"] = list(zip(values["more_x"], values["more_y"], strict=True)) if both else values["more_x"]
        return witness | ({"gaussian": values["gaussian"]} if plan.gaussian else {})


class _Decoder:
    """Works on plain arrays, of floats or of fmpq, and stores each placed unknown in the evaluator's numbers."""

    def __init__(self, space: Space, plan: BatchPlan, genes: Genes, exact: bool) -> None:
        self.space, self.plan, self.exact = space, plan, exact
        self.genes = {key: to_exact(g) if exact and not key.endswith(":family") else g for key, g in genes.items()}
        self.game_class, self.game = space.game_class, space.statement.game
        self.shape = plan.players or self.game_class.shape(plan.n, plan.m)
        self.structure = space.structure(plan.players, exact)
        self.leaves = (space.held if exact else space.held_floats) | self.structure
        shared: dict[str, float] = {"period": plan.period} if "period" in space.needs.keys else {}
        if plan.gaussian:
            shared["gaussian"] = FAINT if "density" in space.unknowns else 1.0
        for name, value in shared.items():
            self.leaves[name] = to_exact(np.array([value])) if exact else pair(np.array([value]))
        self.placed: set[str] = set()
        self.evaluated = self._evaluate(self.leaves)
        if exact not in space.measures:
            space.measures[exact] = {name: self.evaluated.array(name) for name in space.of_held_game}
        self.evaluated.remember(space.measures[exact])

    def _evaluate(self, leaves: Mapping[str, Array]) -> EvaluatedCases:
        where = (self.plan.n, self.plan.m, self.plan.t, leaves)
        statement = self.space.statement
        return EvaluatedCases(statement, Exact(), *where) if self.exact else Guide(statement, Floats(), *where)

    def _lifted(self, values: Array) -> Array:
        return values + ZERO if self.exact else pair(values)

    def floats(self, array: Array) -> Array:
        return Exact().floats(array) if self.exact else array

    def constants(self, fractions: Any) -> Array:
        return each(to_fmpq, np.array(fractions, dtype=object)) if self.exact else np.array(fractions, dtype=float)

    def evaluator(self, leaves: Mapping[str, Array]) -> Callable[[str], Array]:
        evaluated = self._evaluated_at(leaves)
        return lambda name: evaluated.array(name) if self.exact else evaluated.array(name).real

    def _evaluated_at(self, values: Mapping[str, Array]) -> EvaluatedCases:
        return self._evaluate(self.structure | {name: self._lifted(value) for name, value in values.items()})

    def _value(self, evaluated: EvaluatedCases, bound: IsolatedBound) -> tuple[Array, Array]:
        """A bound's plain values, and where it has them."""
        values = evaluated.over(bound.expr if self.exact else careful(bound.expr), bound.indices)
        if self.exact:
            known = each(_floats_reach, values).astype(bool)
            return each(_rational_inside, values, bound.side), known
        known = np.abs(values.real) < 1e300
        return np.where(known, values.real, 0), known

    def _limits(self, unknown: str, name: str) -> Iterator[tuple[int, Array, Array]]:
        space, plan = self.space, self.plan
        hostile = [isolation.negation(space.goals[plan.goal].formula)] * plan.hostile
        for formula in (*space.constraints(plan), *hostile):
            for bound in space.bounds(unknown, name, formula):
                if space.rests_on(bound.expr) <= self.placed:
                    yield bound.side, *self._value(self.evaluated, bound)
        if name == "delta" and plan.roomy and space.statement.setting.kind:
            yield UPPER, *self._value(self.evaluated, IsolatedBound(UPPER, tree.num(Fraction(1, max(self.shape)))))
        for box, unknown in ((0, "density"), (None, "start")):
            if name == "delta" and plan.inside and unknown in self.placed:
                yield UPPER, *self._value(self.evaluated.frame(box, 0), IsolatedBound(UPPER, tree.name("x_min")))

    def _between(self, gene: Array, limits: list[tuple[int, Array, Array]]) -> Array:
        """Genes 0 and 1 are the two ends of an interval, or -1 and 1 if it is symmetric about 0."""
        low, high = gene * 0, gene * 0
        has_low, has_high = np.zeros(gene.shape, bool), np.zeros(gene.shape, bool)
        for side, value, known in sorted(limits, key=lambda limit: limit[0] == EQUAL):
            if side != UPPER:
                low = np.where(known & (~has_low | (value > low) | (side == EQUAL)), value, low)
                has_low = has_low | known
            if side != LOWER:
                high = np.where(known & (~has_high | (value < high) | (side == EQUAL)), value, high)
                has_high = has_high | known
        share = np.where(abs(gene) < 1, abs(gene), gene * 0 + 1)
        both = np.where(low == -high, high * np.where(gene < 0, -share, share), low * (1 - share) + high * share)
        both = np.where(low == high, low, both)
        return np.select([has_low & has_high, has_low, has_high], [both, low + abs(gene), high - abs(gene)], gene)

    def _shaped(self, name: str) -> Array:
        raw, picks = self.genes[name], self.genes[f"{name}:family"]
        families, shaped = self.space.families(name, self.plan), raw.copy()
        for pick in np.unique(picks[picks > 0]):
            shaped[picks == pick] = families[int(pick) % len(families)](raw[picks == pick]) + raw[picks == pick] * 0
        return shaped

    def _scale(self, name: str) -> Array:
        return _against(abs(self.genes[f"{name}:scale"]), self.genes[name])

    def _game(self) -> dict[str, Array]:
        game = {"A": self._shaped("A")}
        if "B" in self.genes:
            game["B"] = self._shaped("B") * self._scale("B") + game["A"] * _against(self.genes["B:along"], game["A"])
        game = dict(self.game_class.sample(game))
        for name, sampler in self.space.samplers.items():
            fitted = sampler.fitted(game, self.genes[name], self)
            game = {key: fitted[key] if self.exact else _without_noise(fitted[key], game[key]) for key in game}
        unscaled = self._evaluated_at(game)
        gauge = self._value(unscaled, IsolatedBound(EQUAL, tree.name(self.plan.gauge)))[0]
        gene = abs(_nonzero(self.genes["A:scale"]))
        limits = [(LOWER, gene * 0, np.ones(1, bool)), *self._limits("A", self.plan.gauge)]
        factor = self._between(gene, limits) / abs(_nonzero(gauge))
        return {name: self._limited("A", name, matrix * _against(factor, matrix)) for name, matrix in game.items()}

    def _limited(self, unknown: str, name: str, gene: Array) -> Array:
        limits = list(self._limits(unknown, name))
        return self._between(gene, limits) if limits else gene

    def _balanced(self, name: str, array: Array) -> Array:
        """The array with its first total at 0: rescaled, which keeps its signs, or else with another first entry."""
        space = self.space
        totals = [total for total in space.totals(name, self.plan) if space.rests_on(total) - {name} <= self.placed]
        if not totals:
            return array

        def total_at(values: Array) -> Array:
            return self._value(
                self._evaluate(self.leaves | {name: self._lifted(values)}), IsolatedBound(EQUAL, totals[0])
            )[0]

        unit = array * 0
        unit[(slice(None), *[0] * (array.ndim - 1))] += 1
        here, at_zero = total_at(array), total_at(array * 0)
        is_scalable = (at_zero != 0) & (at_zero != here)
        slope = total_at(unit) - at_zero
        step = np.where(slope != 0, here / _nonzero(slope), slope)
        scaled = array * _against(at_zero / _nonzero(at_zero - here), array)
        return np.where(_against(is_scalable, array), scaled, array - unit * _against(step, array))

    def _sequence(self, name: str, gene: Array) -> Array:
        """Each listed value between the bounds for all rounds, and the first between those for round 0 too."""
        space, values = self.space, []
        for t in range(gene.shape[1]):
            limits = []
            for formula in space.constraints(self.plan):
                about_the_start = "time" not in space.statement.vocabulary.varies(formula)
                if _in_every_round(formula) or (about_the_start and t == 0):
                    bounds = (b for b in space.bounds(name, name, formula) if space.rests_on(b.expr) <= self.placed)
                    limits += [(bound.side, *self._value(self.evaluated.frame(None, t), bound)) for bound in bounds]
            values.append(self._between(gene[:, t], limits) if limits else gene[:, t])
        return np.stack(values, axis=1)

    def _strategy(self, name: str) -> Array:
        share = self._normalised(self.genes[name])
        floor = share * 0
        for side, value, known in (*self._limits("x", "x_min"), *self._limits("x", name)):
            value = np.where(known, value, value * 0).reshape(len(value), -1)
            floor = np.where((value > floor) & (side != UPPER), value, floor)
        parts = []
        for own in blocks(self.game_class.players_within(share.shape[-1], self.shape)):
            room = 1 - floor[:, own].sum(axis=-1, keepdims=True)
            fits = room >= (0 if self.exact else -1e-15)
            parts.append(np.where(fits, floor[:, own] + abs(room) * share[:, own], share[:, own]))
        return np.concatenate(parts, axis=-1)

    def _normalised(self, genes: Array) -> Array:
        return by_player(random_games.normalised, genes, self.game_class.players_within(genes.shape[-1], self.shape))

    def _density(self) -> dict[str, Array]:
        centres = np.stack([self.genes[f"centre{i}"] * self._scale(f"centre{i}") for i in range(self.plan.boxes)], 1)
        one = centres[:, 0, 0] * 0 + 1
        odds = _nonzero(self.genes.get("weight", one))
        share = np.where(odds > 0, one, -odds) / (1 + abs(odds))
        tiny = one * (to_exact(np.array([POINT_LIKE])) if self.exact else POINT_LIKE)
        half = abs(_nonzero(self.genes.get("half_width", tiny)))
        weights = np.stack([share, 1 - share], 1) if self.plan.boxes > 1 else one[:, None]
        return {"centre": centres, "weight": weights, "half_width": np.stack([half] * self.plan.boxes, 1)}

    def place(self, name: str) -> None:
        if name == "A":
            values = self._game()
        elif name == "x":
            values = {part: self._strategy(part) for part in "xy" if part in self.genes}
        elif name in self.space.samplers:
            values = dict(self.space.samplers[name].values(self.genes[name], self))
        elif name == "draws":  # each player's action with the greatest gene
            actions = [self.floats(self.genes[name][..., own]).argmax(axis=-1) + 1 for own in blocks(self.shape)]
            values = {name: self.constants(np.stack(actions, axis=-1).tolist())}
        elif name == "density":
            values = self._density()
        elif name == "start":
            values = {name: self._limited(name, "p", self.genes[name] * self._scale(name))}
        elif name == "points":
            values = {key: self._normalised(gene) for key, gene in self.genes.items() if key.startswith("more_")}
        else:
            gene = self._shaped(name) * self._scale(name) if self.space.domains(name) else self.genes[name]
            placed = self._sequence(name, gene) if name in self.space.laws else self._limited(name, name, gene)
            values = {name: placed}
            if self.space.domains(name) and name not in self.space.laws:
                values[name] = self._balanced(name, placed)
        self.leaves |= {key: self._lifted(value) for key, value in values.items()}
        self.placed.add(name)
