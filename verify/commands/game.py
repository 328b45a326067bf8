"""`verify game`: the quantities of one game, and the claims whose hypotheses it meets."""

import math
import os
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from verify.commands.applicability import Applicability, applicability_rows, published_claims
from verify.commands.narrowing import parameters_of
from verify.errors import command_name
from verify.games.decomposition import Decomposition, DifferenceProducts, conditions, decomposition
from verify.games.equilibria.listing import Equilibria, equilibria_of
from verify.games.game import BIMATRIX, N_PLAYER, ONE_POPULATION, Game
from verify.games.measures import Distance, distance, gaps, strength
from verify.games.saving import save as save_game
from verify.games.saving import writer_for
from verify.paths import check_paths
from verify.results import Result, Summary

#: The most payoffs of one player for which the claims and conditions 11 and 12 are worked out, and that are printed.
MAX_PAYOFFS, MAX_PRINTED = 2500, 150
MAX_SOLVED = 5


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
    conditions: DifferenceProducts | None
    #: The published claims about this class of games; None for a game above MAX_PAYOFFS.
    theorems: tuple[Applicability, ...] | None
    #: For two players or one population, up to MAX_SOLVED actions each.
    equilibria: Equilibria | None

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
        rows += self.equilibria.rows() if self.equilibria else []
        rows += applicability_rows(self.theorems or ())
        note = f"A claim applies when its hypotheses can be met. {command_name('theorem')} gives its verdict."
        if not self.theorems:
            note = (
                "No claim is about this game."
                if self.theorems == ()
                else f"Claims are listed up to {MAX_PAYOFFS} payoffs."
            )
        return Summary(title, rows, (note,))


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
    read = Game.load(game, kind)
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
        decomposition=decomposition(read) if two else None,
        conditions=conditions(read) if two and small else None,
        theorems=tuple(published_claims(read, parameters)) if small else None,
        equilibria=equilibria_of(read) if read.kind != N_PLAYER and max(read.shape) <= MAX_SOLVED else None,
    )
