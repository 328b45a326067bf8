"""Steps that might help with a claim: built-in lemmas that speak of the same quantities, and bounds on its parts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import permutations

from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import PROVED, Claim, Step
from verify.claims.elaboration import elaborate
from verify.claims.statement import (
    ENTROPY,
    LONG_RUN,
    POINTWISE,
    SCALAR,
    Sentence,
    Statement,
    in_setting,
)
from verify.claims.vocabulary import Setting
from verify.dynamics.regularisers import at
from verify.dynamics.rules import family_of, rule_from
from verify.errors import InputError
from verify.kernel.facts import facts
from verify.kernel.monomials import Poly, TooLarge
from verify.kernel.normal import Normaliser
from verify.kernel.signature import signature_of
from verify.language import tree
from verify.language.parser import parse
from verify.language.printing import to_text
from verify.language.tree import COMPARISONS, Expr, node
from verify.methods.tactics import derived
from verify.methods.tactics.citations import citation, matchable, terms_to_match
from verify.methods.tactics.display import as_written
from verify.methods.tactics.legible import tidied
from verify.methods.tactics.matching import Match, Matcher
from verify.methods.tactics.signs import as_sign
from verify.methods.tactics.steps import ReadStep, proposed

MAX_FUNCTIONS = 4
MAX_SUMS = 4
#: Function -> the argument at which the normal form knows its value.
_TRIVIAL = {"log": tree.ONE, "exp": tree.ZERO}
#: The variables of the lemmas on det J for any rule that is linear: the factors on a payoff and on the score.
_STEP, _KEPT = "action_step", "share_kept"
#: The meanings of the variables of the lemmas on det J for two players who move in turn.
_IN_TURNS = {
    "J[a,b]": "J[a,b]",
    "early[a,b]": "{first} * X[a,b]",
    "late[a,b]": "{second} * X[a,b] * {moved}",
    "part[a]": "{first}",
}
_COEFFICIENT = re.compile(r"d([12])(_plain)?")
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
def _read_in(claim: Claim, setting: Setting) -> Statement | None:
    """A proved claim about this class of games, under this rule whatever its own is."""
    fits = setting.game_class.is_within(*claim.game) if claim.game else not setting.kind
    if claim.expect != PROVED or claim.experiment or not fits:
        return None
    try:
        return in_setting(claim, setting)
    except InputError:  # it names a quantity that this rule lacks
        return None


def with_variables(setting: Setting) -> Iterator[Statement]:
    """The built-in lemmas that have variables. Their proofs may hold under other rules than their own."""
    claims = (claim for claim in map(builtin_claim, paths()) if claim.variables)
    return filter(None, (_read_in(claim, setting) for claim in claims))


def _proved_in(claim: Claim, setting: Setting) -> Statement | None:
    """The built-in claim, if it is proved in this setting."""
    if not claim.game or _is_for_any_steps(claim):
        return _read_in(claim, setting)
    if not setting.game_class.is_within(*claim.game):
        return None
    family = family_of(claim.rule)
    rule = family or rule_from(claim.rule)
    if (not family and rule.regulariser != setting.regulariser) or (source := _read_in(claim, setting)) is None:
        return None
    # What names no quantity of the update holds under any update.
    of_update = {"move", "X", "X2"} & set(source.names)
    return source if not of_update or setting.rule.ftrl_update == rule.ftrl_update else None


def _is_for_any_steps(claim: Claim) -> bool:
    """Whether it bounds det J for each rule that multiplies the payoffs by some steps, which are its one array."""
    return f"{_STEP}[actions]" in claim.variables


@cache
def library(setting: Setting) -> list[Statement]:
    return [source for claim in map(builtin_claim, paths()) if (source := _proved_in(claim, setting))]


def _written_names(claim: Claim) -> set[str]:
    """Those of the conclusions, with the names in the claim's definitions in place of the defined ones."""
    bodies = {parse(head).name: body for head, body in claim.define.items()}
    defined, texts, names = set(bodies), list(claim.claim), set()
    for text in texts:
        names |= {part.name for part in parse(text).walk() if part.op == "name"}
        texts += [bodies.pop(name) for name in names & bodies.keys()]
    return names - defined


