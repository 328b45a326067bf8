"""From parsed text to a checked tree: names are looked up, indices get their sets, and shorthands are spelt out."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction

from verify.claims import calculus, definedness, draws
from verify.claims.game_class import PLAYERS
from verify.claims.lookup import Names
from verify.dynamics.assignments import OF_THE_DRAW
from verify.errors import InputError, suggestion
from verify.language import tree
from verify.language.parser import fault, parse
from verify.language.printing import to_text
from verify.language.tree import COMPARISONS, CONNECTIVES, OVER_ALL_ROUNDS, ROUNDS, Expr, Index, Template

#: A power with a constant exponent of up to these terms is the node ^, which may be multiplied out.
MAX_POWER = 64
MAX_DIGITS = 1000
MAX_DEGREE = 4096
MAX_NODES = 20_000
MAX_HEIGHT = 150
MAX_INDICES = 8
MAX_DERIVATIVES = 4

#: Function -> whether its argument is a formula.
_FUNCTIONS = dict.fromkeys(
    ("abs", "exp", "log", "sqrt", "E", "limit", "converges", "total", "whole", "integrable"), False
)
_FUNCTIONS |= dict.fromkeys(("indicator", "everywhere", "always", "infinitely_often"), True)
_SPECIAL = ("min", "max", "diff", "rate", "next", "first", "eigenvalue", "has_value", "eventually", "expected")
_TEMPORAL = (*OVER_ALL_ROUNDS, "next", "first", "total")
_FORMULAS = ("everywhere", "always", "infinitely_often", "converges", "whole", "integrable", "predictable")
_BINDERS = ("sum", "min", "max", "all", "any", "det", "matrix")


def is_formula(expr: Expr, vocabulary: Names) -> bool:
    if expr.op == "name":
        return vocabulary[expr.name].entry.is_formula
    if expr.is_call("next", "first", "at"):
        return is_formula(expr.args[0], vocabulary)
    logic = expr.op in (*COMPARISONS, *CONNECTIVES, "same", "before") or expr.is_bind("all", "any")
    return logic or expr.is_call(*_FORMULAS)


def _is_round(name: str, scope: Mapping[str, Index]) -> bool:
    return name in scope and scope[name].domain == ROUNDS


class NeedsOrbit(InputError):
    """The text reads the point in another round, and the setting does not follow an orbit."""


class Reader:
    """Reads expressions that share their free indices, which it collects in `free`.

    `own` holds the claim's variables and definitions, which shadow built-in names. `sets` maps the names of index
    sets, for a statement about arrays that is used on other sets.
    """

    def __init__(
        self,
        vocabulary: Names,
        free: Mapping[str, Index] | None = None,
        own: Mapping[str, Template] | None = None,
        sets: Mapping[str, str] | None = None,
        internal: bool = False,
        least_size: int = 2,
    ) -> None:
        self.vocabulary, self.free, self.own = vocabulary, dict(free or {}), own or {}
        self.internal, self.least_size = internal, least_size
        self.sets: dict[str, str] = dict(sets or vocabulary.setting.game_class.sets)
        self.binder_sets = {**self.sets, ROUNDS: ROUNDS} if internal else self.sets
        self.source = ""

    def read(self, source: str | Expr, formula: bool | None, indices: Iterable[str] = ()) -> Expr:
        """`formula` says whether a formula or a number is wanted; None takes either.

        `indices` are free even if they fill no slot, and then range over the rows.
        """
        self.source, parsed = (source, parse(source)) if isinstance(source, str) else (to_text(source), source)
        self._infer(parsed)
        self.free |= {name: Index(name, next(iter(self.sets.values()))) for name in indices if name not in self.free}
        expr = self._visit(parsed, self.free) if formula is None else self._as(formula, parsed, self.free)
        self._limit(expr)
        return expr

    def _fault(self, expr: Expr, message: str) -> InputError:
        return fault(self.source, expr.column, message)

    def _limit(self, expr: Expr) -> None:
        if tree.exceeds(expr, MAX_NODES, MAX_HEIGHT, MAX_DEGREE):
            raise self._fault(expr, "with its definitions and powers written out, this is too large")
        if any(len(part.free) > MAX_INDICES for part in expr.walk()):
            raise self._fault(expr, f"at most {MAX_INDICES} indices may be open at once")

    def _template(self, expr: Expr) -> Template:
        if expr.name in self.own:
            return self.own[expr.name]
        quantity = self.vocabulary.get(expr.name)
        if quantity and quantity.entry.is_partial and quantity.definition:
            return quantity.definition
        if quantity and (quantity.entry.about or self.internal):
            return Template(quantity.parameters, tree.name(expr.name, *quantity.parameters))
        kind, rule = self.vocabulary.setting.kind, self.vocabulary.setting.rule
        if missing := self.vocabulary.lacks(expr.name):
            raise self._fault(expr, f"{expr.name} needs {missing}; that was not shown for the rule {rule}")
        if kind and expr.name in ("regret", "normaliser"):
            self._require_orbit(expr)
        hint = suggestion(expr.name, [*self.own, *self.vocabulary.public()])
        if expr.name in OF_THE_DRAW:
            hint = "; it belongs to a rule that draws its actions, such as exponential-weights"
        elif expr.name in ("s", "gap", "gap_min", "gap_max") and kind:
            hint = f"; it belongs to one-population games, and this claim is about {kind} games"
        elif PLAYERS in self.sets and expr.name in ("x", "y", "x_star", "y_star", "A", "B", "c"):
            hint = "; with any number of players the strategies are z[a], and the payoffs U[a,b] and u[a]"
        elif expr.name in ("lambda", "epsilon"):
            hint = f"; write {expr.name[:3]}"
        elif expr.name[0] == "d" and expr.name[1:].isdigit() and kind:
            hint = "; the coefficients stop at d2 for a rule with memory, and at d40 otherwise"
        elif not kind:
            hint = hint or "; list it under variables, or give the claim a game"
        raise self._fault(expr, f"unknown name '{expr.name}'{hint}")

    def _infer(self, parsed: Expr) -> None:
        """Give each new free index the narrowest set among the slots that it fills."""
        found: dict[str, Index] = {}

        def visit(expr: Expr, bound: frozenset[str]) -> None:
            if expr.is_call("eigenvalue") and len(expr.args) == 2 and expr.args[1].indices:
                name, domain = expr.args[0].name, self.sets.get(expr.args[1].indices[0].domain)
                if domain and name not in bound and name not in self.free:
                    found.setdefault(name, Index(name, domain))
            if expr.op == "name" and expr.indices:
                for index, slot in zip(expr.indices, self._template(expr).parameters, strict=False):
                    known = found.get(index.name)
                    new = not index.fixed and index.name not in bound and index.name not in self.free
                    if new and index.name in ("n", "m") and index.name not in self.own:
                        raise self._fault(expr, f"{index.name} is a size; as a subscript it would mean every index")
                    if new and (known is None or known.domain == "actions"):
                        found[index.name] = Index(index.name, slot.domain)
            for arg in expr.args:
                visit(arg, bound | {index.name for index in expr.indices})

        visit(parsed, frozenset())
        self.free |= found

    def _as(self, formula: bool, parsed: Expr, scope: Mapping[str, Index]) -> Expr:
        return self._cast(formula, parsed, self._visit(parsed, scope))

    def _cast(self, formula: bool, parsed: Expr, expr: Expr) -> Expr:
        if is_formula(expr, self.vocabulary) == formula:
            return expr
        if formula:
            raise self._fault(parsed, "a comparison such as >= is needed here")
        return tree.call("indicator", expr)

    def _set_of(self, sort: str) -> str:
        return next((name for name in self.sets if self.sets[name] == sort), sort)

    def _index(self, expr: Expr, name: str, domain: str, scope: Mapping[str, Index]) -> Index:
        if name.isdigit() and domain == PLAYERS:
            least = self.vocabulary.setting.players or 2
            if not 1 <= int(name) <= least:
                raise self._fault(expr, f"no player {name} here: they count from 1, and there may be only {least}")
            return Index(name, domain)
        if name.isdigit():
            if domain == "actions" or not 1 <= int(name) <= self.least_size:
                reason = f"positions count from 1, and the least size is {self.least_size} (see sizes)"
                raise self._fault(
                    expr, f"no fixed index {name} here: {'use an index' if domain == 'actions' else reason}"
                )
            return Index(name, domain)
        if domain not in (scope[name].domain, "actions") or _is_round(name, scope):
            has, needs = self._set_of(scope[name].domain), self._set_of(domain)
            raise self._fault(expr, f"{name} ranges over {has}, but here it must range over {needs}")
        return scope[name]

    def _visit(self, expr: Expr, scope: Mapping[str, Index]) -> Expr:
        if expr.op == "name":
            if not expr.indices and _is_round(expr.name, scope):
                return Expr("call", (tree.name("t"),), "at", (scope[expr.name],))
            if (
                not expr.indices
                and expr.name in scope
                and expr.name not in self.own
                and not self.vocabulary.get(expr.name)
            ):
                raise self._fault(expr, f"the index {expr.name} can only be a subscript or be compared with an index")
            template = self._template(expr)
            if len(expr.indices) != len(template.parameters):
                raise self._fault(
                    expr, f"{expr.name} takes {len(template.parameters)} indices, not {len(expr.indices)}"
                )
            slots = zip(expr.indices, template.parameters, strict=True)
            return template.at(self._index(expr, index.name, slot.domain, scope) for index, slot in slots)
        if expr.op in ("same", "before"):  # from the tree of a rule
            return replace(expr, indices=tuple(scope[index.name] for index in expr.indices))
        if expr.is_bind("matrix"):
            raise self._fault(expr, "a matrix is no number; it can only stand inside eigenvalue(...)")
        if expr.op in ("bind", "call"):
            return self._binder(expr, scope) if expr.op == "bind" else self._call(expr, scope)
        if expr.op in COMPARISONS and (relation := self._between_indices(expr, scope)):
            return relation
        resolved = expr.map(lambda arg: self._as(expr.op in CONNECTIVES, arg, scope))
        return self._power(resolved) if expr.op == "^" else resolved

    def _between_indices(self, expr: Expr, scope: Mapping[str, Index]) -> Expr | None:
        if any(arg.args for arg in expr.args):
            return None
        names = [arg.name if arg.op == "name" and not arg.indices else to_text(arg) for arg in expr.args]
        domains = {scope[name].domain for name in names if name in scope}
        if not domains or ROUNDS in domains or not all(name in scope or name.isdigit() for name in names):
            return None
        if any(name in scope and (name in self.own or self.vocabulary.get(name)) for name in names) and any(
            name.isdigit() for name in names
        ):
            raise self._fault(expr, "this name is both an index and a quantity; rename the index")
        if expr.op not in ("==", "!=") if "actions" in domains else len(domains) > 1:
            sets = " and one of ".join(sorted(map(self._set_of, domains)))
            raise self._fault(expr, f"an index of {sets} cannot be compared like this")
        left, right = (scope.get(name) or self._index(expr, name, min(domains), scope) for name in names)
        pair = (right, left) if expr.op in (">", "<=") else (left, right)
        relation = Expr("same" if expr.op in ("==", "!=") else "before", indices=pair)
        return tree.node("not", relation) if expr.op in ("!=", "<=", ">=") else relation

    def _power(self, expr: Expr) -> Expr:
        base, exponent = expr.args
        value = self._constant(exponent)
        if value is None:
            return tree.call("power", base, exponent)
        terms = max(abs(value.numerator), value.denominator)
        if terms > MAX_DEGREE:
            raise self._fault(expr, f"an exponent must be a fraction with terms up to {MAX_DEGREE:,}")
        power = tree.node("^", base, tree.num(value))
        if terms <= MAX_POWER:
            return power
        if base.op == "num" and value.denominator == 1 and base.value:
            digits = terms * math.log10(max(abs(base.value.numerator), base.value.denominator))
            if digits <= MAX_DIGITS:
                return tree.num(base.value ** int(value))
        return tree.call("power", *power.args)

    def _constant(self, expr: Expr) -> Fraction | None:
        self._limit(expr)
        return tree.constant(expr)

    def _binder(self, expr: Expr, scope: Mapping[str, Index]) -> Expr:
        if expr.name not in _BINDERS:
            raise self._fault(expr, f"'{expr.name}' cannot range over indices{suggestion(expr.name, _BINDERS)}")
        for index in expr.indices:
            if index.domain not in (self.binder_sets if expr.name in ("all", "any") else self.sets):
                hint = suggestion(index.domain, self.sets) or f"; use {' or '.join(self.sets)}"
                raise self._fault(expr, f"unknown index set '{index.domain}'{hint}")
        bound = {index.name: Index(index.name, self.binder_sets[index.domain]) for index in expr.indices}
        if len(bound) != len(expr.indices):
            raise self._fault(expr, "an index is bound twice")
        square = len(bound) == 2 and len({index.domain for index in bound.values()}) == 1 and len(expr.args) == 1
        if expr.name in ("det", "matrix") and not square:
            raise self._fault(expr, f"{expr.name} needs two indices over one set, and no condition")
        inner = {**scope, **bound}
        body = self._as(expr.name in ("all", "any"), expr.args[0], inner)
        conditions = [self._as(True, condition, inner) for condition in expr.args[1:]]
        if conditions and expr.name in ("all", "any"):
            body, conditions = tree.node("implies" if expr.name == "all" else "and", *conditions, body), []
        return tree.bind(expr.name, bound.values(), body, *conditions)

    def _require_orbit(self, expr: Expr) -> None:
        setting = self.vocabulary.setting
        if not setting.rule.is_discrete:
            raise self._fault(expr, f"{expr.name} counts rounds, and a flow has none; use rate(...)")
        if not setting.follows_orbit:
            message = f"{expr.name} follows the orbit of one point, which a proof may do only if its claim does"
            raise NeedsOrbit(str(self._fault(expr, message)))

    def _derivative(self, expr: Expr, inner: Expr, by: Index) -> Expr:
        vocabulary = self.vocabulary
        self._limit(inner)
        if any(part.name.count("'") >= MAX_DERIVATIVES for part in inner.walk()):
            raise self._fault(expr, f"derivatives stop at order {MAX_DERIVATIVES}")
        if self.internal:
            return calculus.differentiate(vocabulary, inner, by)
        if any(is_formula(part, vocabulary) and "point" in vocabulary.varies(part) for part in inner.walk()):
            raise self._fault(expr, "a comparison that varies with the point has no derivative")
        if not vocabulary.setting.rule.has_no_kink:
            raise self._fault(expr, "this rule has abs, min, max or a comparison, and so may have no derivative")
        slope = calculus.differentiate(vocabulary, inner, by)
        # The term 0 * inner leaves the derivative without a value wherever the function has none.
        return (
            slope
            if definedness.defined(inner) == tree.TRUE
            else tree.node("+", slope, tree.node("*", tree.ZERO, inner))
        )

    def _rate(self, expr: Expr, inner: Expr) -> Expr:
        """By the chain rule."""
        if not self.vocabulary.get("velocity"):
            raise self._fault(expr, "rate needs a rule with a flow; for one in rounds, use next(...)")
        if "time" in self.vocabulary.varies(inner):
            raise self._fault(expr, "rate takes a quantity of the point, and this one varies with the round")
        action = Index("a'", self.sets["actions"])  # no text can hold this name
        slope = self._derivative(expr, inner, action)
        rate = tree.bind("sum", [action], tree.node("*", slope, tree.name("velocity", action)))
        regulariser = self.vocabulary.setting.regulariser
        if regulariser and not regulariser.is_steep:  # a strategy may leave its face, which no slope along it shows
            return tree.node("+", rate, tree.node("*", tree.ZERO, tree.call("log", tree.name("x_min"))))
        return rate

    def _everywhere(self, expr: Expr, inner: Expr) -> Expr:
        """A formula that reads p ranges over the points that have one."""
        vocabulary, rule = self.vocabulary, self.vocabulary.setting.rule
        if not (self.internal or rule.is_always_defined):
            raise self._fault(expr, f"everywhere needs a rule that has a value at every point; {rule} may have none")
        if finite := vocabulary.finite_payoffs(inner):
            inner = tree.node("implies", Reader(vocabulary).read(finite, True), inner)
        return replace(expr, args=(inner,))

    def _call(self, expr: Expr, scope: Mapping[str, Index]) -> Expr:
        vocabulary = self.vocabulary
        if expr.name in _TEMPORAL and len(expr.args) == 1:
            argument = self._visit(expr.args[0], scope)
            if "point" in vocabulary.varies(argument):
                self._require_orbit(expr)
            if expr.name in ("next", "first"):
                return vocabulary.shifted(expr.name, argument)
            return replace(expr, args=(self._cast(_FUNCTIONS[expr.name], expr.args[0], argument),))
        match expr.name, expr.args:
            case "min" | "max" | "sum", (_, _, *_):
                numbers = [self._as(False, arg, scope) for arg in expr.args]
                return tree.total(numbers) if expr.name == "sum" else replace(expr, args=tuple(numbers))
            case "log", (a, b):
                return tree.node("/", *(tree.call("log", self._as(False, part, scope)) for part in (a, b)))
            case "at", (Expr("name", _, index, ()), b) if _is_round(index, scope):
                return Expr("call", (self._visit(b, scope),), "at", (scope[index],))
            case "before", (a,) if self.internal and (named := self._as(False, a, scope)).op == "name":
                if "point" in vocabulary.varies(named):
                    self._require_orbit(expr)
                return replace(expr, args=(named,))
            case "power", (a, b) if self.internal:
                return self._power(tree.node("^", self._as(False, a, scope), self._as(False, b, scope)))
            case "sqrt", (a,):
                return tree.node("^", self._as(False, a, scope), tree.num(Fraction(1, 2)))
            case "diff", (a, Expr("name", _, "p", (_,)) as b) if "p" not in self.own:
                return self._derivative(expr, self._as(False, a, scope), self._visit(b, scope).indices[0])
            case "rate", (a,):
                return self._rate(expr, self._as(False, a, scope))
            case "eventually", (a,):
                fails = replace(expr, name="infinitely_often", args=(tree.node("not", a),))
                return tree.node("not", self._call(fails, scope))
            case "expected" | "predictable", _ if not vocabulary.setting.rule.draws:
                raise self._fault(expr, f"{expr.name} needs a rule that draws its actions, such as exponential-weights")
            case "expected", (a,):
                self._limit(inner := self._as(False, a, scope))
                return draws.expected(vocabulary, inner)
            case "predictable", (a,):
                return replace(expr, args=(self._as(False, a, scope),))
            case "has_value", (a,):
                return definedness.has_value(self._as(False, a, scope))
            case "eigenvalue", (Expr("name", _, index, ()), b) if b.is_bind("matrix") and index in scope:
                matrix = self._binder(b, scope)
                position = self._index(
                    expr, index, "actions" if matrix.indices[0].domain == "actions" else matrix.indices[0].domain, scope
                )
                return Expr("call", (matrix,), "eigenvalue", (position,))
            case "E" | "everywhere" | "integrable", _ if not vocabulary.setting.kind:
                raise self._fault(expr, f"{expr.name} needs a game")
            case "E" | "everywhere" | "integrable", _ if not vocabulary.setting.rule.is_on_simplex:
                raise self._fault(expr, f"{expr.name} needs strategies in the simplex, and this rule has a choice")
            case "E" | "integrable", _ if not vocabulary.get("h"):
                raise self._fault(expr, f"{expr.name} needs {vocabulary.lacks('h')}; that was not shown for this rule")
            case "everywhere", _ if vocabulary.setting.follows_orbit and not self.internal:
                raise self._fault(expr, "a claim along an orbit is about every start already, and has no everywhere")
            case "everywhere", (a,):
                return self._everywhere(expr, self._as(True, a, scope))
            case function, (a,) if function in _FUNCTIONS:
                return replace(expr, args=(self._as(_FUNCTIONS[function], a, scope),))
        known = [*_FUNCTIONS, *_SPECIAL, *_BINDERS]
        if expr.name in known:
            raise self._fault(expr, f"{expr.name} does not take these arguments")
        product = "; a product needs *" if expr.name in self.own or vocabulary.get(expr.name) else ""
        raise self._fault(expr, f"unknown function '{expr.name}'{product or suggestion(expr.name, known)}")
