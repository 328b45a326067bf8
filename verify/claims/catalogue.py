"""The built-in claims: one file each under proofs/, in a folder per source."""

import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from verify.claims.claim import Claim
from verify.claims.files import from_table, read_claim
from verify.errors import InputError, excerpt, suggestion

ClaimSource = Claim | Mapping[str, Any] | str | os.PathLike[str]

ROOT = Path(__file__).parents[2] / "proofs"


def _natural(path: Path) -> list[tuple[str, int]]:
    """4.9 comes before 4.10, and 4.7 before 4.7-sharp."""
    return [(word, int(digits or -1)) for word, digits in re.findall(r"(\D*)(\d*)", f"{path.parent.name}/{path.stem}")]


@cache
def paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(ROOT.glob("*/*.toml"), key=_natural)}


@cache
def builtin_claim(identifier: str) -> Claim:
    by_lower = {name.lower(): path for name, path in paths().items()}
    if identifier.strip().lower() not in by_lower:
        hint = suggestion(identifier, paths()) or "; `verify list` shows the claims"
        raise InputError(f"unknown claim {excerpt(identifier)}{hint}")
    return read_claim(by_lower[identifier.strip().lower()])


def is_file(source: object) -> bool:
    """Whether a user means a claim file, and not a built-in id."""
    text = str(source).strip().lower()
    if isinstance(source, os.PathLike) or text.endswith(".toml"):
        return True
    return text not in map(str.lower, paths()) and os.path.exists(str(source))


def find_claim(source: ClaimSource) -> Claim:
    """A claim from its id, its file, or a dictionary with a claim file's keys."""
    if isinstance(source, Claim | Mapping):
        return source if isinstance(source, Claim) else from_table(source)
    return read_claim(source) if is_file(source) else builtin_claim(str(source))
