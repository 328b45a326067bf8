"""Finding the matrices in a grid of cells, among titles, labels and empty rows.

Text is passed over only where it cannot be a damaged payoff, and a layout with two readings is refused.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from verify.errors import InputError, excerpt
from verify.games.readers import Contents
from verify.games.readers.cells import NumberFormat, is_payoff
from verify.games.tables import require_size

#: Headings that say whose payoffs follow.
_OWNERS = (
    re.compile(r"(?i:player[ _]?(1|one|I)\b|\brow\b(?! *[0-9]))|\bA\b"),
    re.compile(r"(?i:player[ _]?(2|two|II)\b|\bcol(umn)?\b(?! *[0-9]))|\bB\b"),
)
_CORNER = re.compile(r"(?i).*[\\/].*|(rows?|id|index|strateg(y|ies)|actions?|payoffs?|labels?|names?|unnamed: 0)")
_NOTES = re.compile(r"(?i)(note|comment|remark|description|source)s?:?")
_TOTAL = re.compile(r"(?i)(grand |row |column )?(totals?|sum|mean|average):?")
_NAME_THEM = "head two matrices with the lines A and B, or leave no empty line inside one"


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def texts(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass
class _Block:
    """Rows with payoffs, and the rows of text above them."""

    above: list[Row]
    rows: list[Row] = field(default_factory=list)


class _Table(NamedTuple):
    """The cells of one matrix, whose first is in column `start` of the grid, counted from 0."""

    rows: list[Row]
    start: int
    labels: tuple[tuple[str, ...], tuple[str, ...]]
    heading: str

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0].cells)


def owner(heading: str) -> int | None:
    """The player, 0 or 1, whom a heading names."""
    named = [player for player, pattern in enumerate(_OWNERS) if pattern.search(heading)]
    return named[0] if len(named) == 1 else None


def read(rows: Iterable[Row], semicolons: bool = False) -> Contents:
    """The game in the rows of a table. `semicolons` says that they divide the cells, as beside decimal commas."""
    return _contents(_all_tables(rows), semicolons)


def read_together(first: Iterable[Row], second: Iterable[Row]) -> Contents:
    """The game whose players each have a grid."""
    return _contents([table._replace(heading="") for rows in (first, second) for table in _all_tables(rows)], False)


def _all_tables(rows: Iterable[Row]) -> list[_Table]:
    return [table for block in _blocks(rows) for table in _tables(_without_notes(block))]


def _contents(tables: list[_Table], semicolons: bool) -> Contents:
    if len(tables) > 2 or len({table.shape for table in tables}) > 1:
        sizes = ", ".join(f"{t.shape[0]}x{t.shape[1]} from line {t.rows[0].line}" for t in tables[:4])
        raise InputError(f"a game is one matrix or two of one size, but there are {sizes}; {_NAME_THEM}")
    first, last = tables[0], tables[-1]
    if any(
        a and b and a != b and set(a) & {*sum(last.labels, ())} for a, b in zip(first.labels, last.labels, strict=True)
    ):
        raise InputError("the two matrices label their actions differently; give both the same rows and columns")
    if len(tables) == 2 and first.shape[0] == 1:
        raise InputError(f"line {last.rows[0].line}: text or a gap divides the payoffs into single rows")
    if [owner(table.heading) for table in tables] == [1, 0]:
        tables.reverse()
    require_size([len(tables), *first.shape])
    notation = NumberFormat({cell for table in tables for row in table.rows for cell in row.cells}, semicolons)
    if notation.pairs and len(tables) > 1:
        raise InputError(f"line {last.rows[0].line}: a second table follows one whose cells are pairs")
    value, payoffs = cache(notation.read), []
    for table in tables:
        matrix = []
        for line, cells in table.rows:
            values: list[tuple] = []
            try:
                for cell in cells:
                    values.append(value(cell))
            except InputError as error:
                cause = error if cell else "a payoff is missing"
                raise InputError(f"line {line}, column {table.start + len(values) + 1}: {cause}") from None
            matrix.append(values)
        payoffs += [[[cell[player] for cell in row] for row in matrix] for player in range(1 + notation.pairs)]
    return Contents(payoffs, labels=first.labels if all(first.labels) else ())


def _start(row: Row) -> int | None:
    """The place of a row's first payoff."""
    return next((place for place, cell in enumerate(row.cells) if is_payoff(cell)), None)


def _label(row: Row) -> str:
    return next(filter(None, reversed(row.cells[: _start(row)])), "")


def _blocks(rows: Iterable[Row]) -> list[_Block]:
    blocks = [_Block([])]
    for row in rows:
        if _start(row) is not None:
            blocks[-1].rows.append(row)
        elif row.texts:
            if blocks[-1].rows:
                blocks.append(_Block([]))
            blocks[-1].above.append(row)
    if not blocks[0].rows:
        raise InputError("there are no payoffs in it")
    if not blocks[-1].rows:
        note, last = blocks.pop().above[0], blocks[-1].rows[-1]
        like_a_row = len(note.texts) == len(last.texts) or (_label(last) and len(" ".join(note.texts).split()) < 3)
        if note.line == last.line + 1 and like_a_row and ":" not in note.texts[0]:
            raise InputError(f"line {note.line}: {excerpt(' '.join(note.texts))} stands where payoffs are expected")
    return _divided(blocks[0]) if len(blocks) == 1 else blocks


