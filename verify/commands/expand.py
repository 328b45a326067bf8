"""`expand`: the Jacobian of one update and its determinant, in powers of the step size."""

import math
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

import sympy
from flint import fmpq_mpoly

from verify.algebra.exact import Point, count, positive, strategies
from verify.dynamics import compact, derivation, series, symbols
from verify.dynamics.closed_form import truncated_determinant
from verify.dynamics.ftrl import Ftrl
from verify.dynamics.parameters import values_from
from verify.dynamics.rules import Rule, rule_from
from verify.errors import InputError, excerpt, option
from verify.games.game import BIMATRIX, N_PLAYER, ONE_POPULATION, Game, game_kind
from verify.results import PRIVATE, Formula, Notice, Progress, Result, Summary, aligned, as_latex, as_text, plain
from verify.results.blocks import Block, Display, Math
from verify.results.values import left_out

#: Unless the full form is asked for, longer polynomials and larger Jacobians are only described.
SHOWN_MONOMIALS, SHOWN_IN_NOTEBOOK, SHOWN_ACTIONS = 1000, 60, 6
#: A term with comparisons fills a line.
SHOWN_WITH_KINKS = 50
_MONOMIALS_PER_LINE = 3
#: For a rule that is not FTRL: up to this many actions in all -> up to this order. The limits are for an update that is
#: no polynomial in eps; and for one that is, with symbolic payoffs, for a game, and at a point.
#: The last are for a rule with a kink.
_SERIES_ORDERS = {4: 3, 6: 2}
_SYMBOLIC_ORDERS, _GAME_ORDERS, _POINT_ORDERS = {4: 4, 6: 2}, {6: 6, 10: 2}, {10: 40}
_KINK_ORDERS = {3: 2, 4: 1}
DEFAULT_ORDER = 2
#: The most that an expansion may take, by an estimate from its sizes, unless its order is named.
DEFAULT_SECONDS = 5


class Coefficients(tuple[Any, ...]):
    """Those of a polynomial, which are 0 past the last."""

    def __getitem__(self, power: Any) -> Any:
        if isinstance(power, slice) or operator.index(power) < len(self):
            return super().__getitem__(power)
        return self[0] - self[0]


class FirstCoefficients(tuple[Any, ...]):
    """Those of a series that goes on."""

    def __getitem__(self, power: Any) -> Any:
        if isinstance(power, slice) or operator.index(power) < len(self):
            return super().__getitem__(power)
        raise IndexError(f"the expansion stops at eps^{len(self) - 1}, and later coefficients need not be 0")