def knows_the_rule(statement: Statement, conclusion: Sentence) -> bool:
    """Whether a built-in claim is for its rule, and shares more with it than strategies and payoffs."""
    names = _names([conclusion.formula]) - {"x", "y", "z", "u"}
    claims = map(builtin_claim, paths())
    return any(_is_for(claim, statement.setting) and names & _written_names(claim) for claim in claims)


def _is_for(claim: Claim, setting: Setting) -> bool:
    """Whether it is written for this very rule. Nearly all are for FTRL, which therefore does not count."""
    if not claim.game or not setting.kind or setting.rule.ftrl_update or family_of(claim.rule):
        return False
    return rule_from(claim.rule) == setting.rule


def _shape(statement: Statement) -> list[Expr]:
    def blurred(expr: Expr) -> Expr:
        return tree.ONE if expr.op == "num" else expr.map(blurred)

    return [blurred(sentence.formula) for sentence in statement.conclusions]


def is_built_in_as(claim: Claim, name: str) -> bool:
    """Whether it is that built-in claim, or a copy. A user's file that only shares its name may cite it."""
    return claim.id == name and name in paths() and builtin_claim(name).claim == claim.claim


def similar_claims(statement: Statement) -> Iterator[Claim]:
    """Built-in claims with the same conclusions but for their spelling or constants. Their proofs may still work."""
    own, names = statement.claim, _written_names(statement.claim)
    for claim in map(builtin_claim, paths()):
        if len(claim.claim) != len(own.claim) or bool(claim.game) != bool(own.game) or _written_names(claim) != names:
            continue  # to read every claim in this setting would take longer than most proofs
        if (source := _proved_in(claim, statement.setting)) is None:
            continue
        is_same = set(source.formulas) == set(statement.formulas) or _restates(statement, source)
        if is_same and not is_built_in_as(statement.claim, source.claim.id):
            yield replace(source.claim, define={}, let={}, steps=(Step(by="lemma", use=source.claim.id),))
        if is_same or _shape(source) == _shape(statement):
            yield source.claim


def _restates(statement: Statement, source: Statement) -> bool:
    """Whether the conclusions are the same comparisons, in another order of terms or with other indices."""
    normal = Normaliser(signature_of(statement.setting))

    def margins(each: Statement) -> list[Poly]:
        signs = (as_sign(elaborate(each.vocabulary, sentence.formula)) for sentence in each.conclusions)
        return [normal(sign[0]) for sign in signs if sign]

    with suppress(TooLarge):
        return not source.claim.variables and margins(statement) == margins(source) != []
    return False


def _use(
    statement: Statement, source: Statement, where: Mapping[str, str | Expr], local: Expr, by: str = "lemma"
) -> Iterator[Suggestion]:
    """A fact or lemma under the conclusion's own premises. Nothing, when it does not fit the claim's names."""
    step = proposed(statement, None, by, where, use=source.claim.id)
    try:
        premise, conclusion = citation(source, step).implication.args
    except InputError:
        return
    if not is_built_in_as(statement.claim, source.claim.id):
        supposed = elaborate(statement.vocabulary, local)
        formula = derived.closed(tree.implication(supposed, conclusion))
        if local != tree.TRUE:
            step = proposed(statement, as_written(formula), by, where, use=source.claim.id)
        yield Suggestion(step, formula, tree.implication(supposed, premise))


def supporting(statement: Statement) -> Iterator[Suggestion]:
    for source in library(statement.setting):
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


def _least_weights(source: Statement) -> list[str]:
    """The variables that the lemma's hypotheses put below the weight of every action."""
    parts = (part for sentence in source.hypotheses for part in sentence.formula.walk())
    bounds = [part.args[1] for part in parts if part.op == ">=" and part.args[0].name == "w"]
    return [bound.name for bound in bounds if bound.op == "name"]


