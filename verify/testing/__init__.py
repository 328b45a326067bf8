"""Checks for users' own test suites: Hypothesis strategies, assertions, and claim files as pytest tests."""

from importlib import import_module
from typing import Any

# pytest imports this package in every run of every project, so each name is imported on first use.
_PUBLIC = {
    **dict.fromkeys(("games", "payoffs", "points", "s1_points", "s2_points", "margins", "steps"), "strategies"),
    **dict.fromkeys(("cases", "Example"), "examples"),
    **dict.fromkeys(("assert_holds", "assert_satisfies"), "assertions"),
}

__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
