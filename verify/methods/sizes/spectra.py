"""at_rest, stable and unstable, written out as polynomial conditions.

The rule's round runs on the unknowns, which gives the characteristic polynomial. The criterion of Routh
and Hurwitz says where its roots are, after Cayley's map from the disc to the half-plane as in that of Schur and Cohn.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from itertools import compress
from typing import Any

import numpy as np

from verify.algebra import smt, solver
from verify.algebra.half_planes import cayley
from verify.algebra.smt import FALSE, TRUE, joined, negation
from verify.claims.quantities.stability import AT_REST, NAMES, STABLE, UNSTABLE
from verify.claims.statement import Statement
from verify.dynamics.local.jets import Jet, Jets
from verify.dynamics.local.rest import Rest, at_rest, keeps_face, off_face_signs
from verify.dynamics.local.spectra import leverrier
from verify.dynamics.local.states import States, reads
from verify.evaluation.local_states import CaseStates, require_local_map
from verify.evaluation.numbers import TooLargeError
from verify.games.players import blocks
from verify.language.tree import Expr
from verify.methods.sizes.polynomials import EFFORT, Place, PolynomialFormulas, Ratio, as_smt, constant
from verify.methods.sizes.terms import ONE, ZERO, GuardedRatio, GuardedRatios

MAX_DIMENSION = 24
_RELATIONS, _SIGNS = ("<", "==", ">"), np.array([-1.0, 0.0, 1.0])


class _LevelStates(CaseStates):
    """On a face where each player's actions pay alike, which `offsets` makes true of the formulas too."""

    offsets: Jet | None = None

    def adjusted(self, payoffs: Jet, player: int) -> Jet:
        return payoffs if self.offsets is None else payoffs + self.offsets[self.table.players[player]]


def _unknowns_in(poly: Any) -> int:
    return sum(degree > 0 for degree in poly.degrees())


def _by_powers(poly: Any, variable: Any) -> list[Any]:
    """Its coefficients, from the lowest power of the variable up."""
    coefficients = []
    while not poly.is_zero():
        poly, lowest = divmod(poly, variable)
        coefficients.append(lowest)
    return coefficients


def hurwitz_conditions(coefficients: Sequence[Any]) -> Iterator[Any]:
    """All are positive just if the leading coefficient is, and every root has a negative real part.

    They are the coefficients and, by Lienard and Chipart, every other minor of Hurwitz. Those are the pivots of
    Bareiss's elimination. If one is 0 throughout, the criterion fails.
    """
    yield from coefficients
    degree, zero = len(coefficients) - 1, coefficients[0] * 0
    places = ([degree - 1 + row - 2 * col for col in range(degree - 1)] for row in range(degree - 1))
    matrix = [[coefficients[k] if 0 <= k <= degree else zero for k in row] for row in places]
    previous = zero + 1
    while matrix:
        (pivot, *top), *others = matrix
        if pivot.is_zero() or len(matrix) % 2:
            yield pivot
        if pivot.is_zero():
            return
        matrix = [[(pivot * a - first * b) / previous for a, b in zip(row, top, strict=True)] for first, *row in others]
        previous = pivot