def _with_steps_of_the_rule(statement: Statement) -> Iterator[Suggestion]:
    """The lemmas for any steps, at the factors by which the rule multiplies a payoff and a score."""
    if (definition := statement.vocabulary["move"].definition) is None:
        return
    action, move = definition

    def move_at(payoff: Expr, score: Expr) -> Expr:
        return tree.substitute(move, {"u": tree.Template(action, payoff), "p": tree.Template(action, score)})

    is_on_simplex = statement.setting.rule.is_on_simplex
    at_rest = move_at(tree.ZERO, tree.ZERO)
    step = tidied(node("-", move_at(tree.ONE, tree.ZERO), at_rest))
    kept = tidied(node("+", tree.ONE, node("-", move_at(tree.ZERO, tree.ONE), at_rest)))
    for source in library(statement.setting):
        if not _is_for_any_steps(source.claim) or rule_from(source.claim.rule).is_on_simplex != is_on_simplex:
            continue
        takes_discount = _KEPT in source.claim.variables
        if takes_discount == (kept != tree.ONE) or not is_on_simplex:
            where = {to_text(tree.name(_STEP, *action)): step} | ({_KEPT: kept} if takes_discount else {})
            yield from _use(statement, source, where, tree.TRUE)


def _in_turns(statement: Statement) -> Iterator[Suggestion]:
    """The lemmas for two players who move in turn, with either of them first."""
    if len(statement.setting.rule.lines) < 2 or "cols" not in statement.reader().sets:
        return
    for claim in (claim for claim in map(builtin_claim, paths()) if _stems(claim.variables) == _stems(_IN_TURNS)):
        for first, second in permutations(["is_row[{}]", "(1 - is_row[{}])"]):
            players = {"first": first.format("a"), "second": second.format("a"), "moved": first.format("b")}
            where = {head: _over_actions(statement, text.format(**players)) for head, text in _IN_TURNS.items()}
            yield from _use(statement, in_setting(claim, Setting()), {"rows": "actions", **where}, tree.TRUE)


def _stems(heads: Iterable[str]) -> set[str]:
    return {head.partition("[")[0] for head in heads}


def _over_actions(statement: Statement, text: str) -> Expr:
    reader = statement.reader({})
    reader.free = {name: tree.Index(name, statement.reader().sets["actions"]) for name in "ab"}
    return reader.read(text, False)


def _meanings(statement: Statement, source: Statement) -> Iterator[dict[str, Expr]]:
    """Values for a lemma's variables: the claim's own of the same names, or the weight of the least probability."""
    regulariser = statement.setting.regulariser
    unknown = [name for name in source.vocabulary.variables if name[1:] not in statement.own]
    if not unknown:
        yield spare_parameters(statement) if source.kind == ENTROPY else {}
        if source.kind == LONG_RUN and "lam" in source.names:
            yield from ({"lam": level} for level in _levels(statement))
    elif regulariser and set(source.vocabulary.variables) <= set(_least_weights(source)):
        margin = tree.name("delta" if "delta" in statement.names else "x_min")
        least = statement.reader({}).read(at(regulariser.curves.weight, margin), False)
        yield {name[1:]: least for name in unknown}


def lemmas(statement: Statement, conclusion: Sentence) -> Iterator[Suggestion]:
    """Those about the conclusion's quantities, and then those about the quantities that they bring in."""
    kinds = {statement.kind, POINTWISE} if statement.kind != SCALAR else {SCALAR}
    kinds |= {ENTROPY} if conclusion.formula.is_call("always") else set()
    usable = [source for source in library(statement.setting) if source.kind in kinds]
    direct = _names([conclusion.formula]) - MEASURES or _names(statement.formulas) - MEASURES
    near = [source for source in usable if _subject(source) & direct]
    # The other lemmas about det J are for FTRL with two players, or for one rule.
    if "det" in direct and not (statement.setting.rule.ftrl_update and "cols" in statement.reader().sets):
        yield from _with_steps_of_the_rule(statement)
        yield from _in_turns(statement)
    if statement.kind == POINTWISE:
        brought = {name for source in near for name in _subject(source) if name[0] == "d" and name[1:].isdigit()}
        near += [source for source in usable if source not in near and _subject(source) & brought]
    # An equation between sums helps only a claim that has sums, and a short list of hypotheses marks a sharp form.
    has_sums = any(part.op == "bind" and part.name != "all" for f in statement.formulas for part in f.walk())
    near.sort(key=lambda source: (not _is_for(source.claim, statement.setting), len(source.hypotheses)))
    for source in near:
        if has_sums or not all(_has_sum_or_determinant(sentence.formula) for sentence in source.conclusions):
            for where in _meanings(statement, source):
                local = _premises(conclusion) if source.hypotheses else tree.TRUE
                yield from _use(statement, source, where, local)


