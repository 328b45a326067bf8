"""Every name that a claim may use. A new quantity is one entry here.

In a head, i and j range over the rows, k and l over the columns, and a and b over all actions of both players.
The names that the learning rule gives (J, det, d1, ...) are derived in rule_quantities.py.
"""

from dataclasses import dataclass

from verify.games.game import BIMATRIX, COORDINATION, KINDS, ONE_POPULATION, ZERO_SUM
from verify.language.tree import Expr

NO_GAME = ""
ONE, TWO, ALL = (ONE_POPULATION,), (ZERO_SUM, COORDINATION, BIMATRIX), (NO_GAME, *KINDS)


@dataclass(frozen=True)
class Entry:
    head: str
    about: str = ""
    latex: str = ""
    #: The defining expression. A primitive has none, and the evaluator gives its value.
    definition: str | Expr = ""
    classes: tuple[str, ...] = KINDS
    #: What the value varies with beyond its definition: game, point, time, eps, delta, lam.
    varies: str = ""
    #: What the kernel may assume wherever the name occurs. These are trusted, so each is property-tested.
    axioms: tuple[str, ...] = ()
    #: The sum over any one index, where that is a constant.
    margin: int | None = None
    #: Whether the kernel leaves the definition folded, and knows the axioms alone.
    sealed: bool = False
    #: Whether the square of its square root is itself.
    never_negative: bool = False
    is_formula: bool = False
    #: The textbook facts that the definition rests on.
    rests_on: tuple[str, ...] = ()


def _both(rows: str, cols: str) -> str:
    """An array over all actions, from its part on the rows and its part on the columns."""
    return f"sum((a == j) * {rows} for j in rows) + sum((a == k) * {cols} for k in cols)"


def per_action(head: str, about: str, rows: str, cols: str, latex: str = "") -> list[Entry]:
    return [
        Entry(head, about, latex, rows.replace("[j]", "[a]"), ONE),
        Entry(head, about, latex, _both(rows, cols), TWO),
    ]


def strategy(head: str, about: str, varies: str, classes: tuple[str, ...] = KINDS, latex: str = "") -> Entry:
    return Entry(
        head, about, latex, classes=classes, varies=varies, axioms=(f"0 <= {head} <= 1",), margin=1, never_negative=True
    )


_GREATEST = "max(abs({}[j,k]) for j in rows for k in cols)".format
_LEAST = "min(x[j] for j in rows)"
_PAIRS = "(gap[i,j] for i in rows for j in rows if i != j)"
_BLOCKS = "sum((a == j) * sum((b == k) * {}[j,k] for k in cols) for j in rows)"

