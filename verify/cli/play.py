"""verify play"""

from pathlib import Path
from typing import Annotated

import typer

from verify.cli.common import GameOption, JsonOption, KindOption, SeedOption, emit, progress
from verify.errors import InputError


def play_command(
    game: GameOption = None,
    kind: KindOption = None,
    eta: Annotated[str, typer.Option("--eta", "--eps", help="The step, or one per player: 1/10,1/5.")] = "1/10",
    weights: Annotated[str | None, typer.Option(help="Initial weights, such as '1,2;1,1'. Default: equal.")] = None,
    runs: Annotated[str, typer.Option(help="The number of independent runs.")] = "10000",
    steps: Annotated[str | None, typer.Option(help="Stages in a run. Default: until pilot runs settle.")] = None,
    seed: SeedOption = 0,
    confidence: Annotated[str, typer.Option(help="The level of each interval.")] = "0.95",
    tolerance: Annotated[str, typer.Option(help="The chance of leaving at which a run has locked in.")] = "1e-9",
    importance: Annotated[bool, typer.Option(help="Estimate rare lock-ins by importance sampling.")] = True,
    paths: Annotated[int, typer.Option(help="The number of runs whose paths are plotted.")] = 8,
    plot: Annotated[Path | None, typer.Option(help="Draw paths, L^t and regret to a .png, .svg or .pdf file.")] = None,
    threads: Annotated[int | None, typer.Option(help="Default: every core.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Run exponential weights with realised actions: lock-in probabilities, L^t and regret."""
    from verify.commands.play import play
    from verify.paths import check_paths

    if game is None:
        raise InputError("name a game, as in: verify play --game coordination-2x2")
    check_paths([game], [plot])
    if plot:
        from verify.reporting.figure_files import check_format

        check_format(plot)
    with progress() as report:
        result = play(
            game, eta, runs=runs, steps=steps, weights=weights, seed=seed, kind=kind, confidence=confidence,
            tolerance=tolerance, paths=paths, importance=importance, threads=threads, progress=report,
        )  # fmt: skip
    if plot:
        from verify.reporting.play_plots import plot_play

        plot_play(result, plot)
    emit(result, as_json)
