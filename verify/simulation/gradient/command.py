"""The function behind `verify ogda`."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from verify.algebra.exact import Number, Point, count, point, positive
from verify.dynamics.gradient_rates import WEIGHTS
from verify.errors import InputError, excerpt
from verify.simulation.gradient import bilinear
from verify.simulation.gradient.matrices import RANGE, matrices
from verify.simulation.gradient.result import Gradient, Settings
from verify.simulation.gradient.runs import MAX_STEPS
from verify.simulation.work import generator


def ogda(
    game: Any = None,
    eta: Number | None = None,
    *,
    start: Any = None,
    previous: Any = None,
    steps: Number | None = None,
    method: str = "ogda",
    accelerate: bool = False,
    polynomial: Any = None,
    kind: str | None = None,
    seed: int = 0,
) -> Gradient:
    """The limit, the rate at step `eta` and the best step of OGDA or GDA, on a bilinear or a polynomial game.

    A lone matrix A is the zero-sum game x'Ay, and `eta` defaults to the best step. With `start` ("x;y", or "random") or
    `steps`, the method is also run; `previous` is the point before the start, and defaults to the start.
    """
    if (game is None) == (polynomial is None):
        raise InputError("give a game or a polynomial, and only one: --game matching-pennies, or --polynomial 'x*y'")
    method = str(method).lower()
    if method not in WEIGHTS:
        raise InputError(f"unknown method {excerpt(method)}; use {' or '.join(WEIGHTS)}")
    step = None if eta is None else positive(eta, "eta")
    if step and not 1 / RANGE <= step <= RANGE:
        raise InputError(f"eta must lie between {1 / RANGE:g} and {RANGE:g}")
    if previous is not None and start is None:
        raise InputError("the point before the start needs a start")
    steps = None if steps is None else count(steps, "steps", 1, MAX_STEPS)
    if start is None and (steps or polynomial is not None):
        start = "random"

    def settings(shape: Sequence[int], title: str = "") -> Settings:
        first = _point(start, shape, "the start", seed)
        return Settings(method, step, first, _point(previous, shape, "the previous point", seed) or first, steps, title)

    if polynomial is not None:
        from verify.simulation.gradient.polynomial import compare, read

        g, xs, ys = read(polynomial)
        return compare(g, xs, ys, settings((len(xs), len(ys))))
    A, B, title = matrices(game, kind)
    if accelerate and (B is not None or method != "ogda"):
        raise InputError("the acceleration needs OGDA on a zero-sum game, where B = -A")
    if B is not None:
        return bilinear.general_sum(A, B, settings(A.shape, title))
    return (bilinear.accelerated if accelerate else bilinear.zero_sum)(A, settings(A.shape, title))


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
