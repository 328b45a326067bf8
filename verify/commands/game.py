"""`verify game`: the quantities of one game, and the claims whose hypotheses it meets."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import REFUTED
from verify.claims.statement import Statement
from verify.commands.theorem import for_game, parameters_of, read_statements, with_parameters
from verify.games.game import BIMATRIX, N_PLAYER, ONE_POPULATION, Game, Matrix
from verify.games.loading import load
from verify.games.measures import Distance, distance, gaps, strength
from verify.games.saving import save as save_game
from verify.games.saving import writer_for
from verify.methods.one_game.fixed_values import Given
from verify.methods.one_game.rescaling import in_own_units, payoff_bounds, rescaled
from verify.paths import check_paths
from verify.results import Result, Summary

#: The most payoffs of one player for which the claims and conditions 11 and 12 are worked out, and that are printed.
MAX_PAYOFFS, MAX_PRINTED = 2500, 150


@dataclass(frozen=True)
class Decomposition:
    """(A, B) = (Z, -Z) + (C, C)."""

    zero_sum: Matrix
    coordination: Matrix


@dataclass(frozen=True)
class Conditions:
    """The products of the two players' opposite 2x2 differences, in Appendix C.3 of Cheung, Piliouras and Tao."""

    greatest: Fraction
    least: Fraction
    condition_11: bool
    condition_12: bool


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


@dataclass(frozen=True)
class Description(Result):
    title: str
    kind: str
    shape: tuple[int, ...]
    payoffs: tuple[Any, ...]
    labels: tuple[tuple[str, ...], ...]
    a_max: Fraction
    #: c(A), with the offsets that attain it and the cycle of cells, counted from 0, that no offsets improve.
    c: Fraction | None
    c_certificate: Distance | None
    #: c(B), where B does not follow from A.
    c_B: Fraction | None
    trivial: bool | None
    s: Fraction | None
    gap_min: Fraction | None
    gap_max: Fraction | None
    decomposition: Decomposition | None
    conditions: Conditions | None
    #: The published claims about this class of games; None for a game above MAX_PAYOFFS.
    theorems: tuple[Applicability, ...] | None

    def summary(self) -> Summary:
        title, payoffs, _ = Game(self.kind, self.payoffs, self.title).summary()
        small = math.prod(self.shape * (2 if self.kind == ONE_POPULATION else 1)) <= MAX_PRINTED
        numbers = {"a_max": self.a_max, "c": self.c, "c(B)": self.c_B, "s": self.s}
        numbers |= {"gap_min": self.gap_min, "gap_max": self.gap_max}
        rows = [*(payoffs if small else []), *((name, value) for name, value in numbers.items() if value is not None)]
        if self.trivial is not None:
            rows.append(("trivial", "yes" if self.trivial else "no"))
        if small and (proof := self.c_certificate):
            cells = " ".join(f"({j + 1},{k + 1})" for j, k in proof.cycle)
            rows += [("c: row offsets", proof.row), ("c: column offsets", proof.col), ("c: forced by cells", cells)]
        if small and self.decomposition and self.kind == BIMATRIX:
            rows += [
                ("zero-sum part", self.decomposition.zero_sum),
                ("coordination part", self.decomposition.coordination),
            ]
        if found := self.conditions:
            words = {True: "holds", False: "fails"}
            rows.append(("condition 11", f"{words[found.condition_11]}: the greatest product is {found.greatest}"))
            rows.append(("condition 12", f"{words[found.condition_12]}: the least product is {found.least}"))
        groups: dict[str, list[str]] = {"applies": [], "if rescaled": [], "not decided": [], "does not apply": []}
        for theorem in self.theorems or ():
            label = {True: "applies", None: "not decided", False: "does not apply"}[theorem.applies]
            label = "if rescaled" if theorem.applies_rescaled else label
            line = theorem.id + " (false in general)" * (theorem.expected == REFUTED)
            if label == "does not apply":
                line += f": needs {'; '.join(theorem.fails)}"
            elif theorem.eps_max is not None:
                line += f": eps up to {theorem.eps_max}"
            groups[label].append(line)
        rows += [(label, "\n".join(lines)) for label, lines in groups.items() if lines]
        note = "A claim applies when its hypotheses can be met. `verify theorem ID --game ...` gives its verdict."
        if not self.theorems:
            note = (
                "No claim is about this game."
                if self.theorems == ()
                else f"Claims are listed up to {MAX_PAYOFFS} payoffs."
            )
        return Summary(title, rows, (note,))


