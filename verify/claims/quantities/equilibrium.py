"""Any Nash equilibrium, which is part of a witness, and how far the point is from one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from verify.claims.entry import Array, Draft, Entry, Offsets, ValueSampler
from verify.claims.game_class import GameClass
from verify.games import random_games
from verify.games.equilibria.nash import KnownEquilibria
from verify.games.game import Game
from verify.games.players import by_player

NASH = ("u_star[a] <= value_star[a]", "z_star[a] > 0 implies u_star[a] == value_star[a]")


@lru_cache(maxsize=8)
def _equilibria(game_class: GameClass, game: Game) -> KnownEquilibria:
    return game_class.equilibria(game)


def _has_support(genes: Array) -> Array:
    """A player with no positive gene uses its actions all the same."""
    turned = np.where((genes == 0).all(axis=-1, keepdims=True), genes + 1, abs(genes))
    return np.where((genes > 0).any(axis=-1, keepdims=True), genes, turned)


class EquilibriumSampler(ValueSampler):
    """A positive gene is the weight of an action, and a negative one is by how much an unused action pays less."""

    name = "equilibrium"
    sets = ("actions",)

    def genes(self, rng: np.random.Generator, count: int, shape: tuple[int, ...]) -> Array:
        weights = random_games.weights(rng, count, *shape)
        on_boundary = rng.random((count, 1)) < 0.5
        unused = on_boundary & (rng.random(weights.shape) < 0.45)
        losses = rng.choice([0, 0.01, 0.5, 1, 1, 2], weights.shape)
        return np.where(unused, -losses, np.where(weights > 0, weights, 1.0))

    def values(self, genes: Array, draft: Draft) -> Mapping[str, Array]:
        if draft.game:
            z = self._of_the_game(genes, draft, _equilibria(draft.game_class, draft.game).faces)
        else:
            signed = by_player(_has_support, genes, draft.shape)
            z = by_player(random_games.normalised, np.where(signed > 0, signed, signed * 0), draft.shape)
        parts = draft.game_class.by_side(z, draft.shape)
        return {f"{strategy}_star": part for strategy, part in parts.items()}

    def _of_the_game(self, genes: Array, draft: Draft, faces: Sequence[Array]) -> Array:
        """The genes pick a face by a checksum, and weigh its vertices. With no face, the hypotheses will fail."""
        if not faces:
            return by_player(random_games.normalised, genes, draft.shape)
        checksums = np.abs(draft.floats(genes)) @ np.sqrt(2 + np.arange(genes.shape[1]))
        picks = (np.fmod(checksums, 1e3) * 1e4).astype(int) % len(faces)
        z = genes * 0
        for pick in np.unique(picks):
            face, chosen = faces[pick], genes[picks == pick]
            weights = chosen[:, np.arange(len(face)) % genes.shape[1]]
            weights = random_games.normalised(np.where(weights > 0, weights, weights * 0))
            z[picks == pick] = weights @ draft.constants(face)
        return z

    def fitted(self, payoffs: Mapping[str, Array], genes: Array, draft: Draft) -> Mapping[str, Array]:
        """Each action's payoff is raised to its player's value, less its loss."""
        at_equilibrium = draft.evaluator({**payoffs, **self.values(genes, draft)})
        signed = by_player(_has_support, genes, draft.shape)
        gain = at_equilibrium("value_star") + np.where(signed < 0, signed, signed * 0) - at_equilibrium("u_star")
        return draft.game_class.raised(payoffs, gain, draft.shape)

    def gaps(self, game_class: GameClass, game: Game) -> Iterator[str]:
        if not _equilibria(game_class, game).complete:
            yield "the game may have equilibria that no sample holds: it has too many supports, or irrational ones"


SAMPLER = EquilibriumSampler()


def entries(game: GameClass) -> Iterator[Entry]:
    return (replace(entry, needs_simplex=True) for entry in _entries(game))


def _entries(game: GameClass) -> Iterator[Entry]:
    for side in game.sides:
        yield game.mixed_strategy(
            f"{side.strategy}_star[{side.letter}]",
            about=side.about and f"{side.about} in a Nash equilibrium",
            latex=f"{side.strategy}^*",
            standing=NASH,
            sampler=SAMPLER,
        )
    if len(game.sides) == 1 and "cols" in game.sets:
        yield Entry("y_star[k]", "the column player's mixed strategy in a Nash equilibrium", "y^*", "x_star[k]")
    z_star = game.per_action("x_star[j]", "y_star[k]")
    yield Entry("z_star[a]", "the probability of any action in a Nash equilibrium", "z^*", z_star)
    yield Entry("u_star[a]", "the payoff of an action in that equilibrium", "u^*", game.payoff("z_star"))
    value = "sum(mates[a,b] * z_star[b] * u_star[b] for b in actions)"
    yield Entry("value_star[a]", "the expected payoff of an action's player in that equilibrium", "v^*", value)
    yield Entry(
        "kl",
        "the Kullback-Leibler divergence of the point from that equilibrium",
        r"\mathrm{KL}",
        "sum(z_star[a] * (log(z_star[a]) - log(z[a])) for a in actions if z_star[a] > 0)",
        is_partial=True,
        standing=("z_star[a] > 0 implies z[a] > 0",),
    )
    yield Entry(
        "nash_gap",
        "the sum over the players of the best payoff less the expected one",
        r"\mathrm{gap}_{\mathrm{Nash}}",
        f"{game.sum_of_best('u')} - sum(z[a] * u[a] for a in actions)",
        offsets=Offsets.BLIND,
    )
