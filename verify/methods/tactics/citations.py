"""A fact or a lemma, restated in the terms of the proof that uses it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

from verify.claims import elaboration
from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import Claim
from verify.claims.game_class import ACTIONS, COLS, ROWS
from verify.claims.statement import Statement, in_setting
from verify.claims.vocabulary import Setting
from verify.errors import InputError, suggestion
from verify.kernel import substitution
from verify.kernel.facts import facts
from verify.language import tree
from verify.language.parser import parse
from verify.language.tree import Expr, Template
from verify.methods.tactics.steps import ReadStep


def restated(claim: Claim, user: Statement) -> Statement:
    """The claim under the class of games and the rule of the statement that cites it."""
    if claim.small_step:
        raise InputError(f"{claim.id} cannot be cited: it does not say which steps are small enough")
    if claim.experiment or (claim.game and not user.setting.kind):
        raise InputError(f"{claim.id} cannot be used in this proof: it is of another kind")
    return in_setting(claim, user.setting if claim.game else Setting())


@cache
def matchable() -> list[Statement]:
    """The facts and built-in lemmas about numbers and arrays that say by which terms to apply them."""
    claims = [*facts().values(), *map(builtin_claim, paths())]
    return [in_setting(claim, Setting()) for claim in claims if claim.match and not claim.game]


@cache
def about_games(setting: Setting) -> list[Statement]:
    """The same for the lemmas about the games of this setting, under its rule. They need mixed strategies."""
    found = []
    for claim in map(builtin_claim, paths()) if setting.kind and not setting.rule.has_free_vectors else ():
        has_its_players = not claim.players or setting.players in (0, claim.players)
        if claim.match and claim.game and has_its_players and setting.game_class.is_within(*claim.game):
            with suppress(InputError):  # it names a quantity that this rule lacks
                found.append(in_setting(claim, setting))
    return found


@cache
def terms_to_match(source: Statement) -> list[Expr]:
    return [source.reader().read(text, False) for text in source.claim.match]


@dataclass(frozen=True)
class Citation:
    source: Statement
    #: As the kernel's rule `instance` takes them.
    meanings: Mapping[str, Template]
    sets: Mapping[str, str]

    @cached_property
    def implication(self) -> Expr:
        """That the premises imply the conclusions, in the user's terms."""
        (formula,) = substitution.instances([elaboration.implication(self.source)], self.meanings, self.sets)
        return formula


def citation(source: Statement, step: ReadStep) -> Citation:
    user, known = step.statement, step.statement.reader().sets
    given = {parse(head).name: (head, body) for head, body in step.where.items()}
    sets = {}
    for name in () if source.setting.kind else (ROWS, COLS):
        _, chosen = given.pop(name, (name, name if name in known else ACTIONS))
        if not isinstance(chosen, str) or chosen not in known:
            raise InputError(f"{name} must be one of {', '.join(known)}")
        sets[name] = known[chosen]

    meanings = {}
    for name in elaboration.PARAMETERS:
        if name not in source.own and (name in given or name in user.own):
            meaning = step.meaning(*given.pop(name, (name, name)), [])
            if name in source.names:
                meanings[name] = meaning
    for name, (domains, varies) in source.vocabulary.variables.items():
        if name in source.setting.parameters:
            continue
        plain, slots = name[1:], ",".join(f"i{k}" for k in range(len(domains)))
        namesake = f"{plain}[{slots}]" if domains else plain
        if plain not in given and plain not in user.own and (plain != "A" or not user.setting.kind):
            raise InputError(f"give the meaning of {namesake} under `where`")
        head, text = given.pop(plain, (namesake, namesake))
        indices, body = step.meaning(head, text, [sets.get(d, d) for d in domains], is_sequence=varies == "time")
        meanings[name] = Template((*indices, *elaboration.moments(source.vocabulary, name)), body)
    for name in given:
        raise InputError(f"{source.claim.id} has no variable {name}{suggestion(name, source.own)}")
    if "actions" in sets.values() and any(_needs_order(part, sets) for f in source.formulas for part in f.walk()):
        raise InputError("the actions of two players have no common order")
    return Citation(source, meanings, sets)


def _needs_order(expr: Expr, sets: Mapping[str, str]) -> bool:
    moved = [index for index in expr.indices if sets.get(index.domain) == "actions"]
    return any(index.fixed or expr.op == "before" for index in moved)


def own_premises(goal: Expr) -> Expr:
    """The premises of a goal that hold whatever its indices are."""
    body = goal.args[0] if goal.is_bind("all") and goal.indices[0].domain not in tree.MOMENTS else goal
    usual = (elaboration.NOW, elaboration.HERE, elaboration.START)
    return tree.conjunction(part for part in tree.peeled(body)[0] if set(part.free) <= set(usual))