@dataclass(frozen=True)
class Expansion(Result):
    """det J = sum of coefficients[i] eps^i, plus higher orders unless `complete`.

    A coefficient is a number at a point, and otherwise a formula that is valid on the simplex: a python-flint
    polynomial for FTRL with up to two players, and otherwise a SymPy expression.
    """

    rule: Rule = field(metadata=PRIVATE)
    kind: str
    shape: tuple[int, ...]
    at: Point | None
    coefficients: tuple[Any, ...] = field(repr=False)
    complete: bool
    eps: Fraction | None
    det: Fraction | float | None
    _jacobian: Callable[[], list[series.Rows]] = field(metadata=PRIVATE, repr=False, compare=False)

    def __post_init__(self) -> None:
        extended = Coefficients if self.complete else FirstCoefficients
        object.__setattr__(self, "coefficients", extended(self.coefficients))

    @cached_property
    def jacobian(self) -> list[series.Rows]:
        """J = sum of jacobian[i] eps^i. Rows and columns list the first player's actions, then the second's."""
        return self._jacobian()

    @cached_property
    def compact(self) -> dict[str, str]:
        """The formulas that hold at every size."""
        return {left.text: right.text for left, right in self._compact_equations()}

    @property
    def _ftrl(self) -> Ftrl | None:
        return _with_series(self.rule, self.shape)

    def _written(self) -> list[tuple[str, str]]:
        """The rule's own lines, where no compact formulas state the update."""
        return [] if self._ftrl else [(key, "\n".join(lines)) for key, lines in self.rule.texts().items()]

    def _compact_equations(self) -> list[tuple[Formula, Formula]]:
        return compact.equations(self._ftrl, self.kind) if self._ftrl else []

    def to_json(self) -> Any:
        more = {"compact": self.compact, "jacobian": plain(self.jacobian), "notes": list(self.notes())}
        return {"rule": str(self.rule), **plain(self.rule.texts()), **super().to_json(), **more}

    def to_sympy(self, part: str = "det") -> Any:
        """The part "det" as one expression, "coefficients" as a list, "jacobian" as a matrix, or its "powers"."""
        meanings: dict[str, sympy.Expr] = {}
        for player in series.auxiliary_names(self.shape) if self._ftrl else ():
            x = sympy.symbols(player.x)
            weight = self.rule.as_ftrl("a series").regulariser.weight
            w, dw = ([f.subs(symbols.u, a) for a in x] for f in (weight, weight.diff(symbols.u)))
            meanings |= dict(zip([*player.w, *player.dw, player.rho], [*w, *dw, 1 / sum(w)], strict=True))

        def convert(value: Any) -> sympy.Expr:
            if isinstance(value, sympy.Expr):
                return value
            if not isinstance(value, fmpq_mpoly):
                return sympy.Float(value) if isinstance(value, float) else sympy.Rational(value)
            factors = [meanings.get(name, sympy.Symbol(name)) for name in value.context().names()]
            return sympy.Add(*(_monomial(c, factors, powers) for powers, c in value.terms()))

        eps = sympy.Symbol("eps")
        if part in ("jacobian", "powers"):
            powers = [sympy.Matrix([list(map(convert, row)) for row in M]) for M in self.jacobian]
            return powers if part == "powers" else sum((M * eps**k for k, M in enumerate(powers)), powers[0] * 0)
        if part not in ("det", "coefficients"):
            raise InputError(f"the parts are det, coefficients, jacobian and powers, not {excerpt(part)}")
        converted = list(map(convert, self.coefficients))
        return converted if part == "coefficients" else sympy.Add(*(c * eps**i for i, c in enumerate(converted)))

    def _equations(self, full: bool, longest: int = SHOWN_MONOMIALS) -> list[tuple[Formula, Formula]]:
        rows = self._compact_equations()
        longest = longest if self.rule.has_no_kink else SHOWN_WITH_KINKS
        for power, M in enumerate(self.jacobian if full or self._shows_jacobian else ()):
            label = Formula(f"eps^{power} in J", rf"[\epsilon^{{{power}}}]\, J")
            if not power and all(entry == (j == k) for j, row in enumerate(M) for k, entry in enumerate(row)):
                continue
            if self.at:
                rows.append((label, Formula("\n".join(map(as_text, M)), _array(M))))
            else:
                for j, k, entry in ((j, k, a) for j, row in enumerate(M, 1) for k, a in enumerate(row, 1) if a):
                    name = Formula(f"{label.text}_{j}_{k}", f"{label.latex}_{{{j},{k}}}")
                    rows.append((name, _shown(entry, math.inf if full else longest)))
        for power, coefficient in enumerate(self.coefficients):
            label = Formula(f"eps^{power} in det J", rf"[\epsilon^{{{power}}}] \det J")
            rows.append((label, _shown(coefficient, math.inf if full else longest)))
        if self.det is not None:
            label = Formula(f"det J at eps = {self.eps}", rf"\det J \text{{ at }} \epsilon = {as_latex(self.eps)}")
            rows.append((label, _shown(self.det, longest)))
        return rows

    @property
    def _shows_jacobian(self) -> bool:
        """Polynomial entries take a line each, and those of eps^2 are long."""
        if self.at:
            return sum(self.shape) <= SHOWN_ACTIONS
        if not self._ftrl:
            return sum(self.shape) <= 4 and self.rule.has_no_kink
        return sum(self.shape) <= 4 and not self._ftrl.optimism

    def notes(self) -> tuple[str, ...]:
        rule, ftrl, notes = self.rule, self._ftrl, []
        if rule.has_memory and not ftrl:
            notes += ["This is the first update, from the first memory. Later ones depend on the history."]
        if ftrl and (last := ftrl.exact_through):
            notes += [f"The orders past eps^{last} depend on the history. These hold from the second update on."]
        elif not self.complete:
            notes += [f"The orders past eps^{len(self.coefficients) - 1} are left out."]
        if ftrl and (ratio := derivation.flip(ftrl)) != 1:
            where = "Where all A_jj + A_kk = A_jk + A_kj, d2" if self.kind == ONE_POPULATION else "d2"
            notes += [f"{where} is {ratio} times that of the same rule without optimism."]
        if isinstance(self.coefficients[0], float):
            what = "The weights 1/h''(x) are" if ftrl else "The Jacobian is"
            notes += [f"{what} irrational here, so the numbers are rounded from ball arithmetic."]
        if not rule.has_no_kink:
            notes += ["A comparison counts as 1 or 0. The terms hold away from the points where one changes."]
        if not rule.is_always_defined:
            notes += ["The terms hold where the update has a value for all small steps."]
        if rule.regulariser and not rule.regulariser.is_steep and not (self.at and min(map(min, self.at))):
            off = "An action of probability 0 has weight 0: its cumulative payoff is taken to be strictly too low."
            notes += [off if self.at else "The polynomials hold where every probability is positive."]
        return tuple(notes)

    def summary(self, full: bool = False) -> Summary:
        title = f"det J of {self.rule} in powers of eps ({self.kind}, {'x'.join(map(str, self.shape))} actions)"
        equations = [(left.text, right) for left, right in self._equations(full)]
        return Summary(title, [*self._given(), *equations], self.notes())

    def _given(self) -> list[tuple[str, Any]]:
        names = "xy" if len(self.shape) <= 2 else [f"x{player + 1}" for player in range(len(self.shape))]
        return [*self._written(), *((name, list(x)) for name, x in zip(names, self.at or (), strict=False))]

    def text(self, full: bool = False) -> str:
        """As printed; `full` writes out the Jacobian and every polynomial, however long."""
        return self.summary(full).text()

    def latex(self, full: bool = False) -> str:
        """The equations as an align* environment of amsmath, with the notes as comments."""
        lines = [line for _, text in self._written() for line in text.splitlines()]
        return aligned(self._equations(full), (self.summary().title, *lines, *self.notes()))

    def explanation(self) -> list[Block]:
        title, _, notes = self.summary()
        body = r" \\ ".join(
            f"{left.latex} &= {right.latex}" for left, right in self._equations(False, SHOWN_IN_NOTEBOOK)
        )
        head = Summary(title, self._given(), notes).section()
        return [head, Display(Math(rf"\begin{{aligned}} {body} \end{{aligned}}"))]


