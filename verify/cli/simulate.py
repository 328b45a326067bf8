"""`verify simulate` and `verify sweep`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from verify.cli.common import (
    DeltaOption,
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

SquareOption = Annotated[str | None, Option(help="Uniform starts: each p_j - p_n within this of the centre's.")]
GaussianOption = Annotated[str | None, Option(help="Gaussian starts: the deviation of each p_j - p_n.")]
ParticlesOption = Annotated[str | None, Option(help="How many starts to draw.  [default: 10000]")]
EscapeOption = Annotated[str, Option("--lambda", help="Report when the mass in S1 first falls below this.")]
BetaOption = Annotated[str | None, Option(help="Add seeded uniform noise up to this to every payoff, each round.")]
ThreadsOption = Annotated[int | None, Option(help="Local threads.  [default: every core]")]
SchedulerOption = Annotated[str | None, Option(help="Run on the Dask cluster with this scheduler address.")]
CheckpointOption = Annotated[Path | None, Option(help="A directory for finished work; the same command resumes it.")]
OutOption = Annotated[list[Path] | None, Option(help="Write the results to a .npz or .csv file; may be repeated.")]


def simulate_command(
    game: GameOption = None,
    kind: KindOption = None,
    rule: RuleOption = "mwu",
    parameters: SetOption = None,
    eps: EpsOption = "1/100",
    steps: Annotated[str, Option(help="The number of updates. For a flow, each is a time of eps.")] = "1000",
    start: Annotated[
        str | None,
        Option(help="Cumulative payoffs 'p;q': one orbit, or a law's centre. Or a .npy or .csv file, a row per start."),
    ] = None,
    at: Annotated[str | None, Option(help="In place of --start, the strategies 'x;y'.")] = None,
    square: SquareOption = None,
    gaussian: GaussianOption = None,
    particles: ParticlesOption = None,
    grid: Annotated[
        str | None, Option(help="Instead of drawing: a midpoint grid with this many points a side.")
    ] = None,
    seed: SeedOption = 0,
    delta: DeltaOption = None,
    lam: EscapeOption = "1/2",
    beta: BetaOption = None,
    perturbations: Annotated[Path | None, Option(help="A .npy file of changes to the payoffs, by round.")] = None,
    every: Annotated[str | None, Option(help="Record the results every so many steps.")] = None,
    out: OutOption = None,
    out_particles: Annotated[Path | None, Option(help="Write a row per particle to a .csv or .npz file.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the run over time, as .png, .svg or .pdf.")] = None,
    plot_panels: Annotated[Path | None, Option(help="Draw the initial, possible and probable sets.")] = None,
    plot_simplex: Annotated[Path | None, Option(help="Draw the strategies of players with three actions.")] = None,
    threads: ThreadsOption = None,
    scheduler: SchedulerOption = None,
    checkpoint: CheckpointOption = None,
    as_json: JsonOption = False,
) -> None:
    """Push one start, or a distribution of starts, through a learning rule."""
    from verify.commands.simulate import simulate
    from verify.dynamics.rules import rule_from
    from verify.games.game import Game
    from verify.simulation.starts import is_table

    if game is None:
        raise InputError("give a game with --game")
    files = out or []
    _check([game, rule, start, perturbations], [*files, out_particles], [plot, plot_panels, plot_simplex], checkpoint)
    loaded = Game.load(game, kind)
    if (out_particles or plot_panels) and not (square or gaussian or is_table(start, loaded.shape)):
        raise InputError("--out-particles and --plot-panels need an ensemble")
    drawings = _drawings(loaded.shape, rule_from(rule).is_on_simplex, plot, plot_panels, plot_simplex, bool(delta))
    keep = bool(out_particles or plot_panels or plot_simplex or any(path.suffix.lower() == ".npz" for path in files))
    law: dict[str, Any] = {
        "square": square,
        "gaussian": gaussian,
        "particles": particles,
        "grid": grid,
        "seed": seed,
        "at": at,
    }
    law |= {"delta": delta, "lam": lam, "beta": beta, "perturbations": perturbations, "every": every, "keep": keep}
    with progress() as report:
        run = simulate(
            loaded,
            rule,
            eps,
            steps,
            start,
            parameters=parameters,
            threads=threads,
            scheduler=scheduler,
            checkpoint=checkpoint,
            progress=report,
            **law,
        )
    for path in files:
        run.save(path)
    if out_particles:
        run.save_particles(out_particles)
    for draw in drawings:
        draw(run)
    emit(run, as_json)


def _check(
    reads: list[Any], tables: Sequence[Path | None], figures: list[Path | None], checkpoint: Path | None
) -> None:
    from verify.paths import check_paths
    from verify.simulation.export import check_format
    from verify.simulation.work import checkpoint_folder

    check_paths(reads, [*tables, *figures], [checkpoint_folder(checkpoint)])
    for path in filter(None, tables):
        check_format(path)


def _drawings(
    shape: tuple[int, ...], is_on_simplex: bool, curve: Path | None, panels: Path | None, simplex: Path | None, s1: bool
) -> list[Any]:
    """A function of the run for each figure asked for. What cannot be drawn is refused now, before the run."""
    if not (curve or panels or simplex):
        return []
    from verify.reporting import ensemble_plots as plots
    from verify.reporting.figure_files import check_format

    if panels:
        plots.require_plane(shape, is_on_simplex)
    if simplex:
        plots.require_triangles(shape)
    asked = ((plots.plot_entropy, curve), (plots.plot_panels, panels), (partial(plots.plot_simplex, s1=s1), simplex))
    for path in filter(None, (curve, panels, simplex)):
        check_format(path)
    return [partial(draw, path=path) for draw, path in asked if path]


def sweep_command(
    game: Annotated[list[str], Option(help="A game's name, a file or a literal; may be repeated.")],
    kind: KindOption = None,
    rule: Annotated[list[str] | None, Option(help="A rule; may be repeated.  [default: mwu]")] = None,
    parameters: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUES", help="A parameter's values, as in alpha=0.1,0.2; may be repeated."),
    ] = None,
    eps: Annotated[str, Option(help="Step sizes, separated by commas; 1:12:400 is 400 from 1 to 12.")] = "1/100",
    steps: Annotated[str, Option(help="Numbers of updates, separated by commas.")] = "1000",
    square: SquareOption = None,
    particles: ParticlesOption = None,
    gaussian: GaussianOption = None,
    delta: DeltaOption = None,
    seed: SeedOption = 0,
    beta: BetaOption = None,
    lam: EscapeOption = "1/2",
    out: OutOption = None,
    bifurcation: Annotated[
        Path | None,
        Option("--bifurcation", "--plot", help="Instead, draw where play ends up, over its Lyapunov exponent."),
    ] = None,
    checkpoint: CheckpointOption = None,
    threads: ThreadsOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Simulate an ensemble for every combination of game, rule, step size and number of steps."""
    from verify.commands.sweep import sweep

    files = out or []
    _check([*game, *(rule or [])], files, [bifurcation], checkpoint)
    if bifurcation:
        from verify.reporting.bifurcation_plots import plot_bifurcation
        from verify.reporting.figure_files import check_format

        check_format(bifurcation)
    options: dict[str, Any] = {"square": square, "gaussian": gaussian, "particles": particles, "seed": seed, "lam": lam}
    options |= {"delta": delta, "beta": beta, "threads": threads, "scheduler": scheduler, "checkpoint": checkpoint}
    options |= {"bifurcation": bool(bifurcation)}
    with progress() as report:
        table = sweep(game, rule or "mwu", eps, steps, kind=kind, parameters=parameters, progress=report, **options)
    for path in files:
        table.save(path)
    if bifurcation:
        plot_bifurcation(table, bifurcation)
    emit(table, as_json)
