"""The file of a rule, as a table. Reading one needs no SymPy."""

import os
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from verify.errors import InputError, excerpt
from verify.language import toml_slips

MAX_CHARACTERS = 20_000


def is_file(source: Any) -> bool:
    return isinstance(source, os.PathLike) or (isinstance(source, str) and source.lower().endswith(".toml"))


def read_table(path: Path) -> dict[str, Any]:
    """The whole file, or its `[rule]` table if it has one, as a claim's file may."""
    try:
        with path.open(encoding="utf-8-sig") as stream:
            text = stream.read(MAX_CHARACTERS + 1)
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"a rule's file is limited to {MAX_CHARACTERS:,} characters")
        table = tomllib.loads(text, parse_float=Decimal)
        if not table:
            raise InputError("the file holds no rule")
        return table["rule"] if isinstance(table.get("rule"), dict) else table
    except OSError as error:
        raise InputError(f"cannot read the rule {excerpt(path, 80)}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path.name} nests its brackets too deeply") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(toml_slips.explained(path.name, text, error)) from None
    except ValueError as error:
        raise InputError(f"{path.name}: {error}") from None
