"""The evaluator's values at a few cases, against those that mpmath finds.

Differences have errors that nothing here bounds. So a value counts against the evaluator only when a second
computation, with three times the digits and far smaller steps, gives it again.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq

from verify.algebra.precision import working_precision
from verify.claims.classes.normal_form import NormalForm
from verify.claims.quantities import stability
from verify.claims.statement import Statement
from verify.errors import InputError
from verify.evaluation.cases import Case, read_case
from verify.evaluation.exact import Exact, each, midpoint
from verify.evaluation.judging import PRECISIONS, Judgement
from verify.evaluation.numbers import UnsupportedError
from verify.evaluation.primitive_values import EvaluatedCases
from verify.evidence.records import Discrepancy, SecondOpinion
from verify.games.game import BIMATRIX, COORDINATION, ONE_POPULATION, ZERO_SUM
from verify.language import tree
from verify.methods.second_opinion.eigenvalues import KeptPoint
from verify.methods.second_opinion.playing import NotRecomputed, PlayedGame, Real, Vector, context, real
from verify.methods.second_opinion.quantities import MAX_ROUNDS, PlayedPoint, is_known, order_of

MAX_CASES, MAX_ACTIONS = 2, 12
#: The most decimal places by which a number of a case may differ from 1.
MAX_SCALE = 100
#: The digits at which the first and the second computation aim.
ROUGH, FINE = 30, 90
#: Two values agree if they differ by at most this part of their size, plus its square.
TOLERANCE = 1e-12

#: The column player's payoff, as a multiple of the row player's.
_COLUMN_SIGN = {ZERO_SUM: -1, COORDINATION: 1}
#: The polymatrix classes, and whether each is zero-sum. Their rows are all actions.
_IN_PAIRS = {"polymatrix": False, "polymatrix-zero-sum": True}
_STRATEGIES = ("x", "y", "x_star", "y_star")
_OF_THE_DENSITY = ("dh", "h")


def second_opinion(statement: Statement, judgements: Sequence[Judgement]) -> SecondOpinion:
    """On the first of these cases that can be recomputed."""
    agreed: list[str] = []
    cases, reasons = 0, []
    for position, judgement in enumerate(judgements):
        if cases == MAX_CASES or any(judgement.witness == earlier.witness for earlier in judgements[:position]):
            continue
        try:
            with working_precision(PRECISIONS[0]), np.errstate(all="ignore"):
                names, discrepancy = _compared(_read(statement, judgement))
        except NotRecomputed as reason:
            reasons.append(str(reason))
            continue
        if discrepancy:
            return SecondOpinion(discrepancy=discrepancy)
        agreed, cases = agreed + names, cases + 1
    if not cases:
        return SecondOpinion(obstacle=reasons[0] if reasons else "no case is known")
    return SecondOpinion(tuple(dict.fromkeys(agreed)), cases)


def _read(statement: Statement, judgement: Judgement) -> Case:
    try:
        case = read_case(statement, judgement.witness)
    except (InputError, UnsupportedError):
        raise NotRecomputed("the case is no plain witness") from None
    kind, rule = case.statement.setting.kind, case.statement.setting.rule
    if kind not in (ONE_POPULATION, BIMATRIX, *_COLUMN_SIGN, *_IN_PAIRS, NormalForm.name):
        raise NotRecomputed(f"it knows no {kind} games")
    if kind in (*_IN_PAIRS, NormalForm.name) and rule.reads("is_row"):
        raise NotRecomputed("the rule speaks of rows or columns")
    if case.n + (kind in (BIMATRIX, *_COLUMN_SIGN)) * case.m > MAX_ACTIONS:
        raise NotRecomputed(f"the case has more than {MAX_ACTIONS} actions")
    return case


def _require_point(case: Case) -> None:
    rule = case.statement.setting.rule
    if rule.flow:
        raise NotRecomputed("a flow has no update")
    if rule.choice and "x" in case.leaves:
        raise NotRecomputed("the case does not say where the strategies were chosen")
    if not case.leaves.keys() & {"x", "start", "centre"}:
        raise NotRecomputed("the claim speaks of no strategy and no density")


class _Recomputation:
    """One case in mpmath. The extreme numbers of a case cost digits, and make the differences' steps smaller."""

    def __init__(self, evaluated: EvaluatedCases, order: int, aim: int) -> None:
        self.evaluated, self.rule = evaluated, evaluated.setting.rule
        places = aim + _scale(evaluated)
        self.numbers = context(2 * (order + 2) * places + aim)
        self.small_step = self.numbers.mpf(10) ** -places
        self.step = self.numbers.sqrt(self.small_step) ** (order + 2)
        self.eps = self._given("eps") if "eps" in evaluated.leaves else None

    def _given(self, name: str) -> Any:
        return np.frompyfunc(partial(real, self.numbers), 1, 1)(self.evaluated.leaves[name][0])

    def _play(self) -> PlayedGame:
        numbers, kind, leaves = self.numbers, self.evaluated.setting.kind, self.evaluated.leaves
        n, m = self.evaluated.sizes["rows"], self.evaluated.sizes["cols"]
        zeros = np.full((n + m, n + m), numbers.zero)
        A = self._given("A") if "A" in leaves else zeros[:n, :m]
        if kind == ONE_POPULATION:
            U, actions = A, [range(n)]
        elif kind in (*_IN_PAIRS, NormalForm.name):
            actions = [range(low, high) for low, high in pairwise(accumulate(self.evaluated.shape, initial=0))]
            U = np.array(self._given("A") if "A" in leaves and kind in _IN_PAIRS else zeros[:n, :n])
            for own in actions:
                U[np.ix_(own, own)] = numbers.zero
            U = (U - U.T) / 2 if _IN_PAIRS.get(kind) else U
        else:
            B = self._given("B") if "B" in leaves else A * _COLUMN_SIGN.get(kind, 0)
            U, actions = np.block([[zeros[:n, :n], A], [B.T, zeros[:m, :m]]]), [range(n), range(n, n + m)]
        parameters = {name[1:]: self._given(name) for name in self.evaluated.setting.parameters if name in leaves}
        given = {**parameters, "U": [tuple(row) for row in U]}
        if "draws" in leaves:
            given["draws"] = self._given("draws")
        if isinstance(game_class := self.evaluated.setting.game_class, NormalForm) and "A" in leaves:
            given |= {"U": None, "tables": game_class.written_payoffs(self._given("A"), self.evaluated.shape)}
        return PlayedGame(numbers, self.rule, actions, given, self.step, numbers.sqrt(self.small_step))

    def _from_evaluator(self, name: str) -> Vector:
        """The evaluator says where the point is in its round."""
        values = self.evaluated.array(name)[0]
        if not all(isinstance(value, fmpq) or value.rel_accuracy_bits() > 4 * ROUGH for value in values):
            raise NotRecomputed("the point is not known closely")
        return tuple(_middle(self.numbers, value) for value in values)

    def equilibrium(self) -> KeptPoint:
        z = [share for name in ("x_star", "y_star") if name in self.evaluated.leaves for share in self._given(name)]
        return KeptPoint(self._play(), self.rule, self.eps, tuple(z))

    def _on_orbit(self, start: Sequence[Real]) -> PlayedPoint:
        return PlayedPoint.on_orbit(self._play(), self.rule, self.eps, self.evaluated.t, tuple(start), self.small_step)

    def _since_singular_round(self, point: PlayedPoint) -> PlayedPoint:
        """No difference can show that a determinant is exactly 0, so the evaluator says in which rounds it is."""
        if not (self.rule.has_memory and _has_jacobian(self.evaluated)):
            return point
        here = _at_point(self.evaluated)
        try:
            singular = [t for t in range(here.t) if here.frame(here.box, t).array("det")[0] == 0]
        except UnsupportedError:  # then it has no derivative to compare either
            return point
        return replace(point, regular_since=singular[-1] + 1) if singular else point

    @cached_property
    def point(self) -> PlayedPoint:
        """The witness's own point, or else the centre of its first box."""
        leaves = self.evaluated.leaves
        if not leaves.keys() & {"x", "start"}:
            return self._since_singular_round(self.centres[0])
        within_reach = self.evaluated.setting.follows_orbit and self.evaluated.t <= MAX_ROUNDS
        if "start" in leaves and (self.rule.has_memory or within_reach):
            return self._since_singular_round(self._on_orbit(self._given("start")))
        play = self._play()
        if "start" in leaves:
            p = self._from_evaluator("p")
        else:
            z = sum((self._from_evaluator(name) for name in "xy" if name in leaves), ())
            p = sum((player.held_at([z[a] for a in player.actions]) for player in play.players), ())
        return PlayedPoint(play, self.rule, self.eps, self.evaluated.t, p, None, self.small_step)

    @cached_property
    def centres(self) -> list[PlayedPoint]:
        return [self._on_orbit(centre) for centre in self._given("centre")]

    def entries(self, name: str) -> list[Real]:
        if name not in _OF_THE_DENSITY:
            return self.point.entries(name)
        # The evaluator encloses all values on a box, and so the one at its centre.
        ln, mean = self.numbers.ln, self.numbers.zero
        for centre, weight, half in zip(self.centres, self._given("weight"), self._given("half_width"), strict=True):
            if name == "dh":
                mean += weight * ln(abs(centre.entries("det")[0]))
            else:
                mean += weight * (len(centre.p) * ln(2 * half) - ln(weight) + centre.log_det_from_start())
        return [mean]


