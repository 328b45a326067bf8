"""A step with its formulas as trees, whether a file wrote it or the search for a proof proposed it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from verify.claims.claim import Claim, Step
from verify.claims.elaboration import elaborate
from verify.claims.statement import Statement
from verify.errors import InputError
from verify.evidence.proof import Proof
from verify.language import tree
from verify.language.parser import parse
from verify.language.printing import to_text
from verify.language.tree import Expr, Index, Template

_NOTHING: Mapping[str, Expr] = {}
_INDEX = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


class Lemmas(Protocol):
    def claim(self, name: str, citing: Claim) -> Claim: ...

    def lemma(self, statement: Statement) -> Proof: ...


@dataclass(frozen=True, eq=False)
class ReadStep:
    written: Step
    #: The statement, with the proof's abbreviations among its names.
    statement: Statement
    #: What the step is to show, resolved and with no free index. None if it states nothing.
    show: Expr | None
    #: The same for a reader, with the claim's own names.
    as_typed: Expr | None
    #: Text, or a tree that is resolved already.
    where: Mapping[str, str | Expr] = field(default_factory=dict)
    #: The indices that `each` names.
    free: Mapping[str, Index] = field(default_factory=dict)
    #: Rounds at which arithmetic is to use what always holds.
    rounds: tuple[Index, ...] = ()
    #: The abbreviations in the text of a step that was found.
    let: Mapping[str, str] = field(default_factory=dict)

    @property
    def goal(self) -> Expr:
        """As the kernel reads it."""
        if self.show is None:
            raise InputError("it needs `show`, the formula that it establishes")
        return elaborate(self.statement.vocabulary, self.show)

    def named(self, name: str, using: Sequence[str] | None) -> "ReadStep":
        return replace(self, written=replace(self.written, name=name, using=None if using is None else tuple(using)))

    def meaning(self, head: str, body: str | Expr, sets: Sequence[str], is_sequence: bool = False) -> Template:
        """What `head = body` gives, as the kernel reads it, for a name whose indices range over these sets."""
        names = [index.name for index in parse(head).indices]
        if len(set(names)) != len(names) or len(names) != len(sets) or any(name.isdigit() for name in names):
            raise InputError(f"{head} needs {len(sets)} different indices")
        parameters = tuple(map(Index, names, sets))
        if isinstance(body, str):
            reader = self.statement.reader(internal=True)
            reader.free = {**self.free, **{index.name: index for index in parameters}}
            body = reader.read(body, False)
        vocabulary = self.statement.vocabulary
        if is_sequence and "point" in vocabulary.varies(body) and not vocabulary.setting.on_orbit:
            # The kernel would hold the point fixed, and the step would read as if it followed the orbit.
            raise InputError(f"{head} is a sequence, so it may vary with the point only if the claim follows an orbit")
        return Template(parameters, elaborate(vocabulary, body))


def read(statement: Statement, step: Step) -> ReadStep:
    reader = statement.reader(internal=True)
    free = {}
    for text in step.each:
        match text.split():
            case [name, "in", domain] if _INDEX.fullmatch(name) and domain in reader.binder_sets:
                free[name] = Index(name, reader.binder_sets[domain])
            case _:
                raise InputError(f"each takes entries such as 'i in rows', not '{text}'")
    reader.free = dict(free)
    show = tree.closure(reader.read(step.show, True)) if step.show else None
    return ReadStep(step, statement, show, parse(step.show) if step.show else None, step.where, free)


def proposed(
    statement: Statement,
    formula: Expr | None,
    by: str = "arithmetic",
    where: Mapping[str, str | Expr] = _NOTHING,
    **keys: Any,
) -> ReadStep:
    """From resolved trees. Their texts are only for the reader."""
    texts = {head: body if isinstance(body, str) else to_text(body) for head, body in where.items()}
    as_typed = parse(keys["show"]) if "show" in keys else formula
    keys.setdefault("show", "" if formula is None else to_text(formula))
    return ReadStep(Step(by=by, where=texts, **keys), statement, formula, as_typed, where)
