"""verify ogda"""

from pathlib import Path
from typing import Annotated

import typer

from verify.cli.common import GameOption, JsonOption, KindOption, SeedOption, emit, progress


def ogda_command(
    game: GameOption = None,
    kind: KindOption = None,
    polynomial: Annotated[str | None, typer.Option(help="g(x, y), to compare with its auxiliary game.")] = None,
    eta: Annotated[str | None, typer.Option("--eta", "--eps", help="The step. Default: the best one.")] = None,
    method: Annotated[str, typer.Option(help="ogda or gda.")] = "ogda",
    accelerate: Annotated[bool, typer.Option("--accelerate", help="Give the second player B = -(A^+)'.")] = False,
    start: Annotated[str | None, typer.Option(help="Run from this point 'x;y', or from 'random'.")] = None,
    previous: Annotated[str | None, typer.Option(help="The point before the start. Default: the start.")] = None,
    steps: Annotated[str | None, typer.Option(help="The length of the run. Default: twelve digits' worth.")] = None,
    seed: SeedOption = 0,
    plot: Annotated[Path | None, typer.Option(help="Draw the decay to a .png, .svg or .pdf file.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Limit, rate and best step of optimistic gradient descent-ascent."""
    from verify.commands.ogda import ogda
    from verify.paths import check_paths

    check_paths([game], [plot])
    if plot:
        from verify.reporting.figure_files import check_format

        check_format(plot)
    with progress() as report:
        result = ogda(
            game, eta, start=start or ("random" if plot else None), previous=previous, steps=steps,
            method=method, accelerate=accelerate, polynomial=polynomial, kind=kind, seed=seed, progress=report,
        )  # fmt: skip
    if plot:
        from verify.reporting.gradient_plots import plot_ogda

        plot_ogda(result, plot)
    emit(result, as_json)
