"""The periodic orbits of a rule that a search finds and Krawczyk's test proves."""

from fractions import Fraction

from verify.algebra.precision import working_precision
from verify.dynamics.local import krawczyk
from verify.dynamics.local.numbers import BITS
from verify.dynamics.local.rest import has_reachable_boundary
from verify.dynamics.model import Dynamics
from verify.errors import InputError
from verify.evaluation.rule_map import RuleMap
from verify.games.game import Game
from verify.methods.stability import enclosed_points, orbits
from verify.methods.stability.fixed_points import as_examined, checked_states
from verify.methods.stability.records import Cycle, Cycles
from verify.simulation.work import Progress

MAX_PERIOD, MAX_UNKNOWNS, MAX_CYCLES = 16, 64, 100

ON_P = "Only orbits on which p itself repeats were sought"
MEMORY_NOTE = (
    "A cycle includes its memory, and so do its period and its multipliers. Play begins with the rule's first memory, "
    "and need not reach it."
)
LI_YORKE_NOTE = (
    "A continuous map of a line with a period 3 has every period, and an uncountable set of starts that neither settle "
    "nor stay apart: Li-Yorke chaos. Most starts may still go to a stable cycle."
)


def cycles_of(
    game: Game, rule: Dynamics, eps: Fraction, period: int, seed: int = 0, progress: Progress | None = None
) -> Cycles:
    rule.require("cycles", "is_discrete")
    rule, notes = as_examined(rule)
    states = checked_states(game, rule, eps, "cycles")
    if period * states.dimension > MAX_UNKNOWNS:
        raise InputError(
            f"cycles is limited to {MAX_UNKNOWNS} unknowns, and this period has {period} times {states.dimension}"
        )
    if not len(states.free):
        raise InputError("cycles needs a player with two actions or more")
    play = RuleMap(states)
    candidates = orbits.candidates(play, period, seed, progress=progress)
    tried = candidates.orbits[:MAX_CYCLES]
    proved: list[krawczyk.EnclosedOrbit] = []
    cycles: list[Cycle] = []
    has_unproved = candidates.has_singular
    with working_precision(BITS):
        for done, rows in enumerate(tried):
            if progress:
                progress("cycles", done, len(tried))
            orbit = krawczyk.proved(play.change, rows.T)
            if orbit and any(map(orbit.may_be, proved)):
                continue
            if orbit and (cycle := enclosed_points.cycle(play, orbit)):
                proved.append(orbit)
                cycles.append(cycle)
            else:
                has_unproved = True
    where = "Only the interior was searched" if rule.is_on_simplex and not has_reachable_boundary(rule) else ON_P
    notes.append(f"{where}. An empty list does not show that there is no cycle.")
    if rule.has_memory and cycles:
        notes.append(MEMORY_NOTE)
    if has_unproved:
        notes.append("Some candidates were not proved, and are left out. Cycles on a continuum cannot be isolated.")
    if len(tried) < len(candidates.orbits):
        notes.append(f"The first {MAX_CYCLES} of {len(candidates.orbits)} candidates were tried.")
    li_yorke = bool(cycles) and period == 3 and states.dimension == 1 and rule.is_smooth
    return Cycles(
        game, rule, eps, period, tuple(cycles), li_yorke, (*notes, LI_YORKE_NOTE) if li_yorke else tuple(notes)
    )
