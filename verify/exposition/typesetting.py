"""A claim's formulas as mathematics that knows which built-in names it uses."""

from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from typing import Any

from verify.claims.claim import Definition
from verify.claims.statement import Statement
from verify.claims.vocabulary import Quantity
from verify.errors import InputError
from verify.exposition.numbers import equation, is_number
from verify.exposition.rewriting import index_names, loose_indices
from verify.language import tree
from verify.language.parser import parse
from verify.language.printing import ranging
from verify.language.tree import COMPARISONS, Expr, Index
from verify.results.blocks import Block, Code, Display, Inline, Math, joined, say

#: Among the names of a formula, a function is followed by (), and this stands for a formula among numbers.
INDICATOR = "indicator()"
#: This stands for an index that ranges over a set.
LETTERS = "letters()"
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


def _names(expr: Expr) -> Iterable[str]:
    indices = {name for part in expr.walk() for name in index_names(part)}
    for part in expr.walk():
        if part.op == "name" and (part.indices or part.name not in indices):
            yield part.name
        elif part.op == "bind":
            yield LETTERS
        elif part.op == "call":
            yield f"{part.name}()"
        elif part.op in ("+", "-", "*", *COMPARISONS) and any(arg.op in _FORMULAS for arg in part.args):
            yield INDICATOR


def typeset(statement: Statement, written: Expr, own: Collection[str] | None = None) -> Math:
    """`own` are the names that hide built-in ones: by default, those of the claim."""
    hidden = statement.own if own is None else own
    names = [name for name in dict.fromkeys(_names(written)) if name not in hidden]
    return Math(statement.latex(written, hidden), names=tuple(names))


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
    if not names:
        return math
    free = _free_indices(statement, written, own)
    indices = [free.get(name, Index(name)) for name in names]
    sets = statement.setting.game_class.sets_to_print(indices) if names.keys() <= free.keys() else []
    return math + Math(r"\quad \text{for all}\ " + ranging(indices, sets), names=(LETTERS,))


def _free_indices(statement: Statement, written: Expr, own: Collection[str] | None) -> Mapping[str, Index]:
    """With the sets that their places give them. Those are not known if it has a name that only a proof defines."""
    hidden = statement.own if own is None else own
    if any(part.op == "name" and part.name in hidden and part.name not in statement.own for part in written.walk()):
        return {}
    reader = statement.reader({name: statement.own[name] for name in hidden if name in statement.own}, internal=True)
    try:
        reader.read(written, None)
    except InputError:
        return {}
    return reader.free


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
