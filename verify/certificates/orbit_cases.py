"""The game, the rule and the start of a certificate of the kind `orbit`."""

from fractions import Fraction
from typing import Any

from verify.algebra.rationals import to_fraction
from verify.certificates.files import distance_certificate
from verify.certificates.orbit_formulas import EQUILIBRIUM, OrbitFormulas
from verify.evaluation.cases import Case
from verify.evaluation.judging import evaluate
from verify.games.game import Game
from verify.games.players import blocks
from verify.games.saving import game_table

#: The share of the uniform strategy that moves a point off the boundary, where a steep regulariser has no p.
INSIDE = Fraction(1, 10**30)


def game_of(case: Case) -> Game:
    """Where the statement does not speak of the payoffs, any will do."""
    game_class, zeros = case.statement.setting.game_class, [[0] * case.m] * case.n
    return game_class.game_of({name: case.witness.get(name, zeros) for name in game_class.payoffs})


def orbit_fields(case: Case, formulas: OrbitFormulas) -> dict[str, Any]:
    """All but the statement and the values."""
    setting = case.statement.setting
    shape = tuple(case.witness.get("actions") or setting.game_class.shape(case.n, case.m))
    fields = {"game": _game_table(case, shape), "rule": formulas.rule(), **_start(case, shape), "equilibrium": None}
    if case.t and not setting.on_orbit:
        fields["since"] = case.t
    if setting.rule.draws:
        fields["draws"] = case.witness.get("draws", [[1] * len(shape)])
    if formulas.derived & set(EQUILIBRIUM):
        z = evaluate(case.statement, case.witness, "z_star[a]")
        fields["equilibrium"] = [z[own] for own in blocks(shape)]
    if "c" in formulas.derived:
        fields["distance"] = distance_certificate(game_of(case))["distance"]
    return fields


def _game_table(case: Case, shape: tuple[int, ...]) -> dict[str, Any]:
    game_class = case.statement.setting.game_class
    if game_class.has_rows:
        return game_table(game_of(case))
    return {"kind": game_class.name, "actions": shape} | game_class.stored_payoffs(case.witness, shape)


def _start(case: Case, shape: tuple[int, ...]) -> dict[str, Any]:
    """The witness's p, or else its strategies. Where it has neither, any start will do."""
    if "start" in case.leaves:
        return {"start": list(map(to_fraction, case.leaves["start"][0]))}
    z = [to_fraction(entry) for name in ("x", "y") if name in case.leaves for entry in case.leaves[name][0]]
    if not z:
        return {"start": [Fraction(0)] * sum(shape)}
    regulariser = case.statement.setting.regulariser
    share = INSIDE if regulariser and regulariser.is_steep and min(z) == 0 else Fraction(0)
    strategies = []
    for own, count in zip(blocks(shape), shape, strict=True):
        strategies.append([(1 - share) * entry + share / count for entry in z[own]])
    return {"at": strategies}
