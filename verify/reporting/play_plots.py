"""Paths, L^t and regret of exponential weights with realised actions."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from verify.reporting.figure_files import saved, without_files
from verify.simulation.play.result import Play

#: A panel shows this many of a player's actions, those most played, and this many players have a panel.
ACTIONS, PLAYERS = 10, 4
#: A probability this close to its last value no longer moves on the page.
STILL = 0.002


def plot_play(result: Play, path: str | Path | None = None) -> Figure:
    """The strategies of the first runs, L^t, and mean regret beside its bound. With a path, the figure is saved."""
    shown = min(len(result.paths), PLAYERS)
    figure = Figure(figsize=(max(10, 3.6 * shown), 7), layout="constrained")
    end = _last_stage(result)
    stage = "stage" if end == result.steps else f"stage (no visible change from here to {result.steps:,})"
    top, bottom = figure.subfigures(2, squeeze=False).flat
    for player, axes in enumerate(top.subplots(1, shown, sharey=True)):
        paths, names = result.paths[player], result.names[player]
        actions = sorted(np.argsort(-paths.sum(axis=(0, 1)), kind="stable")[:ACTIONS]) if len(paths) else []
        # Later actions are drawn thinner, so that one with the same path hides none before it.
        widths = np.linspace(1.7, 0.7, len(actions))
        lines = [
            axes.plot(result.times, paths[:, :, a].T, f"C{k}", lw=widths[k], alpha=0.7)[0]
            for k, a in enumerate(actions)
        ]
        if lines:
            legend = axes.legend(lines, [f" {names[a]}" for a in actions], title="action", loc="center right")
            for text in legend.get_texts():
                text.set_parse_math(False)
        axes.set(title=f"Player {player + 1}, {_runs(len(paths))}", xlabel="stage", xlim=(0, end), ylim=(-0.03, 1.03))
        axes.set_ylabel("" if player else "probability")

    strict, regret = bottom.subplots(1, 2)
    strict.plot(result.times, result.L_paths.T, color="0.7", lw=0.8)
    strict.plot(result.times, result.L, color="black", lw=2, label=f"mean of {_runs(result.runs)}")
    strict.set(
        title="Probability of a strict equilibrium", xlabel=stage, xlim=(0, end), ylabel="$L^t$", ylim=(-0.03, 1.03)
    )
    strict.legend(loc="center right")
    for player, own in enumerate(result.regret[:shown]):
        regret.plot(
            result.times[1:],
            own.path,
            f"C{player}",
            lw=2.5 - player / 2,
            marker=".",
            ms=3,
            label=f"player {player + 1}",
        )
        regret.plot(result.times[1:], own.bound_path, f"C{player}", ls=(3 * player, (3, 3)), label="its bound")
    regret.set(title="Mean regret per stage", xlabel="stage", xscale="log")
    regret.set_yscale("log" if all(own.path.min() > 0 for own in result.regret[:shown]) else "linear")
    regret.legend()
    figure.suptitle(without_files(result.summary().title, result.title), parse_math=False)
    return saved(figure, path)


def _runs(number: int) -> str:
    return f"{number:,} run" + "s" * (number != 1)


def _last_stage(result: Play) -> int:
    """Soon after the last recorded stage at which a drawn curve still differs from its end."""
    curves = np.vstack([result.L, *(own.transpose(0, 2, 1).reshape(-1, len(result.times)) for own in result.paths)])
    moving = np.flatnonzero((abs(curves - curves[:, -1:]) > STILL).any(axis=0))
    return min(result.steps, 2 * int(result.times[moving[-1] + 1])) if len(moving) else result.steps
