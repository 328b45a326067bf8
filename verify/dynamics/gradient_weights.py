"""What the files of the rules gda and ogda say, read without SymPy."""

from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from verify.dynamics.assignments import BUILT_IN, read_assignment
from verify.dynamics.rule_files import read_table
from verify.language.operators import ARITHMETIC
from verify.language.tree import Expr

METHODS = ("gda", "ogda")


@cache
def weights(method: str) -> tuple[Any, Any]:
    """The method moves z by eta times these multiples of the gradient now and of the gradient one step ago."""
    table = read_table(Path(__file__).parent / "rules" / f"{method}.toml")
    return _move(table, now=1, before=0), _move(table, now=0, before=1)


def _move(table: dict[str, Any], now: int, before: int) -> Any:
    """Of one coordinate, at the step 1. The memory begins at the point before."""
    names, values = dict(BUILT_IN), {"p": Fraction(0), "eps": Fraction(1)}

    def value(expr: Expr) -> Fraction:
        if expr.op in ("num", "name"):
            return expr.value if expr.op == "num" else values[expr.name]
        return ARITHMETIC[expr.op](*map(value, expr.args))

    for key, gradient in (("memory", before), ("update", now)):
        values["u"] = Fraction(gradient)
        for text in table.get(key, ()):
            line = read_assignment(text, names, {})
            names[line.target], values[line.target] = BUILT_IN["p"], value(line.value)
    return int(values["p"]) if values["p"].denominator == 1 else values["p"]
