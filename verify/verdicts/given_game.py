"""The outcome for a given game, with what can still be said when the game breaks a hypothesis."""

from dataclasses import replace

from verify.claims.claim import NOT_APPLICABLE
from verify.claims.statement import Provenance, Sentence, Statement
from verify.errors import option
from verify.evidence.records import Evidence, GivenValues, HypothesisStatus
from verify.evidence.scope import Scope
from verify.games.game import ONE_POPULATION, Game
from verify.language import tree
from verify.methods.one_game.rescaling import can_rescale, payoff_bounds, rescaled
from verify.verdicts.gathering import Options, examine
from verify.verdicts.outcome import Outcome


def outside_its_classes(statement: Statement, game: Game | None, kind: str) -> Outcome:
    """The outcome for a game, or a class, that the claim does not speak of."""
    claim, note = statement.claim, f"it is {kind}"
    text = f"the game is {' or '.join(claim.game)}"
    if game and min(game.shape) < 2:
        text, note = "n >= 2 and m >= 2", "a player has one action"
    elif game and statement.setting.game_class.holds(game):
        note = "its payoffs add up to a constant other than 0, and this claim or its rule can tell the difference"
    elif game and ONE_POPULATION in claim.game and len(game.shape) == 2 and tuple(zip(*game.A, strict=True)) == game.B:
        note += f"; being symmetric, it can be read with {option('kind', 'one-population')}"
    in_words = Sentence(text, tree.FALSE, Provenance.SETTING)
    given = GivenValues((HypothesisStatus(in_words, False, note),), other_class=True)
    return Outcome(statement, Evidence(claim.id, Scope((kind,), game), given))


def examine_rescaled(statement: Statement, options: Options) -> Outcome:
    smaller, scale = rescaled(statement)
    return replace(examine(smaller, options), scale=scale)


def examine_for_game(statement: Statement, options: Options) -> Outcome:
    """When hypotheses fail, also the rescaled game's outcome, or whether the conclusion holds without them."""
    outcome = examine(statement, options)
    failed = {status.sentence for status in outcome.hypotheses if status.holds is False}
    bounds = failed & payoff_bounds(statement).keys()
    if bounds and can_rescale(statement):
        other = examine_rescaled(statement, options)
        if failed == bounds or other.verdict != NOT_APPLICABLE:
            outcome = replace(outcome, rescaled=other)
    if failed:
        kept = tuple(sentence for sentence in statement.hypotheses if sentence not in failed)
        anyway = examine(replace(statement, hypotheses=kept), replace(options, as_filed=False, prove=False))
        outcome = replace(outcome, anyway=replace(anyway, relaxed=True))
    return outcome
