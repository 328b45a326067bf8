"""From the values that a procedure returns to evidence: the claim's own formulas are evaluated on each sample."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from importlib import import_module
from typing import Any

import numpy as np
from flint import arb

from verify.algebra.exact import count
from verify.algebra.precision import working_precision
from verify.algebra.rationals import to_fmpq
from verify.claims.claim import Claim
from verify.claims.statement import LONG_RUN, Sentence, Statement
from verify.errors import InputError, excerpt, suggestion
from verify.evaluation import judging
from verify.evaluation.exact import NAN
from verify.evaluation.judging import OUTSIDE, SATISFIES, UNCLEAR, UNDEFINED, VIOLATES, Judgement
from verify.evidence.records import ENOUGH_SAMPLES, Evidence, Experiment, GivenValues, HypothesisStatus
from verify.evidence.scope import Scope
from verify.games.game import Game
from verify.methods.experiments.procedure import Procedure, Samples, Trial

#: Procedure -> its module, which is loaded only when the procedure runs.
PROCEDURES = {
    "play": "chains",
    "weakly-stable": "equilibria",
    "general-sum": "gradients",
    "polynomial-game": "polynomials",
    "polynomial-rates": "polynomials",
    "figure": "figures",
}
MAX_SAMPLES = 100_000
#: So many samples are drawn, at most, for each that is wanted. One game that has confirmed none is given up sooner.
PATIENCE = 30


def procedure_of(claim: Claim) -> Procedure:
    name = claim.experiment.get("procedure")
    if not isinstance(name, str) or name not in PROCEDURES:
        raise InputError(f"an experiment needs a procedure among {', '.join(PROCEDURES)}, not {excerpt(name)}")
    return import_module(f"{__package__}.{PROCEDURES[name]}").PROCEDURES[name]


def with_game(claim: Claim, game: Any, kind: str | None) -> Claim:
    """The claim on a given game, in place of the random games of its experiment."""
    takes_game = "game" in inspect.signature(procedure_of(claim).run).parameters
    if "game" in claim.experiment or not takes_game:
        raise InputError(f"{claim.id} is about one example, so it takes no game")
    return replace(claim, experiment={**claim.experiment, "game": game, "kind": kind}, witness={}, expect="")


def _called(function: Callable[..., Any], entries: Mapping[str, Any], table: str, *first: Any) -> Any:
    parameters = dict(list(inspect.signature(function).parameters.items())[len(first) :])
    for key in sorted(entries.keys() - parameters.keys()):
        hint = suggestion(key, parameters) or f"; the keys are {', '.join(parameters)}"
        raise InputError(f"[{table}] has the unknown key {excerpt(key)}{hint}")
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in entries:
            raise InputError(f"[{table}] needs the key {key}")
    return function(*first, **entries)


def _variables(statement: Statement, batch: type[Samples]) -> dict[str, bool]:
    """Whether each is exact. Any other name would be left free, and no sample gives it a value."""
    claim, offered = statement.claim, (*batch.OF_GAME, *batch.EXACT, *batch.STATISTICAL)
    parts = [part for formula in statement.formulas for part in formula.walk()]
    if claim.game or claim.sequences or claim.fields or claim.steps or claim.small_step or statement.kind == LONG_RUN:
        raise InputError("a claim with an experiment has no game, sequences, fields, steps, small_step or limits")
    if any(part.indices for part in parts):
        raise InputError("the values of an experiment are single numbers, and take no index")
    for name in claim.variables:
        if name not in offered:
            hint = suggestion(name, offered) or f"; it gives {', '.join(offered)}"
            raise InputError(f"the experiment gives no value {excerpt(name)}{hint}")
    for name in statement.names:
        if not name.startswith("."):
            raise InputError(f"the experiment gives no value to {name}")
    return {name: name not in batch.STATISTICAL for name in claim.variables}


def _number(value: Any) -> Any:
    if isinstance(value, float):
        return to_fmpq(Fraction(value)) if math.isfinite(value) else NAN
    return NAN if value is None else value if isinstance(value, arb) else to_fmpq(value)


def _column(batch: Samples, name: str) -> np.ndarray:
    """One entry for each sample, or one for all."""
    return np.array(list(map(_number, np.atleast_1d(getattr(batch, name)).tolist())), dtype=object)


def _statuses(statement: Statement, batch: Samples) -> Sequence[np.ndarray]:
    """Only the values that the statement uses are computed."""
    leaves = {name: _column(batch, name[1:]) for name in statement.names}
    with working_precision(judging.PRECISIONS[0]), np.errstate(all="ignore"):
        return judging.statuses(judging.evaluated_exactly(statement, 2, 2, 0, leaves), batch.size)


class _Tally:
    def __init__(self, statement: Statement, procedure: Procedure) -> None:
        self.statement, self.exact = statement, _variables(statement, procedure.batch)
        self.sentences = (*statement.hypotheses, *statement.conclusions)
        # What rests on the game alone is judged first, which spares the rest for a game outside the hypotheses.
        of_game = (h for h in statement.hypotheses if set(self._names(h)) <= set(procedure.batch.OF_GAME))
        self.gate = replace(statement, hypotheses=tuple(of_game), conclusions=())
        self.drawn = self.confirmed = self.unclear = self.followed = 0
        #: The games and the number of the batches in which a sample was confirmed.
        self.games: set[Game | None] = set()
        self.batches = 0
        self.concluded = self._names(*statement.conclusions)
        self.reads_only_the_game = set(self._names(*self.sentences)) <= set(procedure.batch.OF_GAME)
        self.example: tuple[Samples, int] | None = None
        self.broken: Sentence | None = None
        #: The hypothesis that the last game outside them fails.
        self.unmet: Sentence | None = None

    def _names(self, *sentences: Sentence) -> list[str]:
        return [name[1:] for name in self.statement.vocabulary.reach(*(s.formula for s in sentences))]

    def is_exact(self, *conclusions: Sentence) -> bool:
        return all(self.exact[name] for name in self._names(*self.statement.hypotheses, *conclusions))

    def tells_samples_apart(self, batch: Samples) -> bool:
        return any(np.ndim(getattr(batch, name)) for name in self.concluded)

    def _new_cases(self, batch: Samples, confirmed: int) -> int:
        """Samples that play no part in the conclusions count as one, and a game counts once."""
        if self.tells_samples_apart(batch) or set(self.concluded) & set(batch.POOLED):
            return confirmed
        return 0 if set(self.concluded) <= set(batch.OF_GAME) and batch.game in self.games else 1

    def add(self, batch: Samples) -> None:
        self.drawn += 1 if self.reads_only_the_game else batch.size
        if self.gate.hypotheses:
            status, position = _statuses(self.gate, batch)
            if status[0] == OUTSIDE:
                self.unmet = self.gate.hypotheses[position[0]]
                return
        status, position = _statuses(self.statement, batch)
        first = batch
        # The whole batch is judged anew: following only the samples that break would select those that agree.
        while (status == VIOLATES).any() and (longer := batch.longer()):
            batch = longer
            status, position = _statuses(self.statement, batch)
        self.followed += batch.size * (batch is not first)
        if confirmed := int((status == SATISFIES).sum()):
            self.confirmed += self._new_cases(batch, confirmed)
            self.games.add(batch.game)
            self.batches += 1
        self.unclear += int(((status == UNCLEAR) | (status == UNDEFINED)).sum())
        if (failing := np.flatnonzero(status == VIOLATES)).size:
            self.example, self.broken = (batch, int(failing[0])), self.sentences[position[failing[0]]]
        elif not self.example and (status == SATISFIES).any():
            self.example = batch, int((status == SATISFIES).argmax())

    def take(self, trial: Trial, wanted: int) -> None:
        patience = 1 if trial.one_game else PATIENCE
        for batch in trial.batches:
            self.add(batch)
            enough = self.confirmed >= wanted or self.drawn >= wanted * (PATIENCE if self.confirmed else patience)
            is_settled = trial.one_game and (self.unmet or self.reads_only_the_game)
            if self.broken or is_settled or (enough and not trial.complete):
                return

    def population(self, trial: Trial) -> str:
        """The scope, with the number of cases that the samples share."""
        if self.broken or not self.example:
            return trial.scope
        parts, batch = [trial.scope], self.example[0]
        if not trial.one_game:
            parts.append(f"the number of different games was {len(self.games):,}")
        if set(self.concluded) & set(batch.POOLED) and not self.tells_samples_apart(batch):
            parts.append(f"the samples were judged together, and the number of such batches was {self.batches:,}")
        return "; ".join(parts)

    def values(self, names: Iterable[str]) -> dict[str, Any]:
        """Those of the example. A statistical one is shown as the float that it is."""
        assert self.example
        batch, sample = self.example
        found = {name: judging.plain(np.broadcast_to(_column(batch, name), batch.size)[sample]) for name in names}
        return {name: value if self.exact[name] or value is None else float(value) for name, value in found.items()}

    def breach(self) -> Judgement | None:
        if not (self.broken and self.example):
            return None
        batch, sample = self.example
        return Judgement(VIOLATES, batch.case(sample), None, self.broken, self.values(self.exact))

    def given(self, trial: Trial) -> GivenValues:
        """One game makes a hypothesis on it true or false, and fixes the values that all its samples share."""
        is_about_game = trial.one_game and not self.broken
        statuses = []
        for sentence in self.statement.hypotheses:
            holds = True if self.example else None
            if is_about_game and sentence == self.unmet:
                holds = False
            statuses.append(HypothesisStatus(sentence, holds))
        if not (is_about_game and self.example):
            return GivenValues(tuple(statuses))
        batch = self.example[0]
        alone = batch.size == self.drawn
        shared = [v for v in self.exact if v in batch.OF_GAME or (alone and not np.ndim(getattr(batch, v)))]
        return GivenValues(tuple(statuses), self.values(shared))


def run_experiment(statement: Statement, seed: int, samples: int | None = None) -> Evidence:
    """A stored witness comes first. Then samples are drawn until enough are confirmed, or one breaks the claim."""
    claim, procedure = statement.claim, procedure_of(statement.claim)
    arguments = dict(claim.experiment)
    name, filed = arguments.pop("procedure"), arguments.pop("samples", ENOUGH_SAMPLES)
    wanted = count(samples or filed, "the samples of an experiment", 1, MAX_SAMPLES)
    tally, witness_breaks = _Tally(statement, procedure), None
    trial = _called(procedure.run, arguments, "experiment", seed)
    if claim.witness:
        if not procedure.stored or trial.one_game:
            raise InputError("this experiment takes no witness")
        tally.add(_called(procedure.stored, claim.witness, "witness"))
        witness_breaks = tally.broken is not None
    if not witness_breaks:
        tally = _Tally(statement, procedure)
        tally.take(trial, wanted)
    deciding = [tally.broken] if tally.broken else statement.conclusions
    experiment = Experiment(
        name,
        seed,
        exact=tally.exact,
        decided_exactly=tally.is_exact(*deciding),
        exhaustive=trial.complete,
        drawn=tally.drawn,
        confirmed=tally.confirmed,
        unclear=tally.unclear,
        followed=tally.followed,
        breach=tally.breach(),
        witness_breaks=witness_breaks,
        illustration=tally.example[0].illustration(tally.example[1]) if tally.example else None,
    )
    return Evidence(claim.id, Scope(population=tally.population(trial)), tally.given(trial), experiment=experiment)
