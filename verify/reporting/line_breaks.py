"""The places at which a long formula may break, for a narrow page.

This works on the finished LaTeX, and not on trees: one display may join a claim's formula, SymPy's print, a number and
our own notation. It only cuts, so the pieces in order say what the whole does.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

#: Symbols that fit on a line of a phone.
NARROW = 22

_TOKEN = re.compile(
    r"\\(?:begin|end)\{\w+\}|\\(?:left|right)(?:\\[|{}]|[^a-zA-Z\\])|\\text\{[a-z ]+\}"
    r"|\\[a-zA-Z]+|\\.|:=|.",
    re.DOTALL,
)
_WORDS = ("and", "or", "for all", "for some", "everywhere", "in every round", "infinitely often")
_CLAUSES = (r"\Rightarrow", *(rf"\text{{{words}}}" for words in _WORDS))
_RELATIONS = ("=", ":=", r"\leftarrow", "<", ">", r"\le", r"\ge", r"\ne", r"\approx")
_SIGNED, _PRODUCTS = ("+", "-"), (r"\,", r"\cdot", r"\sum")
_UNSEEN = re.compile(r"[ {}^_]|\\(,| |frac|mathrm|text|mathbb|operatorname)$")


class _Group(NamedTuple):
    opening: str
    items: list[Any]
    closing: str


def _grouped(tokens: Iterator[str], opening: str = "") -> _Group:
    items: list[Any] = []
    for token in tokens:
        if token in ("}", ")", "]") or re.match(r"\\(end\{|right\W)", token):
            return _Group(opening, items, token)
        opens = token in ("{", "(", "[") or re.match(r"\\(begin\{|left\W)", token)
        items.append(_grouped(tokens, token) if opens else token)
    return _Group(opening, items, "")


def _flat(items: list[Any]) -> Iterator[str]:
    for item in items:
        yield from [item.opening, *_flat(item.items), item.closing] if isinstance(item, _Group) else [item]


def _width(items: list[Any]) -> int:
    seen = (token for token in _flat(items) if not _UNSEEN.match(token))
    return sum(len(token) // 2 if token.startswith(r"\text{") else 1 for token in seen)


def _cut(items: list[Any], before: tuple[str, ...]) -> list[list[Any]]:
    """A sign that opens a formula, or follows another, is no place to break."""
    pieces: list[list[Any]] = [[]]
    for item in items:
        seen = [other for other in pieces[-1] if other not in (" ", r"\ ", r"\,")]
        alone = len(pieces) == 1 and before == _RELATIONS and _width(seen) <= 3  # a lone symbol keeps its relation
        if item in before and seen and not alone and seen[-1] not in (*_CLAUSES, *_RELATIONS, *_SIGNED, *",^_"):
            pieces.append([])
        pieces[-1].append(item)
    return pieces


def _pieces(items: list[Any], levels: tuple[tuple[str, ...], ...]) -> Iterator[str]:
    if _width(items) <= NARROW:
        yield "".join(_flat(items))
    elif levels:
        for piece in _cut(items, levels[0]):
            yield from _pieces(piece, levels[1:])
    else:  # wide brackets open up, at a fixed size, so that their two halves can stand on different lines
        pending = ""
        for item in items:
            if isinstance(item, _Group) and item.opening[-1] in "([|" and _width(item.items) > NARROW // 2:
                first, *inner = _pieces(item.items, (_CLAUSES, _RELATIONS, _SIGNED, _PRODUCTS))
                *done, pending = pending + item.opening.replace(r"\left", r"\Bigl") + first, *inner
                yield from done
                pending += item.closing.replace(r"\right", r"\Bigr")
            else:
                pending += "".join(_flat([item]))
        yield pending


@lru_cache(maxsize=4096)
def clauses(latex: str) -> list[list[str]]:
    """The formula as clauses, each a list of pieces that are formulas on their own, for a line to break between."""
    items = _grouped(iter(_TOKEN.findall(latex))).items
    wholes = [items] if _width(items) <= NARROW else _cut(items, _CLAUSES)
    # The empty group keeps the space of a sign that now opens a piece.
    return [
        ["{}" * bool(first or k) + piece for k, piece in enumerate(_pieces(whole, (_RELATIONS, _SIGNED, _PRODUCTS)))]
        for first, whole in enumerate(wholes)
    ]