def _monomial(coefficient: Any, factors: Sequence[sympy.Expr], powers: Sequence[Any]) -> sympy.Expr:
    present = (factor ** int(power) for factor, power in zip(factors, powers, strict=True) if power)
    return sympy.Mul(sympy.Rational(int(coefficient.p), int(coefficient.q)), *present)


def _array(M: series.Rows) -> str:
    """A matrix of any width; amsmath's own stop at ten columns."""
    rows = r" \\[1ex] ".join(" & ".join(map(as_latex, row)) for row in M)
    return rf"\left(\begin{{array}}{{{'c' * len(M)}}} {rows} \end{{array}}\right)"


def _latex_name(name: str) -> str:
    letter, *positions = name.split("_")
    letter = "\\" + letter if letter in ("rho", "sigma") else letter
    return f"{letter}_{{{','.join(positions)}}}" if positions else letter


def _latex_terms(polynomial: fmpq_mpoly) -> list[str]:
    """Each with its sign."""
    names = [_latex_name(name) for name in polynomial.context().names()]
    terms: list[str] = []
    for powers, coefficient in polynomial.terms():
        factors = [
            name if power == 1 else f"{name}^{{{power}}}" for name, power in zip(names, powers, strict=True) if power
        ]
        size = abs(coefficient)
        if size != 1 or not factors:
            factors.insert(0, str(size) if size.q == 1 else rf"\tfrac{{{size.p}}}{{{size.q}}}")
        plus, minus = ("+ ", "- ") if terms else ("", "-")
        terms.append((minus if coefficient < 0 else plus) + " ".join(factors))
    return terms or ["0"]


def _shown(value: Any, longest: float) -> Formula:
    if isinstance(value, sympy.Expr):
        terms = len(sympy.Add.make_args(value))
        if terms > longest:
            return left_out(f"{terms:,} terms")
        return compact.formula(value)
    if not isinstance(value, fmpq_mpoly):
        return Formula(as_text(value), as_latex(value))
    if len(value) > longest:
        return left_out(f"{len(value):,} monomials")
    monomials, step = _latex_terms(value), _MONOMIALS_PER_LINE
    lines = (" ".join(monomials[start : start + step]) for start in range(0, len(monomials), step))
    return Formula(str(value), " \\\\\n&\\quad ".join(lines))


