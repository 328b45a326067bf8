"""The truth of at_rest, stable and unstable, exactly for the judge and in floats for the search."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from verify.algebra import half_planes
from verify.algebra.rationals import to_fmpq
from verify.claims.quantities.stability import AT_REST, NAMES, STABLE, UNSTABLE
from verify.dynamics.local import formulas, numbers, spectra
from verify.dynamics.local.jets import Jets
from verify.dynamics.local.rest import Rest, at_rest, keeps_face, off_face_signs
from verify.dynamics.local.states import States, reads
from verify.evaluation.exact import Exact
from verify.evaluation.frames import Frames
from verify.evaluation.local_states import CaseStates
from verify.evaluation.numbers import Array, UnsupportedError

#: The sign of the spectral radius less 1, or of the greatest real part.
_SIGNS = {half_planes.STABLE: -1, half_planes.NEUTRAL: 0, half_planes.UNSTABLE: 1, half_planes.UNDECIDED: np.nan}


class CasesAtEquilibrium:
    """Evaluated cases, to be linearised face by face. `plain` takes one of their arrays to plain numbers."""

    def __init__(self, evaluated: Frames, plain: Callable[[Array], Array]) -> None:
        self.evaluated, self.plain = evaluated, plain
        self.count = max(map(len, evaluated.leaves.values()))

    def _array(self, name: str, cases: np.ndarray) -> Array:
        values = self.plain(self.evaluated.array(name))
        return values[cases if len(values) > 1 else 0 * cases]

    def faces(self) -> Iterator[np.ndarray]:
        """The cases with one support. A rule that reads p has no state on the boundary, so those are left out."""
        played = (self._array("z_star", np.arange(self.count)) > 0).astype(bool)
        supports, labels = np.unique(played, axis=0, return_inverse=True)
        for label, support in enumerate(supports):
            has_players = all(part.any() for part in np.split(support, np.cumsum(self.evaluated.shape)[:-1]))
            if support.all() or (has_players and not reads(self.evaluated.setting.rule, "p")):
                yield np.flatnonzero(labels.ravel() == label)

    def at_rest(self, cases: np.ndarray, system: numbers.Scalars) -> tuple[States, Rest]:
        evaluated, jets, z = self.evaluated, Jets(system), self._array("z_star", cases)
        support = np.flatnonzero(z[0] > 0).tolist()
        states = CaseStates(evaluated.setting, evaluated.shape, lambda name: self._array(name, cases), support)
        return states, at_rest(states, jets, jets.at_points(z.T))


def exact_truths(evaluated: Frames) -> dict[str, Array]:
    if type(evaluated.numbers) is not Exact:
        raise UnsupportedError("stability is judged at one step, and not at all small steps")
    equilibria = CasesAtEquilibrium(evaluated, lambda values: values)
    truths = np.zeros((len(NAMES), equilibria.count))
    for cases in equilibria.faces():
        states, rest = equilibria.at_rest(cases, numbers.Rationals())
        for point, case in enumerate(cases):
            truths[:, case] = _truths(states, Rest(*(part[:, point] for part in rest)))
            if not truths[0, case]:
                with suppress(OverflowError):  # SymPy's roots of whole numbers end at the range of floats
                    truths[:, case] = _truths(*_with_formulas(equilibria, case))
    return dict(zip(NAMES, truths, strict=True))


def _with_formulas(equilibria: CasesAtEquilibrium, case: int) -> tuple[States, Rest]:
    """Two balls around one logarithm do not cancel, and two formulas for it do."""
    exact = formulas.FormulasInStep()

    def in_flint(formula: Any) -> fmpq | arb:
        value = exact.value_of(formula)
        return to_fmpq(value) if value.is_Rational else formulas.ball(value)

    states, rest = equilibria.at_rest(np.array([case]), exact)
    return states, Rest(*(numbers.each(in_flint, part[:, 0]) for part in rest))


def _truths(states: States, rest: Rest) -> list[float]:
    """Of one case, in the order of NAMES."""
    sign = numbers.Rationals().sign
    of_strategies, of_memory = np.split(sign(rest.change), [len(states.free)])
    kept = keeps_face(states.rule, sign(rest.leads))
    if (of_memory == 0).all() and ((np.abs(of_strategies) == 1).any() or (kept < 0).any()):
        return [-1.0] * len(NAMES)
    has_values = all(arb(lead).is_finite() for lead in rest.leads)
    if not (has_values and (of_memory == 0).all() and (of_strategies == 0).all() and (kept > 0).all()):
        return [0.0] * len(NAMES)
    truths = {AT_REST: 1.0, STABLE: 0.0, UNSTABLE: 0.0}
    if all(arb(entry).is_finite() for entry in (*rest.jacobian.flat, *rest.slopes.flat)):
        on_face = _SIGNS[_verdict(rest.jacobian, states.rule.is_discrete)]
        signs = np.append(off_face_signs(states.rule, sign(rest.leads)), on_face)
        truths[STABLE] = float((signs < 0).all()) - (signs >= 0).any()
        truths[UNSTABLE] = float((signs > 0).any()) - (signs <= 0).all()
    return [truths[name] for name in NAMES]


def _verdict(jacobian: np.ndarray, is_discrete: bool) -> str:
    if not jacobian.size:
        return half_planes.STABLE
    if all(type(entry) is fmpq for entry in jacobian.flat):
        return half_planes.verdict_of_polynomial(fmpq_mat(jacobian.tolist()).charpoly(), is_discrete)
    return spectra.of_balls(arb_mat(jacobian.tolist()), is_discrete).verdict
