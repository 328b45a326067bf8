"""The published claims whose hypotheses a game can meet."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import REFUTED
from verify.claims.statement import Statement
from verify.commands.narrowing import for_game, read_statements, with_parameters
from verify.games.game import Game
from verify.methods.one_game.rescaling import can_rescale, in_own_units, payoff_bounds, rescaled
from verify.methods.sizes.fixed_values import Answers, FixedValues
from verify.methods.sizes.greatest_step import greatest_step
from verify.verdicts.readings import class_label, labelled


@dataclass(frozen=True)
class Applicability:
    id: str
    title: str
    #: Whether the game can meet the hypotheses; None if that was not decided. It says nothing of the conclusion.
    applies: bool | None
    #: The hypotheses that fail, and whether none fails once the game is rescaled.
    fails: tuple[str, ...]
    applies_rescaled: bool
    #: The greatest step, in the units of the game as given.
    eps_max: Any
    #: The verdict that the claim's file expects for all games.
    expected: str
    #: Where the claim's readings of the game differ, each has an entry that names its classes.
    classes: tuple[str, ...] = ()


def _applicability(statement: Statement, readings: Sequence[Statement], answers: Answers) -> Applicability:
    given, claim = FixedValues(statement, answers), statement.claim
    statuses = given.hypotheses()
    fails = tuple(status.sentence for status in statuses if status.holds is False)
    applies = False if fails else True if all(status.holds for status in statuses) else None
    eps_max, fits = greatest_step(given), False
    if payoff_bounds(statement).keys() & fails and can_rescale(statement):
        smaller = rescaled(readings)[readings.index(statement)]
        assert smaller.scale
        if fits := all(status.holds is not False for status in FixedValues(smaller, answers).hypotheses()):
            eps_max = greatest_step(FixedValues(smaller))
            eps_max = eps_max and in_own_units(eps_max, smaller.scale)
    return Applicability(
        claim.id, claim.title, applies, tuple(each.text for each in fails), fits, eps_max, claim.expect
    )


def published_claims(game: Game, parameters: dict[str, Fraction]) -> Iterator[Applicability]:
    answers: Answers = {}
    for claim in map(builtin_claim, paths()):
        published = paths()[claim.id].parent.name != "toolkit" and not claim.experiment
        if published and any(map(game.is_a, claim.game)) and (fitting := for_game(read_statements(claim), game)):
            statement = fitting[0]
            assumed = (part for sentence in statement.hypotheses for part in sentence.formula.walk())
            if any(part.name.startswith(".") and part.indices for part in assumed):
                continue  # it is about some further array, such as an unperturbed game, and not this game alone
            values = {name: value for name, value in parameters.items() if name != "eps" or not claim.small_step}
            readings = [with_parameters(each, values) for each in fitting]
            by_class = {each.setting.kind: [_applicability(each, readings, answers)] for each in readings}
            yield from (replace(entry, classes=classes) for entry, classes in labelled(by_class))


def applicability_rows(claims: Iterable[Applicability]) -> list[tuple[str, str]]:
    groups: dict[str, list[str]] = {"applies": [], "if rescaled": [], "not decided": [], "does not apply": []}
    for claim in claims:
        label = {True: "applies", None: "not decided", False: "does not apply"}[claim.applies]
        if claim.applies_rescaled:
            label = "if rescaled"
        line = f"{claim.id} (false in general)" if claim.expected == REFUTED else claim.id
        line += class_label(claim.classes)
        if label == "does not apply":
            line += f": needs {'; '.join(claim.fails)}"
        elif claim.eps_max is not None:
            line += f": eps up to {claim.eps_max}"
        groups[label].append(line)
    return [(label, "\n".join(lines)) for label, lines in groups.items() if lines]
