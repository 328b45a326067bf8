"""Games known by name."""

from verify.games.game import Game

NAMED = {
    "matching-pennies": Game.zero_sum([[1, -1], [-1, 1]], "Matching pennies"),
    "rock-paper-scissors": Game.one_population([[0, 1, -1], [-1, 0, 1], [1, -1, 0]], "Rock-paper-scissors"),
    "figure-2": Game.one_population(
        [["1/10", 1, -1], [-1, "1/10", 1], [1, -1, "1/10"]], "Figure 2 of Cheung, Piliouras and Tao"
    ),
    "coordination-2x2": Game.coordination([[1, 0], [0, 1]], "Coordination"),
    "renault-2x3": Game.coordination([[3, 0, 2], [0, 3, 2]], "Renault's 2x3 example"),
    "renault-3x3": Game.bimatrix(
        [[0, -1, -1], [-1, 1, 1], [-1, 1, 1]], [[0, -1, -1], [-1, 1, 0], [-1, 0, 1]], "Renault's 3x3 example"
    ),
}
