"""The file of a rule, as a table. Reading one needs no SymPy."""

import os
from pathlib import Path
from typing import Any

from verify.errors import InputError
from verify.language import toml_files

MAX_CHARACTERS = 20_000


def is_file(source: Any) -> bool:
    return isinstance(source, os.PathLike) or (isinstance(source, str) and source.lower().endswith(".toml"))


def read_table(path: Path) -> dict[str, Any]:
    """The whole file, or its `[rule]` table if it has one, as a claim's file may."""
    with toml_files.opened(path, "rule", MAX_CHARACTERS) as table:
        if not table:
            raise InputError("the file holds no rule")
        return table["rule"] if isinstance(table.get("rule"), dict) else table
