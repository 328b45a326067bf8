"""The sign of an expression from its form: sums, products and quotients of what is not negative, and even powers.

Each rule of signs is a law that is proved once and then instantiated, so the solver never sees a square multiplied
out. It is asked only where the form says nothing.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial, reduce

from verify.kernel import theorems
from verify.kernel.normal import Normaliser, blocks, over_sets
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import MOMENTS, ONE, ZERO, Expr, Index, alike, node
from verify.methods.tactics import derived, laws, terms
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.solving import Effort

LINEAR = Effort(4, 0, products=False, nonlinear=False)
#: The later stages use "for every" at an index of their own, which a formula without indices may need.
THOROUGH = LINEAR._replace(stages=None)
_NEGATED = {"<": ">=", "<=": ">", ">=": "<", ">": "<="}

#: A quick try at a formula, with these further theorems.
Ask = Callable[[Expr, list[Theorem]], Theorem | None]
Ways = Iterator[Theorem | None]


def as_sign(formula: Expr) -> tuple[Expr, str] | None:
    """A comparison as a quantity, and how that compares with 0: ">=", ">" or "=="."""
    if formula.op == "not" and formula.args[0].op in _NEGATED:
        formula = node(_NEGATED[formula.args[0].op], *formula.args[0].args)
    if formula.op not in (*_NEGATED, "=="):
        return None
    large, small = formula.args[::-1] if formula.op[0] == "<" else formula.args
    return large if small == ZERO else node("-", large, small), formula.op.replace("<", ">")


class Signs:
    def __init__(self, normal: Normaliser, ask: Ask, stated: Iterable[Theorem] = ()) -> None:
        self.normal, self.signature, self._ask = normal, normal.signature, ask
        self._stated: dict[object, Theorem] = {}
        for theorem in stated:
            self.learn(theorem)
        self._infer = partial(laws.attempt, self.signature)
        #: The theorem that an expression is ">", ">=", "==" or "!=" 0.
        self.of = cache(self._sign)

    def learn(self, sign: Theorem) -> None:
        """A comparison with 0, which is then recognised by its normal form."""
        self._stated[self._key(laws.left(sign)), laws.relation_of(sign)] = sign

    def is_stated(self, expr: Expr) -> bool:
        """Whether a premise says in so many words that it is not negative."""
        return any((self._key(expr), relation) in self._stated for relation in (">", ">="))

    def positive(self, expr: Expr) -> Theorem | None:
        return self.of(expr, ">")

    def not_negative(self, expr: Expr) -> Theorem | None:
        return self.of(expr, ">=")

    def not_zero(self, expr: Expr) -> Theorem | None:
        return self._infer("a > 0 implies a != 0", self.positive(expr)) or self.of(expr, "!=")

    def asked(self, formula: Expr) -> Theorem | None:
        """The solver is told the signs of the formula's exponentials, and those under its roots and fraction bars."""
        signs = []
        for part in dict.fromkeys(_outside_binders(formula)):
            if part.op == "/" and tree.constant(part.args[1]) is None:
                signs.append(self.positive(part.args[1]))
            elif part.op == "^" and part.args[1].value.denominator > 1:
                signs.append(self.not_negative(part.args[0]))
            elif part.is_call("exp"):
                signs.append(self._infer(laws.EXP_POSITIVE, a=part.args[0]))
            elif part.op == "-" and ONE in part.args:
                signs += [self._infer(laws.EXP_BESIDE_ONE, a=arg.args[0]) for arg in part.args if arg.is_call("exp")]
        return self._ask(formula, list(filter(None, signs)))

    def _key(self, expr: Expr) -> object:
        return frozenset(self.normal(terms.standard(expr)).items())

    def _sign(self, expr: Expr, relation: str) -> Theorem | None:
        goal = node(relation, expr, ZERO)
        if tree.constant(expr) is not None:
            return theorems.normal_form(self.normal, goal) if self.normal(goal) else None
        if self._stated and (stated := self._as_stated(expr, relation)):
            return stated
        if relation == "==":
            return next(filter(None, self._zero(expr)), None)
        ways = () if relation == "!=" else self._by_form(expr, relation)
        return next(filter(None, ways), None) or self.asked(goal)

    def _as_stated(self, expr: Expr, relation: str) -> Theorem | None:
        stated = self._stated.get((self._key(expr), relation))
        if stated is None and relation == ">=":
            stated = self._infer("a > 0 implies a >= 0", self._stated.get((self._key(expr), ">")))
        if stated is None:
            return None
        places = dict(zip(terms.variables_of(stated.conclusion), terms.variables_of(expr), strict=False))
        return laws.respelt(self.normal, terms.placed(stated, places), expr)

    def _by(self, conclusion: str, expr: Expr, *relations: str) -> Theorem | None:
        """A law whose premises are these signs of the operands. An empty one asks for nothing."""
        signs, premises = [], []
        for name, operand, relation in zip("ab", expr.args, relations, strict=False):
            if relation:
                if (premise := self.of(operand, relation)) is None:
                    return None
                signs.append(f"{name} {relation} 0")
                premises.append(premise)
        operands = dict(zip("ab", expr.args, strict=False))
        return self._infer(f"{' and '.join(signs)} implies {conclusion}", *premises, **operands)

    def _zero(self, expr: Expr) -> Ways:
        if expr.op == "*":
            yield self._by("a * b == 0", expr, "==", "")
            if any(part.is_call("abs", "min", "max", "indicator") for part in expr.args[0].walk()):
                either = self.asked(node("or", *(node("==", factor, ZERO) for factor in expr.args)))
                yield self._infer("a == 0 or b == 0 implies a * b == 0", either)
        if expr.op == "+" and expr.args[1].op in ("*", "bind"):
            yield self._by("a + b == 0", expr, "==", "==")
        if expr.is_bind("sum") and expr.args[0].op == "*":
            yield self._termwise(expr, "==")
        yield self.asked(node("==", expr, ZERO))
        if expr.op == "+":
            yield self._by("a + b == 0", expr, "==", "==")
        if expr.op == "*":
            yield self._by("a * b == 0", expr, "", "==")

    def _by_form(self, expr: Expr, relation: str) -> Ways:
        is_strict = relation == ">"
        match expr.name or expr.op, expr.args:
            case "+", _:
                for signs in ((">=", ">"), (">", ">=")) if is_strict else ((">=", ">="),):
                    yield self._by(f"a + b {relation} 0", expr, *signs)
            case "*", _:
                yield from [self._by("a * b > 0", expr, ">", ">")] if is_strict else self._product(expr)
            case "/", _:
                yield self._by(f"a / b {relation} 0", expr, relation, ">")
            case "^", (base, exponent):
                power = f"a^({exponent.value}) {relation} 0"
                if _is_square(expr) and not is_strict:
                    yield self._infer(power, a=base)
                yield self._by(power, expr, relation if exponent.value > 0 else ">")
            case "exp", (a,):
                strict = self._infer(laws.EXP_POSITIVE, a=a)
                yield strict if is_strict else self._infer("a > 0 implies a >= 0", strict)
            case "log", (a,):
                law = laws.LOG_POSITIVE if is_strict else laws.LOG_NOT_NEGATIVE
                yield self._infer(law, self.of(node("-", a, ONE), relation))
            case "neg", (a,) if a.is_call("log") and not is_strict:
                (inner,) = a.args
                below = self.positive(inner) and self.not_negative(node("-", ONE, inner))
                yield self._infer(laws.LOG_NOT_POSITIVE, self.positive(inner), below)
            case "abs", (a,) if not is_strict:
                yield self._infer("abs(a) >= 0", a=a)
            case "sum", (_, *_):
                yield self._termwise(expr, relation)
                yield self._weighted(expr) if is_strict else None

    def _product(self, expr: Expr) -> Ways:
        """That it is not negative."""
        first, second = expr.args
        factors = Counter(tree.factors(expr))
        if max(factors.values()) > 1:  # equal factors count as a square
            signs = [self.not_negative(factor) for factor, times in factors.items() if times % 2]
            signs += [self._infer("a * a >= 0", a=factor) for factor in factors for _ in range(factors[factor] // 2)]
            whole = reduce(partial(self._infer, "a >= 0 and b >= 0 implies a * b >= 0"), signs)
            yield whole and laws.respelt(self.normal, whole, expr)
        if not _is_square(second):
            yield self._by("a * b >= 0", expr, "==", "")
        yield self._by("a * b >= 0", expr, ">=", ">=")
        if first.is_call("indicator"):
            either = self.asked(node("or", node("==", first, ZERO), node(">=", second, ZERO)))
            yield either and self._infer(
                "(a == 0 or b >= 0) and a >= 0 implies a * b >= 0", either, self.not_negative(first)
            )

    def _termwise(self, total: Expr, relation: str) -> Theorem | None:
        term = terms.summand(total)
        cases = []
        for block in blocks(total.indices):
            variables = terms.new_variables(block.values(), total.free)
            if (each := self.of(term.at(variables), relation)) is None:
                return None
            cases.append((variables, each))
        goal = tree.bind("all", total.indices, node(relation, term.body, ZERO))
        sign = _sum_of(self.normal, theorems.generalise(self.signature, goal, tuple(cases)))
        return laws.respelt(self.normal, sign, total)

    def _weighted(self, total: Expr) -> Theorem | None:
        """Positive terms with weights that are not negative, and not all 0, are at least their least."""
        if any(index.domain == "actions" for index in total.indices):
            return None
        variables = terms.new_variables(total.indices, total.free)
        factors = tree.factors(terms.summand(total).at(variables))
        value = terms.multiplied([factor for factor in factors if self.positive(factor)])
        weight = terms.multiplied([factor for factor in factors if not self.positive(factor)])
        each_value, each_weight = self.positive(value), self.not_negative(weight)
        if value == ONE or not each_value or not each_weight:
            return None
        if not (weights := self.positive(tree.bind("sum", variables, weight))):
            return None
        apart = tuple(map(tree.fresh, variables))
        least = tree.bind("min", apart, tree.Template(variables, value).at(apart))
        is_positive = self._ask(node(">", least, ZERO), [derived.for_all(variables, each_value)])
        is_least = self._ask(node(">=", node("-", value, least), ZERO), [])
        each = self._infer("a >= 0 and b >= 0 implies a * b >= 0", each_weight, is_least)
        law = "a > 0 and b > 0 and c >= 0 implies a * b + c > 0"
        sign = each and self._infer(law, is_positive, weights, summed(self.normal, variables, each))
        return sign and laws.respelt(self.normal, sign, total)


def summed(normal: Normaliser, variables: tuple[Index, ...], each: Theorem) -> Theorem:
    """From a term's comparison with 0, that of its sum."""
    return _sum_of(normal, derived.for_all(variables, each)) if variables else each


def _sum_of(normal: Normaliser, for_all: Theorem) -> Theorem:
    sums = theorems.termwise("sum", for_all)
    relation, vanishes = laws.relation_of(sums), theorems.normal_form(normal, node("==", laws.right(sums), ZERO))
    return laws.infer(sums.signature, f"a {relation} b and b == 0 implies a {relation} 0", sums, vanishes)


def _outside_binders(expr: Expr) -> Iterator[Expr]:
    yield expr
    for arg in () if expr.op == "bind" else expr.args:
        yield from _outside_binders(arg)


# The step of the kind `signs`


def prove(context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
    """A comparison, from the form of the difference of its sides and linear arithmetic.

    An equation `difference == E` or `M * difference == E` among the known ones puts E in its place.
    """
    sign = as_sign(goal)
    if sign is None or goal.op == "not":
        return context.arithmetic(goal, local)
    quantity, relation = sign
    identities = {theorem: found for theorem in context.known if (found := _identity(theorem, quantity))}
    context = context.knowing(theorem for theorem in context.known if theorem not in identities)
    signs = Signs(context.normal, partial(_linearly, context, local))
    for identity in reversed(identities.values()):
        if theorem := _through(signs, identity, node(relation, quantity, ZERO), context, local):
            return _compared(goal, theorem)
    if theorem := signs.of(quantity, relation):
        return _compared(goal, theorem)
    if theorem := _by_squares(signs, goal, context.known):
        return theorem
    raise Open(f"the signs of the terms do not give {context.shown(goal)}")


def _linearly(context: Context, local: list[Theorem], formula: Expr, further: list[Theorem]) -> Theorem | None:
    if formula.op == ">" and formula.args[0].op != "^" and _is_square(formula.args[0]) and formula.args[1] == ZERO:
        return None
    linear = context.knowing(context.known)
    linear.effort = LINEAR if formula.op == "==" or over_sets(formula.free) else THOROUGH
    with suppress(Open):
        return linear.arithmetic(formula, [*local, *further])
    return None


def _compared(goal: Expr, sign: Theorem) -> Theorem:
    """From the sign of the difference to the comparison."""
    if goal.args[goal.op[0] != "<"] != ZERO:
        return laws.from_gap(sign.signature, goal, sign)
    if goal.op[0] != "<":
        return sign
    return laws.infer(sign.signature, f"a {sign.conclusion.op} 0 implies 0 {goal.op} a", sign)


def _through(signs: Signs, identity: Theorem, goal: Expr, context: Context, local: list[Theorem]) -> Theorem | None:
    """For a goal that compares a quantity with 0."""
    (left, right), quantity, relation = identity.conclusion.args, goal.args[0], goal.op
    is_multiple = left.op == "*" and alike(left.args[1], quantity)
    sign = signs.of(right, relation) if is_multiple or alike(left, quantity) else None
    if sign is None:
        return None
    infer = partial(laws.infer, signs.signature)
    sign = infer(f"a == b and b {relation} 0 implies a {relation} 0", identity, sign)
    if not is_multiple:
        return derived.part_of(sign, goal)
    multiplier = left.args[0]
    if positive := signs.positive(multiplier):
        return infer(f"a * b {relation} 0 and a > 0 implies b {relation} 0", sign, positive, b=quantity)
    with suppress(Open):  # where the multiplier vanishes, as at the origin, the goal is a question of its own
        aside = context.arithmetic(node("or", node(">", multiplier, ZERO), goal), local)
        law = f"a * b {relation} 0 and (a > 0 or b {relation} 0) implies b {relation} 0"
        return infer(law, sign, aside, b=quantity)
    return None


def _by_squares(signs: Signs, goal: Expr, known: list[Theorem]) -> Theorem | None:
    """A comparison whose greater side is not negative, from a known one between the squares of its sides."""
    parts = (part for theorem in known for part in theorem.conclusion.walk())
    if goal.op == "==" or not any(part.op == goal.op and all(map(_is_square, part.args)) for part in parts):
        return None
    squares = signs.asked(goal.map(lambda side: node("^", side, tree.num(2))))
    law = f"a^2 {goal.op} b^2 and {'b' if goal.op[0] == '<' else 'a'} >= 0 implies a {goal.op} b"
    return laws.attempt(signs.signature, law, squares, signs.not_negative(goal.args[goal.op[0] == "<"]))


def by_mean(context: Context, goal: Expr, parts: list[Theorem]) -> Theorem | None:
    """A weak comparison whose sides differ by the mean of the left sides of these theorems, each of the form X >= 0."""
    sign = as_sign(goal)
    if goal.op not in ("<=", ">=") or not sign or not parts:
        return None
    if any(part.conclusion.op != ">=" or part.conclusion.args[1] != ZERO for part in parts):
        return None
    sums = list(parts)
    while len(sums) > 1:  # in pairs, since the kernel reads the whole of each new sum
        sums = [*sums[2:], laws.infer(context.signature, "a >= 0 and b >= 0 implies a + b >= 0", *sums[:2])]
    (total,) = sums
    mean = node("/", total.conclusion.args[0], tree.num(len(parts)))
    if context.normal(mean) != context.normal(sign[0]):
        return None
    share = laws.infer(context.signature, f"a >= 0 implies a / {len(parts)} >= 0", total)
    return _compared(goal, laws.respelt(context.normal, share, sign[0]))


def is_evident(context: Context, formula: Expr, local: list[Theorem]) -> bool:
    """Whether the formula follows from its form and linear arithmetic."""
    linear = context.knowing(context.known)
    linear.effort, linear.answered = LINEAR, []
    try:
        linear.prove(formula, local, prove)
    except Open:
        return False
    return True


def _identity(theorem: Theorem, quantity: Expr) -> Theorem | None:
    """The theorem at the quantity's indices, if it is an equation for that quantity or for a multiple of it."""
    formula = theorem.conclusion
    variables = formula.indices if formula.is_bind("all") and formula.indices[0].domain not in MOMENTS else ()
    equation = formula.args[0] if variables else formula
    if equation.op != "==":
        return None
    left = equation.args[0]
    for pattern in (left, *(left.args[1:] if left.op == "*" else ())):
        places = dict(zip(pattern.free, quantity.free, strict=False))
        moved = {variable: places.get(variable, variable) for variable in variables}
        if alike(tree.rename(pattern, moved), quantity):
            return theorems.specialise(theorem, tuple(moved.values())) if variables else theorem
    return None


def _is_square(expr: Expr) -> bool:
    """Whether it is a sum of squares on its face."""
    if expr.op in ("+", "*"):
        return all(map(_is_square, expr.args))
    if expr.op == "^" and expr.args[1].value % 2 == 0 and expr.args[1].value > 0:
        return True
    return (value := tree.constant(expr)) is not None and value >= 0
