"""What is shown, before it has a format. A terminal, a notebook and the templates of reports all print these parts.

A plain string is always text, and each format escapes it. Only `Math` holds LaTeX, and never a user's own.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any


class Part:
    @property
    def tag(self) -> str:
        return type(self).__name__


@dataclass(frozen=True)
class Math(Part):
    latex: str
    #: For a symbol within prose, as it was typed. Markdown keeps that, since it is read as plain text too.
    typed: str = field(default="", compare=False)
    #: The built-in names and functions in it, which the page must define.
    names: tuple[str, ...] = field(default=(), compare=False)

    def __add__(self, other: Math | str) -> Math:
        """A string is LaTeX."""
        more = other if isinstance(other, Math) else Math(other)
        return Math(self.latex + more.latex, names=self.names + more.names)


@dataclass(frozen=True)
class Value(Part):
    """In a result: text, a number, an array or a formula. It is typeset only if a notebook shows it."""

    value: Any


@dataclass(frozen=True)
class Code(Part):
    text: str


@dataclass(frozen=True)
class Strong(Part):
    text: str


@dataclass(frozen=True)
class Verdict(Part):
    word: str


@dataclass(frozen=True)
class Hyperlink(Part):
    """To a page of the report, to an anchor on this page, or to both."""

    text: str
    page: str = ""
    anchor: str = ""


@dataclass(frozen=True)
class Download(Part):
    name: str
    data: bytes


Inline = str | Math | Value | Code | Strong | Verdict | Hyperlink | Download
Text = Sequence[Inline]


@dataclass(frozen=True)
class Paragraph(Part):
    text: Text
    #: "", "aside" for small print, or "lead".
    style: str = ""


@dataclass(frozen=True)
class Display(Part):
    math: Math
    label: str = ""
    note: Text = ()


@dataclass(frozen=True)
class Fields(Part):
    rows: Sequence[tuple[Text, Text]]
    #: "", or "notation" for symbols and their definitions.
    style: str = ""


@dataclass(frozen=True)
class Table(Part):
    head: Sequence[str]
    #: Each column's share of the line.
    widths: Sequence[float]
    rows: Sequence[Sequence[Text]]


@dataclass(frozen=True)
class Numbered(Part):
    items: Sequence[Sequence[Block]]


@dataclass(frozen=True)
class Verbatim(Part):
    text: str


@dataclass(frozen=True)
class Picture(Part):
    #: Unique on its page. `data` is SVG for HTML and PDF for LaTeX, or PNG for either.
    name: str
    suffix: str
    data: bytes
    caption: Text
    description: str
    wide: bool = False


@dataclass(frozen=True)
class Pictures(Part):
    items: Sequence[Picture]


@dataclass(frozen=True)
class Graph(Part):
    """A drawing from graph.py. Only HTML shows it, so the text around it must say the same."""

    layout: Any
    description: str


@dataclass(frozen=True)
class VerdictBox(Part):
    """The verdict and its scope."""

    verdict: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Section(Part):
    title: Text
    blocks: Sequence[Block]
    anchor: str = ""


@dataclass(frozen=True)
class Folded(Part):
    """Hidden behind its title until the reader opens it. On paper it is open."""

    title: Text
    blocks: Sequence[Block]
    anchor: str = ""


Block = Paragraph | Display | Fields | Table | Numbered | Verbatim | Pictures | Graph | VerdictBox | Section | Folded


@dataclass(frozen=True)
class Page:
    #: The stem of its file.
    name: str
    title: str
    heading: Text
    blocks: Sequence[Block]
    menu: Sequence[Hyperlink] = field(default=())


def say(*text: Inline) -> Paragraph:
    return Paragraph(text)


def aside(*text: Inline) -> Paragraph:
    return Paragraph(text, "aside")


def section(title: str, blocks: Iterable[Block]) -> list[Block]:
    """No section at all when there is nothing to put in it."""
    kept = list(blocks)
    return [Section([title], kept)] if kept else []


def folded(title: str, blocks: Iterable[Block]) -> list[Block]:
    kept = list(blocks)
    return [Folded([title], kept)] if kept else []


def parts_of(whole: Any, folds: bool = True) -> Iterator[Part]:
    """Every part of pages, blocks or text, at any depth, in the order of reading. `folds` includes what is folded."""
    if isinstance(whole, Folded) and not folds:
        whole = whole.title
    if isinstance(whole, Part):
        yield whole
    if isinstance(whole, list | tuple):
        for item in whole:
            yield from parts_of(item, folds)
    elif isinstance(whole, Part | Page) and not isinstance(whole, Math | Value | Graph):
        yield from parts_of(list(vars(whole).values()), folds)


def listed(items: Iterable[Inline | list[Inline]]) -> list[Inline]:
    """As in "a, b and c"."""
    *first, last = items
    return joined([joined(first), last], " and ") if first else joined([last])


def joined(items: Iterable[Inline | list[Inline]], separator: str = ", ") -> list[Inline]:
    parts = [part for item in items for part in (separator, *(item if isinstance(item, list) else [item]))]
    return parts[1:]


def sentence(text: str) -> str:
    """With a full stop, and a capital unless it opens with a name from a formula."""
    opening = text[:1].upper() if re.match(r"[a-z]{2,}:? [a-z0-9]", text) and not text.startswith("det ") else text[:1]
    return opening + text[1:] + "." * (not text.endswith("."))
