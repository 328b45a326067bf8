"""`verify theorem` and `verify check`: a claim, with the user's game, rule and parameters, to one outcome."""

import os
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Any

from verify.algebra import exact
from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import NOT_APPLICABLE, Claim
from verify.claims.statement import ANY_REGULARISER, STANDING, Statement, statements
from verify.commands.smtlib import smtlib_folder, with_smtlib
from verify.commands.tuning import tuned, with_dropped, with_variable
from verify.dynamics.rules import rule_from
from verify.errors import InputError, excerpt
from verify.evidence.records import Evidence, GivenValues, HypothesisStatus
from verify.evidence.scope import Scope
from verify.games.game import BIMATRIX, ONE_POPULATION, Game, game_kind
from verify.games.loading import load
from verify.methods.one_game.rescaling import payoff_bounds, rescaled
from verify.methods.search.campaign import Campaign
from verify.methods.search.searching import MAX_SAMPLES
from verify.paths import check_paths
from verify.simulation.work import Progress, checkpoint_folder, process_count
from verify.verdicts.decision import HOLDING
from verify.verdicts.gathering import Options, examine, weakest
from verify.verdicts.outcome import Outcome


def read_statements(claim: Claim) -> list[Statement]:
    try:
        return statements(claim)
    except InputError as error:
        raise InputError(f"{claim.id}: {error}") from None


def for_game(choices: list[Statement], game: Game) -> Statement | None:
    """The claim in the narrowest of its classes that holds the game."""
    fitting = [statement for statement in choices if game.is_a(statement.setting.kind) and min(game.shape) > 1]
    fitting.sort(key=lambda statement: (statement.setting.kind != game.kind, statement.setting.kind == BIMATRIX))
    return fitting[0].given(game) if fitting else None


def _outside(statement: Statement, game: Game | None, kind: str) -> Outcome:
    """The outcome for a game, or a class, that the claim does not speak of."""
    claim, note = statement.claim, f"it is {kind}"
    text = f"the game is {' or '.join(claim.game)}"
    if game and min(game.shape) < 2:
        text, note = "n >= 2 and m >= 2", "a player has one action"
    elif game and ONE_POPULATION in claim.game and len(game.shape) == 2 and tuple(zip(*game.A, strict=True)) == game.B:
        note += "; being symmetric, it can be read --as one-population"
    given = GivenValues((HypothesisStatus(text, False, STANDING, note),), other_class=True)
    return Outcome(statement, Evidence(claim.id, Scope((kind,), game), given))


def _with_rule(claim: Claim, rule: Any) -> Claim:
    """The same claim, if the rule is its own."""
    if rule is None or not claim.game:
        return claim
    own, other = (None if str(name).lower() == ANY_REGULARISER else rule_from(name) for name in (claim.rule, rule))
    return claim if own == other else replace(claim, rule=rule)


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
    used = {name.lstrip(".") for formula in statement.formulas for name in statement.vocabulary.varies(formula)}
    used |= {"eps"} if "time" in used else set()
    return statement.given(None, **{name: value for name, value in parameters.items() if name in used})


def _examine_rescaled(statement: Statement, options: Options) -> Outcome:
    smaller, scale = rescaled(statement)
    return replace(examine(smaller, options), scale=scale)


def _examine_for_game(statement: Statement, options: Options) -> Outcome:
    """When hypotheses fail, also the rescaled game's outcome, or whether the conclusion holds without them."""
    outcome = examine(statement, options)
    failed = {hypothesis.text for hypothesis in outcome.hypotheses if hypothesis.holds is False}
    bounds = failed & payoff_bounds(statement).keys()
    if bounds:
        other = _examine_rescaled(statement, options)
        if failed == bounds or other.verdict != NOT_APPLICABLE:
            outcome = replace(outcome, rescaled=other)
    if failed:
        kept = tuple(sentence for sentence in statement.hypotheses if sentence.text not in failed)
        anyway = examine(replace(statement, hypotheses=kept), replace(options, as_filed=False, prove=False))
        outcome = replace(outcome, anyway=replace(anyway, relaxed=True))
    return outcome


def check_outputs(
    reads: Iterable[Any], certificate: Any = None, smtlib: Any = None, checkpoint: Any = None, **others: Any
) -> None:
    """The paths among the options of `ask`. Any built-in claim may be read, as a lemma."""
    check_paths([*reads, *paths().values()], [certificate], [smtlib_folder(smtlib), checkpoint_folder(checkpoint)])