def _has_sum_or_determinant(formula: Expr) -> bool:
    return any(part.is_bind("sum", "det") for part in formula.walk())


def _arguments(function: str, formulas: Iterable[Expr]) -> list[Expr]:
    parts = dict.fromkeys(part for formula in formulas for part in formula.walk() if not part.free)
    return [part.args[0] for part in parts if part.is_call(function)][:MAX_FUNCTIONS]


def _matches(source: Statement, formulas: Sequence[Expr], user: Statement) -> Iterator[tuple[dict[str, Expr], bool]]:
    """Meanings under which each term of `match` is in the formulas or is trivial, and whether one is trivial."""
    patterns = terms_to_match(source)
    function = patterns[0].name
    if function not in _TRIVIAL or not all(pattern.is_call(function) for pattern in patterns):
        return
    trivial, *others = (tree.call(function, each) for each in (_TRIVIAL[function], *_arguments(function, formulas)))
    for match in reduce(Matcher.in_claim(user, [trivial, *others]).extended, patterns, [Match()]):
        if match.found != (trivial,):
            yield {name[1:]: meaning.body for name, meaning in match.meanings.items()}, trivial in match.found


def matching_lemmas(statement: Statement, formulas: Sequence[Expr]) -> Iterator[Suggestion]:
    """The lemmas that compare two of the formulas' logarithms, or two of their exponentials."""
    for source in matchable():
        is_conditional = any(sentence.formula.op == "implies" for sentence in source.conclusions)
        if source.claim.id not in facts() and len(source.claim.match) == 2 and not is_conditional:
            for where, _ in _matches(source, formulas, statement):
                yield from _use(statement, source, where, tree.TRUE)


def matching_facts(statement: Statement, formulas: Sequence[Expr], fine: bool) -> Iterator[Suggestion]:
    """The facts about the formulas' logarithms and exponentials. Unless `fine`, only against log(1) or exp(0)."""
    for source in (source for source in matchable() if source.claim.id in facts()):
        for where in (where for where, is_coarse in _matches(source, formulas, statement) if fine or is_coarse):
            for use in _use(statement, source, where, tree.TRUE, "fact"):
                formula = tree.implication(use.premise, use.formula)
                yield Suggestion(proposed(statement, as_written(formula), "fact", where, use=source.claim.id), formula)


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


def _leading_terms(setting: Setting) -> Iterator[tuple[Expr, int]]:
    """Each measure of the game by which a lemma keeps a coefficient of det J from 0, and that coefficient's order."""
    for source in library(setting):
        for part in (part for sentence in source.conclusions for part in sentence.formula.walk()):
            coefficient = _COEFFICIENT.fullmatch(part.args[0].name) if part.op in ("<=", ">=") else None
            for factor in _numerator(part.args[1]) if coefficient else ():
                if coefficient and source.vocabulary.varies(factor) == {"game"} and _names([factor]) <= MEASURES:
                    is_gain = part.op == ">=" or factor.op == "^"
                    yield factor if is_gain else node("neg", factor), int(coefficient[1])


def _numerator(expr: Expr) -> list[Expr]:
    if expr.op in ("/", "neg"):
        return _numerator(expr.args[0])
    return [factor for arg in expr.args for factor in _numerator(arg)] if expr.op == "*" else [expr]


def step_limits(statement: Statement, is_positive: Callable[[Expr], bool]) -> Iterator[Expr]:
    """Steps below which a leading term that is positive outweighs the remainder."""
    if not statement.setting.kind:
        yield _built_in(statement, "1/1000")
        return
    yield _built_in(statement, "1 / (100 * size)")
    if "delta" in statement.names:
        share = _built_in(statement, "delta^2 * lam" if "lam" in statement.names else "delta^2")
        for leading, order in dict.fromkeys(_leading_terms(statement.setting)):
            if is_positive(leading):
                yield node("/", node("*", share, leading), _built_in(statement, f"1000 * size^{order + 1}"))
