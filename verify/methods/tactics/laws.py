"""Small laws about numbers, as derived rules. Each is proved once, by the solver, and then only instantiated."""

from collections.abc import Mapping, Sequence
from functools import cache

from verify.algebra.effort import uncounted
from verify.claims import elaboration
from verify.claims.claim import Claim
from verify.claims.elaboration import NOW, START
from verify.claims.statement import Statement, in_setting
from verify.claims.vocabulary import COLS, ROWS, Setting
from verify.kernel import theorems
from verify.kernel.facts import facts
from verify.kernel.normal import Normaliser
from verify.kernel.signature import Signature, signature_of
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, Template, conjuncts
from verify.methods.tactics import derived
from verify.methods.tactics.goals import Context
from verify.methods.tactics.solving import Effort

EXP_POSITIVE = "exp(a) > 0"
EXP_BESIDE_ONE = "exp(a) >= 1 + a and exp(a) * (1 - a) <= 1"
EXP_OF_SUM = "exp(a + b) == exp(a) * exp(b)"
EXP_OF_NEGATIVE = "exp(-a) == 1 / exp(a)"
EXP_OF_LOG = "a > 0 implies exp(log(a)) == a"
LOG_OF_EXP = "log(exp(a)) == a"
LOG_OF_PRODUCT = "a > 0 and b > 0 implies log(a * b) == log(a) + log(b)"
LOG_OF_RECIPROCAL = "a > 0 implies log(1 / a) == -log(a)"
LOG_NOT_NEGATIVE = "a - 1 >= 0 implies log(a) >= 0"
LOG_NOT_POSITIVE = "a > 0 and 1 - a >= 0 implies -log(a) >= 0"
LOG_POSITIVE = "a - 1 > 0 implies log(a) > 0"
EXP_OF_DIFFERENCE = "exp(a) == exp(b) * exp(a - b)"
EXP_OF_HALF = "b == a / 2 implies exp(a) == exp(b) * exp(b)"
EXP_OF_HALF_LOG = "a > 0 implies exp(log(a) / 2) == sqrt(a)"
EXP_AT_MOST = "exp(-a) >= 1 / b and b > 0 implies exp(a) <= b"
LOG_OF_QUOTIENT = "a > 0 and b > 0 implies log(a / b) == log(a) - log(b)"
LOG_OF_ROOT = "a > 0 implies log(sqrt(a)) == log(a) / 2"
LOG_AT_MOST = "exp(b) >= a and a > 0 implies log(a) <= b"
LOG_AT_LEAST = "exp(-b) >= 1 / a and a > 0 implies log(a) >= b"
LOG_BELOW = "exp(b) - a >= 0 and a > 0 implies b - log(a) >= 0"
LOG_ABOVE = "a - exp(b) >= 0 and a > 0 implies log(a) - b >= 0"
LOG_OF_SHARE = "a * b == exp(c) and a > 0 and b > 0 implies log(a) + log(b) == c"
LOG_CONJUGATE = "a > 0 and b > 0 and c > 0 implies b * a - c * log(a) >= c + c * log(b / c)"
LOG_GAIN = "a > 0 and b > 0 implies log(b) - log(a) >= (b - a) / b"
NEAR_ZERO = "b * exp(a) >= exp(a) - 1 implies (abs(a) <= 1 implies b >= a - a^2)"
LOG_REFLECTS = {
    relation: f"a > 0 and b > 0 and log(a) {relation} log(b) implies a {relation} b"
    for relation in ("<", "<=", ">=", ">")
}
LOG_KEEPS = {
    relation: f"a > 0 and b > 0 and a {relation} b implies log(a) {relation} log(b)" for relation in LOG_REFLECTS
}

#: A law of exp or log -> the values of a and b at which its proof needs the facts about them.
_PLACES = {
    EXP_POSITIVE: [("a", "a")],
    EXP_OF_SUM: [("a", "b")],
    EXP_OF_NEGATIVE: [("a", "-a")],
    EXP_OF_LOG: [("0", "a")],
    LOG_OF_EXP: [("a", "1")],
    LOG_OF_PRODUCT: [("log(a)", "log(b)"), ("log(a) + log(b)", "a"), ("0", "b")],
    LOG_OF_RECIPROCAL: [("log(a)", "-log(a)"), ("-log(a)", "a")],
    LOG_NOT_NEGATIVE: [("0", "log(a)"), ("0", "a")],
    LOG_POSITIVE: [("0", "log(a)"), ("0", "a")],
    **{
        law: [("log(a)", "log(b)"), ("log(b)", "log(a)"), ("0", "a"), ("0", "b")]
        for law in (*LOG_REFLECTS.values(), *LOG_KEEPS.values())
    },
}


