"""The procedure `play`: runs of exponential weights with realised actions, one sample a run."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property, partial
from itertools import combinations, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.algebra.exact import count
from verify.errors import InputError, excerpt
from verify.evidence.scope import game_text
from verify.games.equilibria.supports import Support, payoff_tensors
from verify.games.equilibria.weakly_stable import weakly_stable
from verify.games.game import Game
from verify.methods.experiments.procedure import Procedure, Samples, Trial
from verify.results import Result, as_text
from verify.simulation.play.batches import LANES
from verify.simulation.play.chain import Chain
from verify.simulation.play.estimates import estimate_play
from verify.simulation.play.loop import RESOLUTION
from verify.simulation.work import generator

MAX_RUNS, MAX_STEPS, MAX_PROFILES = 8192, 10**7, 10_000
#: A run swings when some action's probability is both this close to 0 and this close to 1, in its late stages.
EDGE = 0.01


class Runs(Samples):
    """Runs that share a game, steps and initial weights. The late stages are those recorded after the first tenth."""

    OF_GAME = ("weakly_stable", "diagonal")
    STATISTICAL = (
        *("escape", "block_escape", "L_low", "L_high", "movement", "gain", "spread"),
        *("share", "predicted", "error", "block_share", "swing_share"),
    )
    POOLED = ("share", "block_share", "swing_share")
    game: Game

    def __init__(self, game: Game, eta: Any, weights: Any, size: int, steps: int, longest: int, seed: int) -> None:
        self.game, self.eta, self.weights, self.size, self.steps, self.seed = game, eta, weights, size, steps, seed
        self.longest, self.payoffs = longest, payoff_tensors(game)

    def longer(self) -> "Runs | None":
        """A seed gives the same first stages whatever the length."""
        if self.steps == self.longest:
            return None
        steps = min(10 * self.steps, self.longest)
        return Runs(self.game, self.eta, self.weights, self.size, steps, self.longest, self.seed)

    def case(self, sample: int) -> dict[str, Any]:
        return {"payoffs": self.game.payoffs, "eta": self.eta, "weights": self.weights, "run": sample + 1}

    def illustration(self, sample: int) -> Callable[[], Result]:
        return partial(self._call(sample // LANES), paths=8)

    def _call(self, part: int) -> partial[Any]:
        """One call records the paths of LANES runs at most."""
        runs = min(LANES, self.size - part * LANES)
        chain = partial(estimate_play, self.game, self.eta, self.weights)
        return partial(chain, runs=runs, steps=self.steps, seed=self.seed + part, paths=runs)

    @cached_property
    def _results(self) -> list[Any]:
        return [self._call(part)() for part in range(-(-self.size // LANES))]

    @cached_property
    def _late(self) -> NDArray:
        return 10 * self._results[0].times >= self.steps

    @cached_property
    def _paths(self) -> NDArray:
        """By run, late stage and action of any player."""
        return np.concatenate([np.concatenate(result.paths, axis=2)[:, self._late] for result in self._results])

    @cached_property
    def _L(self) -> NDArray:
        return np.concatenate([result.L_paths[:, self._late] for result in self._results])

    @cached_property
    def _chain(self) -> Chain:
        weights = tuple((Fraction(1),) * size for size in self.payoffs[0].shape)  # no risk depends on them
        return Chain(self.payoffs, self._results[0].eta, weights)

    @cached_property
    def _last(self) -> list[NDArray]:
        """Each player's last strategy, by action and run."""
        return self._chain.split(self._paths[:, -1].T)

    def _leaving(self, blocks: list[Support]) -> NDArray:
        """The least per-state bound on the probability of ever leaving one of these closed blocks."""
        logs = np.log(np.maximum(self._paths[:, -1].T, RESOLUTION))
        risks = [self._chain.risk(block, logs) for block in blocks]
        return -np.expm1(-np.min([np.full(self.size, np.inf), *risks], axis=0))

    # The game

    @property
    def weakly_stable(self) -> int | None:
        found = weakly_stable(self.game)
        return None if found.undecided else len(found.components)

    @property
    def diagonal(self) -> bool:
        return len(set(self.payoffs[0].shape)) == 1 and all(
            entry > 0 if len(set(profile)) == 1 else entry == 0
            for u in self.payoffs
            for profile, entry in np.ndenumerate(u)
        )

    # One run

    @property
    def escape(self) -> NDArray:
        return self._leaving([tuple(zip(profile)) for profile in self._chain.strict])

    @cached_property
    def block_escape(self) -> NDArray:
        likeliest = set(zip(*(own.argmax(axis=0).tolist() for own in self._last), strict=True))
        blocks = {self._chain.block(profile) for profile in likeliest - set(self._chain.strict)}
        return self._leaving([block for block in blocks if tuple(map(len, block)) != self._chain.shape])

    @property
    def L_low(self) -> NDArray:
        return self._L.min(axis=1)

    @property
    def L_high(self) -> NDArray:
        return self._L.max(axis=1)

    @property
    def movement(self) -> NDArray:
        return np.ptp(self._paths, axis=1).max(axis=1)

    def _mean(self, table: NDArray, player: int) -> NDArray:
        """By run, of a table whose axes are the profile of the other players."""
        others = [(own, [j, len(self.payoffs)]) for j, own in enumerate(self._last) if j != player]
        operands = [part for other in others for part in other]
        return np.einsum(table.astype(float), [axes[0] for _, axes in others], *operands, [len(self.payoffs)])

    @property
    def gain(self) -> NDArray:
        gains = []
        for i, (u, own) in enumerate(zip(self.payoffs, self._last, strict=True)):
            values = np.array([self._mean(table, i) for table in np.moveaxis(u, i, 0)])
            gains.append(values.max(axis=0) - (own * values).sum(axis=0))
        return np.max(gains, axis=0)

    @property
    def spread(self) -> NDArray:
        total = np.zeros(self.size)
        for i, (u, own) in enumerate(zip(self.payoffs, self._last, strict=True)):
            for a, b in combinations(range(len(own)), 2):
                total += own[a] * own[b] * self._mean(abs(u.take(a, axis=i) - u.take(b, axis=i)), i)
        return total

    # All runs together

    @property
    def share(self) -> float | None:
        return sum(result.lock_in[0].count for result in self._results) / self.size if self._chain.strict else None

    @property
    def predicted(self) -> float | None:
        return self._results[0].lock_in[0].exact if self._chain.strict else None

    @property
    def error(self) -> float | None:
        return self.predicted and math.sqrt(self.predicted * (1 - self.predicted) / self.size)

    @property
    def block_share(self) -> float:
        return float((self.block_escape <= self._results[0].tolerance).mean())

    @property
    def swing_share(self) -> float | None:
        paths = self._paths[self.block_escape <= self._results[0].tolerance]
        swings = ((paths.min(axis=1) < EDGE) & (paths.max(axis=1) > 1 - EDGE)).any(axis=1)
        return float(swings.mean()) if len(paths) else None


