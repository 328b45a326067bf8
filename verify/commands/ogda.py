"""`verify ogda`: gradient descent-ascent and its optimistic form, on a bilinear or a polynomial game."""

from typing import Any

from verify.algebra.exact import Number, count, positive
from verify.dynamics.linear_moves import METHODS
from verify.errors import InputError, excerpt, option
from verify.results import Progress
from verify.simulation.gradient.analysis import GradientRequest, analyse_bilinear, analyse_polynomial
from verify.simulation.gradient.matrices import RANGE
from verify.simulation.gradient.result import Gradient
from verify.simulation.gradient.runs import MAX_STEPS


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
    progress: Progress | None = None,
) -> Gradient:
    """The limit, the rate at step `eta` and the best step of OGDA or GDA, on a bilinear or a polynomial game.

    A lone matrix A is the zero-sum game x'Ay, and `eta` defaults to the best step. With `start` ("x;y", or "random") or
    `steps`, the method is also run; `previous` is the point before the start, and defaults to the start.
    """
    if (game is None) == (polynomial is None):
        raise InputError(
            "give a game or a polynomial, and only one: "
            f"{option('game', 'matching-pennies')}, or {option('polynomial', 'x*y')}"
        )
    method = str(method).lower()
    if method not in METHODS:
        raise InputError(f"unknown method {excerpt(method)}; use {' or '.join(METHODS)}")
    step = None if eta is None else positive(eta, "eta")
    if step and not 1 / RANGE <= step <= RANGE:
        raise InputError(f"eta must lie between {1 / RANGE:g} and {RANGE:g}")
    if previous is not None and start is None:
        raise InputError("the point before the start needs a start")
    steps = None if steps is None else count(steps, "steps", 1, MAX_STEPS)
    request = GradientRequest(method, step, "random" if start is None and steps else start, previous, steps, seed)
    return (
        analyse_bilinear(game, request, kind, accelerate)
        if polynomial is None
        else analyse_polynomial(polynomial, request, progress)
    )
