"""The catalogue's own paragraphs, with their symbols as mathematics and their ids as links."""

import re
from collections.abc import Callable, Container, Iterator

from verify.language.printing import GREEK, symbol
from verify.results.blocks import Code, Inline, Math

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
