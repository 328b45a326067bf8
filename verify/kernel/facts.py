"""The textbook facts, which proofs use and the kernel takes on trust."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import tomli

from verify.claims import elaboration
from verify.claims.claim import Claim
from verify.claims.files import from_table
from verify.claims.statement import in_setting
from verify.claims.vocabulary import Setting
from verify.kernel.signature import require
from verify.language.tree import Expr


@cache
def facts() -> dict[str, Claim]:
    tables = tomli.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: replace(from_table(table, name), is_fact=True) for name, table in tables.items()}


@cache
def formula(setting: Setting, name: str) -> Expr:
    """A fact holds under every rule, so whatever it needs of the rule is among its premises."""
    claim = facts()[name]
    fits = setting.game_class.is_within(*claim.game) if claim.game else not setting.kind
    require(fits, f"{name} is about another setting")
    require(not claim.small_step, f"{name} is about small steps")
    return elaboration.implication(in_setting(claim, setting))
