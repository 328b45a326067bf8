"""`verify list` and `verify show`, which read claims and check nothing."""

import builtins
from dataclasses import dataclass, field
from itertools import groupby

from verify.claims.catalogue import builtin_claim, find_claim, paths, role_of
from verify.claims.claim import ROLES, Claim
from verify.claims.files import to_toml
from verify.results import PRIVATE, Result, Results, Summary
from verify.results.blocks import Block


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
class ClaimFile(Result):
    id: str
    title: str
    #: The statement as a claim file, without proof or witness.
    toml: str
    claim: Claim = field(metadata=PRIVATE, repr=False)
    as_toml: bool = field(default=False, metadata=PRIVATE)

    def __str__(self) -> str:
        return self.toml.removesuffix("\n") if self.as_toml else super().__str__()

    def summary(self) -> Summary:
        claim = self.claim
        assumed = [*claim.assume, *(f"{text}  (from context)" for text in claim.context)]
        if claim.payoff_bound_text and not any(map(claim.restates_payoff_bound, (*claim.assume, *claim.context))):
            assumed.append(claim.payoff_bound_text)
        claimed = [*claim.claim, *(["for all small enough eps"] if claim.small_step else [])]
        rows = [
            *self._origins(),
            ("games", ", ".join(claim.game)),
            ("rule", str(claim.rule) if claim.game else ""),
            ("sizes", "{} to {}".format(*claim.sizes) if claim.sizes else ""),
            ("for all", ", ".join((*claim.variables, *claim.fields, *claim.sequences))),
            ("assume", "\n".join(assumed)),
            ("claim", "\n".join(claimed)),
            ("where", "\n".join(f"{head} = {body}" for head, body in claim.define.items())),
            *self._remarks(),
        ]
        return self._titled(rows)

    def explanation(self) -> builtins.list[Block]:
        from verify.claims.statement import statements  # loads SymPy, which the command does without
        from verify.exposition.account import account

        head = self._titled([*self._origins(), *self._remarks()]).section()
        return [head, *account(statements(self.claim)[0])]

    def _origins(self) -> builtins.list[tuple[str, str]]:
        claim = self.claim
        return [
            ("source", claim.source),
            ("corrects", ", ".join(claim.corrects)),
            ("refines", ", ".join(claim.refines)),
        ]

    def _remarks(self) -> builtins.list[tuple[str, str]]:
        return [("made precise", self.claim.precise), *self.claim.erratum.items()]

    def _titled(self, rows: builtins.list[tuple[str, str]]) -> Summary:
        about = (self.claim.about,) if self.claim.about else ()
        return Summary(f"{self.title} [{self.id}]", [(label, text) for label, text in rows if text], about)


def show(id: str, toml: bool = False) -> ClaimFile:
    """The statement of a built-in claim or of a .toml file. With `toml` it prints as a claim file."""
    claim = find_claim(id)
    return ClaimFile(claim.id, claim.title, to_toml(claim), claim, toml)
