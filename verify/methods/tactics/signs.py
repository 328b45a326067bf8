"""The sign of an expression from its form: sums, products and quotients of what is not negative, and even powers.

Each rule of signs is proved once for two variables and then instantiated, so the solver never sees a square multiplied
out. It is asked only about the factors, and only in linear arithmetic.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from verify.algebra.effort import uncounted
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.claims.vocabulary import COLS, ROWS
from verify.kernel import theorems
from verify.kernel.normal import over_sets
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import MOMENTS, ZERO, Expr, Template, alike, node
from verify.methods.tactics import derived
from verify.methods.tactics.display import shown
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.solving import Effort

LINEAR = Effort(4, 0, products=False, nonlinear=False)
#: The later stages use "for every" at an index of their own, which a formula without indices may need.
THOROUGH = LINEAR._replace(stages=None)
_NEGATED = {"<": ">=", "<=": ">", ">=": "<", ">": "<="}


def as_sign(formula: Expr) -> tuple[Expr, str] | None:
    """A comparison as a quantity, and how that compares with 0: ">=", ">" or "=="."""
    if formula.op == "not" and formula.args[0].op in _NEGATED:
        formula = node(_NEGATED[formula.args[0].op], *formula.args[0].args)
    if formula.op not in (*_NEGATED, "=="):
        return None
    large, small = formula.args[::-1] if formula.op[0] == "<" else formula.args
    return large if small == ZERO else node("-", large, small), formula.op.replace("<", ">")


@cache
@uncounted()
def _rule(text: str) -> Theorem:
    """A law of the real numbers a, b and c."""
    (statement,) = statements(from_table({"variables": ["a", "b", "c"], "claim": text}))
    return Context(statement).prove(statement.conclusions[0].formula)


def prove(context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
    """A comparison, from the form of the difference of its sides.

    An equation `difference == E` or `M * difference == E` among the known ones puts E in its place.
    """
    sign = as_sign(goal)
    if sign is None or goal.op == "not":
        return context.arithmetic(goal, local)
    quantity, relation = sign
    identities = {theorem: found for theorem in context.known if (found := _identity(theorem, quantity))}
    signs = _Signs(context.knowing(theorem for theorem in context.known if theorem not in identities), local)
    for identity in reversed(identities.values()):
        if theorem := signs.through(identity, quantity, relation):
            return signs.compared(goal, theorem)
    if theorem := signs.of(quantity, relation):
        return signs.compared(goal, theorem)
    if theorem := signs.by_squares(goal):
        return theorem
    raise Open(f"the signs of the terms do not give {shown(goal)}")


def by_mean(context: Context, goal: Expr, parts: list[Theorem]) -> Theorem | None:
    """A weak comparison whose sides differ by the mean of the left sides of these theorems, each of the form X >= 0."""
    sign, signs = as_sign(goal), _Signs(context, [])
    if goal.op not in ("<=", ">=") or not sign or not parts:
        return None
    if any(part.conclusion.op != ">=" or part.conclusion.args[1] != ZERO for part in parts):
        return None
    sums = list(parts)
    while len(sums) > 1:  # in pairs, since the kernel reads the whole of each new sum
        pair, sums = sums[:2], sums[2:]
        sides = tuple(part.conclusion.args[0] for part in pair)
        sums.append(signs.apply("a >= 0 and b >= 0 implies a + b >= 0", sides, *pair))
    (total,) = sums
    mean = node("/", total.conclusion.args[0], tree.num(len(parts)))
    if context.normal(mean) != context.normal(sign[0]):
        return None
    equation = theorems.normal_form(context.normal, node("==", sign[0], mean))
    rule = f"a == b / {len(parts)} and b >= 0 implies a >= 0"
    return signs.compared(goal, signs.apply(rule, (sign[0], mean.args[0]), equation, total))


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


class _Signs:
    def __init__(self, context: Context, local: list[Theorem]) -> None:
        self.context, self.local = context, local
        self._linear = context.knowing(context.known)
        self._found: dict[tuple[Expr, str], Theorem | None] = {}

    def apply(self, rule: str, values: tuple[Expr, ...], *premises: Theorem) -> Theorem:
        signature = self.context.signature
        meanings = {f".{name}": Template((), value) for name, value in zip("abc", values, strict=False)}
        law = theorems.instance(signature, _rule(rule), meanings, dict.fromkeys((ROWS, COLS), signature.sets[0]))
        if not premises:
            return law
        return theorems.detach(law, theorems.conjunction(signature, law.conclusion.args[0], premises))

    def compared(self, goal: Expr, sign: Theorem) -> Theorem:
        """From the sign of the difference to the comparison."""
        large, small = goal.args[::-1] if goal.op[0] == "<" else goal.args
        conclusion = f"b {goal.op} a" if goal.op[0] == "<" else f"a {goal.op} b"
        premise = f"{'a' if small == ZERO else 'a - b'} {sign.conclusion.op} 0"
        rule = f"{premise} implies {conclusion.replace('b', '0') if small == ZERO else conclusion}"
        return self.apply(rule, (large, small), sign)

    def through(self, identity: Theorem, quantity: Expr, relation: str) -> Theorem | None:
        left, right = identity.conclusion.args
        is_multiple = left.op == "*" and alike(left.args[1], quantity)
        sign = self.of(right, relation) if is_multiple or alike(left, quantity) else None
        if sign is None:
            return None
        sign = self.apply(f"a == b and b {relation} 0 implies a {relation} 0", (left, right), identity, sign)
        if not is_multiple:
            return sign
        multiplier = left.args[0]
        if positive := self.of(multiplier, ">"):
            rule = f"a * b {relation} 0 and a > 0 implies b {relation} 0"
            return self.apply(rule, (multiplier, quantity), sign, positive)
        with suppress(Open):  # where the multiplier vanishes, as at the origin, the goal is a question of its own
            aside = node("or", node(">", multiplier, ZERO), node(relation, quantity, ZERO))
            rule = f"a * b {relation} 0 and (a > 0 or b {relation} 0) implies b {relation} 0"
            return self.apply(rule, (multiplier, quantity), sign, self.context.arithmetic(aside, self.local))
        return None

    def by_squares(self, goal: Expr) -> Theorem | None:
        """A comparison whose greater side is not negative, from a known one between the squares of its sides."""
        large = goal.args[goal.op[0] == "<"]
        squares = node(goal.op, *(node("^", side, tree.num(2)) for side in goal.args))
        known = (part for theorem in self.context.known for part in theorem.conclusion.walk())
        if goal.op == "==" or not any(part.op == goal.op and all(map(_is_square, part.args)) for part in known):
            return None
        premises = self._asked(squares), self.of(large, ">=")
        if None in premises:
            return None
        rule = f"a^2 {goal.op} b^2 and {'b' if goal.op[0] == '<' else 'a'} >= 0 implies a {goal.op} b"
        return self.apply(rule, goal.args, *filter(None, premises))

    def of(self, expr: Expr, relation: str) -> Theorem | None:
        """The theorem that expr >= 0, expr > 0 or expr == 0."""
        if (expr, relation) not in self._found:
            ways = self._zero(expr) if relation == "==" else self._positive(expr, relation)
            self._found[expr, relation] = next(filter(None, ways), None)
        return self._found[expr, relation]

    def _by(self, rule: str, expr: Expr, *relations: str) -> Theorem | None:
        """A rule whose premises are these signs of the operands. An empty one asks for nothing."""
        premises = []
        for operand, relation in zip(expr.args, relations, strict=True):
            if relation:
                if (premise := self.of(operand, relation)) is None:
                    return None
                premises.append(premise)
        signs = [f"{name} {relation} 0" for name, relation in zip("ab", relations, strict=False) if relation]
        return self.apply(f"{' and '.join(signs)} implies {rule}", expr.args, *premises)

    def _zero(self, expr: Expr) -> Iterator[Theorem | None]:
        if tree.constant(expr) is not None:
            yield self._of_constant(expr, "==")
            return
        if expr.op == "*":
            yield self._by("a * b == 0", expr, "==", "")
            if any(part.is_call("abs", "min", "max", "indicator") for part in expr.args[0].walk()):
                either = self._asked(node("or", *(node("==", factor, ZERO) for factor in expr.args)))
                yield either and self.apply("a == 0 or b == 0 implies a * b == 0", expr.args, either)
        if expr.op == "+" and expr.args[1].op in ("*", "bind"):
            yield self._by("a + b == 0", expr, "==", "==")
        if expr.is_bind("sum") and expr.args[0].op == "*":
            yield self._termwise(expr, "==")
        yield self._asked(node("==", expr, ZERO))
        if expr.op == "+":
            yield self._by("a + b == 0", expr, "==", "==")
        if expr.op == "*":
            yield self._by("a * b == 0", expr, "", "==")

    def _positive(self, expr: Expr, relation: str) -> Iterator[Theorem | None]:
        strict = relation == ">"
        if tree.constant(expr) is not None:
            yield self._of_constant(expr, relation)
            return
        if expr.op == "+":
            for signs in ((">=", ">"), (">", ">=")) if strict else ((">=", ">="),):
                yield self._by(f"a + b {relation} 0", expr, *signs)
        elif expr.op == "*":
            if not strict and not _is_square(expr.args[1]):
                yield self._by("a * b >= 0", expr, "==", "")
            yield self._by(f"a * b {relation} 0", expr, relation, relation)
            if not strict and expr.args[0].is_call("indicator"):
                either = self._asked(node("or", node("==", expr.args[0], ZERO), node(">=", expr.args[1], ZERO)))
                rule = "(a == 0 or b >= 0) and a >= 0 implies a * b >= 0"
                if either and (switch := self.of(expr.args[0], ">=")):
                    yield self.apply(rule, expr.args, either, switch)
        elif expr.op == "/":
            yield self._by(f"a / b {relation} 0", expr, relation, ">")
        elif expr.op == "^" and expr.args[1].value.denominator == 1 and expr.args[1].value > 0:
            power = f"a^{expr.args[1].value} {relation} 0"
            if _is_square(expr) and not strict:
                yield self.apply(power, expr.args[:1])
            yield self._by(power, expr, relation, "")
        elif expr.is_bind("sum"):
            yield self._termwise(expr, relation)
        if not (strict and _is_square(expr) and expr.op != "^"):
            yield self._asked(node(relation, expr, ZERO))

    def _of_constant(self, expr: Expr, relation: str) -> Theorem | None:
        goal = node(relation, expr, ZERO)
        return theorems.normal_form(self.context.normal, goal) if self.context.normal(goal) else None

    def _termwise(self, total: Expr, relation: str) -> Theorem | None:
        def close(_: Context, goal: Expr, local: list[Theorem]) -> Theorem:
            if theorem := self.of(goal.args[0], relation):
                return theorem
            raise Open

        term = tree.product(total.args[0], *(tree.call("indicator", condition) for condition in total.args[1:]))
        try:
            each = self.context.prove(tree.bind("all", total.indices, node(relation, term, ZERO)), self.local, close)
        except Open:
            return None
        sums = theorems.termwise("sum", each)
        summed, nothing = sums.conclusion.args
        vanishes = theorems.normal_form(self.context.normal, node("==", nothing, ZERO))
        sign = self.apply(f"a {relation} b and b == 0 implies a {relation} 0", (summed, nothing), sums, vanishes)
        if alike(summed, total):
            return derived.part_of(sign, node(relation, total, ZERO))
        same = theorems.normal_form(self.context.normal, node("==", total, summed))
        return self.apply(f"a == b and b {relation} 0 implies a {relation} 0", (total, summed), same, sign)

    def _asked(self, formula: Expr) -> Theorem | None:
        """Linear arithmetic, which is told the signs under the formula's roots and fraction bars."""
        signs = []
        for part in dict.fromkeys(_outside_binders(formula)):
            if part.op == "/" and tree.constant(part.args[1]) is None:
                signs.append(self.of(part.args[1], ">"))
            elif part.op == "^" and part.args[1].value.denominator > 1:
                signs.append(self.of(part.args[0], ">="))
        self._linear.effort = LINEAR if formula.op == "==" or over_sets(formula.free) else THOROUGH
        with suppress(Open):
            return self._linear.arithmetic(formula, [*self.local, *filter(None, signs)])
        return None


def _outside_binders(expr: Expr) -> Iterator[Expr]:
    yield expr
    for arg in () if expr.op == "bind" else expr.args:
        yield from _outside_binders(arg)
