"""Prove, refute and simulate theorems about learning in games. Each command is a function of the same name."""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from threading import RLock
from typing import Any

__version__ = "0.1.0"

# Public name -> its module, imported on first use so that a command loads only the libraries it needs.
_PUBLIC = {
    "Game": "verify.games.game",
    "InputError": "verify.errors",
    "WorkerError": "verify.errors",
    "Rule": "verify.dynamics.rules",
    "rules": "verify.commands.rules",
    "list": "verify.commands.listing",
    "show": "verify.commands.listing",
    "theorem": "verify.commands.theorem",
    "check": "verify.commands.check",
    "all": "verify.commands.all",
    "game": "verify.commands.game",
    "bound": "verify.commands.bound",
    "max_step": "verify.commands.max_step",
    "recheck": "verify.commands.recheck",
    "expand": "verify.commands.expand",
    "wsne": "verify.commands.wsne",
    "equilibria": "verify.commands.equilibria",
    "stability": "verify.commands.stability",
    "cycles": "verify.commands.stability",
    "simulate": "verify.commands.simulate",
    "sweep": "verify.commands.sweep",
    "play": "verify.commands.play",
    "ogda": "verify.commands.ogda",
    "reproduce": "verify.commands.reproduce",
    "report": "verify.commands.report",
    "plot_entropy": "verify.reporting.ensemble_plots",
    "plot_panels": "verify.reporting.ensemble_plots",
    "plot_simplex": "verify.reporting.ensemble_plots",
    "plot_play": "verify.reporting.play_plots",
    "plot_stability": "verify.reporting.stability_plots",
    "plot_bifurcation": "verify.reporting.bifurcation_plots",
    "plot_cycles": "verify.reporting.stability_plots",
    "plot_ogda": "verify.reporting.gradient_plots",
}

__all__ = sorted(set(_PUBLIC) - {"all", "list"})  # a star import must not replace Python's own all and list

# flint's precision, the checked lemmas and matplotlib's settings belong to the process, so calls from several threads
# take turns. They would hold the interpreter's lock anyway. The compiled simulations do neither, and run side by side.
_TURN, _IMPORTING = RLock(), RLock()
_SIDE_BY_SIDE = {"simulate", "sweep", "play"}
_LOADED: dict[str, Any] = {}


def _entry_point(function: Callable[..., Any], in_turn: bool) -> Callable[..., Any]:
    """The function as users call it. The traceback of bad input ends at their own line."""
    from verify.collector import seldom_collecting  # pytest imports this package in every run of every project
    from verify.errors import InputError

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            if not in_turn:
                return function(*arguments, **options)
            with _TURN, seldom_collecting():
                return function(*arguments, **options)
        except InputError as error:
            error.__traceback__, error.__suppress_context__, error.__cause__ = None, True, None
            raise
        except TypeError as error:
            for keyword in options:
                if f"unexpected keyword argument {keyword!r}" in str(error):
                    name = f"verify.{function.__name__}"
                    raise InputError(f"{name} has no option {keyword!r}; help({name}) lists them") from None
            raise

    call.__module__ = __name__  # where pickle finds it
    return call


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'verify' has no attribute {name!r}")
    if name not in _LOADED:
        from verify.collector import seldom_collecting

        # Two threads that import the same libraries in another order may see them half made.
        with _IMPORTING, seldom_collecting():
            value = getattr(import_module(_PUBLIC[name]), name)
        _LOADED.setdefault(name, value if isinstance(value, type) else _entry_point(value, name not in _SIDE_BY_SIDE))
    return _LOADED[name]


def __dir__() -> list[str]:
    return sorted(_PUBLIC)
