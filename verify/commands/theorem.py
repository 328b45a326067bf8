"""`verify theorem`: a claim, with the user's game, rule and parameters, to one outcome."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from verify.algebra import exact
from verify.algebra.effort import scaled_by
from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import Claim
from verify.claims.classes import class_name
from verify.claims.projects import files_read
from verify.claims.statement import Statement
from verify.commands.best_constant import tuned
from verify.commands.drop_each import with_dropped
from verify.commands.find_constants import found_values, names_to_find
from verify.commands.narrowing import (
    check_lemmas,
    for_game,
    game_for,
    parameters_of,
    read_statements,
    with_class,
    with_parameters,
    with_rule,
    with_variable,
)
from verify.commands.saved_proof import with_saved_proof
from verify.commands.smtlib import smtlib_folder, with_smtlib
from verify.errors import InputError, command_name, excerpt, option
from verify.games.game import Game
from verify.methods.one_game.rescaling import rescaled
from verify.methods.search.campaign import Campaign
from verify.methods.search.searching import MAX_EFFORT, MAX_SAMPLES
from verify.paths import check_paths
from verify.simulation.work import Progress, checkpoint_folder, process_count
from verify.verdicts.decision import HOLDING
from verify.verdicts.gathering import Options, weakest
from verify.verdicts.given_game import examine_for_game, outside_its_classes
from verify.verdicts.outcome import Outcome


def check_outputs(
    reads: Iterable[Any],
    certificate: Any = None,
    smtlib: Any = None,
    checkpoint: Any = None,
    save_proof: Any = None,
    **others: Any,
) -> None:
    """The paths among the options of `ask`. Any built-in claim may be read, as a lemma."""
    check_paths(
        [*reads, *paths().values()], [certificate, save_proof], [smtlib_folder(smtlib), checkpoint_folder(checkpoint)]
    )


def ask(
    claim: Claim,
    game: Any = None,
    *,
    kind: str | None = None,
    rule: Any = None,
    parameters: Any = None,
    delta: Any = None,
    eps: Any = None,
    lam: Any = None,
    samples: int | None = None,
    seed: int = 0,
    effort: int = 1,
    require: str | None = None,
    rescale: bool = False,
    best: str | None = None,
    find: str | Sequence[str] | None = None,
    drop_each: bool = False,
    save_proof: str | os.PathLike[str] | None = None,
    certificate: str | os.PathLike[str] | None = None,
    smtlib: str | os.PathLike[str] | None = None,
    processes: int | None = 1,
    scheduler: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """The outcome of a claim. A parameter that is left out means all its admissible values."""
    if require not in (None, *HOLDING):
        raise InputError(f"{option('require')} takes {', '.join(HOLDING)}, not {excerpt(require)}")
    if claim.experiment and (rescale or drop_each or best is not None or certificate is not None):
        raise InputError(
            f"{claim.id} is an experiment, so it takes no "
            f"{option('rescale')}, {option('drop_each')}, {option('best')} or {option('certificate')}"
        )
    if claim.experiment and (find is not None or save_proof is not None):
        raise InputError(f"{claim.id} is an experiment, so it takes no {option('find')} or {option('save_proof')}")
    if find is not None and best is not None:
        raise InputError(f"{option('find')} and {option('best')} both choose values, so give one of them")
    if claim.experiment and game is not None:
        from verify.methods.experiments import with_game

        claim, game, kind = with_game(claim, game, kind), None, None
    if not claim.game and (game is not None or kind):
        raise InputError(_why_no_game(claim))
    if (scheduler is not None or checkpoint is not None) and (samples is None or claim.experiment):
        raise InputError(
            f"{option('scheduler')} and {option('checkpoint')} serve a long search, "
            f"so they need {option('samples')} and no experiment"
        )
    if rescale and game is None:
        raise InputError(f"{option('rescale')} needs a game")
    check_outputs([game, rule, claim.rule, *files_read([claim])], certificate, smtlib, checkpoint, save_proof)
    check_lemmas(claim)
    factor = exact.count(effort, "the effort", 1, MAX_EFFORT)
    sought = [] if find is None else names_to_find(find)
    options = Options(
        exact.count(seed, "the seed"),
        None if samples is None else exact.count(samples, "samples", 1, MAX_SAMPLES),
        progress,
        campaign=Campaign(scheduler, checkpoint, process_count(processes)),
    )

    restated = with_rule(claim, rule, parameters)
    question = _question(restated, game, kind and class_name(kind), best, sought, delta=delta, eps=eps, lam=lam)
    options = replace(options, as_filed=question.claim is claim)
    if question.is_outside:
        outside = outside_its_classes(question.choices[0], question.game, question.kind)
        return replace(outside, seed=options.seed, required=require)

    with scaled_by(factor):
        outcome = _answer(question, options, rescale, best, drop_each)
    readings = (note for part in outcome.covered for note in _how_it_was_read(part.statement))
    is_as_filed = options.as_filed and not (question.game or question.parameters or best or sought)
    outcome = replace(
        outcome,
        expected=claim.expect if is_as_filed and claim.expect else None,
        required=require,
        other_readings=question.other_readings,
        notes=(*outcome.notes, *_unused_parameters(question), *dict.fromkeys(readings)),
    )
    if smtlib is not None:
        outcome = with_smtlib(outcome, smtlib)
    if save_proof is not None:
        with scaled_by(factor):
            outcome = with_saved_proof(outcome, save_proof)
    if certificate is not None:
        from verify.certificates.outcomes import with_certificate

        outcome = with_certificate(outcome, certificate)
    return outcome


def _why_no_game(claim: Claim) -> str:
    if claim.experiment:
        return f"{option('kind')} needs a game"
    hint = f"; {command_name('ogda')} and {command_name('play')} run a method on one" if claim.sequences else ""
    return f"{claim.id} is about numbers alone, so it takes no game{hint}"


class _Question(NamedTuple):
    claim: Claim
    game: Game | None
    #: The class of the game, or the one that the user named; empty for neither.
    kind: str
    parameters: dict[str, Fraction]
    #: The claim in each class that is asked about, with the game and the parameters.
    choices: list[Statement]
    #: Whether the claim does not speak of this game or class.
    is_outside: bool
    #: The variables of `--find`.
    sought: list[str]
    #: The classes that the named one leaves out, though they read some of its games too.
    other_readings: tuple[str, ...] = ()


def _question(
    claim: Claim, game: Any, kind: str | None, best: str | None, sought: list[str], **given: Any
) -> _Question:
    if best is not None:
        claim = with_variable(claim, best)
    for name in sought:
        claim = with_variable(claim, name, "find")
    other_readings: tuple[str, ...] = ()
    if game is not None:
        game = game_for(claim, game, kind)
    elif kind:
        claim, other_readings = with_class(claim, kind)
    smallest = (claim.sizes or (2,))[:1] if claim.game else ()
    parameters = parameters_of(game.shape if game else smallest, **given)
    choices = [with_parameters(statement, parameters) for statement in read_statements(claim)]
    if game is None:
        is_outside = bool(kind) and kind not in claim.game
        return _Question(claim, None, kind or "", parameters, choices, is_outside, sought, other_readings)
    fitting = for_game(choices, game)
    return _Question(claim, game, game.kind, parameters, fitting or choices, not fitting, sought)


def _answer(question: _Question, options: Options, rescale: bool, best: str | None, drop_each: bool) -> Outcome:
    choices, found = rescaled(question.choices) if rescale else question.choices, None
    if best is not None:
        found, values = tuned(choices, best, options)
        choices = [statement.given(None, **values) for statement in choices]
    constants = found_values(choices, question.sought, options) if question.sought else None
    if constants:
        choices = [statement.given(None, **constants) for statement in choices]
    outcome = examine_for_game(choices, options) if question.game and not rescale else weakest(choices, options)
    if drop_each:
        outcome = with_dropped(outcome, choices, options)
    if question.sought and not constants:
        note = f"No values of {', '.join(question.sought)} were found that give a proof. The verdict is for all values."
        outcome = replace(outcome, notes=(*outcome.notes, note))
    return replace(outcome, best=found, found=constants)


def _unused_parameters(question: _Question) -> list[str]:
    used = {name.lstrip(".") for statement in question.choices for name in statement.fixed}
    unused = [name for name in question.parameters if name not in used]
    return [f"The claim does not depend on {name}, so its value plays no part." for name in unused]


def _how_it_was_read(statement: Statement) -> Iterator[str]:
    for name in statement.second_meanings:
        yield (
            f"The claim has its own {name}. In the ranges, and in hypotheses that the claim does not write, {name} is "
            f"{statement.vocabulary[name].entry.about}."
        )
    if statement.game and statement.claim.column_payoffs:
        yield f"One matrix, or a zero-sum game, gives A alone. B is then {statement.claim.column_payoffs}."
    for letter in statement.letters_for_both_players:
        own = "rows" if letter == "j" else "cols"
        yield (
            f"The free index {letter} stands for every action of both players, since no name in its formula says whose "
            f"it is. For one player's, write all(... for {letter} in {own})."
        )


def theorem(id: str, game: Any = None, **options: Any) -> Outcome:
    """Check a built-in claim; with a game, for that game.

    The options are kind, rule, parameters, delta, eps, lam, samples, seed, effort, require, rescale, best, find,
    drop_each, save_proof, certificate, smtlib, processes, scheduler and checkpoint.
    """
    return ask(builtin_claim(str(id)), game, **options)
