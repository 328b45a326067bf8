"""The ways to look for a proof, one module each. A new one is one new file here.

A module has `rank(statement)`, its place in the order, and `steps(statement, conclusion, prefix)`, which returns steps
from which the conclusion follows, or None. The names of those steps begin with the prefix.
"""

import pkgutil
from importlib import import_module
from types import ModuleType

from verify.claims.statement import Statement


def strategies(statement: Statement) -> list[ModuleType]:
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return sorted(modules, key=lambda module: module.rank(statement))
