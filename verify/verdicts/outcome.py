"""The answer to "does this claim hold?": a statement with its evidence, from which all else is derived."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from verify.algebra.enclosure import Enclosure
from verify.claims.claim import NOT_APPLICABLE, REFUTED, TESTED
from verify.claims.statement import Sentence, Statement
from verify.evaluation.judging import Judgement
from verify.evidence.proof import CheckedStep, Proof
from verify.evidence.records import Evidence, Experiment, HypothesisStatus
from verify.evidence.scope import Reach, classes_text, merged, rule_name
from verify.evidence.value_text import equations
from verify.methods.one_game.rescaling import in_own_units, payoff_bounds
from verify.results import Line, Lines, Result, Summary, plain
from verify.results.blocks import Block, folded
from verify.verdicts import lines
from verify.verdicts.checks import Check, checks_of
from verify.verdicts.decision import HOLDING, Decision, decide, hypothesis_statuses
from verify.verdicts.readings import Labelled, Said, class_label, labelled, merged_hypotheses, with_label
from verify.verdicts.variations import Best, Dropped

#: What follows a verdict that holds, wherever it is shown, when the claim may be true of nothing.
NO_CASE_KNOWN = "no case that meets the hypotheses is known"

#: The attributes that make up the JSON.
_FIELDS = (
    *("id", "title", "verdict", "case_known", "scope", "reach", "reason"),
    *("hypotheses", "ranges", "range_classes", "conclusions", "kind", "rule", "quantities"),
    *("witness", "broken", "values", "undefined_at"),
    *("steps", "facts", "lemmas", "checks", "samples", "least_slack", "seed", "classes"),
    *("rescaled", "scale", "anyway", "best", "found", "dropped", "expected", "required", "notes"),
)


@dataclass(frozen=True)
class Outcome(Result):
    statement: Statement = field(repr=False)
    evidence: Evidence = field(repr=False)
    seed: int = 0
    #: The outcome in each class of games, when there are several. This one is then the weakest.
    parts: tuple[Outcome, ...] = field(default=(), repr=False)
    #: The claim's classes that were not asked about, though they read some of these games too, in other names.
    other_readings: tuple[str, ...] = ()

    #: When the payoff bound fails: the game divided by M with the step multiplied by M. That outcome has `scale` = M.
    rescaled: Outcome | None = None
    #: When a game breaks hypotheses: the claim for that game without them. That outcome is `relaxed`.
    anyway: Outcome | None = None
    best: Best | None = None
    #: The values that `--find` gave, at which this is the outcome.
    found: Mapping[str, Fraction] | None = None
    dropped: tuple[Dropped, ...] = ()

    #: What the claim's file expects, when the claim was checked as the file states it, and what the user requires.
    expected: str | None = None
    required: str | None = None
    notes: tuple[str, ...] = ()

    # The statement

    @property
    def id(self) -> str:
        return self.statement.claim.id

    @property
    def title(self) -> str:
        return self.statement.claim.title

    @property
    def conclusions(self) -> tuple[str, ...]:
        return tuple(sentence.text for sentence in self.statement.conclusions)

    @property
    def ranges(self) -> tuple[str, ...]:
        """What is assumed of the built-in names without being a hypothesis."""
        return tuple(self._ranges)

    @property
    def range_classes(self) -> dict[str, tuple[str, ...]]:
        """Each range that only some of the classes assume -> those classes."""
        return {text: classes for text, classes in self._ranges.items() if classes}

    @cached_property
    def _ranges(self) -> dict[str, tuple[str, ...]]:
        return dict(labelled({part.statement.setting.kind: part.statement.ranges for part in self.covered}))

    @property
    def scale(self) -> Fraction | None:
        """All readings have the same."""
        return self.evidence.asked.scale

    @property
    def relaxed(self) -> bool:
        return self.evidence.asked.assumed_instead is not None

    @property
    def assumed_instead(self) -> tuple[str, ...]:
        """What takes the place of the hypotheses that were left out."""
        return tuple(map(with_label, self.labelled(lambda part: part.evidence.asked.assumed_instead or ())))

    @property
    def kind(self) -> str | None:
        """The class of games; None for a claim about numbers."""
        return self.statement.setting.kind or None

    @property
    def rule(self) -> str | None:
        return rule_name(self.statement)

    # The verdict

    @cached_property
    def decision(self) -> Decision:
        return decide(self.evidence)

    @property
    def verdict(self) -> str:
        return self.decision.verdict

    @property
    def reason(self) -> str:
        """Why the verdict is no stronger."""
        return self.decision.reason

    @property
    def labelled_reason(self) -> str:
        is_shared = all(part.reason == self.reason for part in self.readings)
        return self.reason if is_shared or not self.reason else self.reason + class_label(self.own_classes)

    @property
    def holds(self) -> bool:
        return self.verdict in HOLDING

    @property
    def is_as_expected(self) -> bool:
        """A claim whose file expects nothing is expected to hold."""
        return self.verdict == self.expected if self.expected else self.holds

    @property
    def exit_status(self) -> int:
        if self.verdict == REFUTED:
            return 1
        enough = HOLDING[: HOLDING.index(self.required or TESTED) + 1]
        return 0 if self.verdict in enough else 3

    @property
    def by_class(self) -> tuple[Outcome, ...]:
        return self.parts or (self,)

    @property
    def covered(self) -> tuple[Outcome, ...]:
        """The outcomes of the classes that the verdict speaks of, with that of `statement` first.

        A witness belongs to one class, and a class whose hypotheses cannot be met adds no case to another verdict.
        """
        others = [] if self.verdict == REFUTED else [part for part in self.parts if part.kind != self.kind]
        return (self, *(part for part in others if self.verdict == NOT_APPLICABLE or part.verdict != NOT_APPLICABLE))

    @property
    def readings(self) -> tuple[Outcome, ...]:
        """The outcomes whose findings are shown, each for one class. A witness ends the search, and stands alone."""
        return tuple(part for part in self.by_class if self.verdict != REFUTED or part.kind == self.kind)

    def labelled(self, read: Callable[[Outcome], Sequence[Said]]) -> list[Labelled[Said]]:
        """What the readings say, each entry with its classes unless all of them say it."""
        return labelled({part.statement.setting.kind: read(part) for part in self.readings})

    @property
    def own_classes(self) -> tuple[str, ...]:
        """The label of what comes from `statement` and `evidence` alone, such as a witness; empty for one reading."""
        return (self.statement.setting.kind,) if self.parts else ()

    @property
    def classes(self) -> dict[str, str]:
        """The verdict in each class of games that was checked."""
        checked = (part for part in self.by_class if not part.evidence.given.other_class)
        return {part.kind: part.verdict for part in checked if part.kind}

    @property
    def case_known(self) -> bool:
        """Whether a case is known to meet the hypotheses: for a claim that holds, in each class where it does."""
        parts = [part for part in self.by_class if part.holds] if self.holds else [self]
        return self.verdict != NOT_APPLICABLE and all(part.evidence.can_be_met for part in parts)

    @property
    def caveat(self) -> str:
        """What must be said wherever the verdict is shown."""
        return NO_CASE_KNOWN if self.holds and not self.case_known else ""

    @property
    def verdict_line(self) -> str:
        remarks = [self.caveat] if self.caveat else []
        if self.holds and self.exit_status:
            remarks.append(f"weaker than the required {self.required}")
        return f"{self.verdict} ({'; '.join(remarks)})" if remarks else self.verdict

    @property
    def scope(self) -> str:
        return self.cases_covered + self._units

    @property
    def cases_covered(self) -> str:
        parts = self.by_class if self.holds or self.verdict == NOT_APPLICABLE else (self,)
        scopes = {part.statement.setting.kind: part.decision.scope for part in parts if part.verdict == self.verdict}
        if not self.statement.game and self.verdict != REFUTED:  # these name their classes themselves
            texts = list(map(str, merged(list(scopes.values()))))
        elif parts is not self.parts:
            texts = [str(self.decision.scope) + class_label(self.own_classes)]
        else:
            worded = {part.statement.setting.kind: list[str]() for part in parts}
            texts = list(map(with_label, labelled(worded | {kind: [str(scope)] for kind, scope in scopes.items()})))
        texts += [f"{part.verdict} for {part.kind} games" for part in parts if part.verdict != self.verdict]
        if self.other_readings and self.verdict != REFUTED:
            texts.append(f"not checked as it reads for {' or '.join(self.other_readings)} games")
        return "; ".join(dict.fromkeys(texts))

    @property
    def _steps_in_own_units(self) -> list[str]:
        """The quantities that are steps, and so are converted back from the rescaled game."""
        statement = self.statement
        return [name for name in ("eps", "eps_max") if statement.has_step and name not in statement.own]

    @property
    def _units(self) -> str:
        """The end of the scope after rescaling: which game the values belong to."""
        if self.scale in (None, 1):
            return ""
        if not (steps := self._steps_in_own_units):
            return ". The quantities, and a witness too, belong to the rescaled game"
        subject = f"quantities {' and '.join(steps)} are" if steps[1:] else f"quantity {steps[0]} is"
        return (
            f". The {subject} in the units of the game as given; all else, a witness too, belongs to the rescaled game"
        )

    @property
    def reach(self) -> Reach | None:
        """The scope of `tested`, as data."""
        extent = self.decision.scope.extent
        return extent if isinstance(extent, Reach) else None

    @property
    def hypotheses(self) -> tuple[HypothesisStatus, ...]:
        return merged_hypotheses(
            {part.statement.setting.kind: hypothesis_statuses(part.evidence) for part in self.covered}
        )

    @property
    def quantities(self) -> dict[str, Any]:
        """What the game and the parameters determine, by claim-file name, with `eps_max` and `bound`.

        One that the readings do not share is left to `by_class`.
        """
        return dict(entry for entry, classes in self.labelled_quantities if not classes)

    @property
    def labelled_quantities(self) -> list[Labelled[tuple[str, Any]]]:
        return self.labelled(lambda part: list(part._own_quantities().items()))

    def _own_quantities(self) -> dict[str, Any]:
        """A name of the claim keeps its value, and hides whatever would be added under that name."""
        given = {} if self.relaxed else self.evidence.given.quantities
        found = dict(given)
        if payoff_bounds(self.statement).keys() & self.evidence.given.failed:
            found.pop("eps_max", None)  # the formula for the greatest step promises nothing at these payoffs
        if self.scale and self.scale != 1:
            found["scale"] = self.scale
            for name in filter(found.__contains__, self._steps_in_own_units):
                found[f"{name}_rescaled"] = found[name]
                found[name] = in_own_units(found[name], self.scale)
        return self.statement.beside_own(found, given)

    # The case against the claim

    @property
    def judgement(self) -> Judgement | None:
        return self.decision.case

    @property
    def witness(self) -> Mapping[str, Any] | None:
        """A counterexample. Only `refuted` has one."""
        return self.judgement.witness if self.judgement and self.verdict == REFUTED else None

    @property
    def broken_conclusion(self) -> Sentence | None:
        """The one that the witness breaks."""
        return self.judgement.conclusion if self.judgement and self.verdict == REFUTED else None

    @property
    def broken(self) -> str | None:
        return self.broken_conclusion.text if self.broken_conclusion else None

    @property
    def undefined_at(self) -> Mapping[str, Any] | None:
        """An admissible case at which a conclusion has no value."""
        return self.judgement.witness if self.judgement and self.verdict != REFUTED else None

    @property
    def values(self) -> Mapping[str, Any]:
        """Those at the witness, or at `undefined_at`."""
        return self.judgement.values if self.judgement else {}

    # The grounds

    @property
    def proof(self) -> Proof | None:
        """That of a contradiction or of the claim, or else the claim's own steps with their open ones."""
        evidence = self.evidence
        if evidence.contradiction:
            return evidence.contradiction.proof
        return evidence.complete_proof or evidence.own_steps

    @property
    def steps(self) -> tuple[CheckedStep, ...]:
        return self.proof.steps if self.proof else ()

    def _proofs(self) -> list[Proof]:
        return [part.proof for part in self.by_class if part.proof]

    @property
    def facts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for proof in self._proofs() for name in proof.facts))

    @property
    def lemmas(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for proof in self._proofs() for name in proof.lemmas))

    @property
    def checks(self) -> tuple[Check, ...]:
        found = labelled({part.statement.setting.kind: list(checks_of(part.evidence)) for part in self.by_class})
        return tuple(replace(check, classes=classes) for check, classes in found)

    @property
    def samples(self) -> int:
        """How many samples surely met the hypotheses and the conclusions."""
        if self.evidence.experiment:
            return self.evidence.experiment.confirmed
        return self.evidence.sampling.reach.samples if self.evidence.sampling else 0

    @property
    def least_slack(self) -> Fraction | Enclosure | None:
        tightest = self.evidence.sampling and self.evidence.sampling.tightest
        return tightest.slack if tightest else None

    @property
    def details(self) -> Experiment | None:
        """What `plot_experiment` draws."""
        return self.evidence.experiment

    # Showing it

    def to_json(self) -> dict[str, Any]:
        return {name: plain(getattr(self, name)) for name in _FIELDS} | {"by_class": self._differences()}

    def _differences(self) -> dict[str, dict[str, Any]]:
        """Each class -> its own values of the fields in which the readings differ."""
        own = {part.statement.setting.kind: part.to_json() for part in self.parts}
        found: dict[str, dict[str, Any]] = {kind: {} for kind in own}
        for (name, value), classes in labelled({kind: list(fields.items()) for kind, fields in own.items()}):
            for kind in classes:
                found[kind][name] = value
        return found

    def summary(self) -> Summary:
        name = self.title if self.title == self.id else f"{self.title} [{self.id}]"
        rows = [(label, Lines(content)) for label, content in self._rows().items() if content]
        for prefix, other in (("rescaled", self.rescaled), ("anyway", self.anyway)):
            if other:
                rows += [(f"{prefix}: {label}", Lines(content)) for label, content in other._brief().items() if content]
        return Summary(name, rows, self.notes)

    def explanation(self) -> list[Block]:
        """The statement, the notation, the witness and the proof are those of a report's page."""
        from verify.exposition.account import account

        title, rows, notes = self.summary()
        explained = ("assume", "ranges", "claim", "where", "witness", "breaks", "no value at", "values there", "proof")
        machinery = ("lemmas", "textbook facts", "checks")
        head = Summary(title, [row for row in rows if row[0] not in explained + machinery], notes).section()
        checks = Summary("", [row for row in rows if row[0] in machinery]).section().blocks
        body = account(
            self.statement,
            self.hypotheses,
            self.is_narrowed,
            self.judgement,
            self.broken_conclusion,
            self.proof,
            self.range_classes,
        )
        return [head, *body, *folded("How it was checked", checks)]

    @property
    def is_narrowed(self) -> bool:
        """Whether it is worth saying of each hypothesis that it holds."""
        return bool(self.statement.game or self.statement.fixed) or self.verdict == NOT_APPLICABLE

    def _rows(self) -> dict[str, list[Line]]:
        statement = self.statement
        by_class = [f"{part.kind}: {part.verdict_line}" for part in self.parts]
        claimed = lines.formula_lines(statement, self.conclusions)
        if statement.claim.small_step:
            claimed.append(["for all small enough eps"])
        return {
            "verdict": _plain(self.verdict_line),
            "scope": _plain(self.scope),
            "reason": _plain(self.labelled_reason),
            "by class": _plain(*by_class),
            "assume": lines.hypothesis_lines(statement, self.hypotheses, self.is_narrowed),
            "ranges": lines.range_lines(statement, self._ranges),
            "claim": claimed,
            "where": lines.definition_lines(statement),
            "quantities": lines.quantity_lines(statement, self.labelled_quantities),
            "witness": lines.value_lines(statement, self.witness),
            "breaks": lines.formula_lines(statement, [self.broken] if self.broken else []),
            "no value at": lines.value_lines(statement, self.undefined_at),
            "values there": lines.value_lines(statement, self.values),
            "proof": self._proof_lines(),
            "lemmas": _plain(", ".join(self.lemmas)),
            "textbook facts": _plain(", ".join(self.facts)),
            "checks": _plain(*(f"{check.heading}: {check.result} ({check.covers})" for check in self.checks)),
            "best": _plain(*self.best.lines()) if self.best else [],
            "found": lines.value_lines(statement, self.found),
            "if dropped": _plain(*(line for dropped in self.dropped for line in dropped.lines())),
        }

    def _proof_lines(self) -> list[Line]:
        """Those of `statement`. The other readings have proofs of their own."""
        steps = lines.step_lines(self.statement, self.proof)
        return [[f"{classes_text(self.own_classes)}:"], *steps] if steps and len(self.readings) > 1 else steps

    def _brief(self) -> dict[str, list[Line]]:
        """The rows of an outcome inside another, without those that would only repeat."""
        values = (equations(dict([entry]))[0] + class_label(classes) for entry, classes in self.labelled_quantities)
        rows = self._rows() | {"quantities": _plain(", ".join(values))}
        for name in ("ranges", "claim", "where", "proof", "lemmas", "textbook facts"):
            del rows[name]
        return rows


def _plain(*texts: str) -> list[Line]:
    return [[text] for text in texts if text]
