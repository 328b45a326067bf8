"""Text to tree. Nothing here evaluates code or knows what a name means."""

import re
from functools import lru_cache
from typing import NamedTuple

from verify.algebra.exact import rational
from verify.errors import InputError, excerpt
from verify.language.tree import COMPARISONS, Expr, Index, conjunction

MAX_LENGTH = 4000
MAX_DEPTH = 100
KEYWORDS = frozenset({"and", "or", "not", "implies", "for", "in", "if"})

_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)|(?P<word>[A-Za-z][A-Za-z0-9_]*|[εϵδλ])"
    r"|(?P<symbol>\*\*|<=|>=|==|!=|=>|=<|\S))"
)
_SPELLINGS = {
    **{"**": "^", "−": "-", "×": "*", "·": "*", "≤": "<=", "≥": ">=", "≠": "!="},
    **{"ε": "eps", "ϵ": "eps", "δ": "delta", "λ": "lam", "ln": "log"},
}
_MEANT = {"=": "; equality is written ==", "=>": "; did you mean '>=', or 'implies'?", "=<": "; did you mean '<='?"}
_BINDING = {"implies": 1, "or": 2, "and": 3, **dict.fromkeys(COMPARISONS, 5), "+": 6, "-": 6, "*": 7, "/": 7, "^": 9}
_NOT, _MINUS = 4, 8


class _Token(NamedTuple):
    kind: str
    text: str
    column: int


def fault(source: str, column: int, message: str) -> InputError:
    """An error at a position of an expression."""
    return InputError(f"{excerpt(source, 70)}, column {column}: {message}")


@lru_cache(maxsize=4096)
def parse(source: str) -> Expr:
    if len(source) > MAX_LENGTH:
        raise InputError(f"{excerpt(source)} is longer than {MAX_LENGTH} characters")
    parser = _Parser(source)
    expr = parser.expression(0)
    parser.expect("")
    level = [expr]
    for _ in range(MAX_DEPTH):
        level = [arg for part in level for arg in part.args]
    if level:
        raise InputError(f"{excerpt(source)} nests or chains more than {MAX_DEPTH} operations")
    return expr


class _Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        self.depth = 0
        self.tokens = [_Token("end", "", len(source) + 1)]
        for match in reversed(list(_TOKEN.finditer(source.rstrip()))):
            kind = str(match.lastgroup)
            text = _SPELLINGS.get(match[kind], match[kind])
            self.tokens.append(_Token("symbol" if text in KEYWORDS else kind, text, match.start(kind) + 1))

    @property
    def next(self) -> _Token:
        return self.tokens[-1]

    def accept(self, text: str) -> bool:
        found = self.next.text == text
        if found:
            self.tokens.pop()
        return found

    def unexpected(self, wanted: str) -> InputError:
        token = self.next
        hint = _MEANT.get(token.text, "")
        if wanted in ("the end", "')'") and (token.kind in ("word", "number") or token.text == "("):
            hint = "; a product needs *"
        found = excerpt(token.text) if token.text else "the end"
        return fault(self.source, token.column, f"expected {wanted} but found {found}{hint}")

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.unexpected(f"'{text}'" if text else "the end")

    def word(self, wanted: str) -> str:
        if self.next.kind != "word":
            raise self.unexpected(wanted)
        return self.tokens.pop().text

    def expression(self, floor: int) -> Expr:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise fault(self.source, self.next.column, f"brackets nest more than {MAX_DEPTH} deep")
        left = self.operand()
        while _BINDING.get(self.next.text, 0) > floor:
            if self.next.text in COMPARISONS:
                left = self.chain(left)
                continue
            _, op, column = self.tokens.pop()
            # "^" and "implies" group to the right.
            right = self.expression(_BINDING[op] - (op in ("^", "implies")))
            left = Expr(op, (left, right), column=column)
        self.depth -= 1
        return left

    def chain(self, left: Expr) -> Expr:
        """a <= b < c means a <= b and b < c."""
        links = []
        while self.next.text in COMPARISONS:
            _, op, column = self.tokens.pop()
            right = self.expression(_BINDING[op])
            links.append(Expr(op, (left, right), column=column))
            left = right
        return conjunction(links)

    def operand(self) -> Expr:
        kind, text, column = self.next
        if kind == "number":
            return Expr("num", value=rational(self.tokens.pop().text), column=column)
        if self.accept("-"):
            return Expr("neg", (self.expression(_MINUS),), column=column)
        if self.accept("+"):
            return self.expression(_MINUS)
        if self.accept("not"):
            return Expr("not", (self.expression(_NOT),), column=column)
        if self.accept("("):
            inner = self.expression(0)
            self.expect(")")
            return inner
        self.word("a number, a name or '('")
        if self.accept("("):
            return self.application(text, column)
        indices = []
        while self.accept("["):
            indices.append(self.index())
            while self.accept(","):
                indices.append(self.index())
            self.expect("]")
        return Expr("name", name=text, indices=tuple(indices), column=column)

    def index(self) -> Index:
        if self.next.kind == "number" and self.next.text.isdigit():
            return Index(str(rational(self.tokens.pop().text)))
        return Index(self.word("an index"))

    def application(self, function: str, column: int) -> Expr:
        args = [self.expression(0)]
        indices, conditions = [], []
        while self.accept("for"):
            index = self.word("an index")
            self.expect("in")
            indices.append(Index(index, self.word("rows or cols")))
            while self.accept("if"):
                conditions.append(self.expression(0))
        while not indices and self.accept(","):
            args.append(self.expression(0))
        self.expect(")")
        if conditions:
            args.append(conjunction(conditions))
        return Expr("bind" if indices else "call", tuple(args), function, tuple(indices), column=column)