#: A further law -> the facts and laws from which it follows, each with its values of a and b.
_GROUNDS = {
    EXP_BESIDE_ONE: [("exp-tangent", "a", "0"), ("exp-tangent", "0", "a")],
    EXP_OF_DIFFERENCE: [(EXP_OF_SUM, "b", "a - b")],
    EXP_OF_HALF: [(EXP_OF_SUM, "b", "b")],
    EXP_OF_HALF_LOG: [(EXP_OF_HALF, "log(a)", "log(a) / 2"), (EXP_OF_LOG, "a", "a"), (EXP_POSITIVE, "log(a) / 2", "a")],
    EXP_AT_MOST: [(EXP_OF_SUM, "a", "-a")],
    LOG_OF_QUOTIENT: [(LOG_OF_PRODUCT, "a", "1 / b"), (LOG_OF_RECIPROCAL, "b", "b")],
    LOG_OF_ROOT: [(LOG_OF_PRODUCT, "sqrt(a)", "sqrt(a)")],
    LOG_AT_MOST: [("log-tangent", "a", "exp(b)"), (LOG_OF_EXP, "b", "b")],
    LOG_AT_LEAST: [(LOG_AT_MOST, "1 / a", "-b"), (LOG_OF_RECIPROCAL, "a", "a")],
    LOG_NOT_POSITIVE: [("log-tangent", "a", "1")],
    LOG_BELOW: [(LOG_AT_MOST, "a", "b")],
    LOG_ABOVE: [("log-tangent", "exp(b)", "a"), (LOG_OF_EXP, "b", "b"), (EXP_POSITIVE, "b", "b")],
    LOG_OF_SHARE: [(LOG_OF_PRODUCT, "a", "b"), (LOG_OF_EXP, "c", "c")],
    LOG_CONJUGATE: [("log-tangent", "a * (b / c)", "1"), (LOG_OF_PRODUCT, "a", "b / c")],
    LOG_GAIN: [("log-tangent", "a", "b")],
    NEAR_ZERO: [("exp-taylor", "a", "a")],
    **{
        law: [(fact, *place) for place in places for fact in ("exp-laws", "exp-tangent")]
        for law, places in _PLACES.items()
    },
}


@cache
def _language() -> Statement:
    return in_setting(Claim("", (), variables=tuple("abcdeg"), sequences=("f",)), Setting())


@cache
def read(text: str) -> Expr:
    """In the numbers a, b, c, d, e and g, and the sequence f."""
    return elaboration.elaborate(_language().vocabulary, _language().reader().read(text, None))


def at(text: str, **given: Expr) -> Expr:
    return tree.substitute(read(text), {f".{name}": Template((), meaning) for name, meaning in given.items()})


def follows(formula: Expr | str, *known: Theorem) -> Theorem:
    """By arithmetic, for a formula about numbers."""
    context = Context(_language())
    context.effort = Effort(products=False)
    return context.follows(read(formula) if isinstance(formula, str) else formula, list(known), (NOW, START))


@cache
@uncounted()
def proved(law: str) -> Theorem:
    numbers, known = signature_of(Setting()), []
    for ground, a, b in _GROUNDS.get(law, ()):
        general = theorems.fact(numbers, ground) if ground in facts() else proved(ground)
        known.append(instance(numbers, general, {".a": read(a), ".b": read(b)}))
    return follows(law, *known)


def instance(signature: Signature, theorem: Theorem, meanings: Mapping[str, Expr]) -> Theorem:
    templates = {name: Template((), meaning) for name, meaning in meanings.items()}
    sets = dict.fromkeys((ROWS, COLS), ROWS)
    return theorems.instance(signature, theorem, templates, {} if theorem.signature.setting.kind else sets)


