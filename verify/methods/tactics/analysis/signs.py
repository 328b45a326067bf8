"""The sign of an expression from its form. The solver is asked where the form says nothing."""

from collections import Counter
from collections.abc import Callable
from functools import cache

from verify.kernel import theorems
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ONE, ZERO, Expr, Index, node
from verify.methods.tactics import derived
from verify.methods.tactics.analysis import laws, terms
from verify.methods.tactics.analysis.terms import Terms

#: A quick try at a formula, from the short hypotheses and these further theorems.
Ask = Callable[[Expr, list[Theorem]], Theorem | None]
#: A longer expression is not put to the solver.
MAX_NODES = 60


class Signs:
    def __init__(self, writer: Terms, ask: Ask, stated: list[Theorem]) -> None:
        """`stated` are comparisons with 0."""
        self.writer, self.signature, self._ask = writer, writer.normal.signature, ask
        self._stated = {(self._key(laws.left(theorem)), laws.relation_of(theorem)): theorem for theorem in stated}
        self._of = cache(self._sign)

    def positive(self, expr: Expr) -> Theorem | None:
        return self._of(expr, ">")

    def not_negative(self, expr: Expr) -> Theorem | None:
        return self._of(expr, ">=")

    def not_zero(self, expr: Expr) -> Theorem | None:
        if positive := self.positive(expr):
            return self._infer("a > 0 implies a != 0", positive)
        return self._of(expr, "!=")

    def _key(self, expr: Expr) -> object:
        return frozenset(self.writer.normal(expr).items())

    def _infer(self, law: str, *premises: Theorem | None, **given: Expr) -> Theorem | None:
        known = [premise for premise in premises if premise]
        return laws.infer(self.signature, law, *known, **given) if len(known) == len(premises) else None

    def _as(self, expr: Expr, sign: Theorem | None) -> Theorem | None:
        """The sign, for another tree with the same normal form."""
        if sign is None or laws.left(sign) == expr:
            return sign
        return laws.carried(sign, self.writer.equation(laws.left(sign), expr))

    def _sign(self, expr: Expr, relation: str) -> Theorem | None:
        goal, poly = node(relation, expr, ZERO), self.writer.normal(expr)
        if poly.keys() <= {()}:
            return theorems.normal_form(self.writer.normal, goal) if self.writer.normal(goal) else None
        if stated := self._stated.get((self._key(expr), relation)):
            return self._as(expr, stated)
        if relation == ">=" and (stated := self._stated.get((self._key(expr), ">"))):
            return self._infer("a > 0 implies a >= 0", self._as(expr, stated))
        if relation != "!=":
            if theorem := self._by_form(expr, relation):
                return theorem
            if (plain := self.writer.written(poly)) != expr and self._is_simpler(expr, plain):
                return self._as(expr, self._of(plain, relation))
        parts = list(expr.walk())
        if len(parts) > MAX_NODES or (expr.op == "*" and terms.variables_of(expr)):
            return None
        calls = dict.fromkeys(part for part in parts if part.is_call("exp") and set(part.free) <= set(expr.free))
        return self._ask(goal, [theorem for part in calls if (theorem := self.positive(part))])

    def _is_simpler(self, expr: Expr, plain: Expr) -> bool:
        """A plain form is its own, and a name that unfolds into many terms is better left to its axioms."""
        is_short = len(self.writer.normal(expr)) <= (1 if expr.op == "name" else 6)
        return is_short and self.writer.plain(plain) == plain

    def _by_form(self, expr: Expr, relation: str) -> Theorem | None:
        match expr.op, expr.name, expr.args:
            case "*", _, _:
                return self._product(expr, relation)
            case "/", _, (a, b) if top := self._of(a, relation):
                return self._infer(f"a {relation} 0 and b > 0 implies a / b {relation} 0", top, self.positive(b))
            case "^", _, (a, b):
                return self._power(expr, a, b, relation)
            case "+", _, (a, b) if (first := self.not_negative(a)) and (second := self.not_negative(b)):
                if relation == ">=":
                    return self._infer("a >= 0 and b >= 0 implies a + b >= 0", first, second)
                strict = self._infer("a > 0 and b >= 0 implies a + b > 0", self.positive(a), second)
                return strict or self._infer("a >= 0 and b > 0 implies a + b > 0", first, self.positive(b))
            case "call", "exp", (a,):
                strict = self._infer(laws.EXP_POSITIVE, a=a)
                return strict if relation == ">" else self._infer("a > 0 implies a >= 0", strict)
            case "call", "log", (a,):
                law = laws.LOG_POSITIVE if relation == ">" else laws.LOG_NOT_NEGATIVE
                return self._infer(law, self._of(node("-", a, ONE), relation))
            case "call", "abs", (a,) if relation == ">=":
                return self._infer("abs(a) >= 0", a=a)
            case "bind", "sum", (_,) if all(index.domain != "actions" for index in expr.indices):
                return self._sum(expr, relation)
        return None

    def _product(self, expr: Expr, relation: str) -> Theorem | None:
        """Equal factors count as a square."""
        parts = []
        for factor, times in Counter(tree.factors(expr)).items():
            if relation == ">":
                parts += [self.positive(factor)] * times
            else:
                parts += [self._infer("a * a >= 0", a=factor)] * (times // 2)
                parts += [self.not_negative(factor)] if times % 2 else []
            if None in parts:
                return None
        result = parts[0]
        for part in parts[1:]:
            result = self._infer(f"a {relation} 0 and b {relation} 0 implies a * b {relation} 0", result, part)
        return self._as(expr, result)

    def _power(self, expr: Expr, base: Expr, exponent: Expr, relation: str) -> Theorem | None:
        power = exponent.value
        if power.denominator > 1:
            sign = self._of(base, relation if power > 0 else ">")
            premise = f"a {relation if power > 0 else '>'} 0"
            return self._as(expr, self._infer(f"{premise} implies a^({power}) {relation} 0", sign))
        if power < 0:
            return self._as(expr, self._of(terms.reciprocal(node("^", base, tree.num(-power))), relation))
        return self._as(expr, self._of(terms.multiplied([base] * int(power)), relation))

    def _sum(self, expr: Expr, relation: str) -> Theorem | None:
        variables = terms.new_variables(expr.indices, expr.free)
        term = tree.Template(expr.indices, expr.args[0]).at(variables)
        if each := self._of(term, relation):
            return self._as(expr, summed(self.writer, variables, each))
        return self._as(expr, self._weighted(variables, term)) if relation == ">" else None

    def _weighted(self, variables: tuple[Index, ...], term: Expr) -> Theorem | None:
        """Positive terms with weights that are not negative, and not all 0, are at least their least."""
        factors = tree.factors(term)
        value = terms.multiplied([factor for factor in factors if self.positive(factor)])
        weight = terms.multiplied([factor for factor in factors if not self.positive(factor)])
        each_value, each_weight = self.positive(value), self.not_negative(weight)
        if value == ONE or not each_value or not each_weight:
            return None
        if not (total := self.positive(tree.bind("sum", variables, weight))):
            return None
        apart = tuple(map(tree.fresh, variables))
        least = tree.bind("min", apart, tree.Template(variables, value).at(apart))
        is_positive = self._ask(node(">", least, ZERO), [terms.closed(each_value)])
        is_least = self._ask(node(">=", node("-", value, least), ZERO), [])
        each = self._infer("a >= 0 and b >= 0 implies a * b >= 0", each_weight, is_least)
        if each is None:
            return None
        law = "a > 0 and b > 0 and c >= 0 implies a * b + c > 0"
        return self._infer(law, is_positive, total, summed(self.writer, variables, each))


def summed(writer: Terms, variables: tuple[Index, ...], each: Theorem) -> Theorem:
    """From a term's comparison with 0, that of its sum."""
    if not variables:
        return each
    sums, relation = theorems.termwise("sum", derived.for_all(variables, each)), laws.relation_of(each)
    law = f"a {relation} b and b == 0 implies a {relation} 0"
    return laws.infer(each.signature, law, sums, writer.equation(laws.right(sums), ZERO))
