"""A user's claims together: the files of a folder, and the lemmas that a claim cites."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import Claim
from verify.claims.files import holds_claim, natural_order
from verify.errors import InputError, excerpt

MAX_FILES = 500


def is_folder(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)


def with_folders_opened(sources: Iterable[Any]) -> list[Any]:
    """Each folder stands for the claim files in it, at any depth. Hidden ones, rules and games are passed over."""
    found = []
    for source in sources:
        if not is_folder(source):
            found.append(source)
            continue
        files = []
        for folder, inner, names in os.walk(source):
            inner[:] = [name for name in inner if not name.startswith(".") and not _is_report(Path(folder, name))]
            files += [Path(folder, name) for name in names if name.lower().endswith(".toml") and name[0] != "."]
            if len(files) > MAX_FILES:
                raise InputError(f"{excerpt(source, 80)} has more than {MAX_FILES} TOML files")
        claims = sorted(filter(holds_claim, files), key=lambda path: natural_order(str(path.with_suffix(""))))
        if not claims:
            raise InputError(f"the folder {excerpt(source, 80)} holds no claim file")
        found += claims
    return found


def _is_report(folder: Path) -> bool:
    """A report has a copy of each statement."""
    return any(folder.glob(".gameproof-*"))


def lemma(name: str, citing: Claim) -> Claim:
    return citing.cited[name] if name in citing.cited else builtin_claim(name)


def family(name: str) -> list[str]:
    """The built-in claim of this id, or else those whose ids add a word to it."""
    word = name.strip().lower()
    return [id for id in paths() if id.lower() == word] or [id for id in paths() if id.lower().startswith(f"{word}-")]


def lemmas_under(claim: Claim) -> list[Claim]:
    """The user's own lemmas at any depth, each after those that it cites."""
    found: dict[Claim, None] = {}

    def visit(citing: Claim) -> None:
        for cited in citing.cited.values():
            if cited not in found:
                visit(cited)
                found[cited] = None

    visit(claim)
    return list(found)


def files_read(claims: Iterable[Claim]) -> list[Path]:
    """Those of the claims, their lemmas, and the rules of both."""
    every = [each for claim in claims for each in (claim, *lemmas_under(claim))]
    return [path for claim in every for path in (claim.file, claim.rule_file) if path]
