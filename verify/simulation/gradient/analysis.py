"""Chooses the analysis that fits a game, and gives it the starts in that game's shape."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from verify.algebra.exact import Point, point
from verify.errors import InputError
from verify.results import Progress
from verify.simulation.gradient import bilinear
from verify.simulation.gradient.matrices import RANGE, matrices
from verify.simulation.gradient.result import Gradient, Settings
from verify.simulation.work import generator


@dataclass(frozen=True)
class GradientRequest:
    """`start` and `previous` are points in any form, or "random". With no `eta`, the best step is taken."""

    method: str = "ogda"
    eta: Fraction | None = None
    start: Any = None
    previous: Any = None
    steps: int | None = None
    seed: int = 0

    def settings(self, shape: Sequence[int], title: str = "") -> Settings:
        start = _point(self.start, shape, "the start", self.seed)
        previous = _point(self.previous, shape, "the previous point", self.seed) or start
        return Settings(self.method, self.eta, start, previous, self.steps, title)


def analyse_bilinear(
    game: Any, request: GradientRequest, kind: str | None = None, accelerate: bool = False
) -> Gradient:
    A, B, title = matrices(game, kind)
    if accelerate and (B is not None or request.method != "ogda"):
        raise InputError("the acceleration needs OGDA on a zero-sum game, where B = -A")
    settings = request.settings(A.shape, title)
    if B is not None:
        return bilinear.general_sum(A, B, settings)
    return bilinear.accelerated(A, settings) if accelerate else bilinear.zero_sum(A, settings)


def analyse_polynomial(polynomial: Any, request: GradientRequest, progress: Progress | None = None) -> Gradient:
    """The method is always run, by default from a random start."""
    from verify.simulation.gradient.polynomial import compare, read  # it loads SymPy

    g, xs, ys = read(polynomial)
    if request.start is None:
        request = replace(request, start="random")
    return compare(g, xs, ys, request.settings((len(xs), len(ys))), progress)


def _point(value: Any, shape: Sequence[int], what: str, seed: int) -> Point | None:
    if value is None:
        return None
    if isinstance(value, str) and value == "random":
        stream = generator(seed)
        return tuple(tuple(Fraction(int(k), 100) for k in stream.integers(-50, 51, size)) for size in shape)
    if not hasattr(value, "__len__"):
        raise InputError(f"{what} needs a vector for each player, such as '1,0;0,1'")
    z = point(value, shape, what)
    if max(abs(c) for part in z for c in part) > RANGE:
        raise InputError(f"{what} has an entry beyond {RANGE:g}")
    return z
