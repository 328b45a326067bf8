"""`verify.reproduce`: the experiments behind Figures 1 and 2 of Cheung, Piliouras and Tao."""

from typing import Any

from verify.algebra.exact import count, positive
from verify.methods.experiments.reproduction import FULL_GRID, QUICK_GRID, Reproduction, reproduction
from verify.paths import check_paths
from verify.simulation.work import checkpoint_folder


def reproduce(
    figure: str, full: bool = False, *, radius: Any = "1/2", grid: Any = None, steps: Any = None, **options: Any
) -> Reproduction:
    """Run the experiment of "figure-1" or "figure-2" for the paper's number of steps; `full` takes a finer grid.

    `radius` is the half-width of the initial square. `options` are `delta`, `every`, `threads`, `scheduler`,
    `checkpoint` and `progress`, as in `simulate`.
    """
    check_paths([], folders=[checkpoint_folder(options.get("checkpoint"))])
    if grid is None:
        grid = FULL_GRID if full else QUICK_GRID
    if steps is not None:
        steps = count(steps, "steps", 1)
    return reproduction(figure, positive(radius, "the radius"), grid, steps, **options)
