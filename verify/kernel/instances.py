"""A fact or a lemma, restated in the terms of the proof that uses it."""

from collections.abc import Mapping
from dataclasses import replace

from verify.claims import definedness
from verify.claims.statement import Statement
from verify.claims.vocabulary import ACTIONS, MODAL
from verify.errors import InputError, suggestion
from verify.language import tree
from verify.language.parser import parse
from verify.language.tree import Expr, Index, Template

_SIZES = {"rows": "n", "cols": "m", ACTIONS: "size"}
#: No primitive quantity depends on these, so a lemma holds with any admissible value in their place.
_PARAMETERS = ("delta", "lam")


def hypotheses(statement: Statement) -> list[Expr]:
    """A hypothesis that holds has a value."""
    formulas = [sentence.formula for sentence in statement.hypotheses]
    return tree.conjuncts(tree.conjunction([*map(definedness.defined, formulas), *formulas]))


def meaning(user: Statement, head: str, body: str, domains: list[str], free: Mapping[str, Index]) -> Template:
    """The template that `head = body` gives, for a name whose indices range over these sets."""
    names = [index.name for index in parse(head).indices]
    if len(set(names)) != len(names) or len(names) != len(domains) or any(name.isdigit() for name in names):
        raise InputError(f"{head} needs {len(domains)} different indices")
    parameters = tuple(map(Index, names, domains))
    reader = user.reader(internal=True)
    reader.free = {**free, **{index.name: index for index in parameters}}
    return Template(parameters, reader.read(body, False))


def instance(
    source: Statement, user: Statement, where: Mapping[str, str], free: Mapping[str, Index]
) -> tuple[Expr, Expr]:
    """The premise and the conclusion. `source` is read in the user's setting, or is about numbers alone."""
    vocabulary, known = user.vocabulary, user.reader().sets
    given = {parse(head).name: (head, body) for head, body in where.items()}
    sets = dict(zip(known.values(), known.values(), strict=True))
    meanings: dict[str, Template] = {}
    if not source.setting.kind:
        for name in ("rows", "cols"):
            chosen = given.pop(name, (name, name))[1]
            if chosen not in known:
                raise InputError(f"{name} must be one of {', '.join(known)}")
            sets[name] = known[chosen]
            meanings[_SIZES[name]] = Template((), tree.name(_SIZES[known[chosen]]))

    premises = hypotheses(source)
    for name in (name for name in _PARAMETERS if name in given and name not in source.own):
        meanings[name] = meaning(user, *given.pop(name), [], free)
        premises.append(source.vocabulary[name].axioms.body)
    for name, (domains, _) in source.vocabulary.variables.items():
        if name[1:] in source.own:
            slots = ",".join(f"i{k}" for k in range(len(domains)))
            same = name[1:] + (f"[{slots}]" if domains else "")
            if name[1:] not in given and name[1:] not in user.own and (name != ".A" or not user.setting.kind):
                raise InputError(f"give the meaning of {same} under `where`")
            meanings[name] = meaning(user, *given.pop(name[1:], (same, same)), [sets[d] for d in domains], free)
    for name in given:
        raise InputError(f"{source.claim.id} has no variable {name}{suggestion(name, source.own)}")

    def moved(expr: Expr) -> Expr:
        """The same formula over the chosen sets, with each replaced parameter in plain view."""
        if expr.op == "name" and expr.name not in meanings and source.vocabulary[expr.name].varies & meanings.keys():
            definition = source.vocabulary[expr.name].definition
            assert definition is not None
            return moved(definition.at(expr.indices))
        indices = tuple(Index(index.name, sets[index.domain]) for index in expr.indices)
        ordered = expr.op == "before" or any(index.fixed for index in indices)
        if ordered and any(index.domain == ACTIONS for index in indices):
            raise InputError("the actions of two players have no common order")
        if expr.is_call(*MODAL):
            # A constant under an operator must stay constant in what the operator ranges over.
            ranges = {MODAL[expr.name], "point"}
            for name in {part.name for part in expr.walk() if part.op == "name"} & meanings.keys():
                if extra := ranges & vocabulary.varies(meanings[name].body) - source.vocabulary[name].varies:
                    raise InputError(
                        f"{name.lstrip('.')} stands under {expr.name}, so it may not vary with the {min(extra)}"
                    )
        return replace(expr.map(moved), indices=indices)

    def tidied(expr: Expr) -> Expr:
        expr = expr.map(tidied)
        return vocabulary.shifted(expr.name, expr.args[0]) if expr.is_call("next", "first") else expr

    conclusion = tree.conjunction(sentence.formula for sentence in source.conclusions)
    both = tidied(tree.substitute(moved(tree.node("implies", tree.conjunction(premises), conclusion)), meanings))
    return both.args[0], both.args[1]
