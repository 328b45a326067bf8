"""A claim narrowed to some of its classes of games, or asked about another class."""

from itertools import product

import numpy as np
import pytest

import verify
from verify.claims.classes import class_names, game_class
from verify.claims.files import from_table
from verify.commands.narrowing import with_class

A = [[1, 0], [0, 3]]
i, j, k = np.indices((2, 2, 2))
#: None has constant payoffs, and any two classes that share such a game share one of these.
GAMES = [
    verify.Game.one_population(A),
    verify.Game.zero_sum(A),
    verify.Game.coordination(A),
    verify.Game.load({"payoffs": np.array([i * j, j * k - i * j, -j * k]).tolist()}),
]
CLASSES = [(name, players) for name in class_names() for players in game_class(name).player_counts[:2] or [0]]


@pytest.mark.parametrize(("listed", "kind"), list(product(CLASSES, class_names())), ids=str)
def test_a_named_class_is_narrower_outside_or_refused(listed, kind):
    name, players = listed
    table = {"game": name, "claim": "n >= 2"} | ({"players": players} if players else {})
    own, asked = game_class(name, players), [game_class(*each) for each in CLASSES if each[0] == kind]
    if isinstance(asked[0], type(own)):
        assert with_class(from_table(table), kind)[0].game == (kind,)
    elif any(own.holds(game) and other.holds(game) for game, other in product(GAMES, asked)):
        with pytest.raises(verify.InputError, match="cannot be narrowed"):
            verify.check(table, kind=kind)
    else:
        assert verify.check(table, kind=kind).verdict == "not-applicable"


@pytest.mark.parametrize("narrowing", [{"kind": "zero-sum"}, {"game": "matching-pennies"}])
def test_a_proof_is_saved_without_the_class_that_counts_players(narrowing, tmp_path):
    claim, path = {"game": ["normal-form", "bimatrix"], "players": 3, "claim": "n >= 2"}, tmp_path / "saved.toml"
    verify.check(claim, save_proof=path, **narrowing)
    assert "players" not in path.read_text() and verify.check(path).verdict == "proved"
