"""Numbers and prose as mathematics, and the places at which a long formula may break."""

import math
import re
from collections.abc import Callable, Container, Iterator
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from latex2mathml.converter import convert

from verify.algebra.enclosure import Enclosure
from verify.language.printing import GREEK, fenced, symbol
from verify.results import as_latex
from verify.results.blocks import Code, Inline, Math

#: A longer exact number is shown rounded, and a wider array is only described. The result file has both in full.
MAX_DIGITS, MAX_COLUMNS = 36, 8
#: Symbols that fit on a line of a phone.
NARROW = 22


def _is_short(value: Any) -> bool:
    return isinstance(value, int | Fraction) and abs(value.numerator) * value.denominator < 10**MAX_DIGITS


def _is_round(value: Any, digits: int = 4) -> bool:
    """Whether a few digits give the fraction exactly."""
    return isinstance(value, Fraction) and _rounded(value, digits) == value


def _rounded(value: Fraction, digits: int) -> Decimal:
    return Context(prec=digits).divide(Decimal(value.numerator), Decimal(value.denominator)).normalize()


def decimal(value: Any, digits: int = 6) -> str:
    """Rounded, at any magnitude."""
    if isinstance(value, float) and not math.isfinite(value):
        return r"\text{not finite}"
    exact = (value.lower + value.upper) / 2 if isinstance(value, Enclosure) else Fraction(value)
    rounded = _rounded(exact, digits)
    if -4 <= rounded.adjusted() < digits:
        return f"{rounded:f}"
    mantissa, power = rounded.scaleb(-rounded.adjusted()), f"10^{{{rounded.adjusted()}}}"
    return {Decimal(1): power, Decimal(-1): f"-{power}"}.get(mantissa, rf"{mantissa} \cdot {power}")


def _sure_digits(value: Enclosure, most: int = 10) -> int:
    """How many leading digits both ends round to."""
    return next((d for d in range(most, 0, -1) if decimal(value.lower, d) == decimal(value.upper, d)), 0)


def is_exact(value: Any) -> bool:
    """Whether `number` shows the value without rounding."""
    if isinstance(value, list | tuple):
        return all(map(is_exact, value))
    wide = isinstance(value, Enclosure) and _sure_digits(value) < 2
    return value is None or _is_short(value) or _is_round(value) or wide


def _dimensions(value: Any) -> list[int]:
    return [len(value), *_dimensions(value[0])] if isinstance(value, list | tuple) and value else []


def is_number(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(is_number, value))
    return value is None or isinstance(value, int | float | Fraction | Enclosure)


def _is_plain(value: Any) -> bool:
    """Whether a single number is shown as the integer or the fraction that it is."""
    return _is_short(value) and not (_is_round(value) and value.denominator > 10**4)


def _is_too_large(value: Any) -> bool:
    sizes = _dimensions(value)
    return len(sizes) > 2 or max(sizes, default=0) > MAX_COLUMNS


def _is_in_words(value: Any) -> bool:
    if isinstance(value, Enclosure):
        return _sure_digits(value) < 2
    if isinstance(value, float):
        return not math.isfinite(value)
    return value is None or isinstance(value, bool) or _is_too_large(value)


def number(value: Any, most: int = 10) -> str:
    """A number, a vector or a matrix. What must be rounded keeps at most `most` digits."""
    if value is None or isinstance(value, bool):
        return rf"\text{{{'undefined' if value is None else str(value).lower()}}}"
    if isinstance(value, Enclosure):
        digits = _sure_digits(value, most)
        ends = (decimal(Fraction(end), 3) for end in (value.lower, value.upper))
        return decimal(value, digits) if digits > 1 else r"\text{{between about }} {} \text{{ and }} {}".format(*ends)
    if not isinstance(value, list | tuple):
        return as_latex(value) if _is_plain(value) else decimal(value, 4 if isinstance(value, float) else most)
    sizes = _dimensions(value)
    if _is_too_large(value):
        return r"\text{an array of size }" + r" \times ".join(map(str, sizes)) + r"\text{, in the result file}"
    if len(sizes) == 2 and len(set(map(len, value))) == 1:
        rows = r" \\ ".join(" & ".join(number(entry, 5) for entry in row) for row in value)
        return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
    return fenced(r",\, ".join(map(number, value)))


def equation(left: str, value: Any) -> str:
    """A long fraction is followed by its decimal, and a rounded number gets no equals sign."""
    shown = number(value)
    if _is_in_words(value):
        return rf"{left} \ \text{{is}}\ {shown}"
    long = _is_plain(value) and value.denominator > 100 and decimal(value, 4) != "1"
    tail = (" = " if _is_round(value) else r" \approx ") + decimal(value, 4) if long else ""
    return f"{left} = {shown}{tail}" if is_exact(value) else rf"{left} \approx {shown}"


# Prose