def _with_series(rule: Rule, shape: tuple[int, ...]) -> Ftrl | None:
    return rule.ftrl if len(shape) <= 2 else None


def _sized(size: Any, kind: str | None) -> tuple[str, tuple[int, ...]]:
    parts = re.split(r"[xX×]", size) if isinstance(size, str) else size if isinstance(size, list | tuple) else [size]
    if not parts:
        raise InputError(f"a size is N, NxM or NxMxK and so on, not {excerpt(size)}")
    shape = tuple(count(part, "a size", least=1) for part in parts)
    if len(shape) > 2:
        if kind not in (None, N_PLAYER):
            raise InputError(
                "with more than two players the payoffs are any numbers, "
                f"so a size is N or NxM for {option('kind', kind)}"
            )
        return N_PLAYER, shape
    kind = game_kind(kind) if kind else ONE_POPULATION if len(shape) == 1 else BIMATRIX
    if kind == ONE_POPULATION and shape[0] != shape[-1]:
        raise InputError(f"a one-population game needs a square matrix, not {shape[0]}x{shape[1]}")
    return kind, shape[:1] if kind == ONE_POPULATION else (shape[0], shape[-1])


def expand(
    game: Any = None,
    *,
    size: Any = None,
    kind: str | None = None,
    rule: Any = "mwu",
    parameters: Any = None,
    at: Any = None,
    eps: Any = None,
    order: Any = None,
    against: Any = None,
    progress: Progress | None = None,
) -> Any:
    """J and det J in powers of eps, for symbolic payoffs of a `size` (N or "NxM") or for a `game`.

    `at` gives mixed strategies for the game, `eps` a step at which to sum det J there, and `order` the last power.
    The result is an Expansion, or for a flow a FlowExpansion. With another rule `against` it is a RuleComparison.
    """
    if (game is None) == (size is None):
        raise InputError("give either a size for symbolic payoffs ({option('size', 3, '2x3')}) or a game")
    if game is None and at is not None:
        raise InputError(f"a point ({option('at')}) needs a game")
    given: Game | None = None if game is None else Game.load(game, kind)
    kind, shape = (given.kind, given.shape) if given else _sized(size, kind)
    point = None if at is None else strategies(at, shape, "the point")
    most = None if order is None else count(order, "the order")
    step = None if eps is None else positive(eps, "eps")
    if against is None:
        chosen = rule_from(rule, parameters)
        if given and (ftrl := _with_series(chosen, shape)):
            _mind_the_wait(ftrl, given, point, most, progress)
        return _expanded(chosen, kind, shape, given, point, most, step)

    from verify.commands.expand_against import compared, require_size

    if step is not None:
        raise InputError(f"two rules are compared in powers of eps, so {option('against')} takes no {option('eps')}")
    require_size(shape, point)
    most = DEFAULT_ORDER if most is None else most
    pair = _with_their_parameters([against, rule], parameters)
    if not all(each.is_discrete for each in pair):
        most = min(most, 1)
    return compared(*(_expanded(r, kind, shape, given, point, most if r.is_discrete else None, None) for r in pair))


def _mind_the_wait(rule: Ftrl, game: Game, point: Point | None, order: int | None, progress: Progress | None) -> None:
    """A long expansion is computed only to an order that was named, and says first how long it will take."""
    last = series.degree(rule, game.shape)
    seconds = series.estimated_seconds(rule, game, point, last if order is None else min(order, last))
    if seconds <= DEFAULT_SECONDS:
        return
    if order is None:
        raise InputError(
            f"all orders would take about {seconds:,.0f} seconds, and past {DEFAULT_SECONDS} they must be asked for: "
            f"add {option('order', last)} to wait for them, or {option('order', DEFAULT_ORDER)} for the first ones"
        )
    if progress:
        progress(Notice(f"The expansion will take about {seconds:,.0f} seconds."), 0, 1)


