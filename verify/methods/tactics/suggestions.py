"""Steps that might help with a claim: built-in lemmas that speak of the same quantities, and bounds on its parts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations

from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import PROVED, Claim, Step
from verify.claims.elaboration import elaborate
from verify.claims.statement import (
    ANY_REGULARISER,
    ENTROPY,
    LONG_RUN,
    POINTWISE,
    SCALAR,
    Sentence,
    Statement,
    in_setting,
)
from verify.claims.vocabulary import Setting
from verify.dynamics.regularisers import u
from verify.dynamics.rules import ANY_FTRL, rule_from
from verify.errors import InputError
from verify.kernel.facts import facts
from verify.language import tree
from verify.language.symbolic import from_sympy
from verify.language.tree import COMPARISONS, Expr, node
from verify.methods.tactics import derived
from verify.methods.tactics.citations import citation, restated
from verify.methods.tactics.display import as_written
from verify.methods.tactics.steps import ReadStep, proposed

MAX_FUNCTIONS = 4
MAX_SUMS = 4
#: Names so common that sharing one makes no lemma relevant.
_PARAMETERS = frozenset({"n", "m", "size", "eps", "delta", "lam", "t", "A", "B"})
#: Measures of the game and the point. A lemma about these alone supports the others.
MEASURES = frozenset({"a_max", "c", "s", "gap", "gap_min", "gap_max", "x_min"})


@dataclass(frozen=True, eq=False)
class Suggestion:
    step: ReadStep
    #: What it gives, as the kernel reads it.
    formula: Expr
    #: What must be shown first, for a fact or lemma.
    premise: Expr = tree.TRUE
    needs: tuple[Suggestion, ...] = ()


def _names(formulas: Iterable[Expr]) -> set[str]:
    found = {part.name for formula in formulas for part in formula.walk() if part.op == "name"}
    return {name.removesuffix("_plain") for name in found if not name.startswith(".")} - _PARAMETERS


def _subject(statement: Statement) -> set[str]:
    return _names(sentence.formula for sentence in statement.conclusions)


@cache
def _library(setting: Setting) -> list[Statement]:
    """The built-in claims that are proved in this setting."""
    found = []
    for claim in map(builtin_claim, paths()):
        fits = setting.game_class.is_within(*claim.game) if claim.game else not setting.kind
        if claim.expect != PROVED or claim.experiment or not fits:
            continue
        rule = None if claim.rule == ANY_REGULARISER else rule_from(claim.rule)
        if claim.game and rule and rule.regulariser != setting.regulariser:
            continue
        try:
            source = in_setting(claim, setting)
        except InputError:  # it names a quantity that this rule lacks
            continue
        # What names no quantity of the update holds under any update.
        of_update = {"move", "X", "X2"} & set(source.names)
        if not claim.game or not of_update or setting.rule.ftrl_update == (rule or ANY_FTRL).ftrl_update:
            found.append(source)
    return found


def _shape(statement: Statement) -> list[Expr]:
    def blurred(expr: Expr) -> Expr:
        return tree.ONE if expr.op == "num" else expr.map(blurred)

    return [blurred(sentence.formula) for sentence in statement.conclusions]


def similar_claims(statement: Statement) -> Iterator[Claim]:
    """Built-in claims with the same conclusions but for their constants. Their proofs may still work."""
    for source in _library(statement.setting):
        if _shape(source) == _shape(statement):
            if set(source.formulas) == set(statement.formulas) and source.claim.id != statement.claim.id:
                yield replace(source.claim, let={}, steps=(Step(by="lemma", use=source.claim.id),))
            else:
                yield source.claim


def _use(
    statement: Statement, source: Statement, where: Mapping[str, Expr], local: Expr, by: str = "lemma"
) -> Iterator[Suggestion]:
    """A fact or lemma under the conclusion's own premises. Nothing, when it does not fit the claim's names."""
    step = proposed(statement, None, by, where, use=source.claim.id)
    try:
        premise, conclusion = citation(source, step).implication.args
    except InputError:
        return
    if source.claim.id != statement.claim.id:
        supposed = elaborate(statement.vocabulary, local)
        formula = derived.closed(tree.implication(supposed, conclusion))
        if local != tree.TRUE:
            step = proposed(statement, as_written(formula), by, where, use=source.claim.id)
        yield Suggestion(step, formula, tree.implication(supposed, premise))


def supporting(statement: Statement) -> Iterator[Suggestion]:
    for source in _library(statement.setting):
        subject = _subject(source)
        if subject and subject <= MEASURES and not source.hypotheses and not source.claim.variables:
            yield from _use(statement, source, {}, tree.TRUE)


def _premises(conclusion: Sentence) -> Expr:
    body = conclusion.formula.args[0] if conclusion.formula.is_bind("all") else conclusion.formula
    return tree.conjunction(premise for premise in tree.peeled(body)[0] if not premise.free)


def _built_in(statement: Statement, text: str) -> Expr:
    """In the built-in names, whatever the claim calls its own."""
    return statement.reader({}).read(text, False)


def spare_parameters(statement: Statement) -> dict[str, Expr]:
    """Values that meet the standing hypotheses of a lemma about dh, for the parameters that the claim does not use."""
    values = {
        "delta": _built_in(statement, "1 / (n + m)"),
        "lam": tree.name("mass") if "mass" in statement.names else tree.ZERO,
    }
    return {name: value for name, value in values.items() if name not in statement.names}


def _levels(statement: Statement) -> Iterator[Expr]:
    """What the conclusions compare the probability of S1 with."""
    for part in (part for sentence in statement.conclusions for part in sentence.formula.walk()):
        if part.op in COMPARISONS and tree.name("mass") in part.args:
            yield from (side for side in part.args if side not in (tree.name("mass"), tree.name("lam")))


def _meanings(statement: Statement, source: Statement) -> Iterator[dict[str, Expr]]:
    """Values for a lemma's variables: the claim's own of the same names, or the least weight in S1 for omega."""
    regulariser = statement.setting.regulariser
    if source.claim.variables == ("omega",) and regulariser and "omega" not in statement.own:
        margin = "delta" if "delta" in statement.names else "x_min"
        yield {"omega": statement.reader({}).read(from_sympy(regulariser.weight, {u: tree.name(margin)}), False)}
    elif all(name[1:] in statement.own for name in source.vocabulary.variables):
        yield spare_parameters(statement) if source.kind == ENTROPY else {}
        if source.kind == LONG_RUN and "lam" in source.names:
            yield from ({"lam": level} for level in _levels(statement))


def lemmas(statement: Statement, conclusion: Sentence) -> Iterator[Suggestion]:
    """Those about the conclusion's quantities, and then those about the quantities that they bring in."""
    kinds = {statement.kind, POINTWISE} if statement.kind != SCALAR else {SCALAR}
    kinds |= {ENTROPY} if conclusion.formula.is_call("always") else set()
    library = [source for source in _library(statement.setting) if source.kind in kinds]
    direct = _names([conclusion.formula]) - MEASURES or _names(statement.formulas) - MEASURES
    near = [source for source in library if _subject(source) & direct]
    if statement.kind == POINTWISE:
        brought = {name for source in near for name in _subject(source) if name[0] == "d" and name[1:].isdigit()}
        near += [source for source in library if source not in near and _subject(source) & brought]
    # An equation between sums helps only a claim that has sums, and a short list of hypotheses marks a sharp form.
    has_sums = any(part.op == "bind" and part.name != "all" for f in statement.formulas for part in f.walk())
    for source in sorted(near, key=lambda source: len(source.hypotheses)):
        if has_sums or not any(part.is_bind("sum", "det") for c in source.conclusions for part in c.formula.walk()):
            for where in _meanings(statement, source):
                local = _premises(conclusion) if source.hypotheses else tree.TRUE
                yield from _use(statement, source, where, local)


