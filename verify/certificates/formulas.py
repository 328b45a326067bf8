"""A statement's formulas in the checker's language, which has Python's syntax."""

import ast
import keyword
import re
from fractions import Fraction

from verify import checker
from verify.claims.game_class import ACTIONS, COLS
from verify.claims.statement import Statement
from verify.errors import InputError
from verify.language.tree import COMPARISONS, Expr, Index

#: The values that describe a box of cumulative payoffs.
BOX = ("centre", "half_width")
_OPERATORS = (*COMPARISONS, "+", "-", "*", "/")
_FUNCTIONS = (*checker.FUNCTIONS, "min", "max")


class FormulaWriter:
    """Writes formulas, and collects the names that they need.

    A built-in name that the checker derives is written as it is. Every other name gets one that is not built in.
    """

    def __init__(self, statement: Statement) -> None:
        self.vocabulary = statement.vocabulary
        self.has_game = bool(statement.setting.kind)
        #: The reader has replaced the claim's own definitions by their bodies, which get their names back.
        self.abbreviations: dict[Expr, str] = {}
        for name, meaning in statement.own.items():
            if meaning.body.args and not meaning.body.free:
                self.abbreviations[meaning.body] = "." + name
        #: A head, such as "row[j]" -> its formula.
        self.define: dict[str, str] = {}
        #: A variable, a defined name or an index -> its name in the certificate.
        self.names: dict[str | Index, str] = {}
        #: The built-in names that are left to the checker.
        self.derived: set[str] = set()

    def write(self, expr: Expr) -> str:
        return _without_spare_brackets(self._text(expr))

    def _is_built_in(self, name: str) -> bool:
        return checker.is_derived(name)

    def _is_taken(self, word: str, is_index: bool) -> bool:
        if keyword.iskeyword(word) or word in BOX or word in self.names.values():
            return True
        if self.has_game:
            return checker.is_built_in(word)
        return word in checker.PARAMETERS or bool(checker.RESERVED.fullmatch(word))

    def _name(self, original: str | Index) -> str:
        """An identifier of its own, as close to the original as the checker allows."""
        if original not in self.names:
            word = original.name.partition("#")[0] if isinstance(original, Index) else original
            word = re.sub(r"[^A-Za-z0-9_]", "", word.replace("'", "_dp")) or "v"
            while self._is_taken(word, isinstance(original, Index)):
                word += "_"
            self.names[original] = word
        return self.names[original]

    def _index(self, index: Index, within: str) -> str:
        """Among all actions the columns come after the rows."""
        text = index.name if index.fixed else self._name(index)
        if index.domain == COLS and within == ACTIONS:
            return f"(n + {text})"
        return text

    def _text(self, expr: Expr) -> str:
        if expr not in self.abbreviations:
            return self._spelt_out(expr)
        name = self._name(self.abbreviations[expr])
        if name not in self.define:
            self.define[name] = _without_spare_brackets(self._spelt_out(expr))
        return name

    def _spelt_out(self, expr: Expr) -> str:
        if expr.op == "num":
            return f"({expr.value})"
        if expr.op == "name":
            return self._quantity(expr)
        if expr.op in ("same", "before"):
            return self._relation(expr)
        if expr.is_bind(*checker.FOLDS):
            return self._loops(expr)
        args = [self._text(arg) for arg in expr.args]
        match expr.name or expr.op:
            case operator if operator in _OPERATORS:
                return f"({args[0]} {operator} {args[1]})"
            case "and":
                return f"({' and '.join(args) or '0 == 0'})"
            case "or":
                return f"({' or '.join(args) or '0 == 1'})"
            case "implies":
                return f"((not {args[0]}) or {args[1]})"
            case "not":
                return f"(not {args[0]})"
            case "neg":
                return f"(-{args[0]})"
            case "^" if expr.args[1].value.denominator == 2:
                return _power_of_root(args[0], expr.args[1].value)
            case "^" | "power":
                return f"({args[0]} ** {args[1]})"
            case "indicator" | "first":  # a comparison counts as 1 or 0, and the round of a certificate is 0
                return args[0]
            case function if function in _FUNCTIONS:
                return f"{function}({', '.join(args)})"
        raise InputError(f"the checker cannot evaluate {expr.name}(...)")

    def _loops(self, expr: Expr) -> str:
        body, *conditions = map(self._text, expr.args)
        loops = [f"for {self._name(index)} in {self._set(index)}" for index in expr.indices]
        tests = [f"if {condition}" for condition in conditions]
        return f"{expr.name}({' '.join([body, *loops, *tests])})"

    def _set(self, index: Index) -> str:
        return index.domain

    def _relation(self, expr: Expr) -> str:
        first, second = expr.indices
        within = first.domain if first.domain == second.domain else ACTIONS
        operator = "==" if expr.op == "same" else "<"
        return f"({self._index(first, within)} {operator} {self._index(second, within)})"

    def _quantity(self, expr: Expr) -> str:
        quantity = self.vocabulary[expr.name]
        if self._is_built_in(expr.name):
            name = expr.name
            self.derived.add(name)
        elif expr.name.startswith(".") or quantity.sampler:  # the witness gives its value
            name = self._name(expr.name)
        elif quantity.definition is None:
            raise InputError(f"the checker cannot compute {expr.name}")
        elif expr.name in checker.UNDERIVED:  # a property that this rule is known to have
            return self._text(quantity.definition.at(expr.indices))
        else:
            is_new = expr.name not in self.names
            name = self._name(expr.name)
            if is_new:
                head = subscripted(name, [self._name(index) for index in quantity.parameters])
                self.define[head] = self.write(quantity.definition.body)
        slots = zip(expr.indices, quantity.parameters, strict=True)
        return subscripted(name, [self._index(index, slot.domain) for index, slot in slots])


def subscripted(name: str, indices: list[str]) -> str:
    return f"{name}[{', '.join(indices)}]" if indices else name


def _power_of_root(base: str, exponent: Fraction) -> str:
    """By sqrt, which is exact where it can be, as exp and log are not."""
    root = f"sqrt({base})"
    return root if exponent.numerator == 1 else f"({root} ** {exponent.numerator})"


def _without_spare_brackets(text: str) -> str:
    try:
        return ast.unparse(ast.parse(text, mode="eval"))
    except (SyntaxError, RecursionError):
        raise InputError("a formula is nested too deeply for the checker") from None