def _with_their_parameters(sources: list[Any], parameters: Any) -> list[Rule]:
    """A value goes to each rule that has the parameter."""
    rules, values = list(map(rule_from, sources)), values_from(parameters)
    for name in values.keys() - {name for rule in rules for name, _ in rule.parameters}:
        raise InputError(f"neither rule has a parameter {excerpt(name)}")
    own = ({name: values[name] for name, _ in rule.parameters if name in values} for rule in rules)
    return list(map(rule_from, sources, own))


def _expanded(
    chosen: Rule,
    kind: str,
    shape: tuple[int, ...],
    given: Game | None,
    point: Point | None,
    most: int | None,
    step: Fraction | None,
) -> Any:
    chosen.require("a Jacobian", "is_deterministic")
    if not chosen.is_discrete:
        from verify.commands.expand_flow import expand_flow  # it loads numpy

        if most is not None or step is not None:
            raise InputError(f"a flow has no step to expand in, so it takes no {option('order')} or {option('eps')}")
        return expand_flow(chosen, kind, shape, given, point)
    method = _by_series if _with_series(chosen, shape) else _by_differentiation
    return method(chosen, kind, shape, given, point, most, step)


def _require_sum(point: Point | None, complete: bool) -> None:
    if point is None or not complete:
        raise InputError(
            f"det J at a step ({option('eps')}) needs a point ({option('at')}), every order, and a rule without memory"
        )


def _by_series(
    rule: Rule,
    kind: str,
    shape: tuple[int, ...],
    game: Game | None,
    point: Point | None,
    order: int | None,
    step: Fraction | None,
) -> Expansion:
    ftrl = rule.as_ftrl("the series of det J")
    last = series.degree(ftrl, shape)
    top = last if order is None else min(order, last)
    complete = top == last and ftrl.exact_through is None
    if step:
        _require_sum(point, complete)
    if game and point:
        numbers, det, J = series.at_point(ftrl, game, point, top, step)
        return Expansion(rule, kind, shape, point, tuple(numbers), complete, step, det if step else None, lambda: J)
    polynomials, linear = series.as_polynomials(ftrl, kind, shape, game, top)
    return Expansion(rule, kind, shape, None, tuple(polynomials), complete, None, None, lambda: linear.J)


def _by_differentiation(
    rule: Rule,
    kind: str,
    shape: tuple[int, ...],
    game: Game | None,
    point: Point | None,
    order: int | None,
    step: Fraction | None,
) -> Expansion:
    from verify.dynamics import jacobian  # it loads numpy, which the series do without

    in_update, last = jacobian.degrees_in_step(rule, shape) or (None, None)
    limits = _SERIES_ORDERS if last is None else _POINT_ORDERS if point else _GAME_ORDERS if game else _SYMBOLIC_ORDERS
    if not rule.has_no_kink:
        limits = _KINK_ORDERS
    most = max((power for actions, power in limits.items() if sum(shape) <= actions), default=-1)
    wanted = order if order is not None else max(min(DEFAULT_ORDER, most) if last is None else most, 0)
    top = wanted if last is None else min(wanted, last)
    if top > most:
        listed = ", or ".join(f"order {power} for {actions} actions in all" for actions, power in limits.items())
        raise InputError(f"for a rule other than FTRL, or more than two players, this expansion is limited to {listed}")
    complete = top == last
    if step:
        _require_sum(point, complete and not rule.has_memory)
    matrices = jacobian.jacobian(rule, kind, shape, game, top if in_update is None else min(in_update, most))
    if point:
        there = [matrix.tolist() for matrix in jacobian.at_point(rule, matrices, point)]

        def expansion(_: Any, number: Callable[[sympy.Expr], Any]) -> tuple[Any, ...]:
            J = [[list(map(number, row)) for row in matrix] for matrix in there]
            coefficients, at = truncated_determinant(J, top), number(sympy.Rational(step or 0))
            return coefficients, reduce(lambda total, lower: total * at + lower, reversed(coefficients)), J

        numbers, det, J = series.in_numbers(expansion, sympy.flatten(there))
        return Expansion(rule, kind, shape, point, tuple(numbers), complete, step, det if step else None, lambda: J)

    def written_out() -> list[series.Rows]:
        return [jacobian.multiplied_out(matrix).tolist() for matrix in matrices]

    formulas = tuple(jacobian.determinant(matrices, top))
    return Expansion(rule, kind, shape, None, formulas, complete, None, None, written_out)
