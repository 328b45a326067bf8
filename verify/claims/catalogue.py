"""The built-in claims: one file each under proofs/, in a folder per source."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from verify.claims.claim import LEMMA, PRINTED, REFINEMENT, Claim
from verify.claims.files import from_table, natural_order, read_claim
from verify.errors import InputError, command_name, excerpt, suggestion

ClaimSource = Claim | Mapping[str, Any] | str | os.PathLike[str]

ROOT = Path(__file__).parents[2] / "proofs"


@cache
def paths() -> dict[str, Path]:
    files = sorted(ROOT.glob("*/*.toml"), key=lambda path: natural_order(f"{path.parent.name}/{path.stem}"))
    return {path.stem: path for path in files}


@cache
def builtin_claim(identifier: str) -> Claim:
    if identifier in paths():
        return read_claim(paths()[identifier])
    by_lower = {name.lower(): path for name, path in paths().items()}
    if identifier.strip().lower() not in by_lower:
        hint = suggestion(identifier, paths()) or f"; {command_name('list')} shows the claims"
        raise InputError(f"unknown claim {excerpt(identifier)}{hint}")
    return read_claim(by_lower[identifier.strip().lower()])


def role_of(claim: Claim) -> str:
    """Unless its file says more, a built-in claim is a lemma, and a user's claim is one that their paper prints."""
    if claim.role:
        return claim.role
    if claim.corrects or claim.refines:
        return REFINEMENT
    return LEMMA if claim.file and claim.file.is_relative_to(ROOT.absolute()) else PRINTED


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
