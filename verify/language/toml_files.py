"""Reading a user's TOML file, and what to tell someone whose file cannot be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import tomli

from verify.errors import InputError, excerpt

#: What pasting from a page or a word processor brings into a file.
_SLIPS = {
    "“”‘’": 'use plain quotes (") around text',
    "`": "remove the lines of backticks",
    "\N{NO-BREAK SPACE}": "replace the no-break spaces by plain ones",
    "\\": "write formulas without backslashes, such as eps and delta",
}


@contextmanager
def opened(path: Path, what: str, limit: int) -> Iterator[dict[str, Any]]:
    """The file's table, with exact decimals. A fault that is found in it within the block gets the file's name."""
    try:
        with path.open(encoding="utf-8-sig") as stream:
            text = stream.read(limit + 1)
        if len(text) > limit:
            raise InputError(f"a {what} file is limited to {limit:,} characters")
        yield tomli.loads(text, parse_float=Decimal)
    except OSError as error:
        raise InputError(f"cannot read {excerpt(path, 80)}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path.name} nests its brackets too deeply") from None
    except tomli.TOMLDecodeError as error:
        hint = next((f"; {advice}" for marks, advice in _SLIPS.items() if any(mark in text for mark in marks)), "")
        raise InputError(f"{path.name} is not valid TOML: {error}{hint}") from None
    except ValueError as error:
        raise InputError(f"{path.name}: {error}") from None
