"""Gambit's format."""

import json
import os
from dataclasses import replace
from fractions import Fraction as F
from pathlib import Path

import pytest

from verify import Game, InputError
from verify.games.readers import nfg
from verify.games.saving import save

GAMBIT = Path(__file__).resolve().parents[3] / "shared" / "games" / "gambit"
H = 'NFG 1 R "t" { "a" "b" }'


def test_gambits_own_games_are_read_and_written(tmp_path):
    if not GAMBIT.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Gambit's game files are not beside the checkout")
    expected = json.loads((GAMBIT / "payoffs.json").read_text())
    assert len(expected) == 59 and set(expected) == {file.name for file in GAMBIT.glob("*.nfg")}
    for name, payoffs in expected.items():
        game = Game.load(GAMBIT / name)
        assert game.to_json()["payoffs"] == payoffs, name
        save(game, tmp_path / name)
        assert Game.load(tmp_path / name).to_json() == game.to_json(), name


@pytest.mark.parametrize(
    "body, A, B",
    [
        ("{ 2 3 } 1 2 3 4 5 6 7 8 9 10 11 12", [[1, 5, 9], [3, 7, 11]], [[2, 6, 10], [4, 8, 12]]),
        ('{ 2 2 } { { "w" 5, -5 } { "l" -1/3 1/3 } } 2 0 0 1', [[F(-1, 3), 0], [0, 5]], [[F(1, 3), 0], [0, -5]]),
        ("{1 2} 4 -4 2 -2.5", [[4, 2]], [[-4, F(-5, 2)]]),
        ('{ { "x" } { "y" "z" } } "a comment" 2.5e+2 4E-3 7e2 0', [[250, 700]], [[F(1, 250), 0]]),
    ],
)
def test_layouts(body, A, B):
    assert nfg.read(f"{H} {body}").payoffs == [A, B]


def test_quotes():
    assert nfg.read('NFG 1 D "a \\"b\\" {c}" { "Zoë" "b" } { 1 1 } 1 2').title == 'a "b" {c}'


@pytest.mark.parametrize(
    "text, cause",
    [
        (H + " { 2 2 } 1 2 3 4 5 6 7", "8 payoffs are needed, and the file has 7"),
        (H + " { 2 2 } 1 2 3 4 5 6 7 8 9", "8 payoffs are needed, and the file has 9"),
        ('NFG 1 R "t"\n{ "a" "b }', "line 2, column 7: this quote is never closed"),
        (H + " { 1000000000 2 } 1 2", "at most"),
        (H + " { 0 2 }", "needs strategies"),
        (H + " { 2 }", "needs strategies"),
        (H + ' { 1 1 } { { "w" 1 2 } } 2', "outcome number is limited to 1"),
        (H + ' { 1 1 } { { "w" 1 2 } } -1', "outcome number"),
        (H + ' { 1 2 } { { "w" 1 2 } } 1', "2 outcome numbers"),
        (H + ' { 1 1 } { { "w" 1 2 3 } } 1', "expected '}'"),
        (H + " { 1 1 } 1 x", "column 35"),
        (H + " { 1", "end of the file"),
        ('NFG 1 R "t" { "a" } { 2 } 1 2', "2 to 20 players"),
    ],
)
def test_faults(text, cause):
    with pytest.raises(InputError, match=cause):
        nfg.read(text)


def test_titles_and_labels_survive(tmp_path):
    game = replace(Game.load("figure-2"), title='a "b" \\ {c}\nZoë\\', labels=(('"', "}", "\\"),))
    save(game, tmp_path / "game.nfg")
    assert Game.load(tmp_path / "game.nfg", "one-population").to_json() == game.to_json()
