"""What the text of one cell of a table means: a label, a payoff, or a pair of payoffs."""

import re
from collections.abc import Collection
from fractions import Fraction

from verify.algebra.exact import rational
from verify.errors import InputError, excerpt

_NUMERIC = re.compile(r"[-+−–0-9.,;/()\s]*+(?:[eE][-+−–0-9.,;/()\s]++)*+")
#: What programs write in place of a number. It must never pass for a label.
MISSING = re.compile(r"(?i)[-+]?(nan|inf|infinity|∞)|n/?a|<na>|null|true|false|#[a-z/0]+[!?]?|[-−–—?]|=.*|\.\.\.")
_WITH_COMMA = re.compile(r"[-+−–]?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+−–]?[1-9][0-9]{0,2}[,.][0-9]{3}")
#: What is left of 1,000 once the comma has divided it, or a number with two separators.
_THOUSANDS = re.compile(r"0[0-9]{2}(\.[0-9]*)?|[-+−–]?[0-9]{1,3}([,.'’\s][0-9]{3})+[,.'’\s][0-9]+")


def is_numeric(cell: str) -> bool:
    """Whether a cell has only the characters of numbers and pairs."""
    return bool(_NUMERIC.fullmatch(cell)) and cell[:1] not in "eE" and any(map(str.isdigit, cell))


def is_payoff(cell: str) -> bool:
    """Whether a cell is meant as a payoff, valid or not. Every other cell is empty or a label."""
    if is_numeric(cell) or MISSING.fullmatch(cell):
        return True
    return any(map(str.isdigit, cell)) and not any(map(str.isalpha, cell))


def _parts(cell: str) -> list[str]:
    """The payoffs of a cell that is plainly a pair, or else the cell alone."""
    if "," not in cell and ";" not in cell:
        return [cell]
    bracketed = cell.startswith("(") and cell.endswith(")")
    inner = cell[1:-1].strip() if bracketed else cell
    for separator in (";", r",\s", ",(?=[-−–])", *([","] if bracketed else [])):
        if len(parts := re.split(separator, inner)) == 2:
            return [part.strip() for part in parts]
    return [cell]


class NumberFormat:
    """How a table writes its numbers. The whole table decides what a comma inside a cell means."""

    def __init__(self, cells: Collection[str], semicolons: bool) -> None:
        self.pairs = any(len(_parts(cell)) == 2 for cell in cells)
        numbers = [part for cell in cells for part in self._split(cell)]
        commas = [number for number in numbers if _WITH_COMMA.fullmatch(number)]
        points = [number for number in numbers if "." in number]
        self.doubt = {}
        if commas and all(map(_GROUPED.fullmatch, commas)):
            self.doubt = dict.fromkeys(commas, "the comma may mark decimals or thousands; write 1.5 or 1500")
        elif commas and points:
            self.doubt = dict.fromkeys(commas, f"it has a comma where {excerpt(min(points))} has a point")
        elif len(commas) == len(numbers) and not semicolons and not self.pairs:
            self.doubt = dict.fromkeys(commas, "it may be a decimal or a pair of payoffs; write 3.5 or (3, 5)")
        elif semicolons and all(map(_GROUPED.fullmatch, points)):
            self.doubt = dict.fromkeys(points, "the point may mark decimals or thousands; write 1,5 or 1500")

    def _split(self, cell: str) -> list[str]:
        parts = _parts(cell)
        return cell.split(",") if self.pairs and len(parts) == 1 and not _GROUPED.fullmatch(cell) else parts

    def read(self, cell: str) -> tuple[Fraction, ...]:
        """One payoff, or one for each of two players."""
        parts = self._split(cell)
        if len(parts) != 1 + self.pairs:
            raise InputError(f"{excerpt(cell)} must be a pair of payoffs such as (3, 5), as other cells are")
        for part in parts:
            if part in self.doubt:
                raise InputError(f"{excerpt(part)} is ambiguous: {self.doubt[part]}")
            if _THOUSANDS.fullmatch(part):
                raise InputError(f"{excerpt(part)} looks like a number with thousands separators; leave them out")
        return tuple(rational(p.replace(",", ".") if _WITH_COMMA.fullmatch(p) else p, "a payoff") for p in parts)