_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠", "-": "−"}
_LETTER = rf"(?:{'|'.join(GREEK)}|[A-Za-z])[0-9]?"
#: Such as tM, B'A and x'Ay. At the start of a sentence, By is a word.
_PRODUCT = r"[A-Za-z]'[A-Z][a-z]?|[A-Z]{1,2}'(?![a-z])|[a-z][A-Z]|[AB]x|Ay|(?<=[^.:] )By|(?<=\()By"
_POWER = r"\^(?P<power>-?[A-Za-z0-9]+|\+|\([-+/|A-Za-z0-9 ]+\))"
_WORD = re.compile(
    rf"(?:(?<![\w'.])(?:(?P<verbatim>{_PRODUCT}|[0-9]+(?:\.[0-9]+)?)|(?P<name>{_LETTER}(?:_plain|_[A-Za-z0-9]{{1,4}})?))"
    rf"|(?<=[)\]|])(?=\^))(?:{_POWER})?(?!\w|\.[0-9]|'[a-z])"
)
_MARKED = re.compile(r"`(?P<code>[^`]+)`|(?<![\w.-])\w[\w.]*(?:-[\w]+)+|(?<=\()[\w.]+(?=\))")


def prose(text: str, link: Callable[[str], Inline], ids: Container[str]) -> list[Inline]:
    """The catalogue's own paragraphs, in which eps^2 and S1 are mathematics and 4.9-corrected is a claim."""
    parts, end = list[Inline](), 0
    for match in _MARKED.finditer(text):
        # An id such as second-order is also a plain word, and names the claim only in brackets.
        named = match[0] in ids and (re.search(r"[0-9]", match[0]) or f"({match[0]})" in text)
        if named or match["code"]:
            parts += [*_symbols(text[end : match.start()]), link(match[0]) if named else Code(match["code"])]
            end = match.end()
    return [*parts, *_symbols(text[end:])]


def _symbols(text: str) -> Iterator[Inline]:
    text, end = re.sub(r"[<>!]=|(?<=[ (\[])-(?=[ \w(])", lambda match: _SIGNS[match[0]], text), 0
    for match in _WORD.finditer(text):
        name, power = match["name"] or "", (match["power"] or "").strip("()")
        before, after = text[: match.start()], text[match.end() :]
        article = name == "a" or (name == "A" and re.search(r"(^|[.:] )$", before))
        word = (article and re.match(r" (?!is |has )[A-Za-z0-9]", after)) or before.endswith("Appendix ")
        if not power and (word or not match[0] or match[0][0].isdigit()):
            continue
        letter, _, subscript = name.partition("_")
        head = rf"{{{symbol(letter)}}}_{{{subscript}}}" if len(subscript) == 1 else symbol(name) if name else None
        if subscript in ("min", "max"):
            head = rf"{symbol(letter)}_{{\{subscript}}}"
        elif subscript == "star":
            head = f"{{{symbol(letter)}^*}}"
        elif subscript == "plain":
            head = rf"{{{symbol(letter)}^{{\mathrm{{plain}}}}}}"
        names = tuple(filter(None, [name, letter if len(subscript) == 1 else ""]))
        yield text[end : match.start()]
        yield Math((head or match["verbatim"] or "{}") + (f"^{{{power}}}" if power else ""), match[0], names)
        end = match.end()
    yield text[end:]


# Line breaks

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


#: Where a browser would space or slant the converter's MathML otherwise than TeX does.
_AS_IN_TEX = (
    (r"<mrow />", "<mi></mi>"),  # an empty row counts as space, and a sign after it would be a prefix
    (r"<m[io]>:</m[io]><mo>&#x0003D;</mo>", "<mo>:=</mo>"),
    (r'<mo(?: movablelimits="true")?>(det|Pr|tr)</mo>(?=<mi|<msub|<mover)', r'<mi>\1</mi><mspace width="0.17em" />'),
    (r'<mo(?: movablelimits="true")?>(det|Pr|tr|min|max|lim)</mo>', r"<mi>\1</mi>"),
    (r"<m[io][^>]*>(&#x00(?:02F|39[1-9A-F]|3A[0-9]);)</m[io]>", r'<mi mathvariant="normal">\1</mi>'),
    (
        r"(<mo[^>]*>&#x0(?:003[CDE]|002[8C]|2248|226[45]);</mo>(?:<mspace[^>]*>)?)<mo>(?=&#x02212;)",
        r'\1<mo form="prefix">',
    ),
    (r"<msup>(<mi>\w</mi>)(<m[io]>&#x02032;</m[io]>)</msup>", r"\1\2"),  # the font's prime is already raised
    (r"<mo>(&#x02202;)</mo>", r"<mi>\1</mi>"),
    (r'<mo stretchy="false">(&#x0007C;)</mo>', r'<mi mathvariant="normal">\1</mi>'),
    (r"<mtext>&#x000A0;</mtext>", '<mspace width="0.3em" />'),
)


@lru_cache(maxsize=8192)
def mathml(latex: str, display: bool) -> str:
    inner = convert(latex, display="block" if display else "inline").partition(">")[2]
    for pattern, replacement in _AS_IN_TEX:
        inner = re.sub(pattern, replacement, inner)
    return ('<math displaystyle="true">' if display else "<math>") + inner
