"""The language of the kernel in one setting: its names, what is known of them, and which trees are well formed.

The sorts of index are the rounds, the points, and those of the class of games: among the rows, the columns, all actions
(which are the rows and the columns together) and the players. With any number of players, each action is a row.
None is empty. Every function is total, with 1/0 = 0; that a claim has a value is a formula of its own.
"""

import re
from functools import cache, cached_property

from verify.claims.elaboration import NOW, START, elaborate, is_variable, moments
from verify.claims.game_class import ACTIONS, COLS, PLAYERS, ROWS
from verify.claims.vocabulary import Quantity, Setting, builtin
from verify.language import tree
from verify.language.tree import COMPARISONS, MOMENTS, POINTS, ROUNDS, Expr, Index, Template

NUMBER, FORMULA = "a number", "a formula"
SIZE_OF = {ROWS: "n", COLS: "m", ACTIONS: "size", PLAYERS: "m"}

#: The normal form and the encoding make up names of other shapes, which therefore are new.
_INDEX = re.compile(r"[A-Za-z][A-Za-z0-9_']*(#[0-9]+)?|[1-9][0-9]*")
_VARIABLE = re.compile(r"\.?[A-Za-z][A-Za-z0-9_]*")

#: Operator or function -> the sort of its arguments, how many they are (None for any number), and its own sort.
_OPERATIONS: dict[tuple[str, str], tuple[str, int | None, str]] = {
    **{(op, ""): (NUMBER, 2, NUMBER) for op in "+-*/^"},
    **{(op, ""): (NUMBER, 2, FORMULA) for op in COMPARISONS},
    **{("call", name): (NUMBER, 1, NUMBER) for name in ("abs", "exp", "log")},
    ("num", ""): (NUMBER, 0, NUMBER),
    ("neg", ""): (NUMBER, 1, NUMBER),
    ("and", ""): (FORMULA, None, FORMULA),
    ("or", ""): (FORMULA, None, FORMULA),
    ("not", ""): (FORMULA, 1, FORMULA),
    ("implies", ""): (FORMULA, 2, FORMULA),
    ("call", "min"): (NUMBER, None, NUMBER),
    ("call", "max"): (NUMBER, None, NUMBER),
    ("call", "power"): (NUMBER, 2, NUMBER),
    ("call", "whole"): (NUMBER, 1, FORMULA),
    ("call", "indicator"): (FORMULA, 1, NUMBER),
}
#: Binder -> the sort of its body, and its own. The last three are the arguments of eigenvalue, E and total.
_BINDERS = {
    **dict.fromkeys(("sum", "min", "max", "det", "limit"), (NUMBER, NUMBER)),
    **dict.fromkeys(("all", "any"), (FORMULA, FORMULA)),
    "converges": (NUMBER, FORMULA),
    "matrix": (NUMBER, "a matrix"),
    "field": (NUMBER, "a field"),
    "sequence": (NUMBER, "a sequence"),
}


class Refused(Exception):
    """The kernel was asked for something that its rules do not give."""


def require(condition: object, what: str) -> None:
    if not condition:
        raise Refused(what)


def fits(index: Index, sort: str) -> bool:
    return index.domain == sort or (sort == ACTIONS and index.domain in (ROWS, COLS))


class Symbol:
    """A built-in name, with its round and its point among its parameters."""

    def __init__(self, quantity: Quantity) -> None:
        self._quantity, self.entry = quantity, quantity.entry
        self.parameters = (*quantity.parameters, *moments(quantity.home, quantity.name))
        self.varies_with_step = "eps" in quantity.varies

    def _closed(self, template: Template | None, now: Index = NOW) -> Template | None:
        """A name shows all that it depends on, so no rule needs to look inside one."""
        if template is None:
            return None
        vocabulary = self._quantity.home
        plain = elaborate(vocabulary, template.at(self._quantity.parameters), now)
        loose = [index for index in plain.free if not index.fixed and index not in self.parameters]
        hidden = [part for part in plain.walk() if part.op == "name" and is_variable(vocabulary.setting, part.name)]
        require(not loose and not hidden, f"{self._quantity.name} depends on more than its indices")
        return Template(self.parameters, plain)

    @cached_property
    def definition(self) -> Template | None:
        return self._closed(self._quantity.definition)

    @cached_property
    def axioms(self) -> Template | None:
        return self._closed(self._quantity.axioms)

    @cached_property
    def initial(self) -> Template | None:
        """Its value in round 0."""
        return self._closed(self._quantity.initial, START)

    @cached_property
    def successor(self) -> Template | None:
        """Its value one round after that of the parameters."""
        return self._closed(self._quantity.successor)

    @cached_property
    def law(self) -> Template | None:
        """What ties it to its value one round later."""
        return self._closed(self._quantity.law)


