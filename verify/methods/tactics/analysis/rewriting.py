"""A simpler expression of equal value, with the theorem that says so.

Recurrences are substituted, exp and log are taken apart by their laws, and quotients cancel, inside sums too. A law
whose side condition is not shown is not applied.
"""

import math
from fractions import Fraction
from functools import cache, partial
from itertools import combinations, permutations

from verify.algebra.polynomials import combine
from verify.claims.elaboration import HERE, NOW
from verify.kernel import theorems
from verify.kernel.monomials import DUMMY, Component, Monomial, Poly, indices_of
from verify.kernel.normal import over_sets
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ONE, ROUNDS, Expr, call, node
from verify.methods.tactics import derived, laws, terms
from verify.methods.tactics.laws import chained, left, right
from verify.methods.tactics.signs import Ask, Signs
from verify.methods.tactics.terms import Terms

MAX_PASSES = 8
#: exp(k a) is a product of k factors up to this k.
MAX_MULTIPLE = 8
#: The logarithm of a number is taken apart over these primes.
_PRIMES = (2, 3, 5, 7)
_HALF = tree.num(Fraction(1, 2))


class Rewriter:
    def __init__(self, writer: Terms, signs: Signs, ask: Ask) -> None:
        self.writer, self.normal, self.signs, self._ask = writer, writer.normal, signs, ask
        self.signature = writer.normal.signature
        self._infer = partial(laws.attempt, self.signature)
        #: A name's symbol, or a whole sum -> equations that give its value.
        self._values: dict[str | Component, list[Theorem]] = {}
        self._logarithms: list[Theorem] = []
        self._pending: set[Expr] = set()
        self.simplified, self._inside = cache(self._simplified), cache(self._one_pass)

    def learn(self, equation: Theorem) -> None:
        """Keeps an equation that gives a name, or a whole sum, a simpler value. A later round is less simple."""
        sides = [equation, laws.turned(equation)]
        for oriented in sorted(sides, key=lambda side: -_lateness(left(side))):
            value = self.normal(right(oriented))
            match list(self.normal(left(oriented)).items()):
                case [((component,), 1)] if set(terms.variables_of(right(oriented))) <= set(left(oriented).free):
                    atom, head = self.writer.component(component), component[0][0]
                    if atom.op == "name" and atom.name != "t" and _is_simpler(right(oriented), atom):
                        self._values.setdefault(head, []).append(chained(self._same(atom, left(oriented)), oriented))
                        return
                    if atom.is_bind("sum") and not terms.variables_of(atom) and value.keys() <= {()}:
                        self._values[component] = [chained(self._same(atom, left(oriented)), oriented)]
                        return

    def learn_logarithm(self, equation: Theorem) -> None:
        """Keeps an equation that gives the logarithm of a name a value."""
        self._logarithms.append(equation)
        self.forget()

    def forget(self) -> None:
        self.simplified.cache_clear()
        self._inside.cache_clear()

    def _same(self, a: Expr, b: Expr) -> Theorem:
        return self.writer.equation(a, b)

    def _simplified(self, expr: Expr) -> Theorem | None:
        """None if no law applies."""
        if expr in self._pending:
            return None
        self._pending.add(expr)
        result, current = None, expr
        try:
            for _ in range(MAX_PASSES):
                plain = self.writer.plain(current)
                if (step := self._inside(plain)) is None:
                    break
                step = chained(self._same(current, plain), step)
                result, current = chained(result, step) if result else step, right(step)
        finally:
            self._pending.remove(expr)
        return result

    def equal(self, a: Expr, b: Expr) -> Theorem | None:
        if not self.normal.difference(a, b):
            return self._same(a, b)
        step = self.simplified(node("-", a, b))
        if step is None or self.normal(right(step)):
            return None
        return self._infer("a - b == c and c == 0 implies a == b", step, self._same(right(step), tree.ZERO))

    def as_root(self, exponential: Expr) -> Theorem | None:
        """For exp(a / k), that its k-th power is exp(a)."""
        (share,) = exponential.args
        scales = list(self.normal(share).values())
        if len(scales) != 1 or not 1 < scales[0].denominator <= MAX_MULTIPLE:
            return None
        power = laws.reflexive(self.signature, exponential)
        for _ in range(scales[0].denominator - 1):
            split = laws.infer(self.signature, laws.EXP_OF_SUM, a=left(power).args[0], b=share)
            power = laws.infer(self.signature, "a == b and c == a * d implies c == b * d", power, split)
        return power

    # The parts of a plain form

    def _one_pass(self, expr: Expr) -> Theorem | None:
        if expr.op == "*" and (cancelled := self._cancelled(expr)):
            return cancelled
        if expr.op in ("+", "*"):
            return self._congruence(f"a {expr.op} c == b {expr.op} d", expr, [self._inside(arg) for arg in expr.args])
        if expr.op == "name" or expr.is_bind("sum"):
            return self._given_value(expr) or (self._in_sum(expr) if expr.args else self._by_rule(expr))
        if expr.is_bind("min", "max"):
            return self._in_extreme(expr)
        if expr.is_call("log") and (given := self._given_logarithm(expr)):
            return given
        if expr.is_call("log") and (apart := self._log_of_mixture_ratio(expr.args[0])):
            return chained(self._same(expr, left(apart)), apart)
        if expr.is_call("exp", "log", "abs", "min", "max") and len(expr.args) <= 2:
            law = f"{expr.name}(a) == {expr.name}(b)"
            if len(expr.args) == 2:
                law = f"{expr.name}(a, c) == {expr.name}(b, d)"
            steps = list(map(self._keeping_sign if expr.name == "log" else self._argument, expr.args))
            return self._congruence(law, expr, steps) or self._function(expr)
        if expr.is_call("power"):
            base, exponent = expr.args
            return self._infer("a > 0 implies a^b == exp(b * log(a))", self.signs.positive(base), b=exponent)
        if denominator := terms.denominator_of(expr):
            return self._reciprocal(denominator)
        if expr.op == "^" and expr.args[1] == _HALF and (inner := self.simplified(expr.args[0])):
            return self._infer(
                "a == b and a >= 0 implies sqrt(a) == sqrt(b)", inner, self.signs.not_negative(left(inner))
            )
        return None

    def _argument(self, expr: Expr) -> Theorem | None:
        """That of a function. An index that plays no part in it goes, since it would make the value another symbol."""
        step, plain = self.simplified(expr), self.writer.plain(expr)
        if step is None and len(over_sets(plain.free)) < len(over_sets(expr.free)):
            return self._same(expr, plain)
        return step

    def _keeping_sign(self, expr: Expr) -> Theorem | None:
        """The argument of log or of a reciprocal. Its simpler form may no longer show that it is positive."""
        step, plain = self._argument(expr), self.writer.plain(expr)
        if step and (plain.is_bind("sum") or expr.is_bind("sum")) and (sign := self.signs.positive(expr)):
            self.signs.learn(laws.carried(sign, step))
        return step

    def _congruence(self, law: str, expr: Expr, steps: list[Theorem | None]) -> Theorem | None:
        if not any(steps):
            return None
        equations = [step or laws.reflexive(self.signature, arg) for step, arg in zip(steps, expr.args, strict=True)]
        premises = " and ".join(["a == b", "c == d"][: len(steps)])
        return self._infer(f"{premises} implies {law}", *equations)

    def _given_value(self, expr: Expr) -> Theorem | None:
        match list(self.normal(expr)):
            case [(component,)]:
                for equation in self._values.get(component if expr.args else component[0][0], ()):
                    pairs = [] if expr.args else list(zip(left(equation).indices, expr.indices, strict=True))
                    if any(old.domain != new.domain for old, new in pairs):  # it is about the other player
                        continue
                    there = terms.placed(equation, dict(pairs))
                    if not self.normal.difference(left(there), expr):
                        return chained(self._same(expr, left(there)), there)
        return None

    def _given_logarithm(self, expr: Expr) -> Theorem | None:
        for equation in self._logarithms if expr.args[0].op == "name" else ():
            pairs = list(zip(left(equation).args[0].indices, expr.args[0].indices, strict=False))
            if all(old.domain == new.domain for old, new in pairs):
                there = terms.placed(equation, dict(pairs))
                if not self.normal.difference(left(there), expr):
                    return chained(self._same(expr, left(there)), there)
        return None

    def _by_rule(self, name: Expr) -> Theorem | None:
        """The next value of a name that the rule ties to the present one."""
        for law in tree.conjuncts(self.signature.axioms(name)):
            if law.op == "==" and law.args[0] == name and any(index.ahead for index in name.indices):
                return self._ask(law, [])
        return None

    def _in_sum(self, expr: Expr) -> Theorem | None:
        each = self._inside(expr.args[0])
        return each and theorems.termwise("sum", derived.for_all(expr.indices, each))

    def _in_extreme(self, expr: Expr) -> Theorem | None:
        if len(expr.args) > 1 or any(index.domain == "actions" for index in expr.indices):
            return None
        variables = terms.new_variables(expr.indices, expr.free)
        if (each := self.simplified(tree.Template(expr.indices, expr.args[0]).at(variables))) is None:
            return None
        goal = node("==", expr, tree.bind(expr.name, variables, right(each)))
        return self._ask(goal, [derived.for_all(variables, each)])

    def _cancelled(self, product: Expr) -> Theorem | None:
        """A factor against its reciprocal, or the square of a root or of an absolute value."""
        factors = tree.factors(product)
        for first, second in combinations(range(len(factors)), 2):
            a, b = factors[first], factors[second]
            if pair := self._pair(a, b) or self._pair(b, a):
                rest = terms.multiplied([factor for k, factor in enumerate(factors) if k not in (first, second)])
                scaled = laws.infer(self.signature, "a == b implies a * c == b * c", pair, c=rest)
                return chained(self._same(product, left(scaled)), scaled)
        return self._cancelled_under_weight(product) or self._round_over_round(product)

    def _round_over_round(self, product: Expr) -> Theorem | None:
        """t / (t + c) is 1 - c / (t + c), so that a sum such as t / (t + 1) + 1 / (t + 1) cancels too."""
        factors = tree.factors(product)
        for round_, inverse in permutations(factors, 2):
            if round_.op != "name" or round_.name != "t" or not (denominator := terms.denominator_of(inverse)):
                continue
            if (shift := self.normal.difference(denominator, round_)).keys() == {()}:
                factors.remove(round_)
                factors.remove(inverse)
                law = "b == a + d and b != 0 implies a * (1 / b) * c == (1 - d * (1 / b)) * c"
                same = self._same(denominator, node("+", round_, tree.num(shift[()])))
                step = self._infer(law, same, self.signs.not_zero(denominator), c=terms.multiplied(factors))
                return step and chained(self._same(product, left(step)), step)
        return None

    def _cancelled_under_weight(self, product: Expr) -> Theorem | None:
        """A denominator may vanish where a weight at the same indices does."""
        factors = tree.factors(product)
        for inverse in factors:
            denominator = terms.denominator_of(inverse)
            if denominator is None or (name := self.writer.plain(denominator)).op != "name" or name not in factors:
                continue
            rest = list(factors)
            rest.remove(name)
            rest.remove(inverse)
            for weight in (each for each in rest if each.op == "name" and over_sets(each.free) == over_sets(name.free)):
                if either := self._ask(node("or", node("==", weight, tree.ZERO), node("!=", name, tree.ZERO)), []):
                    rest.remove(weight)
                    law = "a == 0 or b != 0 implies a * c * b * (1 / b) == a * c"
                    step = laws.infer(self.signature, law, either, c=terms.multiplied(rest))
                    return chained(self._same(product, left(step)), step)
        return None

    def _pair(self, a: Expr, b: Expr) -> Theorem | None:
        denominator = terms.denominator_of(b)
        if denominator and not self.normal.difference(a, denominator):
            return self._infer("a != 0 implies a * (1 / a) == 1", self.signs.not_zero(denominator))
        if a == b and a.is_call("abs"):
            return self._infer("abs(a) * abs(a) == a * a", a=a.args[0])
        if a == b and a.op == "^" and a.args[1] == _HALF:
            return self._infer("a >= 0 implies sqrt(a) * sqrt(a) == a", self.signs.not_negative(a.args[0]))
        return None

    # Functions of an argument that is simple already

    def _function(self, expr: Expr) -> Theorem | None:
        if expr.is_call("abs"):
            return self._absolute(expr.args[0])
        step = (
            self._exp(expr.args[0]) if expr.is_call("exp") else self._log(expr.args[0]) if expr.is_call("log") else None
        )
        return step and chained(self._same(expr, left(step)), step)

    def _factored(self, poly: Poly) -> list[Expr]:
        """A number, the components that every term has, and the rest. A constant term keeps the numbers inside."""
        common = terms.common_part(poly)
        rest = {terms.without(monomial, common): scale for monomial, scale in poly.items()}
        scale = Fraction(1)
        if poly and (len(rest) == 1 or () not in rest):
            top = math.gcd(*(value.numerator for value in rest.values()))
            scale = Fraction(top, math.lcm(*(value.denominator for value in rest.values())))
        factors = [tree.num(scale), *self.writer.factors(common), self.writer.written(combine([(1 / scale, rest)]))]
        return [factor for factor in factors if factor != ONE]

    def _absolute(self, arg: Expr) -> Theorem | None:
        for side, law in ((arg, "a >= 0 implies abs(a) == a"), (node("neg", arg), "-a >= 0 implies abs(a) == -a")):
            if self.signs.is_stated(side):
                return self._infer(law, self.signs.not_negative(side))
        factors = self._factored(self.normal(arg))
        signed = [factor for factor in factors if (factor == factors[0] or len(self.normal(factor)) == 1)]
        outside = [factor for factor in signed if len(self.normal(factor)) == 1 and self.signs.not_negative(factor)]
        rest = terms.multiplied([factor for factor in factors if factor not in outside])
        sign = self.signs.not_negative(terms.multiplied(outside))
        if not factors or self.normal(rest).keys() <= {()}:
            size = abs(self.normal(rest).get((), Fraction(0)))
            law = "a >= 0 and b == a * c and abs(c) == d implies abs(b) == a * d"
            value = self._ask(node("==", call("abs", rest), tree.num(size)), [])
            return self._infer(law, sign, self._same(arg, node("*", terms.multiplied(outside), rest)), value)
        if not outside:
            return None
        law = "a >= 0 and b == a * c implies abs(b) == a * abs(c)"
        return self._infer(law, sign, self._same(arg, node("*", terms.multiplied(outside), rest)))

    def _reciprocal(self, arg: Expr) -> Theorem | None:
        step = self._keeping_sign(arg)
        factors = self._factored(self.normal(arg))
        if step is None and len(factors) > 1:
            step = self._same(arg, terms.multiplied(factors))
        if step:
            return self._infer("a == b and a != 0 implies 1 / a == 1 / b", step, self.signs.not_zero(arg))
        if factors and (inner := terms.denominator_of(factors[0])):
            law = "a == 1 / b and b != 0 implies 1 / a == b"
            return self._infer(law, self._same(arg, factors[0]), self.signs.not_zero(inner))
        return None

    def _exp(self, arg: Expr) -> Theorem | None:
        poly = self.normal(arg)
        if len(poly) > 1 and self._is_the_move(arg):
            return None
        (monomial, scale), *others = sorted(poly.items()) or [((), Fraction(0))]
        if apart := {other: value for other, value in others if not self._are_one_payoff(monomial, other)}:
            first = {other: value for other, value in poly.items() if other not in apart}
            return self._infer(laws.EXP_OF_SUM, a=self.writer.written(first), b=self.writer.written(apart))
        if scale < 0:
            return self._infer(laws.EXP_OF_NEGATIVE, a=self.writer.written(combine([(-1, poly)])))
        if others:
            return None
        if 1 < scale.numerator <= MAX_MULTIPLE:
            unit = Fraction(1, scale.denominator)
            return self._infer(
                laws.EXP_OF_SUM, a=self.writer.term(monomial, unit), b=self.writer.term(monomial, scale - unit)
            )
        if scale == _HALF.value and (whole := self.writer.term(monomial)).is_call("log"):
            return self._infer(laws.EXP_OF_HALF_LOG, self.signs.positive(whole.args[0]))
        inner = self.writer.term(monomial, scale)
        return self._infer(laws.EXP_OF_LOG, self.signs.positive(inner.args[0])) if inner.is_call("log") else None

    def _is_the_move(self, exponent: Expr) -> bool:
        """The lemmas on a softmax take it whole."""
        actions = over_sets(exponent.free)
        if not self.signature.setting.follows_orbit or len(actions) != 1 or actions[0].domain == "players":
            return False
        return not self.normal.difference(exponent, tree.name("move", *actions, NOW, HERE))

    def _are_one_payoff(self, first: Monomial, second: Monomial) -> bool:
        """With any number of players a payoff is several sums, which are of no use apart."""
        outlines = []
        for monomial in (first, second):
            free = {index for part in monomial for index in indices_of(part) if DUMMY not in index.name}
            outlines.append(
                (free, [part for part in monomial if not indices_of(part)], any(map(terms.is_sum, monomial)))
            )
        return "players" in self.signature.sets and outlines[0] == outlines[1]

    def _log(self, arg: Expr) -> Theorem | None:
        factors = self._factored(self.normal(arg))
        positive = [factor for factor in factors if self.signs.positive(factor)]
        if len(factors) > 1 and positive:
            taken = positive[: max(len(positive) // 2, 1)]
            for factor in taken:
                factors.remove(factor)
            return self._log_of_product(arg, terms.multiplied(taken), terms.multiplied(factors))
        if len(factors) != 1 or not positive:
            return None
        (single,) = factors
        if single.op == "num":
            return self._log_of_number(single.value)
        if single.is_call("exp"):
            return self._infer(laws.LOG_OF_EXP, a=single.args[0])
        if inner := terms.denominator_of(single):
            return self._infer(laws.LOG_OF_RECIPROCAL, self.signs.positive(inner))
        if single.op == "^" and single.args[1] == _HALF:
            return self._infer(laws.LOG_OF_ROOT, self.signs.positive(single.args[0]))
        return None

    def _log_of_mixture_ratio(self, arg: Expr) -> Theorem | None:
        """A sum of entries over one of them. Once that had cancelled, the sum would no longer show."""
        if arg.op != "/" or not over_sets(arg.args[1].free) or len(self.normal(arg.args[0])) < 2:
            return None
        if arg.args[1].op != "name" or arg.args[1] not in arg.args[0].walk():
            return None
        return self._infer(laws.LOG_OF_QUOTIENT, *map(self.signs.positive, arg.args))

    def _log_of_product(self, whole: Expr, a: Expr, b: Expr) -> Theorem | None:
        first, second = self.signs.positive(a), self.signs.positive(b)
        if second is None and (product := self.signs.positive(whole)):
            product = laws.carried(product, self._same(whole, node("*", a, b)))
            second = self._infer("a > 0 and a * b > 0 implies b > 0", first, product)
        return self._infer(laws.LOG_OF_PRODUCT, first, second)

    def _log_of_number(self, value: Fraction) -> Theorem | None:
        if value.numerator == 1:
            return self._infer(laws.LOG_OF_RECIPROCAL, self.signs.positive(tree.num(value.denominator)))
        divisors = [Fraction(1, value.denominator), *(Fraction(p) for p in _PRIMES if value.numerator % p == 0)]
        if (root := math.isqrt(value.numerator)) ** 2 == value.numerator:
            divisors.insert(0, Fraction(root))
        for divisor in divisors:
            if divisor not in (1, value):
                return self._log_of_product(tree.num(value), tree.num(divisor), tree.num(value / divisor))
        return None


def _lateness(expr: Expr) -> int:
    """Round 0 counts as later than the present one, since its values are given."""
    rounds = [index for part in expr.walk() for index in part.indices if index.domain == ROUNDS]
    return max((2 * index.ahead + index.fixed for index in rounds), default=0) if expr.op == "name" else -1


def _is_simpler(value: Expr, name: Expr) -> bool:
    """Whether the value holds the name in other rounds alone, and none of them later."""
    namesakes = [part for part in value.walk() if part.op == "name" and part.name == name.name]
    return all(_lateness(part) < _lateness(name) or _lateness(part) % 2 > _lateness(name) for part in namesakes)
