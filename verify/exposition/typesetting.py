"""A claim's formulas as mathematics that knows which built-in names it uses."""

from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

from verify.claims.claim import Definition
from verify.claims.statement import Statement
from verify.claims.vocabulary import Quantity
from verify.exposition.mathematics import equation, is_number
from verify.exposition.rewriting import index_names, loose_indices
from verify.language import tree
from verify.language.parser import parse
from verify.language.printing import symbol, to_latex
from verify.language.tree import COMPARISONS, Expr
from verify.results.blocks import Block, Code, Display, Inline, Math, joined, say

#: Among the names of a formula, a function is followed by (), and this stands for a formula among numbers.
INDICATOR = "indicator()"
INTERIOR = Math("S_{1}", names=("S1",))
_FORMULAS = (*COMPARISONS, *tree.CONNECTIVES, "same", "before")
#: The keys of witnesses and quantities that are no names of claims.
_KEYS = {
    "eps_max": r"\varepsilon_{\max}",
    "scale": "M",
    "draws": r"\text{the repeating draws}",
    "actions": r"\text{the numbers of actions}",
    "eps_rescaled": r"M \varepsilon",
    "eps_max_rescaled": r"M \varepsilon_{\max}",
}


def quantity(statement: Statement, name: str) -> Quantity | None:
    """The built-in one of this name."""
    vocabulary = statement.vocabulary
    return vocabulary.get(name) if name[0] != "." and vocabulary.get(name.rstrip("'")) else None


@lru_cache(maxsize=64)
def _own_symbols(statement: Statement) -> set[str]:
    abbreviations = (definition.head.name for definition in statement.claim.abbreviations)
    names = {*statement.own, *abbreviations}
    return {symbol(name) for name in names if name not in statement.own or statement.own[name].body.name != name}


def builtin_symbol(statement: Statement, name: str) -> str:
    """It is another than the usual one if the claim uses that for something of its own."""
    known = quantity(statement, name)
    usual = (known.entry.printed if known else "") or symbol(name)
    if usual not in _own_symbols(statement):
        return usual
    return rf"\tilde{{{usual}}}" if usual == symbol(name) else symbol(name)


def _names(expr: Expr) -> Iterable[str]:
    indices = {name for part in expr.walk() for name in index_names(part)}
    for part in expr.walk():
        if part.op == "name" and (part.indices or part.name not in indices):
            yield part.name
        elif part.op == "call":
            yield f"{part.name}()"
        elif part.op in ("+", "-", "*", *COMPARISONS) and any(arg.op in _FORMULAS for arg in part.args):
            yield INDICATOR


def typeset(statement: Statement, written: Expr, own: Collection[str] | None = None) -> Math:
    """`own` are the names that hide built-in ones: by default, those of the claim."""
    hidden = statement.own if own is None else own
    names = [name for name in dict.fromkeys(_names(written)) if name not in hidden]
    symbols = {name: builtin_symbol(statement, name) for name in names if quantity(statement, name)}
    return Math(to_latex(written, symbols), names=tuple(names))


def template(statement: Statement, latex: str, rewrite: Callable[[Expr], Expr] = lambda formula: formula) -> Math:
    """Our own LaTeX, in which backticks enclose formulas in the built-in names."""
    whole = Math("")
    for k, piece in enumerate(latex.split("`")):
        whole += typeset(statement, rewrite(parse(piece)), ()) if k % 2 else piece
    return whole


def quantified(
    statement: Statement, written: Expr, own: Collection[str] | None = None, each: Collection[str] = ()
) -> Math:
    """With "for all" after it, where it has free indices. `each` are further ones, which may stand alone."""
    alone = [part.name for part in written.walk() if part.op == "name" and not part.indices and part.name in each]
    math, names = typeset(statement, written, own), dict.fromkeys([*loose_indices(written), *alone])
    return math + (r"\quad \text{for all}\ " + ",".join(map(symbol, names)) if names else "")


def definitions(statement: Statement, defined: Iterable[Definition], own: Collection[str] | None = None) -> list[Block]:
    return [Display(typeset(statement, head, own) + " := " + typeset(statement, body, own)) for head, body in defined]


def valued(left: Math, value: Any) -> Math:
    return Math(equation(left.latex, value), names=left.names)


def _floats(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return tuple(map(_floats, value))
    long = isinstance(value, Fraction) and abs(value.numerator) * value.denominator > 10**9
    return float(value) if long and 1e-300 < abs(value) < 1e300 else value


def assignment(statement: Statement, name: str, value: Any, rounded: bool = False) -> Math:
    """`name` is a name or a formula of the claim, or a key of a witness or of the quantities."""
    if name == "start" and name not in statement.own and not statement.claim.experiment:
        left = template(statement, "`first(p)`")
        if isinstance(value[0], tuple | list):  # one list for each player would read as a matrix
            value = tuple(entry for part in value for entry in part)
    elif name in _KEYS and name not in statement.own:
        left = Math(_KEYS[name])
    else:
        left = typeset(statement, parse(name.lstrip(".")))
    return valued(left, _floats(value) if rounded else value)


def assignments(statement: Statement, values: Mapping[str, Any]) -> list[Block]:
    """Numbers share a line, and each array has its own."""
    numbers = {name: value for name, value in values.items() if is_number(value)}
    arrays = [name for name, value in numbers.items() if isinstance(value, tuple | list)]
    line: list[Inline | list[Inline]] = [
        assignment(statement, name, value) if name in numbers else [Code(name), " = ", Code(str(value))]
        for name, value in values.items()
        if name not in arrays
    ]
    displays: list[Block] = [Display(assignment(statement, name, values[name])) for name in arrays]
    return displays + [say(*joined(line, ",\u2003"), ".")] * bool(line)
