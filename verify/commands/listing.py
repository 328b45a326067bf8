"""`verify list` and `verify show`, which read claims and check nothing."""

import builtins
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

from verify.claims.catalogue import builtin_claim, find_claim, paths, role_of
from verify.claims.claim import ROLES, Claim
from verify.claims.files import to_toml
from verify.results import PRIVATE, Line, Lines, Result, Results, Summary, Typeset, as_text


@dataclass(frozen=True)
class Listed(Result):
    id: str
    title: str
    #: The folder under proofs/.
    group: str
    #: printed, refinement or lemma.
    role: str

    def summary(self) -> Summary:
        return Summary(f"{self.id}: {self.title}", [])


class Listing(Results[Listed]):
    def summary(self) -> Summary:
        rows = []
        for role, heading in ROLES.items():
            of_role = (entry for entry in self if entry.role == role)
            for group, entries in groupby(of_role, lambda entry: entry.group):
                rows += [("", ""), (f"[{group}]", heading.upper()), *((entry.id, entry.title) for entry in entries)]
        return Summary(f"{len(self)} claims", rows)


def list() -> Listing:
    """The built-in claims."""
    claims = {path: builtin_claim(name) for name, path in paths().items()}
    return Listing(tuple(Listed(c.id, c.title, path.parent.name, role_of(c)) for path, c in claims.items()))


@dataclass(frozen=True)
class Shown(Result):
    id: str
    title: str
    #: The statement as a claim file, without proof or witness.
    toml: str
    claim: Claim = field(metadata=PRIVATE, repr=False)
    as_toml: bool = field(default=False, metadata=PRIVATE)

    def __str__(self) -> str:
        return self.toml.removesuffix("\n") if self.as_toml else super().__str__()

    @cached_property
    def _typeset(self) -> Callable[[str], str]:
        from verify.claims.statement import statements  # loads SymPy, which the command does without

        return statements(self.claim)[0].latex

    def _formula(self, text: str) -> Typeset:
        return Typeset(text, lambda: self._typeset(text))

    def summary(self) -> Summary:
        claim, formula = self.claim, self._formula
        assumed: builtins.list[Line] = [[formula(text)] for text in claim.assume]
        assumed += [[formula(text), "  (from context)"] for text in claim.context]
        bound = f"a_max <= {claim.payoff_bound}"
        if claim.game and claim.payoff_bound is not None and bound not in (*claim.assume, *claim.context):
            assumed.append([formula(bound)])
        claimed: builtins.list[Line] = [[formula(text)] for text in claim.claim]
        if claim.small_step:
            claimed.append(["for all small enough eps"])
        rows: builtins.list[tuple[str, Any]] = [
            ("source", claim.source),
            ("corrects", ", ".join(claim.corrects)),
            ("refines", ", ".join(claim.refines)),
            ("games", ", ".join(claim.game)),
            ("rule", str(claim.rule) if claim.game else ""),
            ("sizes", "{} to {}".format(*claim.sizes) if claim.sizes else ""),
            ("for all", ", ".join((*claim.variables, *claim.fields, *claim.sequences))),
            ("assume", Lines(assumed)),
            ("claim", Lines(claimed)),
            ("where", Lines([[formula(head), " = ", formula(body)] for head, body in claim.define.items()])),
            ("made precise", claim.precise),
            *claim.erratum.items(),
        ]
        shown = [(label, value) for label, value in rows if as_text(value)]
        return Summary(f"{self.title} [{self.id}]", shown, (claim.about,) if claim.about else ())


def show(id: str, toml: bool = False) -> Shown:
    """The statement of a built-in claim or of a .toml file. With `toml` it prints as a claim file."""
    claim = find_claim(id)
    return Shown(claim.id, claim.title, to_toml(claim), claim, toml)
