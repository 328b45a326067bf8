"""Blocks as HTML for a notebook, which has no style sheet of ours and typesets with MathJax."""

from collections.abc import Iterable, Sequence
from html import escape

from verify.results.blocks import (
    Block,
    Code,
    Display,
    Fields,
    Folded,
    Inline,
    Math,
    Numbered,
    Paragraph,
    Section,
    Strong,
    Table,
    Text,
    Value,
    Verbatim,
)
from verify.results.values import as_latex, as_text, is_mathematics

_CELL = 'style="text-align:left;vertical-align:baseline;white-space:pre-wrap;max-width:none"'
_TABLE = '<div style="overflow-x:auto"><table style="margin-left:0;table-layout:auto">{}</table></div>'


def _words(text: str) -> str:
    """Both classes tell MathJax to leave a user's dollar signs and backslashes alone."""
    return '<span class="tex2jax_ignore mathjax_ignore">' + escape(text).replace("\n", "<br>") + "</span>"


def _inline(part: Inline) -> str:
    match part:
        case Math(latex):
            return rf"\({escape(latex)}\)"
        case Value(value):
            latex = as_latex(value) if is_mathematics(value) else ""
            return _inline(Math(latex)) if latex else _words(as_text(value))
        case Code(text):
            return f"<code>{escape(text)}</code>"
        case Strong(text):
            return f"<strong>{_words(text)}</strong>"
        case str():
            return _words(part)
    raise TypeError(f"a notebook cannot show a {part.tag}")


def _text(parts: Text) -> str:
    return "".join(map(_inline, parts))


def _row(heads: Iterable[Text], cells: Iterable[Text]) -> str:
    inner = [f"<th {_CELL}>{_text(head)}</th>" for head in heads]
    inner += [f"<td {_CELL}>{_text(cell)}</td>" for cell in cells]
    return f"<tr>{''.join(inner)}</tr>"


def _block(block: Block) -> str:
    match block:
        case Paragraph(text, style):
            return f"<p><small>{_text(text)}</small></p>" if style == "aside" else f"<p>{_text(text)}</p>"
        case Display(math, label, note):
            line = _words(f"({label})\u2003") if label else ""
            line += _inline(Math(r"\displaystyle ") + math) + (f"<small>\u2003{_text(note)}</small>" if note else "")
            return f'<div style="margin-left:1.5em;padding:0.3em 0;overflow:auto hidden">{line}</div>'
        case Fields(rows):
            return _TABLE.format("".join(_row([label], [value]) for label, value in rows))
        case Table(head, _, rows):
            titles = _row(([title] for title in head), [])
            return _TABLE.format(titles + "".join(_row(row[:1], row[1:]) for row in rows))
        case Numbered(items):
            return "<ol>" + "".join(f"<li>{rendered(item)}</li>" for item in items) + "</ol>"
        case Verbatim(text):
            return f"<pre>{escape(text)}</pre>"
        case Section(title, blocks):
            return f"<div><p><strong>{_text(title)}</strong></p>{rendered(blocks)}</div>"
        case Folded(title, blocks):
            summary = f'<summary style="cursor:pointer;display:list-item">{_text(title)}</summary>'
            return f'<details style="margin-bottom:0.5em">{summary}{rendered(blocks)}</details>'
    raise TypeError(f"a notebook cannot show a {block.tag}")


def rendered(blocks: Sequence[Block]) -> str:
    return "".join(map(_block, blocks))
