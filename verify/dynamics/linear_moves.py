"""The built-in rules whose move is linear in the payoffs, as `ogda` and `play` read their files: without SymPy."""

from fractions import Fraction
from functools import cache, lru_cache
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
    return move(method, Fraction(1), now=1), move(method, Fraction(1), now=0, before=1)


@lru_cache(maxsize=64)
def move(rule: str, eps: Fraction, now: int, before: int = 0) -> Any:
    """Of one coordinate, for its payoff now and in the round before. The memory begins in that round."""
    table = read_table(Path(__file__).parent / "rules" / f"{rule}.toml")
    names, values = dict(BUILT_IN), {"p": Fraction(0), "eps": eps}

    def value(expr: Expr) -> Fraction:
        if expr.op in ("num", "name"):
            return expr.value if expr.op == "num" else values[expr.name]
        return ARITHMETIC[expr.op](*map(value, expr.args))

    for key, payoff in (("memory", before), ("update", now)):
        values["u"] = values["u_played"] = Fraction(payoff)
        for text in table.get(key, ()):
            line = read_assignment(text, names, {})
            names[line.target], values[line.target] = BUILT_IN["p"], value(line.value)
    return int(values["p"]) if values["p"].denominator == 1 else values["p"]
