"""Drawing plans and genes, changing genes, and scoring them in floats."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import cycle
from typing import NamedTuple

import numpy as np

from verify.claims.game_class import COLS, PLAYERS, ROWS
from verify.claims.quantities import stability
from verify.evaluation.cases import held, needs
from verify.evaluation.floats import TIE, VOID, Floats
from verify.evaluation.frames import MAX_ROUNDS
from verify.evaluation.judging import bare
from verify.evaluation.long_run import MOST_SINGLE
from verify.evaluation.primitive_values import EvaluatedCases
from verify.games import random_games
from verify.games.players import blocks
from verify.language import tree
from verify.language.tree import Expr
from verify.methods.search.guide import Guide, careful
from verify.methods.search.space import BatchPlan, Genes, Space

#: One pass over the sizes. The last few are tried once, on mostly structured games.
USUAL_SIZES = (2, 2, 3, 3, 2, 3, 4, 3, 2, 4, 5, 3, 6, 2, 4, 3, 10, 2, 3, 7, 4, 8)
LARGE_SIZES = (16, 32, 100)
ROUNDS = (0, 1, 2, 2, 3, 2, 5)
#: How many values a free sequence lists, and how many of them repeat.
LISTINGS = ((1, 1), (2, 2), (2, 1), (3, 2), (3, 3), (4, 1), (6, 4))
#: The ways in which a sample with any number of players is made smaller, at each turn.
MAX_CUTS = 12
#: The score of a sample that meets no goal's premises, and the least score of one that breaks a hypothesis.
VACUOUS, INADMISSIBLE = 5.0, 10.0


class Scores(NamedTuple):
    #: The least margin of a goal, or VACUOUS or more, growing with the distance from the hypotheses.
    margin: np.ndarray
    #: Admissible, but a conclusion seems to have no value.
    undefined: np.ndarray

    @property
    def objective(self) -> np.ndarray:
        """What the local search lowers. A tie or an unknown shows no way to go."""
        return np.where((self.margin <= -TIE) | (self.margin == 0), VOID, self.margin)

    @property
    def failing(self) -> np.ndarray:
        return (self.margin < 0) & (self.margin > -TIE)


class Scored(NamedTuple):
    plan: BatchPlan
    genes: Genes
    scores: Scores


def rows(genes: Genes, which: np.ndarray | list[int]) -> Genes:
    return {key: array[which] for key, array in genes.items()}


def joined(*parts: Genes) -> Genes:
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def count_of(genes: Genes) -> int:
    return max(map(len, genes.values()), default=1)


class Sampler:
    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self.space, self.rng, self.statement = space, rng, space.statement
        #: By goal and array: how often each family has met the hypotheses on that array.
        self._rates: dict[tuple[int, str], np.ndarray] = {}
        #: The share of samples that met the hypotheses, for each order in which some did.
        self._worked: dict[tuple[str, ...], float] = {}
        self._costs: dict[BatchPlan, int] = {}

    # Plans

    @cached_property
    def _nodes(self) -> Counter[tuple[str, ...]]:
        """How many arrays over each list of sets the evaluator computes."""
        vocabulary = self.statement.vocabulary
        bodies = [definition.body for name in self.statement.names if (definition := vocabulary[name].definition)]
        parts = {part for formula in (*self.statement.formulas, *bodies) for part in formula.walk()}
        return Counter(tuple(i.domain for i in part.free if not i.fixed) for part in parts if part.op != "*")

    @cached_property
    def _linearises(self) -> bool:
        """Whether each sample needs a spectrum, and each support of z_star in a batch a round of its own."""
        return bool(set(stability.NAMES) & set(self.statement.names))

    def _frames(self, plan: BatchPlan) -> int:
        """How many times over the dynamics make the evaluator work. A choice map without a formula is solved for."""
        regulariser = self.statement.setting.regulariser
        if "start" in self.space.unknowns and not self.space.runs_forward:
            return 2 if regulariser is None or regulariser.is_entropy else 6
        if "start" in self.space.unknowns and regulariser is None:
            return plan.t + 2
        if regulariser is None or not self.space.needs.keys.keys() & {"density", "start"}:
            rounds = plan.t if self.space.runs_forward else 0
            return 1 + (rounds + plan.listed) // 2 if self.space.laws else 1 + plan.points
        return ((plan.t + 1) * plan.boxes + 1) * (1 if regulariser.is_entropy else 3)

    def cost(self, plan: BatchPlan) -> int:
        """About how many numbers one sample makes the evaluator compute."""
        if plan not in self._costs:
            self._costs[plan] = self._counted(plan)
        return self._costs[plan]

    def _counted(self, plan: BatchPlan) -> int:
        arrays = sum(count * math.prod(self.space.shape(domains, plan)) for domains, count in self._nodes.items())
        genes = sum(math.prod(self.space.shape(domains, plan)) for domains in self.space.layout(plan).values())
        cubic = (plan.n + plan.m) ** 3 // 40 if {"c", "c_row", "c_col", "R", "h"} & set(self.statement.names) else 0
        if "h" in self.statement.names and self.statement.setting.rule.reads("drift"):
            cubic = (plan.n + plan.m) ** 3  # the entropy needs J, which then holds second derivatives
        cubic += 10 * (sum(plan.players) or plan.n + plan.m) ** 3 if self._linearises else 0
        return (arrays + cubic + 20) * self._frames(plan) + 5 * genes + 10_000 * ("c_dual" in self.statement.names)

    def exact_cost(self, plan: BatchPlan) -> int:
        """Exact numbers grow longer with the size, and a germ holds many of them."""
        growth = max(1, (plan.n + plan.m) // 16) if self.statement.setting.kind else 1
        return self.cost(plan) * growth * (7 if self.statement.claim.small_step else 1)

    def overhead(self, plan: BatchPlan) -> int:
        """The cost of a batch of no samples, in the same unit."""
        faces = min(2 ** min(plan.n + plan.m - 1, 16), 400_000 // self.cost(plan)) if self._linearises else 0
        return 1500 * (self._nodes.total() * self._frames(plan) + 60 + 60 * faces)

    def _possible(self, n: int, m: int, t: int, players: tuple[int, ...] = ()) -> bool:
        """Whether the hypotheses that speak of sizes and the round alone are met."""
        game_class = self.space.game_class
        n, m = game_class.counts(game_class.shape_of(n, m, players))
        evaluated = Guide(self.statement, Floats(), n, m, t, self.space.structure(players, exact=False))
        return all(evaluated.over(formula)[0] > 0 for formula in self._counting)

    @cached_property
    def _counting(self) -> list[Expr]:
        plain = bare(self.statement)
        return [f for f in self.space.hypotheses if not f.is_bind("all") and needs(plain, f).keys.keys() <= {"t"}]

    @cached_property
    def _named(self) -> list[int]:
        """The whole numbers that those hypotheses name, and their neighbours."""
        values = {int(part.value) for f in self._counting for part in f.walk() if part.op == "num"}
        return sorted({near for value in values for near in (value - 1, value, value + 1) if 0 <= near <= MAX_ROUNDS})

    @cached_property
    def rounds(self) -> list[int]:
        """The rounds that are drawn; only 0 if every round is like the first."""
        space, statement = self.space, self.statement
        if "t" not in space.needs.keys.values():
            return [0]
        if not space.runs_forward:
            return [*ROUNDS, *self._named, 10, 100, 10**4, 10**8]
        timed = "t" in statement.names or statement.setting.on_orbit or space.sees_width or space.laws
        parts = (part for formula in (*space.hypotheses, *space.open) for part in formula.walk())
        if not timed and not any(part.is_call("first", "always", "total") for part in parts):
            return [0]
        late = [t for t in self._named if t > max(ROUNDS)]
        # A late round is dear, and is reached by following a trend unless the hypotheses allow no other.
        early = [*ROUNDS, *(t for t in late if t <= MOST_SINGLE)]
        return early if len(early) == len(ROUNDS) + len(late) or self._possible(2, 2, early[-1]) else early + late

    def _counts(self, size: int) -> tuple[int, int, int] | None:
        """Sizes near this one and a round, which the hypotheses allow."""
        rng, wanted, fixed, rounds = self.rng, self.space.needs.sizes, held(self.statement), self.rounds
        others = [size for size in (*range(2, 13), *self._named) if size >= 2]
        for attempt in range(60):
            n = size if attempt < 6 else int(rng.choice(others))
            m = n if rng.random() < 0.6 else int(rng.integers(2, n + 1)) if attempt < 30 else int(rng.choice(others))
            n, m = (m, n) if len(wanted) == 2 and rng.random() < 0.5 else (n, m if len(wanted) == 2 else n)
            counts = int(fixed.get("n", n)), int(fixed.get("m", m)), int(rng.choice(rounds))
            if self._possible(*counts):
                return counts if wanted else (2, 2, counts[2])
        return None

    def _players(self, size: int) -> tuple[tuple[int, ...], int] | None:
        """Numbers of actions near this size, one for each player, and a round, which the hypotheses allow."""
        rng, game, game_class = self.rng, self.statement.game, self.space.game_class
        least, most = self.statement.claim.sizes or (2, max(size, 12))
        for attempt in range(60):
            shape = game_class.random_shape(rng, size if attempt < 6 else int(rng.integers(2, 13)))
            players = game.shape if game else tuple(np.clip(shape, least, most).tolist())
            t = int(rng.choice(self.rounds))
            if self._possible(*game_class.counts(players), t, players):
                return players, t
        return None

    def _order(self, goal: int, shuffled: bool) -> tuple[str, ...]:
        """An order of the unknowns in which few constraints are left to luck; often one that has worked."""
        rng, space = self.rng, self.space
        if shuffled and self._worked and rng.random() < 0.5:
            return max(self._worked, key=lambda order: self._worked[order] * rng.random())
        order = tuple(map(str, rng.permutation(space.unknowns))) if shuffled else space.unknowns
        for name in order:
            rest = tuple(other for other in order if other != name)
            moved = ((*rest[:i], name, *rest[i:]) for i in range(len(order)))
            order = min([order, *moved], key=lambda option: space.loose(option, goal))
        return order

    def plan(self, size: int, turn: int) -> BatchPlan | None:
        """Early turns keep to the plainest choices, whose witnesses read best."""
        rng, space = self.rng, self.space
        players: tuple[int, ...] = ()
        if space.game_class.sizes_tell_shape:
            counts = self._counts(size)
        elif found := self._players(size):
            players, t = found
            counts = (*space.game_class.counts(players), t)
        else:
            counts = None
        if counts is None:
            return None
        goal = int(rng.integers(len(space.goals)))
        plan = BatchPlan(
            *counts,
            boxes=1 + ("density" in space.unknowns and turn > 3 and rng.random() < 0.4),
            order=self._order(goal, shuffled=turn > 3 and rng.random() < 0.5),
            goal=goal,
            gauge=str(rng.choice(space.gauges)) if "A" in space.unknowns else "",
            roomy=turn < len(USUAL_SIZES) or rng.random() < 0.8,
            inside=turn % 4 != 1,
            hostile=turn > 3 and rng.random() < 0.25,
            points=1 + turn % 4 if "points" in space.unknowns else 0,
            gaussian="gaussian" in space.needs.optional and turn % 2 == 1,
            players=players,
        )
        if any(law is None or not law.is_equation for law in space.laws.values()):
            listed, period = LISTINGS[turn % len(LISTINGS)]
            plan = replace(plan, listed=listed, period=period)
        return plan

    def plans(self) -> Iterator[BatchPlan | None]:
        return (self.plan(size, turn) for turn, size in enumerate(cycle(USUAL_SIZES)))

    # Genes

    def _families(self, plan: BatchPlan, name: str) -> np.ndarray:
        size = len(self.space.families(name, plan))
        return self._rates.setdefault((plan.goal, name), np.ones(32))[:size]

    def draw(self, plan: BatchPlan, count: int) -> Genes:
        rng, genes = self.rng, {}
        # In some samples all arrays are of one sort, and both players stand alike, as in many extreme cases.
        alike, style = rng.random(count) < 0.4, rng.random(count)
        plain = alike & (rng.random(count) < 0.4)
        for key, domains in self.space.layout(plan).items():
            name, _, role = key.partition(":")
            shape = self.space.shape(domains, plan)
            if key in self.space.samplers:
                genes[key] = self.space.samplers[key].genes(rng, count, shape)
            elif role == "family":
                odds = self._families(plan, name) ** 2 + 0.005
                odds[0] *= 4
                genes[key] = rng.choice(len(odds), count, p=odds / odds.sum()) * ~plain * 1.0
            elif role == "along":
                genes[key] = rng.choice([0.0, 0.0, 0.0, 1.0, -1.0], count)
            elif name in ("x", "y"):
                genes[key] = random_games.weights(rng, count, *shape)
                if name == "y" and plan.n == plan.m:
                    genes["y"][alike] = genes["x"][alike]
            elif name in ("more_x", "more_y"):
                points, size = shape
                corners = np.eye(size)[rng.integers(size, size=count * points)]
                drawn = random_games.weights(rng, count * points, size)
                genes[key] = np.where(rng.random((count * points, 1)) < 0.4, corners, drawn).reshape(count, *shape)
            elif name == "draws":  # some samples repeat one draw
                genes[key] = rng.random((count, *shape))
                genes[key][alike] = genes[key][alike, :1]
            elif name in self.space.laws and not role:
                listed, *each = shape
                styles = np.repeat(np.where(alike, style, rng.random(count)), listed)
                if each:
                    genes[key] = random_games.entries(rng, count * listed, tuple(each), styles).reshape(count, *shape)
                else:
                    genes[key] = random_games.scalars(rng, count * listed).reshape(count, listed)
            elif shape:
                genes[key] = random_games.entries(rng, count, shape, np.where(alike, style, rng.random(count)))
            else:
                genes[key] = random_games.scalars(rng, count)
            if key == "start" or (key.startswith("centre") and shape):
                genes[key] *= rng.random((count, 1)) < (0.7 if key != "centre1" else 1)
            elif role == "scale" and (name == "start" or name.startswith("centre")):
                genes[key] = np.where(np.abs(genes[key]) > 30, 5.0, genes[key])
        return genes

    def mutated(self, plan: BatchPlan, parents: Genes, count: int) -> Genes:
        """Children that differ from a parent in one gene, a few or all, by steps of every length."""
        rng, fresh = self.rng, self.draw(plan, count)
        first, second, third = ((count_of(parents) * rng.random(count) ** power).astype(int) for power in (3, 1, 1))
        total = sum(array[0].size for array in parents.values())
        chance, move = rng.choice([1 / total, 3 / total, 1], count), rng.random(count)
        length = 10 ** (-7 * rng.random(count) ** 2.5)
        children = {}
        for key, array in parents.items():
            gene, each = array[first], (count, *[1] * (array.ndim - 1))
            noise, kind = length.reshape(each) * rng.normal(size=gene.shape), move.reshape(each)
            reach = np.abs(gene).reshape(count, -1).max(axis=1).reshape(each)
            moved = np.select(
                [kind < 0.3, kind < 0.55, kind < 0.65, kind < 0.75],
                [gene + noise * (reach + (reach == 0)), gene * np.exp(2 * noise), fresh[key], np.round(gene)],
                gene + (array[second] - array[third]) * (4 * kind - 3) + 1e-3 * noise * gene,
            )
            changed = (rng.random(gene.shape) < chance.reshape(each)) | (kind >= 0.75)
            limited = np.where(np.abs(moved) < 1e-30, 0, np.clip(moved, -1e12, 1e12))
            children[key] = gene if key.endswith(":family") else np.where(changed, limited, gene)
        return children

    # Scores

    def score(self, plan: BatchPlan, genes: Genes, learn: bool = False) -> Scores:
        evaluated = self.space.decode(plan, genes, False)
        try:
            return self.score_in(evaluated, plan, genes, learn)
        finally:
            evaluated.drop_frames()

    def score_in(self, evaluated: EvaluatedCases, plan: BatchPlan, genes: Genes, learn: bool = False) -> Scores:
        """`evaluated` holds the cases of these genes, or is one of their frames."""
        space, count = self.space, count_of(genes)

        def margin(formula: Expr) -> np.ndarray:
            return np.broadcast_to(evaluated.over(careful(formula)), count)

        def shortfall(formulas: list[Expr] | tuple[Expr, ...]) -> np.ndarray:
            misses = (np.where(margin(f) > 0, 0, 0.1 + np.minimum(-margin(f), 1) + (margin(f) == 0)) for f in formulas)
            return sum(misses, np.zeros(count))

        least = VACUOUS + np.minimum(shortfall(space.goals[plan.goal].premises), 4)
        for goal in space.goals:
            own = np.where(margin(goal.formula) <= -TIE, -TIE, margin(goal.formula))
            better = ((own < least) & ~((own == -TIE) & (least < 0))) | ((least == -TIE) & (own < 0))
            least = np.where((shortfall(goal.premises) == 0) & better, own, least)
        outside = shortfall(space.hypotheses)
        for key in (key for key in genes if learn and key.endswith(":family")):
            self._learn(plan, key[:-7], genes[key].astype(int), shortfall(self._about(plan, key[:-7])) == 0)
        if learn and (outside == 0).any():
            self._worked[plan.order] = float((outside == 0).mean())
        undefined = (outside == 0) & (margin(space.defined) < 0 if space.defined != tree.TRUE else False)
        return Scores(np.where(outside > 0, INADMISSIBLE + outside, least), undefined)

    def _about(self, plan: BatchPlan, name: str) -> list[Expr]:
        """The constraints on this array and no other one."""
        arrays = {other for other in self.space.unknowns if self.space.domains(other)} - {"x"}
        return [f for f in self.space.constraints(plan) if self.space.rests_on(f) & arrays == {name}]

    def _learn(self, plan: BatchPlan, name: str, picks: np.ndarray, met: np.ndarray) -> None:
        rates = self._families(plan, name)
        tried, passed = (np.bincount(picks, weights, len(rates)) for weights in (None, met))
        rates[:] = (3 * rates + passed) / (3 + tried)

    def smaller(self, plan: BatchPlan, genes: Genes) -> Iterator[tuple[BatchPlan, Genes]]:
        """One sample with the last half of a player's actions removed, or any one of them."""
        if self.statement.game or "n" in held(self.statement):
            return
        if plan.players:
            yield from self._fewer_of_many(plan, genes)
            return
        layout, sizes = self.space.layout(plan), self.space.needs.sizes
        fewest = self.statement.claim.sizes[0] if self.statement.claim.sizes else 2
        for less in [sizes, *([size] for size in sizes if len(sizes) == 2)] if sizes else []:
            least = min(getattr(plan, size) for size in less)
            singles = [[i] for i in range(least)][-12:]
            for drops in ([list(range(least // 2, least))] * (least > 2 * fewest + 1), singles * (least > fewest)):
                if drops:
                    cut = "".join(less) if len(sizes) == 2 else "nm"
                    new = replace(plan, **{size: getattr(plan, size) - len(drops[0]) for size in cut})
                    parts = [{k: _without(genes[k], layout[k], cut, drop, plan.n) for k in genes} for drop in drops]
                    yield new, joined(*parts)

    def _fewer_of_many(self, plan: BatchPlan, genes: Genes) -> Iterator[tuple[BatchPlan, Genes]]:
        """One sample without a player, or without one action."""
        layout, cuts = self.space.layout(plan), []
        for player, own in enumerate(blocks(plan.players)):
            before, after = plan.players[:player], plan.players[player + 1 :]
            if plan.m > (self.statement.setting.players or 2):
                cuts.append(((*before, *after), {ROWS: list(range(own.start, own.stop)), PLAYERS: [player]}))
            for action in range(own.start, own.stop) if plan.players[player] > 2 else ():
                cuts.append(((*before, plan.players[player] - 1, *after), {ROWS: [action]}))
        for players, dropped in sorted(cuts, key=lambda cut: sum(cut[0]))[:MAX_CUTS]:
            rest = dict(genes)
            for key in genes:
                for axis, domain in enumerate(layout[key], 1):
                    rest[key] = np.delete(rest[key], dropped.get(domain, []), axis)
            yield replace(plan, n=sum(players), m=len(players), players=players), rest


def _without(array: np.ndarray, domains: tuple[str, ...], cut: str, drop: list[int], n: int) -> np.ndarray:
    of_rows, of_cols = drop * ("n" in cut), drop * ("m" in cut)
    for axis, domain in enumerate(domains, 1):
        if not domain.isdigit():
            array = np.delete(
                array, {ROWS: of_rows, COLS: of_cols}.get(domain, of_rows + [n + k for k in of_cols]), axis
            )
    return array
