"""Cuts ensembles into work items, runs them, and puts the results together.

The cut depends on the job alone and the parts are joined in order, so the number of workers changes no bit.
"""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from verify.dynamics.model import Dynamics
from verify.errors import InputError
from verify.games.game import Game
from verify.simulation import entropy_bounds, work
from verify.simulation.legs import Moments
from verify.simulation.motions import Motion
from verify.simulation.orbits import CompiledMotion
from verify.simulation.records import Curve, Ensemble
from verify.simulation.starts import GRID, DrawnStarts, GivenStarts
from verify.simulation.volumes import volumes

#: An item takes between a few milliseconds and a second, and within that a job has about this many.
LEAST_OPERATIONS, MOST_OPERATIONS, ITEMS = 2**29, 2**35, 128
MOST_NUMBERS_PER_ITEM, MOST_ITEMS = 2**18, 10**5
#: Bytes of particles that a result holds unasked, and at most.
KEPT_BY_DEFAULT, MOST_KEPT = 500 * 10**6, 16 * 10**9


@dataclass(frozen=True, eq=False)
class Setup:
    """What one orbit and an ensemble have in common."""

    game: Game
    rule: Dynamics
    eps: Fraction
    delta: Fraction
    motion: Motion
    marks: np.ndarray
    notes: tuple[str, ...]

    @property
    def beta(self) -> Fraction:
        return self.motion.perturbation.beta if self.motion.perturbation else Fraction(0)

    def fields(self, mean_log_det: float, *notes: str) -> dict[str, Any]:
        """Those of a Run."""
        if not np.isfinite(mean_log_det):
            notes += ("An orbit met a singular Jacobian or overflowed, so its log det J is not a finite number.",)
        rule, steps = str(self.rule), int(self.marks[-1])
        numbers = {"eps": self.eps, "steps": steps, "delta": self.delta, "beta": float(self.beta)}
        properties = {"is_discrete": self.rule.is_discrete, "is_on_simplex": self.rule.is_on_simplex}
        return {"game": self.game, "rule": rule, **numbers, **properties, "notes": (*notes, *self.notes)}


class Item(NamedTuple):
    motion: Motion
    starts: GivenStarts | DrawnStarts
    marks: np.ndarray
    delta: float
    kept: tuple[str, ...]


def advance(item: Item) -> dict[str, Any]:
    batch = item.motion.batch(item.starts.draw(), item.marks, item.delta)
    (leg,) = batch.legs()
    return batch.moments()._asdict() | {name: getattr(leg, name) for name in item.kept}


