"""The outcome for a given game, with what can still be said when the game breaks a hypothesis."""

from collections.abc import Sequence
from dataclasses import replace

from verify.claims.claim import NOT_APPLICABLE
from verify.claims.statement import Provenance, Sentence, Statement
from verify.errors import option
from verify.evidence.records import Evidence, GivenValues, HypothesisStatus
from verify.evidence.scope import Scope
from verify.games.game import ONE_POPULATION, Game
from verify.language import tree
from verify.methods.one_game.rescaling import can_rescale, payoff_bounds, rescaled
from verify.verdicts.gathering import Options, weakest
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


def examine_for_game(choices: Sequence[Statement], options: Options) -> Outcome:
    """When hypotheses fail, also the rescaled game's outcome, or whether the conclusion holds without them.

    Each of those speaks of every reading, as the first outcome does.
    """
    outcome = weakest(choices, options)
    if outcome.verdict != NOT_APPLICABLE:
        return outcome
    failures = {part.statement: _failed(part) for part in outcome.by_class}
    too_large = [each for each, failed in failures.items() if failed & payoff_bounds(each).keys()]
    if too_large and all(map(can_rescale, choices)):
        other = weakest(rescaled(choices), options)
        only_bounds_fail = any(failures[each] <= payoff_bounds(each).keys() for each in too_large)
        if only_bounds_fail or other.verdict != NOT_APPLICABLE:
            outcome = replace(outcome, rescaled=other)
    if any(failures.values()):
        weaker = [statement.leaving_out(failed) for statement, failed in failures.items()]
        outcome = replace(outcome, anyway=weakest(weaker, replace(options, as_filed=False, prove=False)))
    return outcome


def _failed(outcome: Outcome) -> set[Sentence]:
    return {status.sentence for status in outcome.hypotheses if status.holds is False}