def _scale(evaluated: EvaluatedCases) -> int:
    """The decimal places that the case spans: all its large numbers count, and its small probabilities."""
    bits = 0
    for name in evaluated.leaves.keys() & {
        "A",
        "B",
        "eps",
        "start",
        "centre",
        *_STRATEGIES,
        *evaluated.setting.parameters,
    }:
        for value in evaluated.leaves[name].flat:
            size = value.p.bit_length() - value.q.bit_length()
            bits = max(bits, abs(size) if name in _STRATEGIES else size)
    if bits > 3 * MAX_SCALE:
        raise NotRecomputed("the numbers are too extreme")
    return bits // 3


def _middle(numbers: Any, value: fmpq | arb) -> Real:
    return real(numbers, value) if isinstance(value, fmpq) else numbers.ldexp(*map(int, value.mid().man_exp()))


def _agree(numbers: Any, ours: Sequence[Real], theirs: Sequence[Real], slack: Sequence[Real]) -> bool:
    allowed = TOLERANCE * (max(map(abs, ours)) + TOLERANCE)
    return all(abs(numbers.mpf(a) - b) <= allowed + extra for a, b, extra in zip(ours, theirs, slack, strict=True))


class _Evaluated(NamedTuple):
    """What the evaluator gives for one name, row by row."""

    name: str
    values: list[fmpq | arb]

    def agrees_with(self, numbers: Any, ours: Sequence[Real]) -> bool:
        radii = [0 if isinstance(value, fmpq) else _middle(numbers, value.rad()) for value in self.values]
        return _agree(numbers, ours, [_middle(numbers, value) for value in self.values], radii)