def _bind(pattern: Expr, formula: Expr, meanings: dict[str, Expr]) -> None:
    if pattern.op == "name":
        meanings.setdefault(pattern.name, formula)
    for inner, part in zip(pattern.args, formula.args, strict=False):
        _bind(inner, part, meanings)


def infer(signature: Signature, law: str, *premises: Theorem, **given: Expr) -> Theorem:
    """The law's conclusion, from theorems of its premises. The premises fix the variables that are not given."""
    general, meanings = proved(law), {f".{name}": meaning for name, meaning in given.items()}
    if not premises:
        return instance(signature, general, meanings)
    for pattern, premise in zip(conjuncts(general.conclusion.args[0]), premises, strict=True):
        _bind(pattern, premise.conclusion, meanings)
    special = instance(signature, general, meanings)
    return theorems.detach(special, theorems.conjunction(signature, special.conclusion.args[0], premises))


def attempt(signature: Signature, law: str, *premises: Theorem | None, **given: Expr) -> Theorem | None:
    """The same, or None if a premise was not shown."""
    known = [premise for premise in premises if premise]
    return infer(signature, law, *known, **given) if len(known) == len(premises) else None


def by_cases(either: Theorem, cases: Sequence[Theorem]) -> Theorem:
    """From "P or Q", and one comparison that was shown under the assumption P and under the assumption Q."""
    first, second = (theorems.discharge(*pair) for pair in zip(either.conclusion.args, cases, strict=True))
    p, q = (condition.op for condition in either.conclusion.args)
    goal = f"e {relation_of(cases[0])} g"
    law = f"(a {p} b or c {q} d) and (a {p} b implies {goal}) and (c {q} d implies {goal}) implies {goal}"
    return infer(either.signature, law, either, first, second)


def relation_of(theorem: Theorem) -> str:
    return theorem.conclusion.op


def left(theorem: Theorem) -> Expr:
    return theorem.conclusion.args[0]


def right(theorem: Theorem) -> Expr:
    return theorem.conclusion.args[1]


def chained(first: Theorem, *others: Theorem) -> Theorem:
    """From a == b, b == c and so on, that the first equals the last."""
    for other in others:
        first = infer(first.signature, "a == b and b == c implies a == c", first, other)
    return first


def turned(equation: Theorem) -> Theorem:
    return infer(equation.signature, "a == b implies b == a", equation)


def reflexive(signature: Signature, expr: Expr) -> Theorem:
    return infer(signature, "a == a", a=expr)


def carried(sign: Theorem, equation: Theorem) -> Theorem:
    """From `a >= 0` and `a == b`, that `b >= 0`, and likewise for any comparison with 0."""
    relation = relation_of(sign)
    return infer(sign.signature, f"a {relation} 0 and a == b implies b {relation} 0", sign, equation)


def respelt(normal: Normaliser, sign: Theorem, expr: Expr) -> Theorem:
    """A comparison with 0, for another tree with the same normal form."""
    if tree.alike(left(sign), expr):
        return derived.part_of(sign, tree.node(relation_of(sign), expr, tree.ZERO))
    return carried(sign, theorems.normal_form(normal, tree.node("==", left(sign), expr)))


def against_zero(comparison: Theorem) -> Theorem:
    """As `a - b >= 0`, `a - b > 0` or `a - b == 0`."""
    return infer(comparison.signature, "{} implies {}".format(*moved(relation_of(comparison))), comparison)


def moved(relation: str) -> tuple[str, str]:
    """A comparison of a with b, and the same with one side 0."""
    if relation in ("<", "<="):
        return f"a {relation} b", f"b - a {relation.replace('<', '>')} 0"
    return f"a {relation} b", f"a - b {relation} 0"


def gap(comparison: Expr) -> Expr:
    """The comparison with one side 0, as `against_zero` writes it."""
    a, b = comparison.args
    if comparison.op in ("<", "<="):
        return tree.node(comparison.op.replace("<", ">"), tree.node("-", b, a), tree.ZERO)
    return tree.node(comparison.op, tree.node("-", a, b), tree.ZERO)


def from_gap(signature: Signature, comparison: Expr, theorem: Theorem) -> Theorem:
    return infer(signature, "{1} implies {0}".format(*moved(comparison.op)), theorem)
