"""verify stability and verify cycles"""

from pathlib import Path
from typing import Annotated

import typer

from verify.cli.common import (
    EpsOption,
    GameOption,
    JsonOption,
    KindOption,
    RuleOption,
    SeedOption,
    SetOption,
    emit,
    progress,
)
from verify.errors import InputError

PlotOption = Annotated[Path | None, typer.Option(help="Draw the result to a .png, .svg or .pdf file.")]


def _check_plot(plot: Path | None, game: str, rule: str | None) -> None:
    if plot:
        from verify.paths import check_paths
        from verify.reporting.figure_files import check_format

        check_paths([game, rule], [plot])
        check_format(plot)


def stability_command(
    game: GameOption = None,
    kind: KindOption = None,
    rule: RuleOption = "mwu",
    parameters: SetOption = None,
    eps: Annotated[str | None, typer.Option(help="The step size. By default, every step is decided.")] = None,
    seed: SeedOption = 0,
    plot: PlotOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a rule's fixed points, and say whether each attracts."""
    from verify.commands.stability import stability

    if game is None:
        raise InputError("name a game, as in: verify stability --game matching-pennies --rule omwu")
    _check_plot(plot, game, rule)
    with progress() as report:
        result = stability(game, rule, eps, kind=kind, parameters=parameters, seed=seed, progress=report)
    if plot:
        from verify.reporting.stability_plots import plot_stability

        plot_stability(result, plot)
    emit(result, as_json)


def cycles_command(
    game: GameOption = None,
    kind: KindOption = None,
    rule: RuleOption = "mwu",
    parameters: SetOption = None,
    eps: EpsOption = None,
    period: Annotated[str, typer.Option(help="The least period.")] = "2",
    seed: SeedOption = 0,
    plot: PlotOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find periodic orbits of a rule, and prove that they exist."""
    from verify.commands.stability import cycles

    if game is None:
        raise InputError("name a game, as in: verify cycles --game [[-1,0],[0,-1]] --as one-population --eps 5")
    _check_plot(plot, game, rule)
    with progress() as report:
        result = cycles(game, rule, eps, period, kind=kind, parameters=parameters, seed=seed, progress=report)
    if plot:
        from verify.reporting.stability_plots import plot_cycles

        plot_cycles(result, plot)
    emit(result, as_json)
