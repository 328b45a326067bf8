"""A claim, narrowed to the user's class of games, game, rule and parameters."""

from dataclasses import replace
from fractions import Fraction
from itertools import permutations, product
from typing import Any

import numpy as np

from verify.algebra import exact
from verify.claims.catalogue import paths
from verify.claims.claim import Claim
from verify.claims.classes import class_name, game_class, stated_players
from verify.claims.projects import family, lemmas_under
from verify.claims.statement import Statement, column_payoffs, statements
from verify.claims.vocabulary import Setting, builtin
from verify.dynamics.model import Dynamics
from verify.dynamics.rule_files import is_file
from verify.dynamics.rules import family_of, rule_from
from verify.errors import InputError, excerpt, option, suggestion
from verify.evaluation.judging import evaluate
from verify.games.game import BIMATRIX, ZERO_SUM, Game
from verify.kernel.facts import facts
from verify.language import tree
from verify.language.parser import parse
from verify.language.printing import to_text


def read_statements(claim: Claim) -> list[Statement]:
    try:
        return statements(claim)
    except InputError as error:
        raise InputError(f"{claim.id}: {error}") from None


def check_lemmas(claim: Claim) -> None:
    """Refuses, before any work, a user's lemma that cannot be read, and a name under `use` that means nothing."""
    for citing in (*lemmas_under(claim), claim):
        if citing is not claim:
            read_statements(citing)
        for name in citing.use:
            if name not in citing.cited and name not in facts() and not family(name):
                hint = suggestion(name, [*facts(), *paths()]) or "; the name of a file ends in .toml"
                raise InputError(f"{citing.id} uses {excerpt(name)}, which is no fact or built-in claim{hint}")


def for_game(choices: list[Statement], game: Game) -> list[Statement]:
    """The claim in each of its classes that holds the game and has no narrower one that does.

    Two such classes may give one name two meanings: n counts the rows of a bimatrix game, and all the actions of a
    polymatrix game.
    """
    fitting = [statement for statement in choices if statement.speaks_of(game) and min(game.shape) > 1]
    fitting.sort(key=lambda statement: (statement.setting.kind != game.kind, statement.setting.kind == BIMATRIX))

    def has_narrower(wide: Statement) -> bool:
        others = (other.setting.game_class for other in fitting if other is not wide)
        return any(game_class.is_within(wide.setting.kind) for game_class in others)

    return [statement.given(game) for statement in fitting if not has_narrower(statement)]


def game_for(claim: Claim, game: Any, kind: str | None) -> Game:
    """A lone matrix is read as the claim's class, unless `kind` says otherwise."""
    if not kind:
        return _loaded(claim, game, None)
    named = game_class(class_name(kind))
    loaded = _loaded(claim, game, named.kind)
    if not named.kind and not named.holds(loaded):  # the readers know the other classes
        raise InputError(f"this {loaded.kind} game is not {named.name}")
    return loaded


def _loaded(claim: Claim, game: Any, asked: str | None) -> Game:
    if not claim.column_payoffs:
        return Game.load(game, asked, game_class(claim.game[0]).kind if len(claim.game) == 1 else None)
    given = Game.load(game, asked, ZERO_SUM)
    is_lone_matrix = given.kind == ZERO_SUM and asked != BIMATRIX and given.payoffs == Game.zero_sum(given.A).payoffs
    return _with_column_payoffs(claim, given) if is_lone_matrix and min(given.shape) > 1 else given


def _with_column_payoffs(claim: Claim, game: Game) -> Game:
    """The game that the claim makes from a zero-sum one."""
    _, value = column_payoffs(read_statements(claim)[0]).args
    (statement,) = statements(Claim(claim.title, ("0 == 0",), game=(ZERO_SUM,)))
    B = evaluate(statement, {"A": game.A}, f"0 * A[j,k] + ({to_text(value)})")  # with the indices of A
    if np.shape(B) != game.shape or not all(isinstance(entry, Fraction) for row in B for entry in row):
        raise InputError(f"the column_payoffs of {claim.id} give no matrix of rational numbers in this game")
    return Game.bimatrix(game.A, B)


