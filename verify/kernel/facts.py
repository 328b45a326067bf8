"""The textbook facts, which proofs use and the kernel takes on trust."""

import tomllib
from functools import cache
from pathlib import Path

from verify.claims.claim import Claim
from verify.claims.files import from_table


@cache
def facts() -> dict[str, Claim]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: from_table(table, name) for name, table in tables.items()}
