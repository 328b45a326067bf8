"""Matrices in brackets under titles and headings, as Nashpy prints a game."""

import re
from itertools import pairwise

from verify.errors import InputError, excerpt
from verify.games.readers import Contents, grid, nested
from verify.games.readers.cells import is_numeric

#: The line on which a matrix opens, perhaps after its heading or its name. Not `Range: [0, 1]`, nor a citation `[3]`.
OPENING = re.compile(
    r"""(?P<heading>[^\[\]{=]{0,200}:(?=\s*\[\s*\[))?\s*+
        (?P<name>\w{1,40}\s*=\s*)?
        (?:(?:np\.|numpy\.)?(?:array|[Mm]atrix)\()?
        (?!\[[0-9]+\])\[(?:[\s\[(]*+[-+−.0-9]|[\s\[]*+$)""",
    re.VERBOSE,
)
_ZERO_SUM = "Zero sum game with payoff matrices:"


def is_text(line: str) -> bool:
    """Whether a line can be a title or a heading: it has words, and no two numbers in a row."""
    numbers = [is_numeric(word) for word in re.split(r"[\s,;|&]+", line.strip())]
    return any(map(str.isalpha, line)) and not all(numbers) and (True, True) not in pairwise(numbers)


def read(lines: list[str]) -> Contents:
    """Text is blanked, not removed, so that a message gives the place that the user sees."""
    headings, literal = [], []
    heading, depth, named = "", 0, False
    for number, line in enumerate(lines, 1):
        if depth == 0 and (opening := OPENING.match(line)):
            own_heading = opening["heading"] or ""
            headings.append(own_heading or heading)
            line = " " * len(own_heading) + line[len(own_heading) :]
            heading, named = "", named or bool(opening["name"])
        elif depth == 0 and line.strip():
            if not is_text(line) or "[" in line:
                raise InputError(f"line {number}: {excerpt(line.strip())} stands outside the brackets")
            heading, line = line.strip(), ""
        depth += line.count("[") - line.count("]")
        literal.append(line)
    if heading.endswith(":"):
        raise InputError(f"no matrix follows {excerpt(heading)}")

    contents = nested.read_literal("\n".join(literal))
    if named or len(headings) == 1:
        return contents
    if len(headings) != 2 or len(contents.payoffs) != 2:
        raise InputError("under headings, a game is one matrix or two, each in one pair of outer brackets")
    first, second = map(grid.owner, headings)
    if first is not None and first == second:
        raise InputError(f"both matrices are headed as one player's: {excerpt(headings[1])}")
    payoffs = contents.payoffs[::-1] if first == 1 or second == 0 else contents.payoffs
    # Nashpy negates unsigned payoffs in their own type. Its title exposes a second matrix that wrapped around.
    return Contents(payoffs, kind="zero-sum" if _ZERO_SUM in map(str.strip, lines) else None)
