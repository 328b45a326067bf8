"""What a derivative in p means where calculus gives it none. A statement that reads one prints that as a range."""

from collections.abc import Iterator

from verify.claims.entry import Entry
from verify.claims.game_class import GameClass

AT_A_KINK = "derivatives_keep_to_the_support"
AFTER_A_SINGULAR_ROUND = "memory_is_held_after_a_singular_round"


def entries(game: GameClass) -> Iterator[Entry]:
    for name, words in (
        (AT_A_KINK, "derivatives in p keep to the present support"),
        (AFTER_A_SINGULAR_ROUND, "after a singular round, derivatives in p hold the memory fixed"),
    ):
        yield Entry(name, words=words, definition="0 == 0", is_formula=True)