@dataclass(frozen=True, eq=False)
class EnsembleJob:
    setup: Setup
    starts: GivenStarts | DrawnStarts
    lam: Fraction
    keep: bool | None

    @cached_property
    def kept(self) -> tuple[str, ...]:
        """Which arrays with a row per particle the result holds."""
        column = 8 * self.starts.size
        whole = column * (sum(self.setup.game.shape) + 1)
        if self.keep and whole > MOST_KEPT:
            raise InputError(
                f"keeping every particle takes {whole / 1e9:.0f} GB, past the limit of {MOST_KEPT / 1e9:.0f}"
            )
        if self.keep is not None:
            return ("log_det", "state") if self.keep else ()
        if whole <= KEPT_BY_DEFAULT or isinstance(self.starts, GivenStarts):
            return ("log_det", "state")
        return ("log_det",) if column <= KEPT_BY_DEFAULT else ()

    @cached_property
    def items(self) -> list[Item]:
        motion, marks, particles = self.setup.motion, self.setup.marks, self.starts.size
        each = motion.operations * (int(marks[-1]) + 1)
        size = min(max(particles // ITEMS, LEAST_OPERATIONS // each), MOST_OPERATIONS // each)
        # Every item builds the perturbed games anew, which pays only for many particles.
        size = max(min(size, MOST_NUMBERS_PER_ITEM // sum(self.setup.game.shape)), 1024 if motion.perturbation else 16)
        size = max(size, particles // MOST_ITEMS)
        size -= size % 16
        parts = (self.starts.part(begin, begin + size) for begin in range(0, particles, size))
        return [Item(motion, part, marks, float(self.setup.delta), self.kept) for part in parts]

    def fingerprint(self) -> str:
        """Of all that decides the outcomes of the items."""
        motion, starts = self.setup.motion, self.starts
        own_texts, own_arrays = motion.identity
        texts: list[Any] = [
            self.setup.delta,
            self.kept,
            self.items[0].starts.size,
            str(starts),
        ]
        arrays = [*own_arrays, self.setup.marks]
        arrays += [starts.table] if isinstance(starts, GivenStarts) else [starts.centre.own, starts.widths]
        if noise := motion.perturbation:
            texts += [motion.eps, noise.beta, noise.seed]
            arrays += [] if noise.sequence is None else [noise.sequence]
        digests = [hashlib.sha256(np.ascontiguousarray(array).data).hexdigest() for array in arrays]
        return f"[{', '.join([repr(work.KEY_PREFIX), *own_texts, *map(repr, [*texts, *digests])])}]"

    def collect(self, outcomes: Iterator[dict[str, Any]]) -> Ensemble:
        shapes = {"log_det": (), "state": (sum(self.setup.game.shape),)}
        kept = {name: np.empty((self.starts.size, *shapes[name])) for name in self.kept}
        moments: Any = None
        for outcome in islice(outcomes, len(self.items)):
            part, done = Moments(*(outcome[name] for name in Moments._fields)), moments.size if moments else 0
            for name, rows in kept.items():
                rows[done : done + part.size] = outcome[name]
            moments = moments.joined(part) if moments else part
        if "state" in kept and isinstance(self.starts, DrawnStarts):
            kept["state"] += self.starts.centre.common
        return self._result(moments, kept)

    def _result(self, moments: Moments, kept: dict[str, np.ndarray]) -> Ensemble:
        setup, starts, N, steps = self.setup, self.starts, self.starts.size, self.setup.marks
        motion = setup.motion
        growth = ceiling = None
        if isinstance(motion, CompiledMotion):
            injective, growth = entropy_bounds.guarantees(setup.game, setup.rule, setup.eps, setup.delta, setup.beta)
            ceiling = entropy_bounds.ceiling(motion, starts.widths, steps) if isinstance(starts, DrawnStarts) else None
            bounds_entropy, along_shifts = True, 0.0
        else:
            injective, bounds_entropy, along_shifts = volumes(setup.game, setup.rule, setup.eps, setup.beta)
        is_entropy, is_sample = (
            injective.holds(setup.eps),
            N > 1 and not (isinstance(starts, DrawnStarts) and starts.kind == GRID),
        )
        mean, mass = moments.total / N, moments.inside / N
        curve = Curve(
            step=steps,
            entropy_change=mean - along_shifts * steps if is_entropy else None,
            mean_log_det=mean,
            standard_error=np.sqrt(moments.squares / (N * (N - 1))) if is_sample else None,
            mass_in_s1=mass,
            lower_bound=growth.lower_bound(steps, moments.visits / N) if growth else None,
            ceiling=ceiling,
        )
        notes = []
        if is_entropy and along_shifts:
            notes.append(
                "The entropy is that of the differences p_j - p_n. J also scales the shifts of p, which hold none."
            )
        elif not is_entropy and not bounds_entropy:
            notes.append("J is taken in all coordinates of p. For this rule its log det says nothing of entropy.")
        elif not is_entropy:
            known = (
                f"only for eps < {float(injective.below):.4g}"
                if injective.below
                else f"for no step: {injective.reason}"
            )
            notes.append(
                f"The mean log det J is only an upper bound on the entropy change: injectivity is known {known}."
            )
        elif isinstance(starts, GivenStarts):
            notes.append("The entropy change is that of any density of which the starts are independent samples.")
        if isinstance(starts, DrawnStarts) and starts.kind == GRID:
            notes.append("A grid has no sampling error; to judge its error, run a finer one.")
        last = {name: None if column is None else float(column[-1]) for name, column in vars(curve).items()}
        escaped = steps[mass < float(self.lam)]
        return Ensemble(
            **setup.fields(mean[-1], *notes),
            particles=N,
            entropy_change=last["entropy_change"],
            entropy_error=last["standard_error"] if is_entropy else None,
            mean_log_det=float(mean[-1]),
            mean_log_det_error=last["standard_error"],
            injective_below=injective.below,
            lower_bound=last["lower_bound"],
            lower_bound_source=growth.source if growth else None,
            ceiling=last["ceiling"],
            mass_in_s1=float(mass[-1]),
            mass_error=float(np.sqrt(mass[-1] * (1 - mass[-1]) / (N - 1))) if is_sample else None,
            lam=self.lam,
            escape_step=int(escaped[0]) if len(escaped) else None,
            curve=curve,
            log_det=kept.get("log_det"),
            state=kept.get("state"),
            starts=starts,
            motion=motion,
            bounds_entropy=bounds_entropy,
        )


def run_jobs(
    jobs: list[EnsembleJob],
    threads: Any,
    scheduler: str | None,
    checkpoint: str | Path | None,
    progress: work.Progress | None,
) -> list[Ensemble]:
    items, saved = [item for job in jobs for item in job.items], None
    if checkpoint is not None:
        key = hashlib.sha256("".join(job.fingerprint() for job in jobs).encode()).hexdigest()
        saved = work.Checkpoint(Path(checkpoint), key)
    for job in jobs if scheduler is None else []:
        job.setup.motion.prepare()  # once, rather than in every thread
    options = {"threads": threads, "scheduler": scheduler, "progress": progress, "checkpoint": saved}
    outcomes: Any = work.run(advance, items, what="simulating", **options)
    with closing(outcomes):
        results = [job.collect(outcomes) for job in jobs]
        next(outcomes, None)  # lets the runner report that it is done
    return results
