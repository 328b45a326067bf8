"""Trees as text that the parser reads back, and as LaTeX mathematics."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count, pairwise

from verify.language.tree import COMPARISONS, Expr, Index
from verify.results import as_latex

_LEVEL = {"implies": 1, "or": 2, "and": 3, "not": 4, "+": 6, "-": 6, "*": 7, "/": 7, "neg": 8, "^": 9}
_LEVEL |= dict.fromkeys((*COMPARISONS, "same", "before"), 5)
_ATOM = 10

_LETTERS = "alpha beta gamma delta zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_CAPITALS = "Gamma Delta Theta Lambda Sigma Phi Psi Omega"
GREEK = {name: name for name in f"{_LETTERS} {_CAPITALS}".split()} | {"eps": "varepsilon", "lam": "lambda"}
_SIGNS = {"<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne", "same": "=", "before": "<"}
_SIGNS |= {"and": r"\ \text{and}\ ", "or": r"\ \text{or}\ ", "implies": r"\ \Rightarrow\ "}
_BINDERS = {"sum": r"\sum", "min": r"\min", "max": r"\max"}
_WORDS = {
    "infinitely_often": "infinitely often",
    "eventually": "from some round on",
    "predictable": "is known before the draw",
    "everywhere": "everywhere",
    "always": "in every round",
    "converges": "converges",
    "whole": "is an integer",
    "integrable": "has a finite mean",
}


def _level(expr: Expr) -> int:
    if expr.op == "num":
        return _LEVEL["+"] if expr.value < 0 else _LEVEL["/"] if expr.value.denominator > 1 else _ATOM
    return _LEVEL.get(expr.op, _ATOM)


def _floors(expr: Expr) -> list[int]:
    """The least level that each operand needs to stand without brackets."""
    level = _LEVEL[expr.op]
    if expr.op in ("^", "implies"):
        return [level + 1, level]
    if expr.op in ("+", "-", "*", "/"):
        return [level, level + 1]
    return [level + 1] * len(expr.args)


def _renumbered(expr: Expr) -> Expr:
    """Fresh indices get the least free numbers, so that the print does not depend on what the process did before."""
    names = dict.fromkeys(index.name for part in expr.walk() for index in part.indices)
    new: dict[str, str] = {}
    for name in (name for name in names if "#" in name):
        choices = (f"{name.partition('#')[0]}{k or ''}" for k in count())
        new[name] = next(choice for choice in choices if choice not in names and choice not in new.values())

    def visit(part: Expr) -> Expr:
        return replace(part.map(visit), indices=tuple(i._replace(name=new.get(i.name, i.name)) for i in part.indices))

    return visit(expr) if new else expr


def _with_shorthands(expr: Expr) -> Expr:
    """Every power is written alike, whatever its exponent, and what fails only finitely often holds eventually."""
    expr = expr.map(_with_shorthands)
    match expr:
        case Expr("not", (Expr("call", (Expr("not", (lasting,)),), "infinitely_often"),)):
            return Expr("call", (lasting,), "eventually")
    return Expr("^", expr.args) if expr.is_call("power") and len(expr.args) == 2 else expr


def to_text(expr: Expr) -> str:
    return _text(_with_shorthands(_renumbered(expr)))


def _text(expr: Expr) -> str:
    name = expr.name.lstrip(".")
    if expr.op == "num":
        return str(expr.value)
    if expr.op == "name":
        return name + (f"[{','.join(index.name for index in expr.indices)}]" if expr.indices else "")
    if expr.op in ("same", "before"):
        return (" == " if expr.op == "same" else " < ").join(index.name for index in expr.indices)
    if expr.op == "call":
        return f"{name}({', '.join([*(index.name for index in expr.indices), *map(_text, expr.args)])})"
    if expr.op == "bind":
        loops = "".join(f" for {index.name} in {index.domain}" for index in expr.indices)
        return f"{name}({_text(expr.args[0])}{loops}{''.join(' if ' + _text(c) for c in expr.args[1:])})"
    floors = zip(expr.args, _floors(expr), strict=True)
    parts = [_text(arg) if _level(arg) >= floor else f"({_text(arg)})" for arg, floor in floors]
    if expr.op in ("neg", "not"):
        return ("-" if expr.op == "neg" else "not ") + parts[0]
    return ("^" if expr.op == "^" else f" {expr.op} ").join(parts) or ("0 == 0" if expr.op == "and" else "0 == 1")


def symbol(name: str) -> str:
    """LaTeX for a name that has none of its own: beta, a2 and gain_rate become what a reader expects."""
    name = re.sub(r"[^A-Za-z0-9_']", "", name)
    match = re.fullmatch(r"([A-Za-z]+?)_?([0-9]*)", name)
    if match and (len(match[1]) == 1 or match[1] in GREEK):
        return ("\\" + GREEK[match[1]] if match[1] in GREEK else match[1]) + (f"_{{{match[2]}}}" if match[2] else "")
    if (match := re.fullmatch(r"([A-Za-z]+)_([A-Za-z]{2,})", name)) and (len(match[1]) == 1 or match[1] in GREEK):
        return rf"{symbol(match[1])}_{{\mathrm{{{match[2]}}}}}"
    return verbatim(name)


def verbatim(name: str) -> str:
    return r"\mathrm{" + name.replace("_", r"\_") + "}"


def ranging(indices: Sequence[Index], sets: Sequence[str]) -> str:
    """The indices of a binder, each with its set if those are given."""
    letters = [symbol(index.name) for index in indices]
    if not sets:
        return ",".join(letters)
    return r",\,".join(rf"{letter} \in \text{{{name}}}" for letter, name in zip(letters, sets, strict=True))


def fenced(inner: str, left: str = "(", right: str = ")") -> str:
    tall = re.search(r"\\(frac|sum|left|lim)", inner)
    return rf"\left{left}{inner}\right{right}" if tall else left + inner + right


def _subscripted(head: str, subscript: str) -> str:
    """Indices join a name's own subscript, so d1 at j and k becomes d_{1,jk}."""
    if match := re.fullmatch(r"(\\?[A-Za-z]+)_\{([0-9]+|\\mathrm\{\w+\})\}", head):
        return f"{match[1]}_{{{match[2]},{subscript}}}"
    if " " in head:
        return f"({head})_{{{subscript}}}"
    return (f"{{{head}}}" if re.search(r"(?<!\\)_", head) else head) + f"_{{{subscript}}}"


