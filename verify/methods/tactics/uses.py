"""The lemmas that a claim lists under `use`, at the meanings of their variables that fit the claim best.

A meaning comes from a term of the lemma's conclusion that the claim has too, or else is one of the claim's own names.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

from verify.claims.catalogue import builtin_claim
from verify.claims.claim import Claim
from verify.claims.projects import family
from verify.claims.statement import Statement
from verify.claims.vocabulary import COLS, ROWS
from verify.errors import InputError
from verify.kernel.facts import facts
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import COMPARISONS, Expr, Template
from verify.methods.tactics import derived, matching, signs, squares
from verify.methods.tactics.citations import citation, restated
from verify.methods.tactics.display import as_written
from verify.methods.tactics.goals import Context
from verify.methods.tactics.matching import Match, Matcher
from verify.methods.tactics.offers import completed
from verify.methods.tactics.steps import ReadStep, proposed

#: For each entry: how many fits are kept while matching, how many are tried, and how many are offered to the prover.
MAX_FITS, MAX_TRIED, MAX_OFFERED = 60, 16, 4
#: The share of the usual work that the search for squares may spend on a lemma's hypotheses.
EFFORT = 0.05


class Use(NamedTuple):
    """Steps that end in the lemma, and what they establish."""

    steps: list[ReadStep]
    formula: Expr


def uses(statement: Statement) -> list[Use]:
    found: dict[Expr, Use] = {}
    for entry in statement.claim.use:
        fits: list[tuple[str, Statement, Match]] = []
        for name, claim in _named(entry, statement.claim):
            with suppress(InputError):  # it is of another kind, or names what this rule lacks
                source = restated(claim, statement)
                fits += [(name, source, fit) for fit in islice(_fits(source, statement), MAX_TRIED)]
        fits.sort(key=lambda each: -_size(each[2]))
        before = len(found)
        for name, source, fit in fits[:MAX_TRIED]:
            offered = len(found) - before
            if offered == MAX_OFFERED or (offered and 2 * _size(fit) < _size(fits[0][2])):
                break
            use = _use(statement, name, source, fit, f"use {len(found) + 1}")
            if use and completed(replace(statement, conclusions=()), use.steps):
                found.setdefault(use.formula, use)
    return list(found.values())


def _named(entry: str, citing: Claim) -> list[tuple[str, Claim]]:
    if entry in citing.cited or entry in facts():
        return [(entry, citing.cited.get(entry) or facts()[entry])]
    return [(id, builtin_claim(id)) for id in family(entry)]


def _use(statement: Statement, name: str, source: Statement, fit: Match, label: str) -> Use | None:
    """With the lemma's hypotheses shown, or else left as premises of its conclusion."""
    where = {to_text(tree.name(variable, *own.parameters)): own.body for variable, own in fit.meanings.items()}
    sets = {old: new for old, new in fit.domains.items() if old != new}
    loose = {index for own in fit.meanings.values() for index in own.body.free if index not in own.parameters}
    each = tuple(sorted(f"{index.name} in {index.domain}" for index in loose if not index.fixed))

    def citing(formula: Expr | None) -> ReadStep:
        step = proposed(statement, formula, "fact" if name in facts() else "lemma", where, use=name, each=each)
        written = replace(step.written, where={**step.written.where, **sets})
        return replace(step, written=written, where={**where, **sets})

    try:
        law = citation(source, citing(None)).implication
    except InputError:
        return None
    premise, conclusion = (as_written(derived.closed(part)) for part in law.args)
    before: list[ReadStep] | None = [proposed(statement, premise, "signs").named(f"{label}.", [])]
    if law.args[0] == tree.TRUE:
        before = []
    elif not signs.is_evident(Context(statement), derived.closed(law.args[0]), []):
        before = squares.steps(statement, premise, f"{label}.", effort=EFFORT)
    if before is None:
        conditional = as_written(derived.closed(law))
        return Use([citing(conditional).named(label, [])], conditional) if fit.found else None
    return Use([*before, citing(None).named(label, [step.written.name for step in before[-1:]])], conclusion)


def _size(fit: Match) -> int:
    """How much of the claim was found in the lemma's conclusion."""
    return sum(1 for term in fit.found for _ in term.walk())


def _fits(source: Statement, user: Statement) -> Iterator[Match]:
    targets = list(dict.fromkeys(part for formula in user.formulas[::-1] for part in formula.walk()))
    matcher = Matcher.in_claim(user, targets)
    blank = Match({}, {domain: domain for domain in (ROWS, COLS)} if source.setting.kind else {})
    fits: list[Match] = []
    for pattern in dict.fromkeys(term for sentence in source.conclusions for term in _terms(sentence.formula)):
        fits += matcher.extended([*fits, blank], pattern)
        fits = sorted(fits, key=_size, reverse=True)[:MAX_FITS]
    seen = set()
    for fit in (*fits, blank):
        for whole in _filled(fit, source, user):
            if (key := matcher.key(whole)) not in seen:
                seen.add(key)
                yield whole


def _terms(formula: Expr) -> Iterator[Expr]:
    """The sides of its comparisons, and the sums and functions in them."""
    for part in formula.walk():
        sides = part.args if part.op in COMPARISONS else (part,) if part.op in ("bind", "call") else ()
        for side in sides:
            has_variable = any(inner.op == "name" and inner.name.startswith(".") for inner in side.walk())
            if side.args and has_variable and not side.free:
                yield side


def _filled(fit: Match, source: Statement, user: Statement) -> Iterator[Match]:
    """A variable that no term fixed means a name of the claim's with the same sets, its namesake first."""
    names = {name: own for name, own in user.own.items() if own.body.op not in (*COMPARISONS, *tree.CONNECTIVES)}
    for part in (part for formula in user.formulas for part in formula.walk() if part.op == "name"):
        if not part.name.startswith(".") and not user.vocabulary[part.name].entry.is_formula:
            slots = user.vocabulary[part.name].parameters
            names.setdefault(part.name, Template(slots, tree.name(part.name, *slots)))
    choices = {}
    for variable, (domains, _) in source.vocabulary.variables.items():
        if variable not in fit.meanings and variable not in source.setting.parameters:
            slots = matching.slots(fit.domains.get(domain, domain) for domain in domains)
            shape = [slot.domain for slot in slots]
            fitting = [name for name, own in names.items() if [index.domain for index in own.parameters] == shape]
            fitting.sort(key=variable[1:].__ne__)
            choices[variable] = [Template(slots, names[name].at(slots)) for name in fitting]
    chosen = list(islice(product(*choices.values()), MAX_FITS))
    for meanings in sorted(chosen, key=lambda meanings: -len(set(meanings)))[: MAX_OFFERED if fit.found else None]:
        yield replace(fit, meanings={**fit.meanings, **dict(zip(choices, meanings, strict=True))})
