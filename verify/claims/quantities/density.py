"""The distribution of the point in round t."""

from collections.abc import Iterator

import numpy as np

from verify.claims.entry import Entry, Offsets, Primitive
from verify.claims.game_class import GameClass


def entries(game: GameClass) -> Iterator[Entry]:
    yield Entry(
        "mass",
        "the probability that the point lies in S1 in round t",
        r"\Pr(S_1)",
        "E(x_min >= delta)",
        axioms=("0 <= mass <= 1",),
    )
    yield Primitive(
        "h",
        "the differential entropy of the uncertain point p in round t",
        varies="time game eps",
        value=lambda cases: cases.entropy(),
        offsets=Offsets.BLIND,
    )
    # The difference of two enclosures of h would lose the digits of a small change, so dh has a value of its own.
    yield Primitive(
        "dh",
        "one round's change of differential entropy",
        r"\Delta h",
        "next(h) - h",
        value=lambda cases: cases.entropy_change(),
    )
    yield Primitive(
        "radius",
        "the greatest |p[a]| on the support",
        "r",
        varies="time game eps",
        axioms=("radius > 0",),
        value=lambda cases: cases.radius(),
    )
    yield Primitive(
        "injective",
        "the update of every round is a diffeomorphism",
        words="the update of every round is a diffeomorphism",
        varies="game eps",
        is_formula=True,
        value=lambda cases: cases.injective(),
        offsets=Offsets.BLIND,
    )
    yield Entry(
        "almost_injective",
        "the update of every round is one-to-one outside a null set",
        words="the update of every round is one-to-one almost everywhere",
        varies="game eps",
        is_formula=True,
        offsets=Offsets.BLIND,
    )
    yield Entry("finite_entropy", "the density has finite entropy", r"h\ \text{is finite}", "0 == 0", is_formula=True)
    yield Primitive(
        "bounded",
        "the first density has bounded support",
        words="the support is bounded",
        is_formula=True,
        value=lambda cases: np.full(1, -1.0 if "gaussian" in cases.leaves else 1.0),
    )
