"""A rule's lines, and formulas along its orbits, in the checker's language."""

from typing import Any

from verify import checker
from verify.certificates.formulas import FormulaWriter, subscripted
from verify.claims.game_class import ACTIONS
from verify.claims.orbit_quantities import MEMORY
from verify.claims.statement import Statement
from verify.dynamics.assignments import ACTION, BUILT_IN, Assignment
from verify.language.tree import Expr, Index

EQUILIBRIUM = ("x_star", "y_star", "z_star")
#: Marks a name of the rule, so that it stays apart from a name of the claim that is spelt alike.
_OF_THE_RULE = "!"


class OrbitFormulas(FormulaWriter):
    def __init__(self, statement: Statement) -> None:
        super().__init__(statement)
        self.setting = statement.setting
        self._in_rule = False

    def rule(self) -> dict[str, Any]:
        rule = self.setting.rule
        rule.require("the checker", "is_discrete")
        if rule.choice_formula is None:
            rule.require("the checker's orbit under a regulariser", "is_softmax")
        return {
            "choice": self._line(Assignment("z", (ACTION,), rule.choice_formula)) if rule.choice_formula else "softmax",
            "memory": list(map(self._line, rule.first_memory)),
            "update": list(map(self._line, rule.lines)),
            "repeats_start": rule.repeats_start,
        }

    def _line(self, line: Assignment) -> str:
        self._in_rule = True
        text = f"{self.write(Expr('name', name=line.target, indices=line.indices))} = {self.write(line.value)}"
        self._in_rule = False
        return text

    def _is_taken(self, word: str) -> bool:
        return word in checker.OTHER_ROUNDS or super()._is_taken(word)

    def _text(self, expr: Expr) -> str:
        return self._spelt_out(expr) if self._in_rule else super()._text(expr)

    def _spelt_out(self, expr: Expr) -> str:
        if expr.is_call(*checker.OTHER_ROUNDS):
            return f"{expr.name}({self._text(expr.args[0])})"
        return super()._spelt_out(expr)

    def _quantity(self, expr: Expr) -> str:
        if self._in_rule:
            return self._over_actions(self._rule_name(expr.name), expr.indices)
        if expr.name.startswith(MEMORY) and not expr.name.endswith("'"):
            return self._over_actions(self._rule_name(expr.name.removeprefix(MEMORY)), expr.indices)
        if expr.name == "p":
            return self._over_actions("p", expr.indices)
        if expr.name in EQUILIBRIUM:
            self.derived.add(expr.name)
            slots = zip(expr.indices, self.vocabulary[expr.name].parameters, strict=True)
            return subscripted(expr.name, [self._index(index, slot.domain) for index, slot in slots])
        return super()._quantity(expr)

    def _rule_name(self, name: str) -> str:
        if name in BUILT_IN:
            return name
        return self._name(f".{name}" if f".{name}" in self.setting.parameters else name + _OF_THE_RULE)

    def _over_actions(self, name: str, indices: tuple[Index, ...]) -> str:
        return subscripted(name, [self._index(index, ACTIONS) for index in indices])

    def _index(self, index: Index, within: str) -> str:
        """For one population a column is a row, and keeps its place."""
        two_players = len(self.setting.game_class.sides) == 2
        return super()._index(index, within if two_players else index.domain)
