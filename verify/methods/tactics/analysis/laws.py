"""Small laws about numbers, as derived rules. Each is proved once, by the solver, and then only instantiated."""

from collections.abc import Mapping
from functools import cache

from verify.algebra.effort import uncounted
from verify.claims import elaboration
from verify.claims.claim import Claim
from verify.claims.statement import Statement, in_setting
from verify.claims.vocabulary import COLS, ROWS, Setting
from verify.kernel import theorems
from verify.kernel.signature import Signature, signature_of
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, Template, conjuncts
from verify.methods.tactics.goals import Context

EXP_POSITIVE = "exp(a) > 0"
EXP_OF_SUM = "exp(a + b) == exp(a) * exp(b)"
EXP_OF_NEGATIVE = "exp(-a) == 1 / exp(a)"
EXP_OF_LOG = "a > 0 implies exp(log(a)) == a"
LOG_OF_EXP = "log(exp(a)) == a"
LOG_OF_PRODUCT = "a > 0 and b > 0 implies log(a * b) == log(a) + log(b)"
LOG_OF_RECIPROCAL = "a > 0 implies log(1 / a) == -log(a)"
LOG_NOT_NEGATIVE = "a - 1 >= 0 implies log(a) >= 0"
LOG_POSITIVE = "a - 1 > 0 implies log(a) > 0"
LOG_REFLECTS = {
    relation: f"a > 0 and b > 0 and log(a) {relation} log(b) implies a {relation} b"
    for relation in ("<", "<=", ">=", ">")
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
    **{law: [("log(a)", "log(b)"), ("log(b)", "log(a)"), ("0", "a"), ("0", "b")] for law in LOG_REFLECTS.values()},
}


@cache
def _language() -> Statement:
    return in_setting(Claim("", (), variables=tuple("abcd")), Setting())


def _read(text: str) -> Expr:
    return elaboration.elaborate(_language().vocabulary, _language().reader().read(text, None))


@cache
@uncounted()
def _proved(text: str) -> Theorem:
    context, known = Context(_language()), []
    for a, b in _PLACES.get(text, ()):
        for name in ("exp-laws", "exp-tangent"):
            fact = theorems.fact(signature_of(Setting()), name)
            known.append(instance(context.signature, fact, {".a": _read(a), ".b": _read(b)}))
    return context.follows(_read(text), known)


def instance(signature: Signature, theorem: Theorem, meanings: Mapping[str, Expr]) -> Theorem:
    templates = {name: Template((), meaning) for name, meaning in meanings.items()}
    sets = {ROWS: ROWS, COLS: signature.setting.domain(COLS)}
    return theorems.instance(signature, theorem, templates, {} if theorem.signature.setting.kind else sets)


def _bind(pattern: Expr, formula: Expr, meanings: dict[str, Expr]) -> None:
    if pattern.op == "name":
        meanings.setdefault(pattern.name, formula)
    for inner, part in zip(pattern.args, formula.args, strict=False):
        _bind(inner, part, meanings)


def infer(signature: Signature, law: str, *premises: Theorem, **given: Expr) -> Theorem:
    """The law's conclusion, from theorems of its premises. Its variables are a, b, c and d, which the premises fix."""
    general, meanings = _proved(law), {f".{name}": meaning for name, meaning in given.items()}
    if not premises:
        return instance(signature, general, meanings)
    for pattern, premise in zip(conjuncts(general.conclusion.args[0]), premises, strict=True):
        _bind(pattern, premise.conclusion, meanings)
    special = instance(signature, general, meanings)
    return theorems.detach(special, theorems.conjunction(signature, special.conclusion.args[0], premises))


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
