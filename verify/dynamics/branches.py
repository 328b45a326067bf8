"""Comparisons of formulas as SymPy functions that are 1 or 0. Away from their jumps they have the derivative 0."""

from typing import Any

import sympy

from verify.dynamics.symbols import eps
from verify.errors import InputError


class _Truth(sympy.Function):
    relation = latex = ""

    @classmethod
    def eval(cls, gap: sympy.Expr) -> sympy.Expr | None:
        if gap.free_symbols:
            return None
        decided = sympy.Rel(gap, 0, cls.relation) if gap.is_real else None
        return sympy.Integer(bool(decided)) if decided in (sympy.true, sympy.false) else sympy.nan

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return sympy.Integer(0)

    def _sympystr(self, printer: Any) -> str:
        return f"({printer.doprint(self.args[0])} {self.relation} 0)"

    def _latex(self, printer: Any, exp: Any = None) -> str:
        """It equals its powers."""
        return rf"\left[{printer._print(self.args[0])} {self.latex} 0\right]"


class _Positive(_Truth):
    relation = latex = ">"


class _Zero(_Truth):
    relation, latex = "==", "="


def truth(relation: str, left: sympy.Expr, right: sympy.Expr) -> sympy.Expr:
    gap = left - right
    if gap.has(eps):
        raise InputError("an update has no series in eps where abs, min, max or a comparison reads the step")
    opposite = {"<=": ">", ">=": "<", "!=": "=="}.get(relation)
    if opposite:
        return 1 - truth(opposite, left, right)
    return _Zero(gap) if relation == "==" else _Positive(gap if relation == ">" else -gap)


def chosen(holds: sympy.Expr, if_true: sympy.Expr, if_false: sympy.Expr) -> sympy.Expr:
    if holds in (0, 1):
        return if_true if holds else if_false
    return if_false + holds * (if_true - if_false)


def greater(a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    return chosen(truth(">", a, b), a, b)


def lesser(a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    return chosen(truth("<", a, b), a, b)