def ask(
    claim: Claim,
    game: Any = None,
    *,
    kind: str | None = None,
    rule: Any = None,
    delta: Any = None,
    eps: Any = None,
    lam: Any = None,
    samples: int | None = None,
    seed: int = 0,
    require: str | None = None,
    rescale: bool = False,
    best: str | None = None,
    drop_each: bool = False,
    certificate: str | os.PathLike[str] | None = None,
    smtlib: str | os.PathLike[str] | None = None,
    processes: int | None = 1,
    scheduler: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """The outcome of a claim. A parameter that is left out means all its admissible values."""
    if require not in (None, *HOLDING):
        raise InputError(f"--require takes {', '.join(HOLDING)}, not {excerpt(require)}")
    if claim.experiment and (rescale or drop_each or best is not None or certificate is not None):
        raise InputError(f"{claim.id} is an experiment, so it takes no --rescale, --drop-each, --best or --certificate")
    if claim.experiment and game is not None:
        from verify.methods.experiments import with_game

        claim, game, kind = with_game(claim, game, kind), None, None
    if not claim.game and (game is not None or kind):
        if claim.experiment:
            raise InputError("--as needs a --game")
        hint = "; `verify ogda` and `verify play` run a method on one" * bool(claim.sequences)
        raise InputError(f"{claim.id} is about numbers alone, so it takes no game{hint}")
    if (scheduler is not None or checkpoint is not None) and (samples is None or claim.experiment):
        raise InputError("--scheduler and --checkpoint serve a long search, so they need --samples and no experiment")
    if rescale and game is None:
        raise InputError("--rescale needs a --game")
    check_outputs([game, rule], certificate=certificate, smtlib=smtlib, checkpoint=checkpoint)
    options = Options(
        exact.count(seed, "the seed"),
        None if samples is None else exact.count(samples, "samples", 1, MAX_SAMPLES),
        progress,
        campaign=Campaign(scheduler, checkpoint, process_count(processes)),
    )
    filed, kind = claim, kind and game_kind(kind)
    claim = _with_rule(claim, rule)
    if best is not None:
        claim = with_variable(claim, best)
    if game is not None:
        game = load(game, kind, claim.game[0] if len(claim.game) == 1 else None)
    elif kind in claim.game or (kind and kind != ONE_POPULATION and BIMATRIX in claim.game):
        claim = claim if claim.game == (kind,) else replace(claim, game=(kind,))
    smallest = (claim.sizes or (2,))[:1] if claim.game else ()
    parameters = parameters_of(game.shape if game else smallest, delta, eps, lam)
    choices = [with_parameters(statement, parameters) for statement in read_statements(claim)]
    options = replace(options, as_filed=claim is filed)
    chosen = for_game(choices, game) if game else None
    if (game and not chosen) or (kind and not game and kind not in claim.game):
        return replace(
            _outside(choices[0], game, game.kind if game else str(kind)), seed=options.seed, required=require
        )
    if chosen:
        choices = [rescaled(chosen)[0] if rescale else chosen]
    found = None
    if best is not None:
        found, values = tuned(choices, best, options)
        choices, chosen = (
            [statement.given(None, **values) for statement in choices],
            chosen and chosen.given(None, **values),
        )
    if chosen:
        outcome = (_examine_rescaled if rescale else _examine_for_game)(chosen, options)
    else:
        outcome = weakest(choices, options)
    if drop_each:
        outcome = with_dropped(outcome, choices, options)
    unused = [
        f"The claim does not depend on {name}, so its value plays no part."
        for name in parameters
        if not {name, f".{name}"} & choices[0].fixed.keys()
    ]
    outcome = replace(
        outcome,
        expected=(claim.expect or None) if claim is filed and not (game or parameters or best) else None,
        required=require,
        best=found,
        notes=(*outcome.notes, *unused),
    )
    if smtlib is not None:
        outcome = with_smtlib(outcome, smtlib)
    if certificate is not None:
        from verify.certificates.outcomes import with_certificate

        return with_certificate(outcome, certificate)
    return outcome


def theorem(id: str, game: Any = None, **options: Any) -> Outcome:
    """Check a built-in claim; with a game, for that game.

    The options are kind, rule, delta, eps, lam, samples, seed, require, rescale, best, drop_each, certificate,
    smtlib, processes, scheduler and checkpoint.
    """
    return ask(builtin_claim(str(id)), game, **options)