def with_class(claim: Claim, kind: str) -> tuple[Claim, tuple[str, ...]]:
    """The claim for this class alone, and its classes that read some of these games in other names.

    A claim that shares no game with the class comes back as it is.
    """
    asked = game_class(kind, (claim.players or 0) if kind in claim.game and game_class(kind).player_counts else 0)
    listed = [game_class(name, stated_players(name, claim.players)) for name in claim.game]
    sharing = [each for each in listed if each.overlaps(asked)]
    if not asked.is_within(*claim.game):
        if sharing:
            raise InputError(
                f"a claim about {' or '.join(claim.game)} games cannot be narrowed to the class {kind}, "
                f"which is no part of {'it' if len(listed) == 1 else 'one of them'}; list {kind} under `game` to ask "
                "about all its games"
            )
        return claim, ()
    unrelated = (each for each in sharing if not (asked.is_within(each.name) or each.is_within(kind)))
    return claim.for_classes([kind]), tuple(each.label for each in unrelated)


def with_rule(claim: Claim, rule: Any, parameters: Any = None) -> Claim:
    """The same claim, if the rule and the values of its parameters are its own."""
    if parameters and rule is None and not claim.game:
        raise InputError(f"{claim.id} has no rule, so there is no parameter to set")
    if (rule is None and not parameters) or not claim.game:
        return claim
    rule = claim.rule if rule is None else rule
    own, other = _rule(claim.rule, None), _rule(rule, parameters)
    if own == other:
        return claim
    _refuse_other_meanings(claim, own, other)
    # A name or a path would leave the rule's text out of the printed claim, and out of the key of a checkpoint.
    is_text_needed = not family_of(rule) and (is_file(rule) or not other.is_ftrl or other.parameters)
    return replace(claim, rule=other.to_table() if is_text_needed else rule)


def _refuse_other_meanings(claim: Claim, own: Dynamics, other: Dynamics) -> None:
    """A rule's names hide built-in ones, so another rule could change what the claim says."""
    texts = (*claim.assume, *claim.context, *claim.claim, *claim.define.values())
    written = {part.name for text in texts for part in parse(text).walk() if part.op == "name"}
    for hiding, showing in permutations((own, other)):
        for name, kind in product(sorted(written), claim.game):
            if hiding.has_name(name) and not showing.has_name(name):
                setting = Setting(kind, showing, showing.is_discrete, stated_players(kind, claim.players))
                if (quantity := builtin(setting).get(name)) and quantity.entry.about:
                    raise InputError(
                        f"{name} is both a built-in name and a name of a rule, so {claim.id} would mean something "
                        "else under this rule; rename it in the rule"
                    )


def _rule(source: Any, parameters: Any) -> Dynamics:
    family = family_of(source)
    if family is None:
        return rule_from(source, parameters)
    if parameters:
        raise InputError(f"the rule {family} has no parameter to set")
    return family


def parameters_of(shape: tuple[int, ...], delta: Any, eps: Any, lam: Any) -> dict[str, Fraction]:
    """`shape` is that of the smallest game in question, and empty if there is none."""
    found = {}
    if eps is not None:
        found["eps"] = exact.positive(eps, "eps")
    if delta is not None:
        found["delta"] = exact.margin(delta, shape) if shape else exact.positive(delta, "delta")
    if lam is not None:
        found["lam"] = exact.probability(lam, "lambda")
    return found


def with_parameters(statement: Statement, parameters: dict[str, Fraction]) -> Statement:
    """Only those that the statement depends on."""
    if "eps" in parameters and statement.claim.small_step:
        raise InputError(f"{statement.claim.id} is about all small enough steps, so it takes no value of eps")
    for name in parameters:
        if name in statement.own and not statement.declares_number(name):
            raise InputError(f"{statement.claim.id} has its own {name}, which is no free number, so it takes no value")
    used = {name.lstrip(".") for formula in statement.formulas for name in statement.vocabulary.varies(formula)}
    used |= {"eps"} if "time" in used else set()
    return statement.given(None, **{name: value for name, value in parameters.items() if name in used})


def with_variable(claim: Claim, name: str, keyword: str = "best") -> Claim:
    """The claim with `name` among its variables. A definition that is a plain number may be tuned too."""
    if name in claim.define and tree.constant(parse(claim.define[name])) is not None:
        define = {head: body for head, body in claim.define.items() if head != name}
        return replace(claim, variables=(*claim.variables, name), define=define)
    if name not in claim.variables:
        hint = suggestion(name, claim.variables) or f'; write variables = ["{name}"] in the claim file'
        raise InputError(f"{option(keyword)} needs a variable of the claim, and {excerpt(name)} is none{hint}")
    return claim