QUANTITIES = [
    # Sizes and parameters
    Entry("n", "the number of rows", classes=ALL, axioms=("n >= 2",)),
    Entry("m", "the number of columns", classes=(NO_GAME, *TWO), axioms=("m >= 2",)),
    Entry("m", "the number of columns", definition="n", classes=ONE),
    Entry("size", "the dimension of the state: n, or n + m for two players", "d", "n", ONE),
    Entry("size", "the dimension of the state: n, or n + m for two players", "d", "n + m", TWO),
    Entry("eps", "the step size", r"\varepsilon", classes=ALL, varies="eps", axioms=("eps > 0",)),
    Entry("delta", "the margin of S1", classes=ALL, varies="delta", axioms=("delta > 0",)),
    Entry("lam", "a lower bound on the probability of S1", r"\lambda", "", ALL, "lam", ("0 <= lam <= 1",)),
    Entry("t", "the round, counted from 0", classes=ALL, varies="time", axioms=("t == 0 or t == 1 or t >= 2",)),
    # The game
    Entry("A[j,k]", "the row player's payoffs", varies="game"),
    Entry("B[j,k]", "the column player's payoffs", classes=(BIMATRIX,), varies="game"),
    Entry("B[j,k]", "the column player's payoffs", definition="-A[j,k]", classes=(ZERO_SUM,)),
    Entry("B[j,k]", "the column player's payoffs", definition="A[j,k]", classes=(COORDINATION,)),
    Entry("B[j,k]", "the column player's payoffs", definition="A[k,j]", classes=ONE),
    *(
        Entry("a_max", "the greatest absolute payoff", r"a_{\max}", definition, classes, axioms=("a_max >= 0",))
        for definition, classes in [
            (_GREATEST("A"), (*ONE, ZERO_SUM, COORDINATION)),
            (f"max({_GREATEST('A')}, {_GREATEST('B')})", (BIMATRIX,)),
        ]
    ),
    Entry(
        "gap[i,j]",
        "how far play within i and j pays above play across",
        r"\Delta",
        "A[i,i] + A[j,j] - A[i,j] - A[j,i]",
        ONE,
    ),
    Entry("gap_min", "the least gap between two different actions", r"\Delta_{\min}", "min" + _PAIRS, ONE),
    Entry("gap_max", "the greatest gap between two different actions", r"\Delta_{\max}", "max" + _PAIRS, ONE),
    Entry(
        "s",
        "half the greatest gap, as in Section 4.2",
        "",
        "max(gap_max, 0) / 2",
        ONE,
        axioms=("s >= 0",),
    ),
    Entry("c", "the distance of A from a trivial game (equation 8)", varies="game", axioms=("c >= 0",)),
    Entry("c_row[j]", "the row offsets that attain c", "a^*", varies="game"),
    Entry("c_col[k]", "the column offsets that attain c", "b^*", varies="game"),
    Entry("c_dual[j,k]", "a dual solution for c; its rows and columns sum to 0", "Y", varies="game", margin=0),
    Entry("U[a,b]", "the payoff of action a against action b", definition="A[a,b]", classes=ONE),
    Entry(
        "U[a,b]",
        "the payoff of action a against action b",
        definition=_BLOCKS.format("A") + " + sum((b == j) * sum((a == k) * B[j,k] for k in cols) for j in rows)",
        classes=TWO,
    ),
    *per_action("is_row[a]", "1 for an action of the row player, else 0", "1", "0", r"\rho"),
    Entry(
        "mates[a,b]",
        "1 when one player has both actions, else 0",
        r"\sigma",
        "is_row[a] * is_row[b] + (1 - is_row[a]) * (1 - is_row[b])",
    ),
    Entry("opposes[a,b]", "1 when action a is played against action b, else 0", r"\omega", "1", ONE),
    Entry("opposes[a,b]", "1 when action a is played against action b, else 0", r"\omega", "1 - mates[a,b]", TWO),
    # The point
    strategy("x[j]", "the row player's mixed strategy", "point"),
    strategy("y[k]", "the column player's mixed strategy", "point", TWO),
    Entry("y[k]", "the column player's mixed strategy", definition="x[k]", classes=ONE),
    *per_action("z[a]", "the probability of any action", "x[j]", "y[k]"),
    *(
        Entry("x_min", "the least probability of any action", r"x_{\min}", definition, classes, axioms=("x_min >= 0",))
        for definition, classes in [(_LEAST, ONE), (f"min({_LEAST}, min(y[k] for k in cols))", TWO)]
    ),
    Entry("p[a]", "the cumulative payoff of an action", varies="point"),
    Entry("u[a]", "the payoff of an action at the point", definition="sum(U[a,b] * z[b] for b in actions)"),
    Entry("H[a,b]", "the Jacobian of the choice map, dz/dp", definition="W[a] * v[a] * ((a == b) - mates[a,b] * v[b])"),
    Entry("G[a,b]", "a matrix with G G' = H", definition="sqrt(W[a]) * ((a == b) - mates[a,b] * v[a]) * sqrt(v[b])"),
    Entry("w[a]", "the weight 1/h''(z) of an action", definition="W[a] * v[a]"),
    Entry("R[a,b]", "the Jacobian of the payoffs, du/dp", definition="diff(u[a], p[b])"),
    Entry("drift[a]", "the change of a payoff as p moves along u", r"\dot{u}", "sum(R[a,b] * u[b] for b in actions)"),
    Entry("Q[a,b]", "the Jacobian of the drift", definition="diff(drift[a], p[b])"),
    # The distribution of the point in round t
    Entry("mass", "the probability of S1", r"\Pr(S_1)", "E(x_min >= delta)", axioms=("0 <= mass <= 1",)),
    Entry("h", "the differential entropy", varies="time game eps"),
    Entry("dh", "one round's change of differential entropy", r"\Delta h", "next(h) - h"),
    Entry("radius", "the greatest |p[a]| on the support", "r", varies="time game eps", axioms=("radius > 0",)),
    Entry(
        "injective",
        "the update is a diffeomorphism",
        r"\text{the update is a diffeomorphism}",
        varies="game eps",
        is_formula=True,
    ),
    Entry("finite_entropy", "the density has finite entropy", r"h\ \text{is finite}", "0 == 0", is_formula=True),
    Entry("bounded", "the first density has bounded support", r"\text{the support is bounded}", is_formula=True),
]
