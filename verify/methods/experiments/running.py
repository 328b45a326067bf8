"""From the values that a procedure returns to a verdict: the claim's own formulas are evaluated on each sample."""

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
from verify.claims.claim import CERTIFIED, NOT_APPLICABLE, REFUTED, TESTED, UNDECIDED, Claim
from verify.claims.statement import LONG_RUN, Sentence, Statement
from verify.errors import InputError, excerpt, suggestion
from verify.evaluation import judging
from verify.evaluation.exact import NAN, to_fmpq
from verify.evaluation.judging import OUTSIDE, SATISFIES, UNCLEAR, UNDEFINED, VIOLATES, Judgement
from verify.methods.experiments.evidence import Batch, Evidence, Procedure, Trial
from verify.verdicts.decision import ENOUGH_SAMPLES
from verify.verdicts.outcome import Check, Finding, HypothesisStatus, equations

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


def _variables(statement: Statement, batch: type[Batch]) -> dict[str, bool]:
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


def _column(batch: Batch, name: str) -> np.ndarray:
    """One entry for each sample, or one for all."""
    return np.array(list(map(_number, np.atleast_1d(getattr(batch, name)).tolist())), dtype=object)


def _statuses(statement: Statement, batch: Batch) -> Sequence[np.ndarray]:
    """Only the values that the statement uses are computed."""
    leaves = {name: _column(batch, name[1:]) for name in statement.names}
    with working_precision(judging.PRECISIONS[0]), np.errstate(all="ignore"):
        return judging.statuses(judging.exact_scene(statement, 2, 2, 0, leaves), batch.size)


class _Tally:
    def __init__(self, statement: Statement, procedure: Procedure) -> None:
        self.statement, self.exact = statement, _variables(statement, procedure.batch)
        self.sentences = (*statement.hypotheses, *statement.conclusions)
        # What rests on the game alone is judged first, which spares the rest for a game outside the hypotheses.
        of_game = (h for h in statement.hypotheses if set(self._names(h)) <= set(procedure.batch.OF_GAME))
        self.gate = replace(statement, hypotheses=tuple(of_game), conclusions=())
        self.drawn = self.confirmed = self.unclear = self.followed = 0
        self.example: tuple[Batch, int] | None = None
        self.broken: Sentence | None = None
        #: The hypothesis that the last game outside them fails.
        self.unmet: Sentence | None = None

    def _names(self, *sentences: Sentence) -> list[str]:
        return [name[1:] for name in self.statement.vocabulary.reach(*(s.formula for s in sentences))]

    def is_exact(self, *conclusions: Sentence) -> bool:
        return all(self.exact[name] for name in self._names(*self.statement.hypotheses, *conclusions))

    def add(self, batch: Batch) -> None:
        self.drawn += batch.size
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
        self.confirmed += int((status == SATISFIES).sum())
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
            if self.broken or (trial.one_game and self.unmet) or (enough and not trial.complete):
                return

    def values(self, names: Iterable[str]) -> dict[str, Any]:
        """Those of the example. A statistical one is shown as the float that it is."""
        assert self.example
        batch, sample = self.example
        found = {name: judging.plain(np.broadcast_to(_column(batch, name), batch.size)[sample]) for name in names}
        return {name: value if self.exact[name] or value is None else float(value) for name, value in found.items()}


def _verdict(tally: _Tally, trial: Trial, seed: int) -> Finding:
    statement = tally.statement
    if tally.broken and tally.example:
        case, text = tally.example[0].case(tally.example[1]), tally.broken.text
        values = tally.values(tally.exact)
        if tally.is_exact(tally.broken):
            judgement = Judgement(VIOLATES, case, None, tally.broken, values)
            reason = f"the witness meets every hypothesis and breaks {text}"
            return Finding(REFUTED, "the witness, in exact or ball arithmetic", reason, judgement)
        where = "; ".join(equations({**case, **values}))
        return Finding(UNDECIDED, trial.scope, f"a simulated sample breaks {text}, which refutes nothing: {where}")
    if trial.one_game and tally.unmet:
        return Finding(NOT_APPLICABLE, trial.scope, f"the hypothesis {tally.unmet.text} fails")
    exact = tally.is_exact(*statement.conclusions)
    if trial.complete and exact and tally.confirmed and not tally.unclear:
        return Finding(CERTIFIED, trial.scope, "it was computed exactly for this game alone")
    if tally.confirmed >= ENOUGH_SAMPLES:
        scope = f"{tally.confirmed:,} samples (seed {seed}) from {trial.scope}"
        scope += f"; {tally.followed:,} of the {tally.drawn:,} drawn were followed further" * bool(tally.followed)
        scope += f"; {tally.unclear:,} more were not decided" * bool(tally.unclear)
        reason = "each sample was decided exactly, but" if exact else "the samples are finite runs in floats, and"
        return Finding(TESTED, scope, f"{reason} there is no proof")
    if trial.complete or not tally.confirmed:
        reason = "a formula was not decided" if tally.unclear else "no sample met the hypotheses"
    else:
        reason = f"only {tally.confirmed:,} samples were confirmed, of the {ENOUGH_SAMPLES:,} that `tested` needs"
    return Finding(UNDECIDED, trial.scope, reason)


def run_experiment(statement: Statement, seed: int, samples: int | None = None) -> Finding:
    """A stored witness comes first. Then samples are drawn until enough are confirmed, or one breaks the claim."""
    claim, procedure = statement.claim, procedure_of(statement.claim)
    arguments = dict(claim.experiment)
    name, filed = arguments.pop("procedure"), arguments.pop("samples", ENOUGH_SAMPLES)
    wanted = count(samples or filed, "the samples of an experiment", 1, MAX_SAMPLES)
    tally, checks = _Tally(statement, procedure), []
    trial = _called(procedure.run, arguments, "experiment", seed)
    if claim.witness:
        if not procedure.stored or trial.one_game:
            raise InputError("this experiment takes no witness")
        tally.add(_called(procedure.stored, claim.witness, "witness"))
        result = "it breaks the claim" if tally.broken else "it is no counterexample"
        checks.append(Check("stored witness", "evaluated anew from its values", result))
    if not tally.broken:
        tally = _Tally(statement, procedure)
        tally.take(trial, wanted)
        result = f"{tally.confirmed:,} met the hypotheses and the conclusions"
        result += f", and {tally.unclear:,} were not decided" * bool(tally.unclear)
        covers = "every case" if trial.complete else f"{tally.drawn:,} cases drawn with seed {seed}"
        checks.append(Check(f"experiment {name}", covers, "a sample breaks the claim" if tally.broken else result))
    finding = _verdict(tally, trial, seed)
    failed = tally.unmet if finding.verdict == NOT_APPLICABLE else None
    evidence = Evidence(
        name,
        tally.exact,
        tuple(
            HypothesisStatus(h.text, False if h == failed else True if tally.example else None, h.origin)
            for h in statement.hypotheses
        ),
        tally.drawn,
        tally.confirmed,
        tally.unclear,
        tally.example[0].illustration(tally.example[1]) if tally.example else None,
    )
    quantities = {}
    if tally.example and trial.one_game and not tally.broken:
        batch = tally.example[0]
        alone = batch.size == tally.drawn
        shared = (v for v in tally.exact if v in batch.OF_GAME or (alone and not np.ndim(getattr(batch, v))))
        quantities = tally.values(shared)
    return replace(finding, quantities=quantities, checks=tuple(checks), details=evidence)
