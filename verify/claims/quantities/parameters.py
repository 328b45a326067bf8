"""The step, the margin, the bound on the mass of S1, and the round."""

from collections.abc import Iterator

from verify.claims.entry import Entry, Offsets, Primitive
from verify.claims.game_class import GameClass

NEEDS_NO_GAME = True


def entries(game: GameClass) -> Iterator[Entry]:
    yield Entry("eps", "the step size", r"\varepsilon", varies="eps", axioms=("eps > 0",))
    yield Entry("delta", "the margin of S1", varies="delta", axioms=("delta > 0",))
    yield Entry("lam", "a lower bound on the probability of S1", r"\lambda", varies="lam", axioms=("0 <= lam <= 1",))
    yield Primitive(
        "t",
        "the round, counted from 0",
        varies="time",
        axioms=("t == 0 or t == 1 or t >= 2",),
        value=lambda cases: cases.numbers.constant(cases.t),
        offsets=Offsets.BLIND,
    )
