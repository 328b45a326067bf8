"""The periodic orbits of a rule that a search finds and Krawczyk's test proves."""

from fractions import Fraction

import numpy as np

from verify.algebra.precision import working_precision
from verify.dynamics.local import krawczyk, spectra
from verify.dynamics.local.states import States
from verify.dynamics.model import Dynamics
from verify.errors import InputError
from verify.games.game import Game
from verify.methods.stability import orbits
from verify.methods.stability.fixed_points import checked_states
from verify.methods.stability.records import Cycle, Cycles, number, points_of
from verify.simulation.work import Progress

MAX_PERIOD, MAX_UNKNOWNS, MAX_CYCLES = 16, 64, 100

LI_YORKE_NOTE = (
    "A continuous map of a line with a period 3 has every period, and an uncountable set of starts that neither settle "
    "nor stay apart: Li-Yorke chaos. Most starts may still go to a stable cycle."
)


def _cycle(states: States, orbit: krawczyk.EnclosedOrbit) -> Cycle:
    extent = spectra.of_balls(orbit.jacobian, True)
    middle = np.array([[float(entry) for entry in row] for row in orbit.jacobian.tolist()])
    values = sorted(np.linalg.eigvals(middle), key=abs, reverse=True) if np.isfinite(middle).all() else []
    multipliers = tuple((float(value.real), float(value.imag)) for value in values)
    radius = number(extent.value) if extent.value.is_finite() else None
    return Cycle(points_of(states, orbit), radius, extent.verdict, multipliers)


def cycles_of(
    game: Game, rule: Dynamics, eps: Fraction, period: int, seed: int = 0, progress: Progress | None = None
) -> Cycles:
    rule.require("cycles", "is_discrete")
    states = checked_states(game, rule, eps, "cycles")
    if not states.has_explicit_stages:
        rule.require("cycles, for an update that reads the strategies after moving p,", "is_softmax")
    if period * states.dimension > MAX_UNKNOWNS:
        raise InputError(
            f"cycles is limited to {MAX_UNKNOWNS} unknowns, and this period has {period} times {states.dimension}"
        )
    if not len(states.free):
        raise InputError("cycles needs a player with two actions or more")
    candidates = orbits.candidates(states, period, seed)
    tried = candidates.orbits[:MAX_CYCLES]
    proved: list[krawczyk.EnclosedOrbit] = []
    has_unproved = candidates.has_singular
    with working_precision(spectra.BITS):
        for done, rows in enumerate(tried):
            if progress:
                progress("cycles", done, len(tried))
            orbit = krawczyk.proved(states, orbits.in_balls(states, rows))
            has_unproved |= orbit is None
            if orbit and not any(map(orbit.may_be, proved)):
                proved.append(orbit)
        cycles = tuple(_cycle(states, orbit) for orbit in proved)
    notes = ["Only the interior was searched. An empty list does not show that there is no cycle."]
    if has_unproved:
        notes.append("Some candidates were not proved, and are left out. Cycles on a continuum cannot be isolated.")
    if len(tried) < len(candidates.orbits):
        notes.append(f"The first {MAX_CYCLES} of {len(candidates.orbits)} candidates were tried.")
    li_yorke = bool(cycles) and period == 3 and states.dimension == 1 and rule.is_smooth
    return Cycles(game, rule, eps, period, cycles, li_yorke, (*notes, LI_YORKE_NOTE) if li_yorke else tuple(notes))