def _general(rng: np.random.Generator) -> Game:
    """Few different payoffs, so that ties and mixed weakly stable equilibria are common."""
    shape = rng.integers(2, 4, 2).tolist() if rng.random() < 0.75 else [2, 2, 2]
    return Game.from_payoffs(rng.integers(-2, 3, (len(shape), *shape)).tolist())


def _diagonal(rng: np.random.Generator) -> Game:
    players, actions = int(rng.integers(2, 4)), int(rng.integers(2, 4))
    payoffs = np.zeros((players, *[actions] * players), dtype=int)
    for own in payoffs:
        np.fill_diagonal(own, rng.integers(1, 4, actions))
    return Game.from_payoffs(payoffs.tolist())


FAMILIES = {"general": _general, "diagonal": _diagonal}


def run(
    seed: int,
    game: Any = None,
    kind: str | None = None,
    family: str = "general",
    eta: Any = None,
    weights: Any = None,
    runs: Any = LANES,
    steps: Any = 4000,
    longest: Any = None,
) -> Trial:
    """Each batch of `runs` draws anew the game, the players' steps and the initial weights, as far as none is given."""
    if not isinstance(family, str) or family not in FAMILIES:
        raise InputError(f"the family is {' or '.join(FAMILIES)}, not {excerpt(family)}")
    size, stages = count(runs, "runs", 1, MAX_RUNS), count(steps, "steps", 10, MAX_STEPS)
    limit = stages if longest is None else count(longest, "longest", stages, MAX_STEPS)
    given = None if game is None else Game.load(game, kind)
    if given and payoff_tensors(given)[0].size > MAX_PROFILES:
        raise InputError(f"an experiment takes games of at most {MAX_PROFILES:,} profiles")

    def batches() -> Iterator[Runs]:
        for rng in repeat(generator(seed)):
            own = given or FAMILIES[family](rng)
            payoffs = payoff_tensors(own)
            # The chain depends on eta times the payoffs, so a random step is drawn in each player's own unit.
            etas = [Fraction(int(rng.integers(4, 21)), 10) / (np.ptp(u) or 1) for u in payoffs]
            start = [rng.integers(1, 5, actions).tolist() for actions in payoffs[0].shape]
            chosen = etas if eta is None else eta, start if weights is None else weights
            yield Runs(own, *chosen, size, stages, limit, int(rng.integers(2**62)))

    games = game_text(given) if given else f"random {family} games of 2 or 3 players with 2 or 3 actions"
    steps_text = "random steps" if eta is None else f"eta = {as_text(eta)}"
    weights_text = "random initial weights" if weights is None else f"the initial weights {as_text(weights)}"
    scope = f"runs of {stages:,} stages on {games}, with {steps_text} and {weights_text}"
    scope += f"; a batch in which a run broke the claim was judged anew, at up to {limit:,} stages" * (limit > stages)
    return Trial(scope, batches(), bool(given))


PROCEDURES = {"play": Procedure(run, Runs)}
