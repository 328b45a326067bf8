"""Between the tree and SymPy, for functions of plain numbers. A user's text never reaches SymPy's own parser."""

from collections.abc import Mapping
from fractions import Fraction

import sympy

from verify.errors import InputError, suggestion
from verify.language import tree
from verify.language.parser import fault, parse
from verify.language.tree import Expr

MAX_POWER = 100
MAX_BITS = 20_000


def bounded_exp(exponent: sympy.Expr) -> sympy.Expr:
    """SymPy writes exp(k log 2) out as 2^k."""
    if exponent.has(sympy.log) and any(abs(number) > MAX_BITS for number in exponent.atoms(sympy.Rational)):
        raise InputError(f"inside exp and beside a log, a number is limited to {MAX_BITS:,}")
    return sympy.exp(exponent)


_FUNCTIONS = {"exp": bounded_exp, "log": sympy.log, "sqrt": sympy.sqrt}


def to_sympy(source: str, symbols: Mapping[str, sympy.Expr]) -> sympy.Expr:
    """The value of a user's text, which may use these names, arithmetic, exp, log and sqrt."""

    def visit(expr: Expr, power: Fraction) -> sympy.Expr:
        if expr.op == "num":
            if max(abs(expr.value.numerator), expr.value.denominator).bit_length() * power > MAX_BITS:
                raise fault(source, expr.column, "this power is too large a number")
            return sympy.Rational(expr.value.numerator, expr.value.denominator)
        if expr.op == "name" and not expr.indices:
            if expr.name not in symbols:
                hint = suggestion(expr.name, symbols) or f"; the variables are {', '.join(symbols)}"
                raise fault(source, expr.column, f"unknown name '{expr.name}'{hint}")
            return symbols[expr.name]
        if expr.op == "^":
            exponent = visit(expr.args[1], Fraction(1))
            if not exponent.is_Rational or max(abs(exponent.p) * power, exponent.q) > MAX_POWER:
                raise fault(source, expr.column, f"an exponent must be a fraction with terms up to {MAX_POWER}")
            return visit(expr.args[0], power * max(1, abs(exponent.p))) ** exponent
        args = [visit(arg, power) for arg in expr.args]
        match expr.op, args:
            case "neg", [a]:
                return -a
            case "+", [a, b]:
                return a + b
            case "-", [a, b]:
                return a - b
            case "*", [a, b]:
                return a * b
            case "/", [a, b] if b != 0:
                return a / b
            case "call", [a] if expr.name in _FUNCTIONS:
                return _FUNCTIONS[expr.name](a)
        raise fault(source, expr.column, "only + - * ^, division by a non-zero value, exp, log and sqrt fit here")

    return visit(parse(source), Fraction(1))


def from_sympy(expr: sympy.Expr, symbols: Mapping[sympy.Expr, Expr]) -> Expr:
    """The tree of a SymPy expression, with each symbol replaced by its meaning."""
    if expr in symbols:
        return symbols[expr]
    if expr.is_Rational:
        return tree.num(Fraction(expr.p, expr.q))
    if expr is sympy.E:
        return tree.call("exp", tree.ONE)
    args = [from_sympy(arg, symbols) for arg in expr.args]
    if expr.is_Add:
        return tree.total(args)
    if expr.is_Mul:
        return tree.product(*args)
    if expr.is_Pow and expr.exp.is_Rational:
        return tree.node("^", *args)
    if expr.is_Pow:  # the exponent of ^ is a fraction, but SymPy makes u^sqrt(2) of exp(sqrt(2) log(u))
        return tree.call("exp", tree.node("*", args[1], tree.call("log", args[0])))
    if isinstance(expr, sympy.exp | sympy.log):
        return tree.call(type(expr).__name__, *args)
    raise InputError(f"{expr} is outside the language: use arithmetic, powers, exp and log")
