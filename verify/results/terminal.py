"""Blocks as plain text."""

from collections.abc import Iterator, Sequence

from verify.results.blocks import Block, Fields, Paragraph, Section, Table, Text, Value
from verify.results.values import as_text

#: A wider table is printed row by row.
WIDTH = 120


def _text(parts: Text) -> str:
    return "".join(as_text(part.value if isinstance(part, Value) else part) for part in parts)


def _labelled(rows: Sequence[tuple[str, str]]) -> Iterator[str]:
    width = max((len(label) for label, _ in rows), default=0)
    for label, value in rows:
        yield f"  {label:<{width}}  " + value.replace("\n", "\n" + " " * (width + 4))


def _table(table: Table) -> Iterator[str]:
    """The first column holds the labels of the rows."""
    rows = [list(table.head), *(list(map(_text, row)) for row in table.rows)]
    widths = [max(len(line) for cell in column for line in cell.split("\n")) for column in zip(*rows, strict=True)]
    if sum(widths) + 3 * len(widths) > WIDTH:
        for label, *cells in rows[1:]:
            yield f"  {label}"
            named = [(f"  {head}", cell) for head, cell in zip(table.head[1:], cells, strict=True) if cell]
            yield from _labelled(named)
        return
    for row in rows:
        cells_by_line = [cell.split("\n") for cell in row]
        for k in range(max(map(len, cells_by_line))):
            line = ("".join(cell[k : k + 1]).ljust(width) for cell, width in zip(cells_by_line, widths, strict=True))
            yield "  " + "   ".join(line).rstrip()


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Section(title, blocks):
            yield _text(title)
            for inner in blocks:
                yield from _lines(inner)
        case Fields(rows):
            yield from _labelled([(_text(label), _text(value)) for label, value in rows])
        case Table():
            yield from _table(block)
        case Paragraph(text):
            yield _text(text)
        case _:
            raise TypeError(f"a terminal cannot show a {block.tag}")


def rendered(blocks: Sequence[Block]) -> str:
    return "\n\n".join("\n".join(_lines(block)) for block in blocks)
