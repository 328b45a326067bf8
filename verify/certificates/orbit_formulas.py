"""A rule's lines, and formulas along its orbits, in the checker's language."""

from collections.abc import Iterator
from typing import Any

import sympy

from verify import checker
from verify.certificates.formulas import FormulaWriter, subscripted
from verify.claims.draws import DRAWN
from verify.claims.game_class import ACTIONS
from verify.claims.orbit_quantities import MEMORY
from verify.claims.statement import Statement
from verify.claims.vocabulary import BEFORE
from verify.dynamics.assignments import ACTION, BUILT_IN, OF_THE_DRAW, Assignment
from verify.dynamics.regularisers import Regulariser
from verify.dynamics.symbols import u
from verify.errors import InputError
from verify.language import tree
from verify.language.tree import Expr, Index

EQUILIBRIUM = ("x_star", "y_star", "z_star")
_OF_THE_GAME = ("n", "m", "A", "B", "c", "is_row", "owns", "payoff", *checker.OF_THE_GAME)
_OF_THE_POINT = ("p", "x", "y", "z", "x_min", "u", "U", "w", "W", "v", "H", "R", "drift", "move", "velocity")
_OF_THE_JACOBIAN = ("J", "X", "det", "divergence")
#: The names that the checker gives a meaning along an orbit. Any other is written out.
_BUILT_IN = {*checker.PARAMETERS, *EQUILIBRIUM, *_OF_THE_GAME, *_OF_THE_POINT, *_OF_THE_JACOBIAN, *OF_THE_DRAW}
_OPERATORS = (*checker.OTHER_ROUNDS, *checker.LONG_RUN, "rate")
#: The checker's own formulas bind these.
_INDICES = set("abeijk")
#: Marks a name of the rule, so that it stays apart from a name of the claim that is spelt alike.
_OF_THE_RULE = "!"


def curvature(regulariser: Regulariser) -> list[list[str]]:
    """The pairs (c, q) for which h''(u) is the sum of c u^q."""
    terms = [term.as_coeff_exponent(u) for term in sympy.Add.make_args(sympy.expand(1 / regulariser.weight))]
    if not all(c.is_Rational and c > 0 and q.is_Rational for c, q in terms):
        raise InputError(f"the checker knows a regulariser whose h'' is a sum of powers c u^q, and not {regulariser}")
    return [[str(c), str(q)] for c, q in terms]


def _rates(statement: Statement) -> Iterator[tuple[Expr, Expr]]:
    """Those that the checker derives itself, which takes one derivative."""
    vocabulary = statement.vocabulary
    for whole, call in statement.expansions.items():
        if call.name == "rate" and not any(vocabulary[name].is_derivative for name in vocabulary.reach(call)):
            yield whole, call


class OrbitFormulas(FormulaWriter):
    def __init__(self, statement: Statement) -> None:
        super().__init__(statement)
        self.setting = statement.setting
        self._rates = dict(_rates(statement))
        self._in_rule = False

    def rule(self) -> dict[str, Any]:
        rule = self.setting.rule
        choice: Any = "softmax"
        if rule.choice_formula:
            choice = self._line(Assignment("z", (ACTION,), rule.choice_formula))
        elif rule.regulariser and not rule.is_softmax:
            choice = {"curvature": curvature(rule.regulariser)}
        lines = list(map(self._line, rule.lines))
        if not rule.is_discrete:
            target, _, rate = lines[0].partition(" = ")
            return {"choice": choice, "flow": f"rate({target}) = {rate}"}
        memory = list(map(self._line, rule.first_memory))
        return {"choice": choice, "memory": memory, "update": lines, "repeats_start": rule.repeats_start}

    def _line(self, line: Assignment) -> str:
        self._in_rule = True
        text = f"{self.write(Expr('name', name=line.target, indices=line.indices))} = {self.write(line.value)}"
        self._in_rule = False
        return text

    def _is_built_in(self, name: str) -> bool:
        return name in _BUILT_IN

    def _is_taken(self, word: str, is_index: bool) -> bool:
        is_built_in = word in _BUILT_IN and self.vocabulary.get(word) is not None
        is_reserved = word in _OPERATORS or (word in _INDICES and not is_index)
        is_reserved = is_reserved or checker.is_built_in_along_orbits(word)
        return is_built_in or is_reserved or super()._is_taken(word, is_index)

    def _text(self, expr: Expr) -> str:
        return self._spelt_out(expr) if self._in_rule else super()._text(expr)

    def _spelt_out(self, expr: Expr) -> str:
        expr = self._rates.get(expr, expr)
        if expr.is_call(*_OPERATORS):
            return f"{expr.name}({self._text(expr.args[0])})"
        if expr.is_bind("det"):
            return self._loops(expr)
        return super()._spelt_out(expr)

    def _quantity(self, expr: Expr) -> str:
        name, indices = expr.name, expr.indices
        if self._in_rule:
            return self._over_actions(self._rule_name(name), indices)
        if name.endswith(BEFORE) and not name.startswith((".", MEMORY)):
            return f"before({self._quantity(tree.name(name.removesuffix(BEFORE), *indices))})"
        if name.endswith("'") and self._can_differentiate(name[:-1]):
            *own, by = indices
            return f"diff({self._quantity(tree.name(name[:-1], *own))}, {self._over_actions('p', (by,))})"
        if name.startswith(MEMORY) and not name.endswith("'"):
            return self._over_actions(self._rule_name(name.removeprefix(MEMORY)), indices)
        if name in DRAWN:
            return self._over_actions("played", indices)
        if name in ("x", "x_star") and (key := self.setting.game_class.keys.get(name)):
            return super()._quantity(tree.name(key, *indices))
        return super()._quantity(expr)

    def _can_differentiate(self, name: str) -> bool:
        """The checker takes one derivative. Of a name that is one already, the next is written out."""
        if name in ("H", "R"):
            return self.setting.rule.is_on_simplex
        return name in _OF_THE_POINT or (name.startswith(MEMORY) and not name.endswith("'"))

    def _rule_name(self, name: str) -> str:
        if name in BUILT_IN:
            return name
        return self._name(f".{name}" if f".{name}" in self.setting.parameters else name + _OF_THE_RULE)

    def _over_actions(self, name: str, indices: tuple[Index, ...]) -> str:
        return subscripted(name, [self._index(index, ACTIONS) for index in indices])

    def _set(self, index: Index) -> str:
        return index.domain if self._in_rule else self.setting.game_class.set_name(index.domain)

    def _index(self, index: Index, within: str) -> str:
        """For one population a column is a row, and keeps its place."""
        two_players = len(self.setting.game_class.sides) == 2
        return super()._index(index, within if two_players else index.domain)
