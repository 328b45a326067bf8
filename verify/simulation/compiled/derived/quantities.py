"""What the names of a rule mean in one round, as arrays of a graph: the strategies, payoffs and drift at each stage."""

from collections.abc import Callable
from functools import partial

from verify.dynamics.assignments import ACTION, STAGE
from verify.dynamics.model import Dynamics
from verify.errors import InputError
from verify.language.tree import Expr
from verify.simulation.compiled.derived.formulas import Action, Parts, TreeReader
from verify.simulation.compiled.derived.graph import Array, FormulaGraph, LoopTerm, axes_of
from verify.simulation.compiled.derived.slopes import Slopes

Vector = Callable[[Action], LoopTerm]


class Quantities:
    """The given arrays are named ("t",), ("payoffs", part, part), and ("state", name, part) for p and the memory."""

    def __init__(self, rule: Dynamics, shape: tuple[int, ...], eps: float) -> None:
        self.rule, self.eps, self.graph = rule, eps, FormulaGraph()
        self.parts = Parts(self.graph, shape)
        #: An action of each part, in the axis of an array over them.
        self.own = [Action(part, *axes_of(size)) for part, size in enumerate(self.parts.sizes)]
        self.slope_rules: dict[Array, Callable[[Slopes], LoopTerm]] = {}
        self._reader = TreeReader(self.parts, self._named)
        self._others = self.parts.actions("other")
        self._arrays: dict[tuple[str, int, int], Array] = {}

    def slopes(self, seeds: dict[Array, LoopTerm]) -> Slopes:
        return Slopes(self.graph, self.slope_rules, seeds)

    def value(self, expr: Expr, part: int | None) -> LoopTerm:
        """In the part's own axis, or else a number."""
        return self._reader.value(expr, {} if part is None else {ACTION.name: self.own[part]})

    def state(self, name: str, part: int | None) -> Array:
        sizes = () if part is None else (self.parts.sizes[part],)
        return self.graph.array("given", sizes, data=("state", name, part))

    def moved(self, shift: LoopTerm, part: int) -> Array:
        """p + shift."""
        p, axis = self.state("p", part), self.own[part].axis
        return p if shift.is_zero else self.graph.table(p(axis) + shift, axis)

    def at_stage(self, name: str, stage: int, part: int) -> Array:
        """p, z, u, drift, or the velocity of z as p moves along u."""
        if (name, stage, part) not in self._arrays:
            make = {"p": self._p, "z": self._z, "u": self._u, "velocity": self._velocity, "drift": self._drift}[name]
            self._arrays[name, stage, part] = make(stage, self.own[part])
        return self._arrays[name, stage, part]

    def _vector(self, name: str, stage: int) -> Vector:
        return lambda action: self.at_stage(name, stage, action.part)(action.axis)

    def _named(self, name: str, *actions: Action, stage: int = 0) -> LoopTerm:
        graph, (base, _, number) = self.graph, name.partition(STAGE)
        match base:
            case "p" | "z" | "u" | "drift":
                return self._vector(base, int(number or stage))(*actions)
            case "eps" | "size":
                return graph.number(self.eps if name == "eps" else sum(self.parts.shape))
            case "t":
                return graph.array("given", (), data=("t",))()
            case "is_row":
                return self.parts.is_of(actions[0], 0)
            case "mates":
                return self.parts.are_mates(*actions)
            case "U" if self._has_many_players:
                raise InputError("this rule reads A, B or U, which a game of more than two players does not have")
            case "U":
                return self._faced(0, actions[0], actions[1])
        return self.state(name, actions[0].part)(actions[0].axis) if actions else self.state(name, None)()

    def _p(self, stage: int, a: Action) -> Array:
        shift = self.value(self.rule.unrolled.shifts[stage - 1], a.part) if stage else self.graph.zero
        return self.moved(shift, a.part)

    def _z(self, stage: int, a: Action) -> Array:
        graph = self.graph
        if self.rule.choice_formula:
            reader = TreeReader(self.parts, partial(self._named, stage=stage))
            formula = reader.value(self.rule.choice_formula, {ACTION.name: a})
            return self._with_slope(formula, a, lambda slopes: slopes(formula))
        p, b = self.at_stage("p", stage, a.part), self._others[a.part]
        chosen = graph.array("chosen", (3, a.axis.size), inputs=(p,), data=self.parts.players[a.part])
        x = chosen(0, a.axis)
        if p.is_partial:
            x += graph.function("void", graph.total(b.axis, p(b.axis)))

        def slope(slopes: Slopes) -> LoopTerm:
            own = slopes(p(a.axis))
            if a.axis not in own.free:  # a shift changes no strategy
                return graph.zero
            w, v = (z, z) if self.rule.is_softmax else (partial(chosen, 1), partial(chosen, 2))
            mean = slopes.total(b.axis, self.parts.are_mates(a, b) * v(b.axis) * slopes(p(b.axis)))
            return w(a.axis) * (own - mean)

        z = self._with_slope(x, a, slope)
        return z

    def _u(self, stage: int, a: Action) -> Array:
        """The payoffs are linear in each opponent's strategy, so each opponent gives them once."""
        payoffs = self._against(a, partial(self._faced, stage), self._vector("z", stage))
        share = self.graph.number(1 / max(len(self.parts.shape) - 1, 1))
        return self._with_slope(share * payoffs, a, lambda slopes: slopes(payoffs))

    def _velocity(self, stage: int, a: Action) -> Array:
        graph, b, payoff = self.graph, self._others[a.part], self._vector("u", stage)
        weight = self.parts.are_mates(a, b) * self._weight(stage, b)
        mean = graph.total(b.axis, weight * payoff(b))
        if not self.rule.is_softmax:
            mean /= graph.total(b.axis, weight)
        return graph.table(self._weight(stage, a) * (payoff(a) - mean), a.axis)

    def _weight(self, stage: int, action: Action) -> LoopTerm:
        """1/h''(z) on the support."""
        assert self.rule.regulariser
        graph, z = self.graph, self._vector("z", stage)(action)
        if self.rule.is_softmax:
            return z
        formula = self.rule.regulariser.curves.weight
        weight = TreeReader(self.parts, lambda _: z).value(formula, {})
        return graph.choose(graph.function(">", z, graph.zero), weight, graph.zero)

    def _drift(self, stage: int, a: Action) -> Array:
        drift = self._against(a, partial(self._faced, stage), self._vector("velocity", stage))
        through_others = self.graph.zero
        if self._has_many_players:  # second derivatives are symmetric, so z and the velocity may change places
            through_others = self._against(a, partial(self._faced, stage, moving=True), self._vector("z", stage))
        return self._with_slope(drift, a, lambda slopes: slopes(drift + through_others))

    @property
    def _has_many_players(self) -> bool:
        return len(self.parts.shape) > 2

    def _faced(self, stage: int, a: Action, b: Action, moving: bool = False) -> LoopTerm:
        """du[a] / dz[b], or its rate of change along the velocity. A derivative takes it for a constant."""
        graph, parts = self.graph, self.parts
        if a.part == b.part and len(parts.sizes) > 1:
            return graph.zero
        sizes = parts.sizes[a.part], parts.sizes[b.part]
        if not self._has_many_players:
            return graph.array("given", sizes, data=("payoffs", a.part, b.part))(a.axis, b.axis)
        names = ("z", "velocity") if moving else ("z",)
        inputs = tuple(self.at_stage(name, stage, own.part) for name in names for own in self.own)
        whole = graph.array("faced", (sum(parts.shape),) * 2, inputs=inputs, data=len(self.own))
        block = graph.array("block", sizes, inputs=(whole,), data=(parts.start(a.part), parts.start(b.part)))
        return block(a.axis, b.axis)

    def _against(self, a: Action, matrix: Callable[[Action, Action], LoopTerm], vector: Vector) -> LoopTerm:
        """A row of a matrix times a vector, which is not read where the matrix is 0."""
        entries = [(b, matrix(a, b)) for b in self._others]
        return self.graph.sum(self.graph.total(b.axis, entry * vector(b)) for b, entry in entries if not entry.is_zero)

    def _with_slope(self, formula: LoopTerm, a: Action, slope: Callable[[Slopes], LoopTerm]) -> Array:
        array = self.graph.table(formula, a.axis)
        self.slope_rules[array] = slope
        return array
