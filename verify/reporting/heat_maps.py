"""The true side of a comparison over the simplex, or over a slice of it."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from verify.exposition.typesetting import INTERIOR
from verify.reporting.curves import INK, Plot, blank_figure
from verify.reporting.sides import Sides
from verify.results.blocks import Inline

GRID, RIM = 33, 1e-4


def around(x: np.ndarray, *first: np.ndarray) -> np.ndarray:
    """Strategies with these first probabilities, and the others in the proportions that x has."""
    rest = x[len(first) :] + 1e-12
    return np.column_stack([*first, np.outer(1 - sum(first), rest / rest.sum())])


def _is_whole(sides: Sides) -> bool:
    """Whether the plane holds all the strategies."""
    return list(map(len, sides.focus)) in ([3], [2, 2])


def _outlined(sides: Sides) -> bool:
    return _is_whole(sides) and sides.case.get("delta", 1) * len(sides.focus[0]) < 1


def _heat(sides: Sides, marked: bool) -> Figure | None:
    """A triangle for one population, and for two players the square of their first probabilities."""
    a, b = (axis.ravel() for axis in np.mgrid[0 : 1 : GRID * 1j, 0 : 1 : GRID * 1j])
    if triangle := len(sides.focus) == 1:
        if len(sides.focus[0]) < 3:
            return None
        a, b = (axis[a + b <= 1 + 1e-9] * (1 - 3 * RIM) + RIM for axis in (a, b))
        points, mark = [around(sides.focus[0], a, b)], sides.focus[0][:2]
    else:
        a, b = (axis * (1 - 2 * RIM) + RIM for axis in (a, b))
        points, mark = list(map(around, sides.focus, (a, b))), np.array([x[0] for x in sides.focus])
    truth, _, _ = sides.values(sides.at(points), {"point"})
    if not np.isfinite(truth).all() or np.ptp(truth) <= 1e-9 * abs(truth).max():
        return None

    def place(a: Any, b: Any) -> tuple[Any, Any]:
        return (a + b / 2, b * np.sqrt(3) / 2) if triangle else (a, b)

    figure, (axes, scale) = blank_figure(
        (0.02, 0.1, 0.68, 0.8) if triangle else (0.13, 0.15, 0.56, 0.75), (0.74, 0.14, 0.03, 0.72)
    )
    filled = axes.tricontourf(*place(a, b), truth, levels=8, cmap="cividis")
    figure.colorbar(filled, cax=scale).outline.set_visible(False)
    scale.ticklabel_format(axis="y", scilimits=(-3, 4), useOffset=False)
    scale.set_ylabel(sides.label, color=INK, size=9, parse_math=False)
    axes.set_aspect("equal")
    if _outlined(sides):
        d = float(sides.case["delta"])
        corners = (
            [(d, d), (1 - 2 * d, d), (d, 1 - 2 * d)] if triangle else [(d, d), (1 - d, d), (1 - d, 1 - d), (d, 1 - d)]
        )
        for style in ({"color": "white", "linewidth": 2}, {"color": "black", "linewidth": 1, "linestyle": "--"}):
            axes.plot(*place(*np.array([*corners, corners[0]]).T), **style)
    if marked:
        axes.plot(*place(*mark), "o", color="white", markeredgecolor="black", clip_on=False)
    if triangle:
        axes.set_axis_off()
        last = "action 3" if len(sides.focus[0]) == 3 else "the others"
        for x, y, text, side in (
            (1, -0.07, "action 1", "right"),
            (0.5, 0.89, "action 2", "center"),
            (0, -0.07, last, "left"),
        ):
            axes.text(x, y, text, color=INK, size=9, ha=side)
    else:
        axes.set_xlabel("probability of row 1", color=INK, size=10)
        axes.set_ylabel("probability of column 1", color=INK, size=10)
    return figure


def heat_maps(sides: Sides, marked: bool) -> list[Plot]:
    figure = _heat(sides, marked)
    if figure is None:
        return []
    text: list[Inline] = ["The shading is ", sides.math[0], " over the strategies" + " at the start" * sides.from_start]
    text += ["." if _is_whole(sides) else ", on a slice where the other probabilities keep their proportions."]
    text += [" The dashed outline bounds ", INTERIOR, "."] if _outlined(sides) else []
    return [Plot(figure, text + [" The dot is the witness."] * marked, "The truth over the simplex")]