def _one_round_earlier(indices: tuple[Index, ...]) -> tuple[Index, ...] | None:
    """The same indices with the round t + 1 replaced by t, if they have such a round."""
    if not any(index.ahead for index in indices):
        return None
    return tuple(index.shifted(back=1) if index.ahead else index for index in indices)


class Signature:
    def __init__(self, setting: Setting) -> None:
        self.setting, self.vocabulary = setting, builtin(setting)
        self.sets = tuple(dict.fromkeys(setting.game_class.sets.values()))
        self._symbols: dict[str, Symbol] = {}

    def symbol(self, name: str) -> Symbol | None:
        """None for a variable, of which nothing is known."""
        if is_variable(self.setting, name):
            return None
        if name not in self._symbols:
            quantity = self.vocabulary.get(name)
            if quantity is None:
                raise Refused(f"{name} is no name of this setting")
            self._symbols[name] = Symbol(quantity)
        return self._symbols[name]

    def definition(self, expr: Expr) -> Expr | None:
        """What a name stands for at its indices: by its definition, or by the rule from the round before."""
        symbol, earlier = self.symbol(expr.name), _one_round_earlier(expr.indices)
        if symbol is None:
            return None
        if symbol.definition:
            return symbol.definition.at(expr.indices)
        if symbol.successor and earlier:
            return symbol.successor.at(earlier)
        return symbol.initial.at(expr.indices) if symbol.initial and START in expr.indices else None

    def axioms(self, expr: Expr) -> Expr:
        symbol, earlier = self.symbol(expr.name), _one_round_earlier(expr.indices)
        if symbol is None or symbol.axioms is None:
            return tree.TRUE
        laws = [symbol.law.at(earlier)] if symbol.law and earlier else []
        return tree.conjunction([symbol.axioms.at(expr.indices), *laws])

    @cached_property
    def every_strategy_is_a_point(self) -> bool:
        """In each round. With memory a point is a start, and a map at a bounded distance from the identity is onto.

        The starts of an orbit that a claim follows are finite, so they miss the boundary.
        """
        if self.setting.follows_orbit:
            return False
        return not self.setting.on_orbit or self.setting.rule.has_bounded_moves

    # Well-formed trees

    def check_index(self, index: Index) -> None:
        sorts = (*self.sets, *MOMENTS) if self.setting.kind else (*self.sets, ROUNDS)
        require(index.domain in sorts, f"{index.name} has no sort")
        if index.domain == ROUNDS:
            shifts = (index.back, index.ahead)
            require(all(type(shift) is int and shift >= 0 for shift in shifts), "a shift is a count")
            require(not index.fixed or index == START.shifted(ahead=index.ahead), "a fixed round counts from 0")
        else:
            require(index == index.unshifted, "only a round can be shifted")
            require(not index.fixed or index.domain in (ROWS, COLS, PLAYERS), "this set has no positions")
        require(index.unshifted == START or _INDEX.fullmatch(index.name), f"{index.name} is no name for an index")

    def check_variables(self, indices: tuple[Index, ...]) -> None:
        for index in indices:
            self.check_index(index)
            require(index == index.unshifted and not index.fixed, f"{index.name} is no variable")
        require(len(set(indices)) == len(indices), "an index is bound twice")

    def check(self, expr: Expr, sort: str) -> None:
        require(self.sort(expr) == sort, f"{sort} is needed here")

    def sort(self, expr: Expr) -> str:
        """The sort of a tree that is well formed. Any other is refused."""
        known = expr.__dict__.setdefault("_sorts", {})  # kept beside the tree's other cached properties
        if self not in known:
            known[self] = self._sort(expr)
        return str(known[self])

    def _sort(self, expr: Expr) -> str:
        for index in expr.indices:
            self.check_index(index)
        if expr.op == "name":
            return self._sort_of_name(expr)
        if expr.op == "bind":
            return self._sort_of_binder(expr)
        if expr.op in ("same", "before"):
            self._check_relation(expr)
            return FORMULA
        if expr.is_call("E", "integrable", "total"):
            require(len(expr.args) == 1 and _sorts(expr) == [ROUNDS], f"{expr.name} belongs to one round")
            self.check(expr.args[0], "a sequence" if expr.name == "total" else "a field")
            return FORMULA if expr.name == "integrable" else NUMBER
        if expr.is_call("predictable"):
            require(len(expr.args) == 1 and _sorts(expr) == [POINTS], "predictable belongs to one play")
            self.check(expr.args[0], "a sequence")
            return FORMULA
        if expr.is_call("eigenvalue"):
            require(len(expr.args) == len(expr.indices) == 1, "an eigenvalue has a position and a matrix")
            self.check(expr.args[0], "a matrix")
            require(fits(expr.indices[0], expr.args[0].indices[0].domain), "this is no position of the matrix")
            return NUMBER
        require((expr.op, expr.name) in _OPERATIONS and not expr.indices, f"{expr.name or expr.op} is no operation")
        inner, count, own = _OPERATIONS[expr.op, expr.name]
        require(len(expr.args) == count if count is not None else expr.args or own == FORMULA, "arguments are missing")
        require(expr.op != "^" or expr.args[1].op == "num", "the exponent of ^ is a number")
        for arg in expr.args:
            self.check(arg, inner)
        return own

    def _sort_of_name(self, expr: Expr) -> str:
        require(not expr.args, "a name has no arguments")
        symbol = self.symbol(expr.name)
        if symbol is None:
            require(_VARIABLE.fullmatch(expr.name), f"{expr.name} is no name for a variable")
            return NUMBER
        sorts = [parameter.domain for parameter in symbol.parameters]
        require(
            len(sorts) == len(expr.indices) and all(map(fits, expr.indices, sorts)), f"{expr.name} has other indices"
        )
        return FORMULA if symbol.entry.is_formula else NUMBER

    def _sort_of_binder(self, expr: Expr) -> str:
        require(expr.name in _BINDERS and expr.indices and expr.args, f"{expr.name} is no binder")
        self.check_variables(expr.indices)
        sorts = _sorts(expr)
        over_sets = not set(sorts) & set(MOMENTS)
        if expr.name in ("all", "any"):
            require(over_sets or len(sorts) == 1, "a round or a point has a quantifier of its own")
        elif expr.name in ("limit", "converges", "sequence", "field"):
            require(sorts == [POINTS if expr.name == "field" else ROUNDS], f"{expr.name} binds another sort")
        else:
            require(over_sets, f"{expr.name} ranges over actions")
        if expr.name in ("det", "matrix"):
            require(len(sorts) == 2 and sorts[0] == sorts[1], "a matrix is square")
        conditions = 1 if expr.name in ("sum", "min", "max") else 0
        require(len(expr.args) <= 1 + conditions, f"{expr.name} has too many conditions")
        inner, own = _BINDERS[expr.name]
        self.check(expr.args[0], inner)
        for condition in expr.args[1:]:
            self.check(condition, FORMULA)
        return own

    def _check_relation(self, expr: Expr) -> None:
        """With no game the two sets may turn out to be one, so their members are not compared."""
        sorts = set(_sorts(expr))
        require(len(expr.indices) == 2 and not expr.args and sorts <= set(self.sets), "two actions are compared")
        if expr.op == "before" or not self.setting.kind:
            require(sorts in ({ROWS}, {COLS}, {PLAYERS}), "only the members of one set have an order")


def _sorts(expr: Expr) -> list[str]:
    return [index.domain for index in expr.indices]


@cache
def signature_of(setting: Setting) -> Signature:
    return Signature(setting)