def _arguments(function: str, formulas: Iterable[Expr]) -> list[Expr]:
    parts = dict.fromkeys(part for formula in formulas for part in formula.walk() if not part.free)
    return [part.args[0] for part in parts if part.is_call(function)][:MAX_FUNCTIONS]


def for_logarithms(statement: Statement, formulas: Iterable[Expr]) -> Iterator[Suggestion]:
    for a, b in permutations([tree.ONE, *_arguments("log", formulas)], 2):
        yield from _use(statement, restated(builtin_claim("log-monotone"), statement), {"a": a, "b": b}, tree.TRUE)


def for_functions(statement: Statement, formulas: Iterable[Expr], fine: bool) -> Iterator[Suggestion]:
    """The tangent bounds of each logarithm and exponential against 1 or 0; if `fine`, Taylor's and mutual ones too."""
    for function, base in (("log", tree.ONE), ("exp", tree.ZERO)):
        arguments = _arguments(function, formulas)
        uses = [(f"{function}-tangent", {"a": a, "b": b}) for a, b in permutations([base, *arguments], 2)]
        uses = [use for use in uses if fine or base in use[1].values()]
        uses += [("log-taylor", {"a": node("-", a, tree.ONE)}) for a in arguments if fine and function == "log"]
        uses += [("exp-taylor", {"a": a}) for a in arguments if fine and function == "exp"]
        for name, where in uses:
            for use in _use(statement, restated(facts()[name], statement), where, tree.TRUE, "fact"):
                formula = tree.implication(use.premise, use.formula)
                yield Suggestion(proposed(statement, as_written(formula), "fact", where, use=name), formula)


