"""One population that plays a symmetric game against itself, so that all three index sets are one."""

from collections.abc import Iterator, Mapping, Sequence

from verify.claims.entry import Array, Entry
from verify.claims.game_class import ACTIONS, COLS, COLUMN_SIDE, ROW_SIDE, ROWS, GameClass
from verify.games.equilibria import nash
from verify.games.game import ONE_POPULATION, Game

_PAIRS = "(gap[i,j] for i in rows for j in rows if i != j)"


class OnePopulation(GameClass):
    name = kind = ONE_POPULATION
    sets = {ROWS: ROWS, COLS: ROWS, ACTIONS: ROWS}
    sides = (ROW_SIDE,)
    payoffs = ("A",)
    action_counts = ("n",)

    def entries(self) -> Iterator[Entry]:
        yield Entry("n", "the number of actions", axioms=("n >= 2",))
        yield Entry("m", "the number of columns", definition="n")
        yield Entry("size", "the dimension of the state: n, or n + m for two players", "d", "n")
        yield Entry(
            "A[j,k]", "the payoff of one action against another, in a population that plays itself", varies="game"
        )
        yield Entry("B[j,k]", "the column player's payoffs", definition="A[k,j]")
        yield Entry("U[a,b]", "the payoff of action a against action b", definition="A[a,b]")
        yield self.greatest_payoff("max(abs(A[j,k]) for j in rows for k in cols)")
        yield Entry("is_row[a]", "1 for an action of the row player, else 0", r"\rho", "1")
        yield Entry("mates[a,b]", "1 when one player has both actions, else 0", r"\sigma", "1")
        yield Entry("opposes[a,b]", "1 when action a is played against action b, else 0", r"\omega", "1")
        yield Entry("y[k]", COLUMN_SIDE.about, definition="x[k]")

        about = "the gap: by how much two actions earn more against themselves than against each other"
        yield Entry("gap[i,j]", about, r"\Delta", "A[i,i] + A[j,j] - A[i,j] - A[j,i]")
        yield Entry("gap_min", "the least gap between two different actions", r"\Delta_{\min}", "min" + _PAIRS)
        yield Entry("gap_max", "the greatest gap between two different actions", r"\Delta_{\max}", "max" + _PAIRS)
        yield Entry("s", "half the greatest gap", "", "max(gap_max, 0) / 2", axioms=("s >= 0",))

    def per_action(self, rows: str, cols: str) -> str:
        return rows.replace("[j]", "[a]")

    def shape(self, n: int, m: int) -> tuple[int, ...]:
        return (n,)

    def raised(self, payoffs: Mapping[str, Array], gain: Array, shape: Sequence[int]) -> Mapping[str, Array]:
        """A symmetric matrix stays symmetric, and a skew one skew."""
        A, transpose = payoffs["A"], payoffs["A"].swapaxes(1, 2)
        sign = 1 * (transpose == A).all(axis=(1, 2)) - (transpose == -A).all(axis=(1, 2))
        return {"A": A + gain[:, :, None] + (gain * sign[:, None].astype(gain.dtype))[:, None, :]}

    def equilibria(self, game: Game) -> nash.KnownEquilibria:
        return nash.of_matrix_game(game, game.A)


CLASS = OnePopulation