def _is_chain(links: tuple[Expr, ...]) -> bool:
    """Whether these are the links of a <= b < c, with sides that need no brackets."""
    plain = all(link.op in COMPARISONS and min(map(_level, link.args)) > _LEVEL["=="] for link in links)
    return plain and all(a.args[1] == b.args[0] for a, b in pairwise(links))


def to_latex(
    expr: Expr, symbols: Mapping[str, str], sets: Callable[[Sequence[Index]], Sequence[str]] | None = None
) -> str:
    """`symbols` gives the LaTeX of the names that have their own, and `sets` those to print for a binder's indices."""

    def letter(index: Index) -> str:
        return index.name if index.fixed else symbol(index.name)

    def subscripts(indices: tuple[Index, ...]) -> str:
        names = [letter(index) for index in indices]
        return ("" if all(name.isalpha() for name in names) else ",").join(names)

    def bracketed(part: Expr) -> str:
        return fenced(visit(part))

    def operand(part: Expr, floor: int, open_right: bool) -> str:
        """A sum reaches as far right as it can, so one that is followed by a factor needs brackets."""
        fraction = part.op in ("/", "num") and _level(part) == _LEVEL["/"] and floor <= _LEVEL["neg"] + 1
        last = part
        while last.op in ("*", "neg"):
            last = last.args[-1]
        reaches = last.is_bind(*_BINDERS) or last.is_call("limit") or (last.is_call("diff") and last.args[0].args != ())
        loose = reaches and floor >= _LEVEL["*"] and not open_right
        loose |= part.is_bind("all", "any")
        loose |= part.is_call(*_WORDS) and floor == _LEVEL["not"] + 1  # its words would seem to cover the "not" too
        if part.op == "and" and floor <= _LEVEL["not"] and part.args and _is_chain(part.args):
            return visit(part)
        return visit(part) if (_level(part) >= floor or fraction) and not loose else bracketed(part)

    def binder(part: Expr) -> str:
        under = ranging(part.indices, sets(part.indices) if sets else ())
        such_that = r"\ \text{with}\ " if part.name in ("all", "any") else r":\,"
        under += "".join(such_that + visit(condition) for condition in part.args[1:])
        if part.name in _BINDERS:
            space = "" if part.name == "sum" else r"\,"
            return f"{_BINDERS[part.name]}_{{{under}}}{space} {operand(part.args[0], _LEVEL['*'], True)}"
        if part.name in ("all", "any"):
            return rf"{operand(part.args[0], 0, True)}\ \text{{for {'all' if part.name == 'all' else 'some'}}}\ {under}"
        return (r"\det" if part.name == "det" else "") + fenced(visit(part.args[0]), "[", "]") + f"_{{{under}}}"

    def function(part: Expr) -> str:
        args = [visit(arg) for arg in part.args]
        match part.name, args:
            case "abs", [a]:
                return rf"\left|{a}\right|"
            case "sqrt", [a]:
                return rf"\sqrt{{{a}}}"
            case "log", [a, base]:
                return rf"\log_{{{base}}}{fenced(a)}"
            case "indicator", [a]:
                return fenced(a, "[", "]")
            case "E", [a]:
                return r"\mathbb{E}" + fenced(a, "[", "]")
            case "expected", [a]:
                return r"\mathbb{E}_t" + fenced(a, "[", "]")
            case "diff", [a, b] if not part.args[0].args:
                return rf"\frac{{\partial {a}}}{{\partial {b}}}"
            case "diff", [_, b]:
                return rf"\frac{{\partial}}{{\partial {b}}} {operand(part.args[0], _ATOM, False)}"
            case "limit", [_]:
                return rf"\lim_{{t \to \infty}} {operand(part.args[0], _LEVEL['*'], True)}"
            case word, [a] if word in _WORDS:
                return rf"{fenced(a) if part.args[0].args else a}\ \text{{{_WORDS[word]}}}"
        head = f"\\{part.name}" if part.name in ("exp", "log", "min", "max") else symbol(part.name)
        return head + fenced(", ".join(args))

    def visit(part: Expr) -> str:
        if part.op == "num":
            return as_latex(part.value)
        if part.op == "name":
            head = symbols.get(part.name) or symbol(part.name)
            return _subscripted(head, subscripts(part.indices)) if part.indices else head
        if part.op in ("same", "before"):
            return f" {_SIGNS[part.op]} ".join(map(letter, part.indices))
        if part.op in ("bind", "call"):
            return binder(part) if part.op == "bind" else function(part)
        if part.op == "/":
            return rf"\frac{{{visit(part.args[0])}}}{{{visit(part.args[1])}}}"
        if part.op == "^":
            base = part.args[0]
            simple = _level(base) == _ATOM and (base.op in ("name", "num") or base.is_call("abs"))
            shown = visit(base)
            simple &= base.op == "call" or not re.search("[ ^]", shown)
            return f"{shown if simple else fenced(shown)}^{{{visit(part.args[1])}}}"
        if part.op == "and" and part.args and _is_chain(part.args):
            links = [visit(link).removeprefix(visit(link.args[0])) for link in part.args[1:]]
            return visit(part.args[0]) + "".join(links)
        floors = _floors(part) if part.op != "neg" else [_LEVEL["*"]]
        if part.op in ("and", "or"):  # either may be repeated without brackets
            floors = [floor - (arg.op == part.op) for arg, floor in zip(part.args, floors, strict=True)]
        last = len(part.args) - 1
        parts = [
            fenced(visit(arg), "[", "]")  # a formula among numbers is 1 when true and 0 when false
            if _level(arg) <= _LEVEL["=="] <= _LEVEL[part.op]
            else operand(arg, floor, i == last)
            for i, (arg, floor) in enumerate(zip(part.args, floors, strict=True))
        ]
        for i, shown in enumerate(parts):
            if shown.startswith("-") and (part.op == "neg" or i > 0 and _LEVEL[part.op] > _LEVEL["=="]):
                parts[i] = fenced(shown)  # two signs never meet
        if part.op in ("neg", "not"):
            return ("-" if part.op == "neg" else r"\text{not}\ ") + parts[0]
        if part.op == "*":
            # Without a dot, 2 * 3 would read as 23, and 2 * (1/2) as two and a half.
            return (r" \cdot " if re.match(r"(\\frac\{)?[0-9]", parts[1]) else r"\, ").join(parts)
        return f" {_SIGNS.get(part.op, part.op)} ".join(parts) or rf"\text{{{str(part.op == 'and').lower()}}}"

    return visit(_with_shorthands(_renumbered(expr)))