def _at_point(evaluated: EvaluatedCases) -> EvaluatedCases:
    """At the witness's own point, or else at the centre of its first box."""
    if evaluated.leaves.keys() & {"x", "start"}:
        return evaluated
    shrunk = {**evaluated.leaves, "half_width": 0 * evaluated.leaves["half_width"]}
    return evaluated.anew(evaluated.t, shrunk).frame(0, evaluated.t)


def _has_jacobian(evaluated: EvaluatedCases) -> bool:
    """Whether the case gives all that det J needs."""
    needed = {"A", "eps", *evaluated.setting.parameters}
    return needed <= evaluated.leaves.keys() and evaluated.vocabulary.get("det") is not None


def _evaluated(evaluated: EvaluatedCases) -> Iterator[_Evaluated]:
    """The names that the statement rests on, and det J, of which most proofs speak."""
    at_point = _at_point(evaluated)
    always = ("z", "det") if _has_jacobian(evaluated) else ("z",)
    for name in dict.fromkeys([*evaluated.statement.names, *always]):
        if not (is_known(name) or (name in _OF_THE_DENSITY and "centre" in evaluated.leaves)):
            continue
        if "x" in evaluated.leaves and name not in _OF_THE_DENSITY and evaluated.has_history(tree.name(name)):
            continue  # strategies alone do not determine it
        try:
            values = list((evaluated if name in _OF_THE_DENSITY else at_point).array(name)[0, ...].flat)
        except UnsupportedError:
            continue
        if all(isinstance(value, fmpq) or value.is_finite() for value in values):
            yield _Evaluated(name, values)


