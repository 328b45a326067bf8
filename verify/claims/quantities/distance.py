"""The distance c of a matrix from a trivial game, with the solutions of the linear program that defines it."""

from collections.abc import Iterator
from typing import Any

from verify.claims.entry import Entry, Offsets, Primitive
from verify.claims.game_class import COLS, GameClass


def _part(head: str, about: str, latex: str = "", **laws: Any) -> Primitive:
    name = head.partition("[")[0]
    return Primitive(
        head,
        about,
        latex,
        varies="game",
        offsets=Offsets.BLIND,
        is_a_choice=name != "c",
        value=lambda cases: cases.numbers.distance(cases.array("A"), name),
        **laws,
    )


def entries(game: GameClass) -> Iterator[Entry]:
    if COLS in game.sets:
        yield _part(
            "c",
            "how far A is from a trivial game, in which each payoff is a row's constant plus a column's",
            axioms=("c >= 0",),
        )
        yield _part("c_row[j]", "the row offsets that attain c")
        yield _part("c_col[k]", "the column offsets that attain c")
        yield _part("c_dual[j,k]", "a dual solution for c; its rows and columns sum to 0", "Y", margin=0)
