"""Games as Nashpy and numpy print them."""

import nashpy
import numpy as np
import pytest

from verify import Game, InputError

A, B = [[7, -1], [0, 5], [2, 2]], [[1, 8], [-3, 6], [4, 0]]
WIDE = np.arange(-30, 30).reshape(2, 30) / 8


@pytest.mark.parametrize(
    "matrices",
    [
        (A, B),
        (A,),
        ([[1, 2], [3, 4]], [[5, 6], [7, 9]]),
        ([[0.5, -1, 0], [2.25, 0, -3]],),
        ([[1e-9, -2e7], [3, 0]], [[1, 2], [3, 4]]),
        ([[1, 2, 3]], [[4, 5, 6]]),
        ([[1], [2], [3]], [[4], [5], [6]]),
        (WIDE, WIDE[::-1]),
    ],
    ids=["bimatrix", "zero-sum", "square", "floats", "exponents", "one row", "one column", "wrapped"],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_print_of_a_nashpy_game_is_that_game(matrices, line_end):
    game = nashpy.Game(*map(np.array, matrices))
    assert Game.load(f"{game}\n".replace("\n", line_end)) == Game.load(game)


@pytest.mark.parametrize(
    "text",
    [
        f"Column player:\n{np.array(B)}\nRow player:\n{np.array(A)}",
        f">>> print(game)\nPlayer 1: {A}\nPlayer 2: {B}\nFrom a lecture",
        f"Game 3\n# a comment\nA:\n{np.array(A)!r}\n\nB:\n{np.array(B)!r}",
        f"My game\nB = {B}\nA = {A}",
        f'```json\n{{"A": {A}, "B": {B}}}\n```',
        f"```python\nA = {A}\nB = {B}\n```",
        f"Both players\n{[A, B]}",
        "Source: [2] Smith\nA\n7,-1\n0,5\n2,2\nB\n1,8\n-3,6\n4,0",
    ],
)
def test_headings_say_whose_matrix_follows(text):
    assert Game.load(text) == Game.bimatrix(A, B)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"Row player:\n{A}\nColumn player:\n", "no matrix follows"),
        (f"Row player:\n{A}\nRow player:\n{B}", "one player's"),
        (f"Row player:\n{A}\n3 4\nColumn player:\n{B}", "line 3"),
        (f"First\n{A}\nSecond\n{B}\nThird\n{A}", "one matrix or two"),
        ("Row player:\n[1 2]\nColumn player:\n[3 4]", "one matrix or two"),
        (str(nashpy.Game(np.array([[3, 0], [0, 1]], dtype=np.uint8))), "cannot be read as zero-sum"),
    ],
)
def test_a_print_that_is_no_whole_game_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Game.load(text, "zero-sum")


@pytest.mark.parametrize("shape", [(40, 40), (600, 2), (2, 600)])
@pytest.mark.parametrize("scale", [1, 1234567890123456789, 1 / 7])
@pytest.mark.parametrize("show", [str, repr, lambda matrix: str(nashpy.Game(matrix))], ids=["str", "repr", "nashpy"])
def test_a_print_that_leaves_out_payoffs_is_refused(shape, scale, show):
    with pytest.raises(InputError, match=r"line [0-9]+, column [0-9]+: '\.\.\.' stands for payoffs that were left out"):
        Game.load(show(np.full(shape, scale)), "zero-sum")