def _at_equilibrium(case: Case, evaluated: EvaluatedCases) -> Iterator[tuple[str, Discrepancy | None]]:
    """For each of at_rest, stable and unstable that the statement has, and the evaluator decides."""
    names = [name for name in stability.NAMES if name in case.statement.names]
    try:
        truths = {name: evaluated.array(name)[0] for name in names}
    except UnsupportedError as error:
        raise NotRecomputed(str(error)) from None
    if any(truths.values()):
        point = _Recomputation(evaluated, 0, ROUGH).equilibrium()
        for name, truth in ((name, truth > 0) for name, truth in truths.items() if truth):
            found = Discrepancy(name, str(truth).lower(), str(not truth).lower(), case.witness)
            yield name, None if point.may_be(name, truth) else found


def _compared(case: Case) -> tuple[list[str], Discrepancy | None]:
    """The names on which the two agree, and the first on which they do not."""
    leaves = {**case.leaves, **({"eps": case.leaves["eps0"]} if "eps0" in case.leaves else {})}
    if leaves.pop("cycle", None) is not None:
        leaves["start"] = each(midpoint, leaves["start"])
    evaluated = EvaluatedCases(case.statement, Exact(), case.n, case.m, case.t, leaves)
    agreed: list[str] = []
    obstacle = "the evaluator has no value to compare"
    try:
        for name, discrepancy in _at_equilibrium(case, evaluated):
            if discrepancy:
                return agreed, discrepancy
            agreed.append(name)
        _require_point(case)
    except NotRecomputed:
        if agreed:
            return agreed, None
        raise
    order = max(map(order_of, case.statement.names), default=0)
    rough, fine = (_Recomputation(evaluated, order, aim) for aim in (ROUGH, FINE))
    _ = rough.point  # a case that is out of reach is left before the evaluator works on it
    for theirs in _evaluated(evaluated):
        try:
            first = rough.entries(theirs.name)
            if not theirs.agrees_with(rough.numbers, first):
                second = fine.entries(theirs.name)
                if not theirs.agrees_with(fine.numbers, second):
                    if not _agree(fine.numbers, first, second, [0] * len(first)):
                        raise NotRecomputed("the differences did not settle")
                    return agreed, _discrepancy(case, theirs, second)
            agreed.append(theirs.name)
        except NotRecomputed as reason:
            obstacle = str(reason)
    if not agreed:
        raise NotRecomputed(obstacle)
    return agreed, None


def _discrepancy(case: Case, theirs: _Evaluated, ours: Sequence[Real]) -> Discrepancy:
    numbers = context(ROUGH)
    pairs = [(_middle(numbers, value), own) for value, own in zip(theirs.values, ours, strict=True)]
    evaluated, recomputed = max(pairs, key=lambda pair: abs(pair[0] - pair[1]))
    return Discrepancy(theirs.name, numbers.nstr(evaluated, 15), numbers.nstr(recomputed, 15), case.witness)
