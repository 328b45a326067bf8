"""The figure of a claim that an experiment decides."""

from pathlib import Path

from matplotlib.figure import Figure

from verify.evidence.records import Experiment
from verify.games.equilibria.weakly_stable import WeaklyStable
from verify.methods.experiments.reproduction import Reproduction
from verify.reporting.ensemble_plots import plot_panels
from verify.reporting.figure_files import saved
from verify.reporting.gradient_plots import plot_ogda
from verify.reporting.play_plots import plot_play
from verify.simulation.gradient.result import Gradient
from verify.simulation.play.result import Play

#: The components that have a row in the picture.
MOST_COMPONENTS = 20


def plot_experiment(evidence: Experiment, path: str | Path | None = None) -> Figure | None:
    """The witness, or the first sample that met the hypotheses, run anew; None if there is neither."""
    match evidence.illustration and evidence.illustration():
        case Play() as result:
            return plot_play(result, path)
        case Gradient() as result:
            return plot_ogda(result, path)
        case Reproduction() as result:
            return plot_panels(result.run, path)
        case WeaklyStable() as result:
            return plot_components(result, path)
    return None


def plot_components(result: WeaklyStable, path: str | Path | None = None) -> Figure:
    """For each component and action, the range of its probability. Where no vertices are known, one member is shown."""
    components = result.components[:MOST_COMPONENTS]
    figure = Figure(figsize=(4.5 * len(result.names), 1.8 + 0.6 * len(components)), layout="constrained")
    labels = [" x ".join("{" + ", ".join(map(str, own)) + "}" for own in part.support) for part in components]
    for player, axes in enumerate(figure.subplots(1, len(result.names), sharey=True)):
        actions = len(result.names[player])
        for row, component in enumerate(components):
            corners = component.vertices[player] if component.vertices else [component.point[player]]
            for action, values in enumerate(zip(*corners, strict=True)):
                height = row + 0.6 * (action - (actions - 1) / 2) / actions
                label = None if row else f"action {action + 1}"
                axes.plot([float(min(values)), float(max(values))], [height] * 2, f"C{action}o-", lw=3, label=label)
        axes.set(title=f"Player {player + 1}", xlabel="probability", xlim=(-0.05, 1.05))
        axes.set_yticks(range(len(components)), labels)
        if components:
            axes.legend(loc="upper center", ncols=min(actions, 3), fontsize="small")
    axes.set_ylim(len(components) - 0.5, -1.1)
    figure.suptitle(result.summary().title, parse_math=False)
    return saved(figure, path)