def _divided(block: _Block) -> list[_Block]:
    """One matrix with empty rows in it, or the matrices that empty rows divide."""
    rows = block.rows
    gaps = [b.line - a.line for a, b in pairwise(rows)]
    least = min(gaps, default=0)
    cuts = [place for place, gap in enumerate(gaps, 1) if gap > least]
    labels = {_label(row) for row in rows}
    if not cuts or len(labels) == len(rows):
        return [block]
    if labels == {""} and len(rows) == len(rows[0].texts):
        if cuts != [len(rows) / 2]:
            return [block]
        raise InputError(f"line {rows[cuts[0]].line}: this may be one square matrix or two; {_NAME_THEM}")
    return [_Block([] if a else block.above, rows[a:b]) for a, b in pairwise([0, *cuts, len(rows)])]


def _end(row: Row) -> int:
    return next(place for place in range(len(row.cells), 0, -1) if row.cells[place - 1])


def _counts_up(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and any(list(cells) == [str(i + first) for i in range(len(cells))] for first in (0, 1))


def _numeric_labels(where: str) -> InputError:
    return InputError(f"{where} may hold numeric labels; label the rows and columns with words, or not at all")


def _without_notes(block: _Block) -> _Block:
    """Drop a last column of text that is headed as notes. Other text there may be meant as payoffs."""
    last = max(map(_end, block.rows)) - 1
    if any(is_payoff(cell) for row in block.rows for cell in row.cells[last:]):
        return block
    header = block.above[-1] if block.above else Row(0, [])
    if _NOTES.fullmatch("".join(header.cells[last:])):
        above = [*block.above[:-1], Row(header.line, header.cells[:last])]
        return _Block(above, [Row(row.line, row.cells[:last]) for row in block.rows])
    if len(block.rows) > 1 and all(_end(row) > last for row in block.rows):
        raise InputError(f"column {last + 1} holds only text; put labels left of the payoffs, or head it Notes")
    return block


def _tables(block: _Block) -> list[_Table]:
    """The matrix of a block, or two that stand side by side."""
    rows, top = block.rows, block.rows[0]
    starts = [_start(row) or 0 for row in rows]
    start, end = min(starts), _end(top)
    if len(rows) > 1 and starts[0] > start and not top.cells[start]:
        raise _numeric_labels(f"line {top.line} starts with an empty cell, so it lacks a payoff or")
    if len(rows) > 1 and starts[0] == start + 1 and _counts_up(top.cells[starts[0] : end]):
        raise _numeric_labels(f"line {top.line}")
    for row in rows:
        if _end(row) != end:
            count = f"{max(_end(row) - start, 0)} entries where line {top.line} has {max(end - start, 0)}"
            raise InputError(f"ragged payoffs: line {row.line} has {count}")
    header = (block.above[-1].cells if block.above else []) + [""] * (end + 1)
    if all(header[start + 1 : end + 1]) and len(top.cells) > end > start + 1:
        raise InputError(f"column {end + 1} is headed {excerpt(header[end])} but has no payoffs")
    if end - start > 2 and not header[start] and all(header[start + 1 : end]) and not _label(top):
        start += 1  # an empty corner puts labels below it, whatever they look like
    labels = tuple(next(filter(None, reversed(row.cells[:start])), "") for row in rows)
    _refuse_doubtful_labels(block, labels, header, start, end)

    spans = [(start, end)]
    free = [place for place in range(start, end) if not any(is_payoff(row.cells[place]) for row in rows)]
    if free and free[0] - start == end - free[-1] - 1 > 1 and len(free) == free[-1] - free[0] + 1:
        if len(rows) == end - start - len(free):
            raise InputError(f"column {free[0] + 1} has no payoffs: this may be one square matrix or two")
        spans = [(start, free[0]), (free[-1] + 1, end)]
    tables = []
    for a, b in spans:
        columns = tuple(header[a:b]) if all(header[a:b]) and (b < end or not header[b]) else ()
        titles = [row.cells[a - start : b] for row in (block.above[:-1] if columns else block.above)]
        heading = " ".join(titles[-1]) if titles else " ".join(header[a - start : a])
        cells = [Row(row.line, row.cells[a:b]) for row in rows]
        tables.append(_Table(cells, a, (labels if all(labels) else (), columns), heading))
    return tables


def _refuse_doubtful_labels(block: _Block, labels: Sequence[str], header: list[str], start: int, end: int) -> None:
    rows, top = block.rows, block.rows[0]
    first_row, first_column = top.cells[start:end], [row.cells[start] for row in rows]
    for label in (labels[-1], header[end - 1]):
        if _TOTAL.fullmatch(label):
            raise InputError(f"{excerpt(label)} labels a summary, not an action; remove it with its numbers")
    if any(labels):
        if not labels[0] and all(labels[1:]) or (_CORNER.fullmatch(labels[0]) and not any(header[start:])):
            raise _numeric_labels(f"line {top.line}")
        if len(set(filter(None, labels))) < len(list(filter(None, labels))):
            raise InputError("a row label occurs twice; give one row per action, and an empty line between matrices")
    elif end - start > 2:
        headed = len(list(filter(None, header))) >= end - start - 1
        if headed and (_counts_up(first_column) or _CORNER.fullmatch(header[start])):
            raise _numeric_labels(f"column {start + 1}")
        if not headed and len(rows) == len(first_row) + 1 and first_row[0] == "0" and _counts_up(first_row):
            raise _numeric_labels(f"line {top.line}")
