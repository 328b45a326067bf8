"""Games known by name."""

import os
import re
from typing import Any

from verify.errors import InputError
from verify.games.readers import Contents

NAMED = {
    "matching-pennies": Contents([[[1, -1], [-1, 1]]], "Matching pennies", kind="zero-sum"),
    "rock-paper-scissors": Contents(
        [[[0, 1, -1], [-1, 0, 1], [1, -1, 0]]], "Rock-paper-scissors", kind="one-population"
    ),
    "figure-2": Contents(
        [[["1/10", 1, -1], [-1, "1/10", 1], [1, -1, "1/10"]]],
        "Figure 2 of Cheung, Piliouras and Tao",
        kind="one-population",
    ),
    "coordination-2x2": Contents([[[1, 0], [0, 1]]], "Coordination", kind="coordination"),
    "renault-2x3": Contents([[[3, 0, 2], [0, 3, 2]]], "Renault's 2x3 example", kind="coordination"),
    "renault-3x3": Contents(
        [[[0, -1, -1], [-1, 1, 1], [-1, 1, 1]], [[0, -1, -1], [-1, 1, 0], [-1, 0, 1]]], "Renault's 3x3 example"
    ),
}


def contents_of_name(source: Any) -> Contents | None:
    """None if the source is no name of a game, however that is capitalised or hyphenated."""
    if not isinstance(source, str):
        return None
    contents = NAMED.get(re.sub(r"[ _]", "-", source.strip().lower()))
    if contents and os.path.isfile(source):
        raise InputError(f"{source} is both a named game and a file; write ./{source} for the file, or rename it")
    return contents