class OnFace(PolynomialFormulas):
    """`face` has for each action its probability in z_star, or None for a positive unknown."""

    # The polynomials have high degrees and few terms, which suits cylindrical algebra.
    attempts = ((solver.Method.NLSAT, 20 * EFFORT), (solver.Method.SMT, EFFORT))

    def __init__(
        self, statement: Statement, n: int, m: int, known: Callable[[Expr], Any], face: Sequence[Fraction | None]
    ) -> None:
        super().__init__(statement, n, m, known)
        self._support = [action for action, share in enumerate(face) if share != 0]
        self._z = [constant(share or 0) for share in face]
        self._positive: list[Ratio] = []
        for own in blocks(self.shape):
            *others, last = (action for action in self._support if own.start <= action < own.stop)
            for action in (action for action in others if face[action] is None):
                self._z[action] = self.unknown()
            self._z[last] = reduce(self.sub, (self._z[action] for action in others), ONE)
        self.laws += [self.compare(">", self._z[action], ZERO) for action in self._support]
        self._positive = [self._z[action] for action in self._support]
        for strategy, actions in self.game_class.by_side(np.arange(len(face)), self.shape).items():
            self.entries |= {(f"{strategy}_star", (k,)): self._z[action] for k, action in enumerate(actions)}
        #: Where this holds, the formulas for the names are right. Elsewhere the solver chooses their truth.
        self._guard = TRUE
        #: False if they hold values of exp or log, which the solver may choose wrongly.
        self._is_algebraic = True
        self._named: dict[str, Any] = {}

    def compare(self, op: str, a: Ratio, b: Ratio) -> str:
        return super().compare(op, ONE if b == ZERO and a in self._positive else a, b)

    def formula(self, expr: Expr, place: Place) -> str:
        if expr.op == "name" and expr.name in NAMES:
            return self._truths[expr.name]
        return super().formula(expr, place)

    def solve(self, *formulas: str) -> tuple[bool | None, Callable[[Ratio], Fraction]]:
        possible, value = super().solve(*formulas, self._guard)
        if possible is False:
            return False if super().solve(*formulas, negation(self._guard))[0] is False else None, value
        return possible if self._is_algebraic else None, value

    @cached_property
    def _truths(self) -> dict[str, str]:
        require_local_map(self.vocabulary.setting, self.shape)
        self._root, self._margin = self.unknown().top, self.unknown().top
        self._guard, truths = self._linearised()
        chosen = {name: self.compare(">", self.unknown(), ZERO) for name in NAMES}
        if self._guard in (TRUE, FALSE):
            return truths or chosen
        return {name: f"(ite {self._guard} {truths[name]} {chosen[name]})" for name in NAMES}

    def _array(self, name: str) -> np.ndarray:
        shape = [self.sizes[index.domain] for index in self.vocabulary[name].parameters]
        terms = [GuardedRatio(self, self.entry(name, *at)) for at in np.ndindex(*shape)]
        return np.array(terms, dtype=object).reshape(1, *shape)

    def _linearised(self) -> tuple[str, dict[str, str]]:
        """The guard and the formulas. There are none where the rule has no state, no value or no derivative."""
        terms, setting = GuardedRatios(self), self.vocabulary.setting
        if len(self._support) < len(self._z) and reads(setting.rule, "p"):
            return FALSE, {}
        states, jets = _LevelStates(setting, self.shape, self._array, self._support), Jets(terms)
        if states.dimension > MAX_DIMENSION:
            raise TooLargeError(f"stability is written out for at most {MAX_DIMENSION} coordinates")
        z = jets.at_points(np.array([[GuardedRatio(self, share)] for share in self._z]))
        payoffs = states.round(jets, z, {}).named("u")
        states.offsets = states.spread(jets, (payoffs[states.last] - payoffs)[states.support], states.support)
        level = [self.compare("==", offset.ratio, ZERO) for offset in states.offsets.value.flat]
        rest = Rest(*(part[:, 0] for part in at_rest(states, jets, z)))
        ratios = [term.ratio for part in rest for term in part.flat]
        if any(ratio is None for ratio in ratios):
            return FALSE, {}
        self._is_algebraic = all(map(terms.is_algebraic, ratios))
        still = [self.compare("==", change.ratio, ZERO) for change in rest.change]
        kept = keeps_face(states.rule, _SIGNS)
        stays, leaves = self._all_leads(rest, kept > 0), negation(self._all_leads(rest, kept >= 0))
        rests, memory_rests = joined("and", [*still[: len(states.free)], stays]), still[len(states.free) :]
        are_known, attract, do_not_repel = self._eigenvalues(states, rest)
        guard = joined("and", [*level, *terms.guards, *memory_rests, joined("or", [are_known, leaves])])
        stable, unstable = joined("and", [rests, attract]), joined("and", [rests, negation(do_not_repel)])
        return guard, {} if guard == FALSE else {AT_REST: rests, STABLE: stable, UNSTABLE: unstable}

    def _all_leads(self, rest: Rest, is_allowed: np.ndarray) -> str:
        """That each unplayed action's lead has one of the allowed signs, of -1, 0 and 1."""
        relations = list(compress(_RELATIONS, is_allowed))
        each = (joined("or", (self.compare(op, lead.ratio, ZERO) for op in relations)) for lead in rest.leads)
        return TRUE if is_allowed.all() else joined("and", each)

    # Eigenvalues

    def _eigenvalues(self, states: States, rest: Rest) -> tuple[str, str, str]:
        """That they are all known, that they all attract, and that none repels."""
        signs = off_face_signs(states.rule, _SIGNS)
        attract, do_not_repel = [self._all_leads(rest, signs < 0)], [self._all_leads(rest, signs <= 0)]
        root, margin = self._root, self._margin
        for factor in self._factors(rest.jacobian):
            # No root repels just if all attract by a measure that is wider by any small margin.
            if states.rule.is_discrete:
                moved = cayley([c * (1 + margin) ** k for k, c in enumerate(factor)], root)
            else:
                moved = sum(c * (root + margin) ** k for k, c in enumerate(factor))
            coefficients = [*_by_powers(moved, root), *[ZERO.top] * len(factor)][: len(factor)]
            for condition in hurwitz_conditions(coefficients):
                orders = _by_powers(condition, margin)
                attract.append(self._first_is_positive(orders[:1]))
                do_not_repel.append(self._first_is_positive(orders))
        return self._all_leads(rest, ~np.isnan(signs)), joined("and", attract), joined("and", do_not_repel)

    def _first_is_positive(self, polys: Sequence[Any]) -> str:
        """That the first of them which is not 0 is positive."""
        cases, are_zero = [], TRUE
        for poly in polys:
            cases.append(joined("and", [are_zero, self.compare(">", Ratio(poly), ZERO)]))
            are_zero = joined("and", [are_zero, self.compare("==", Ratio(poly), ZERO)])
            if are_zero == FALSE:
                break
        return joined("or", cases)

    def _factors(self, jacobian: np.ndarray) -> Iterator[list[Any]]:
        """The coefficients of each monic factor of the characteristic polynomial, from the lowest up."""
        whole = ZERO
        for coefficient in leverrier(jacobian, GuardedRatio(self, ONE)):
            whole = self.add(self.mul(whole, Ratio(self._root)), coefficient.ratio)
        for factor, _ in whole.top.factor()[1]:
            *lower, leading = _by_powers(factor, self._root)
            if lower:
                yield [*(self._short(self.mul(Ratio(c), Ratio(ONE.top, leading))) for c in lower), ONE.top]

    def _short(self, ratio: Ratio) -> Any:
        """As a constant plus a multiple of a new unknown. The coefficients often differ in no more than those."""
        top, bottom = ratio
        if bottom.is_constant() and _unknowns_in(top) <= 1:
            return top
        offset = top(*[0] * len(top.degrees())) if bottom.is_constant() else 0
        scale = (top - offset).leading_coefficient()
        top = (top - offset) / scale
        if (key := f"{top} / {bottom}") not in self._named:
            factors = self._factored(top), self._factored(bottom)
            new = self._named[key] = self.unknown().top
            self.add_law([ratio], smt.comparison(smt.polynomial([(1, [as_smt(new), factors[1]])]), "==", factors[0]))
        return self._named[key] * scale + offset

    def _factored(self, poly: Any) -> str:
        """With a name for each factor in several unknowns, which the solver can then bound alone."""
        (scale, powers), factors = poly.factor(), []
        for factor, power in powers:
            if _unknowns_in(factor) > 1:
                if str(factor) not in self._named:
                    self._named[str(factor)] = self.unknown().top
                    self.laws.append(self.compare("==", Ratio(self._named[str(factor)]), Ratio(factor)))
                factor = self._named[str(factor)]
            factors += [as_smt(factor)] * power
        return smt.polynomial([(scale, factors)])