def _symmetrised(total: Expr) -> Expr | None:
    """Twice a sum over pairs, with each term beside its mirror image."""
    if len(total.indices) != 2 or len({index.domain for index in total.indices}) > 1 or len(total.args) > 1:
        return None
    mirrored = tree.rename(total.args[0], dict(zip(total.indices, total.indices[::-1], strict=True)))
    return tree.bind("sum", total.indices, node("+", total.args[0], mirrored))


def for_sums(statement: Statement, conclusion: Sentence) -> Iterator[Suggestion]:
    """Termwise bounds on each sum: against 0, against another sum, and against a mean of what it is compared with."""
    local = _premises(conclusion)
    parts = list(dict.fromkeys(conclusion.formula.walk()))
    sums = [part for part in parts if part.is_bind("sum")][:MAX_SUMS]
    compared = [side for part in parts if part.op in COMPARISONS for side in part.args]
    levels = [side for side in compared if side != tree.ZERO and not any(part in sums for part in side.walk())]
    for total in [*sums, *filter(None, map(_symmetrised, sums))]:
        factors = tree.factors(total.args[0])
        means = [f.args[0] if f.op == "^" else f for f in factors]
        weight = tree.product(*dict.fromkeys(f for f in means if f.op == "name" and f.name in ("x", "y")))
        sizes = [tree.name("a_max")] if statement.setting.kind else []
        bounds = [*levels, *sizes, *(node("neg", level) for level in [*levels, *sizes])]
        usable = [bound for bound in bounds if not {i.name for i in bound.free} & {i.name for i in total.indices}]
        others = [tree.bind("sum", total.indices, tree.product(weight, bound)) for bound in usable]
        others += [other for other in sums if other != total]
        for other in [tree.ZERO, *(others if total in sums else [])]:
            for relation in ("<=", ">="):
                formula = tree.closure(tree.implication(local, node(relation, total, other)))
                step = proposed(statement, formula, "termwise")
                yield Suggestion(step, step.goal)


def step_limits(statement: Statement) -> Iterator[Expr]:
    """Steps below which a leading term outweighs the remainder, should that term be positive."""
    if not statement.setting.kind:
        yield _built_in(statement, "1/1000")
        return
    yield _built_in(statement, "1 / (100 * size)")
    share = "delta^2" + " * lam" * ("lam" in statement.names)
    for leading, order in (("c^2", 3), ("s", 2), ("(-gap_max)", 2)) if "delta" in statement.names else ():
        with suppress(InputError):  # two players have no gaps
            yield _built_in(statement, f"{share} * {leading} / (1000 * size^{order})")