def _decomposition(game: Game) -> Decomposition:
    A, B = np.array(game.payoffs, dtype=object)
    return Decomposition(*(tuple(map(tuple, part / 2)) for part in (A - B, A + B)))


def _conditions(game: Game) -> Conditions:
    payoffs = np.array(game.payoffs, dtype=object)
    unit = math.lcm(*(entry.denominator for entry in payoffs.flat))
    whole = np.frompyfunc(int, 1, 1)(payoffs * unit)
    least = greatest = 0
    for j in range(1, game.shape[0]):
        across = whole[:, :j] - whole[:, j : j + 1]
        a, b = across[..., :, None] - across[..., None, :]
        products = -a * b
        least, greatest = min(least, products.min()), max(greatest, products.max())
    return Conditions(Fraction(greatest, unit**2), Fraction(least, unit**2), greatest > 0, least >= 0)


def _applicability(statement: Statement) -> Applicability:
    given, claim = Given(statement), statement.claim
    statuses = given.hypotheses()
    fails = tuple(status.text for status in statuses if status.holds is False)
    applies = False if fails else True if all(status.holds for status in statuses) else None
    eps_max, fits = given.eps_max(), False
    if payoff_bounds(statement).keys() & fails:
        smaller, scale = rescaled(statement)
        if fits := all(status.holds is not False for status in Given(smaller).hypotheses()):
            eps_max = Given(smaller).eps_max()
            eps_max = eps_max and in_own_units(eps_max, scale)
    return Applicability(claim.id, claim.title, applies, fails, fits, eps_max, claim.expect)


def _theorems(game: Game, parameters: dict[str, Fraction]) -> Iterator[Applicability]:
    for claim in map(builtin_claim, paths()):
        published = paths()[claim.id].parent.name != "toolkit" and not claim.experiment
        if published and any(map(game.is_a, claim.game)) and (statement := for_game(read_statements(claim), game)):
            assumed = (part for sentence in statement.hypotheses for part in sentence.formula.walk())
            if any(part.name.startswith(".") and part.indices for part in assumed):
                continue  # it is about some further array, such as an unperturbed game, and not this game alone
            values = {name: value for name, value in parameters.items() if name != "eps" or not claim.small_step}
            yield _applicability(with_parameters(statement, values))


def game(
    game: Any,
    kind: str | None = None,
    *,
    delta: Any = None,
    eps: Any = None,
    lam: Any = None,
    save: str | os.PathLike[str] | None = None,
    certificate: str | os.PathLike[str] | None = None,
) -> Description:
    """Describe a game. `save` writes it as .nfg or .json, and `certificate` writes the proof of c for `recheck`."""
    check_paths([game], [save, certificate])
    if save is not None:
        writer_for(save)
    read = load(game, kind)
    parameters = parameters_of(read.shape, delta, eps, lam)
    if certificate is not None:
        from verify.certificates.files import distance_certificate, write_certificate

        read.require_matrix("a certificate of c")
        write_certificate(distance_certificate(read), certificate)
    if save is not None:
        save_game(read, save)
    one, two = read.kind == ONE_POPULATION, len(read.shape) == 2
    small = math.prod(read.shape * (1 + one)) <= MAX_PAYOFFS
    far = None if read.kind == N_PLAYER else distance(read.A)
    c_B = distance(read.B).c if read.kind == BIMATRIX else None
    pairs = gaps(read.A) if one else []
    return Description(
        read.title,
        read.kind,
        read.shape,
        read.payoffs,
        read.labels,
        read.a_max,
        c=far.c if far else None,
        c_certificate=far,
        c_B=c_B,
        trivial=not far.c and not c_B if far else None,
        s=strength(read.A) if one else None,
        gap_min=min(pairs, default=None),
        gap_max=max(pairs, default=None),
        decomposition=_decomposition(read) if two else None,
        conditions=_conditions(read) if two and small else None,
        theorems=tuple(_theorems(read, parameters)) if small else None,
    )
