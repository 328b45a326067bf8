"""Trees as text that the parser reads back, and as LaTeX mathematics."""

import re
from collections.abc import Mapping

from verify.language.tree import COMPARISONS, Expr, Index
from verify.results import as_latex

_LEVEL = {"implies": 1, "or": 2, "and": 3, "not": 4, "+": 6, "-": 6, "*": 7, "/": 7, "neg": 8, "^": 9}
_LEVEL |= dict.fromkeys((*COMPARISONS, "same", "before"), 5)
_ATOM = 10

_GREEK = frozenset(
    [
        "alpha",
        "beta",
        "gamma",
        "delta",
        "zeta",
        "eta",
        "theta",
        "kappa",
        "lambda",
        "mu",
        "nu",
        "xi",
        "pi",
        "rho",
        "sigma",
        "tau",
        "phi",
        "chi",
        "psi",
        "omega",
        "Gamma",
        "Delta",
        "Theta",
        "Lambda",
        "Sigma",
        "Phi",
        "Psi",
        "Omega",
    ]
)
_SIGNS = {"<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne", "same": "=", "before": "<"}
_SIGNS |= {"and": r"\ \text{and}\ ", "or": r"\ \text{or}\ ", "implies": r"\ \Rightarrow\ "}
_BINDERS = {"sum": r"\sum", "min": r"\min", "max": r"\max"}
_WORDS = {
    "infinitely_often": "infinitely often",
    "everywhere": "everywhere",
    "always": "in every round",
    "converges": "converges",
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


def _index(index: Index) -> str:
    name, _, serial = index.name.partition("#")
    return name + serial


def to_text(expr: Expr) -> str:
    name = expr.name.lstrip(".")
    if expr.op == "num":
        return str(expr.value)
    if expr.op == "name":
        return name + (f"[{','.join(map(_index, expr.indices))}]" if expr.indices else "")
    if expr.op in ("same", "before"):
        return (" == " if expr.op == "same" else " < ").join(map(_index, expr.indices))
    if expr.op == "call":
        return f"{name}({', '.join(map(to_text, expr.args))})"
    if expr.op == "bind":
        loops = "".join(f" for {_index(index)} in {index.domain}" for index in expr.indices)
        return f"{name}({to_text(expr.args[0])}{loops}{''.join(' if ' + to_text(c) for c in expr.args[1:])})"
    floors = zip(expr.args, _floors(expr), strict=True)
    parts = [to_text(arg) if _level(arg) >= floor else f"({to_text(arg)})" for arg, floor in floors]
    if expr.op in ("neg", "not"):
        return ("-" if expr.op == "neg" else "not ") + parts[0]
    return ("^" if expr.op == "^" else f" {expr.op} ").join(parts) or ("0 == 0" if expr.op == "and" else "0 == 1")


def symbol(name: str) -> str:
    """LaTeX for a name that has none of its own: beta, a2 and gain_rate become what a reader expects."""
    name = re.sub(r"[^A-Za-z0-9_']", "", name)
    match = re.fullmatch(r"([A-Za-z]+?)_?([0-9]*)", name)
    if match and (len(match[1]) == 1 or match[1] in _GREEK):
        return ("\\" if match[1] in _GREEK else "") + match[1] + (f"_{{{match[2]}}}" if match[2] else "")
    return r"\mathrm{" + name.replace("_", r"\_") + "}"


def to_latex(expr: Expr, symbols: Mapping[str, str]) -> str:
    """`symbols` gives the LaTeX of the names that have their own."""

    def subscripts(indices: tuple[Index, ...]) -> str:
        names = [symbol(_index(index)) for index in indices]
        return ("" if all(len(name) == 1 for name in names) else ",").join(names)

    def bracketed(part: Expr) -> str:
        return rf"\left({visit(part)}\right)"

    def operand(part: Expr, floor: int, open_right: bool) -> str:
        """A sum reaches as far right as it can, so one that is followed by a factor needs brackets."""
        fraction = part.op in ("/", "num") and _level(part) == _LEVEL["/"] and floor <= _LEVEL["neg"] + 1
        last = part
        while last.op in ("*", "neg"):
            last = last.args[-1]
        loose = last.is_bind(*_BINDERS) and floor >= _LEVEL["*"] and not open_right
        loose |= part.is_bind("all", "any")
        return visit(part) if (_level(part) >= floor or fraction) and not loose else bracketed(part)

    def binder(part: Expr) -> str:
        under = ",".join(symbol(_index(index)) for index in part.indices)
        under += "".join(rf":\,{visit(condition)}" for condition in part.args[1:])
        if part.name in _BINDERS:
            return f"{_BINDERS[part.name]}_{{{under}}} {operand(part.args[0], _LEVEL['*'], True)}"
        if part.name in ("all", "any"):
            return rf"{visit(part.args[0])}\ \text{{for {'all' if part.name == 'all' else 'some'}}}\ {under}"
        return (r"\det" if part.name == "det" else "") + rf"\left[{visit(part.args[0])}\right]_{{{under}}}"

    def function(part: Expr) -> str:
        args = [visit(arg) for arg in part.args]
        match part.name, args:
            case "abs", [a]:
                return rf"\left|{a}\right|"
            case "sqrt", [a]:
                return rf"\sqrt{{{a}}}"
            case "indicator", [a]:
                return rf"\left[{a}\right]"
            case "E", [a]:
                return rf"\mathbb{{E}}\left[{a}\right]"
            case "diff", [_, b]:
                return rf"\frac{{\partial}}{{\partial {b}}} {operand(part.args[0], _ATOM, False)}"
            case "limit", [a]:
                return rf"\lim_{{t \to \infty}} {a}"
            case word, [a] if word in _WORDS:
                return rf"\left({a}\right)\ \text{{{_WORDS[word]}}}"
        head = f"\\{part.name}" if part.name in ("exp", "log", "min", "max") else symbol(part.name)
        return head + r"\left(" + ", ".join(args) + r"\right)"

    def visit(part: Expr) -> str:
        if part.op == "num":
            return as_latex(part.value)
        if part.op == "name":
            head = symbols.get(part.name) or symbol(part.name)
            head = f"{{{head}}}" if part.indices and "_" in head else head
            return head + (f"_{{{subscripts(part.indices)}}}" if part.indices else "")
        if part.op in ("same", "before"):
            return f" {_SIGNS[part.op]} ".join(symbol(_index(index)) for index in part.indices)
        if part.op in ("bind", "call"):
            return binder(part) if part.op == "bind" else function(part)
        if part.op == "/":
            return rf"\frac{{{visit(part.args[0])}}}{{{visit(part.args[1])}}}"
        if part.op == "^":
            base = part.args[0]
            simple = _level(base) == _ATOM and (base.op in ("name", "num") or base.is_call("abs"))
            return f"{{{visit(base) if simple else bracketed(base)}}}^{{{visit(part.args[1])}}}"
        floors = _floors(part) if part.op != "neg" else [_LEVEL["*"]]
        last = len(part.args) - 1
        parts = [
            rf"\left[{visit(arg)}\right]"  # a formula among numbers is 1 when true and 0 when false
            if _level(arg) <= _LEVEL["=="] < _LEVEL[part.op]
            else bracketed(arg)
            if arg.op == "neg" and i > 0 and _LEVEL[part.op] > _LEVEL["=="]
            else operand(arg, floor, i == last)
            for i, (arg, floor) in enumerate(zip(part.args, floors, strict=True))
        ]
        if part.op in ("neg", "not"):
            return ("-" if part.op == "neg" else r"\text{not}\ ") + parts[0]
        if part.op == "*":
            return (r" \cdot " if parts[1].lstrip("{")[0].isdigit() or part.args[1].op == "num" else r"\, ").join(parts)
        return f" {_SIGNS.get(part.op, part.op)} ".join(parts) or rf"\text{{{str(part.op == 'and').lower()}}}"

    return visit(expr)
