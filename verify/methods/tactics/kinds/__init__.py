"""The kinds of step, one module each. A new kind is one new file here, and `by` takes its name.

A module has `PHRASE`, with which a report introduces the step, and `apply(context, step)`, which returns the theorem
or raises Open. It sets `TAKES_WHERE` if its steps may have that key.
"""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType

from verify.errors import InputError, excerpt, suggestion


@cache
def kind(name: str) -> ModuleType:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    if name not in names:
        hint = suggestion(name, names) or f"; use {', '.join(names)}"
        raise InputError(f"by cannot be {excerpt(name)}{hint}")
    return import_module(f"{__name__}.{name}")
