"""A claim as its file gives it: text, and its trees, that no setting has interpreted yet."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from verify.claims.classes import game_class
from verify.language.parser import parse
from verify.language.tree import Expr

FORMAT = 1
VERDICTS = PROVED, CERTIFIED, TESTED, REFUTED, NOT_APPLICABLE, UNDECIDED = (
    "proved",
    "certified",
    "tested",
    "refuted",
    "not-applicable",
    "undecided",
)
PRINTED, REFINEMENT, LEMMA = "printed", "refinement", "lemma"
#: The kinds of claim that lists and reports keep apart, with their headings.
ROLES = {
    PRINTED: "What the source prints",
    REFINEMENT: "Corrections and sharper forms",
    LEMMA: "Lemmas and standard results",
}


class Definition(NamedTuple):
    """As it was typed."""

    head: Expr
    body: Expr


def definitions_of(table: Mapping[str, str]) -> list[Definition]:
    return [Definition(parse(head), parse(body)) for head, body in table.items()]


class WrittenClaim(NamedTuple):
    """The trees of a claim's texts, with its names and indices as they were typed."""

    conclusions: list[Expr]
    #: Those of the context too.
    hypotheses: list[Expr]
    variables: list[Expr]
    fields: list[Expr]
    sequences: list[Expr]


@dataclass(frozen=True)
class Step:
    """One step of a proof. docs/proofs.md describes each kind."""

    show: str = ""
    by: str = "arithmetic"
    #: The id of the textbook fact or the lemma, and the meanings of its variables.
    use: str = ""
    where: Mapping[str, str] = field(default_factory=dict)
    #: The names of the earlier steps that the solver may use; None gives it all of them.
    using: tuple[str, ...] | None = None
    #: Free indices whose sets the formulas do not show, such as "i in rows".
    each: tuple[str, ...] = ()
    name: str = ""
    note: str = ""
    #: The classes of games that need this step; empty for all.
    game: tuple[str, ...] = ()

    @cached_property
    def meanings(self) -> list[Definition]:
        return definitions_of(self.where)


@dataclass(frozen=True, eq=False)
class Claim:
    # The statement
    title: str
    claim: tuple[str, ...]
    assume: tuple[str, ...] = ()
    #: Hypotheses that the source sets in the text around the claim.
    context: tuple[str, ...] = ()
    #: The classes of games; empty for a claim about numbers alone.
    game: tuple[str, ...] = ()
    #: For a class that needs the number of its players.
    players: int | None = None
    #: B[j,k] as a formula in A, for a claim about a game that is made from a zero-sum one.
    column_payoffs: str = ""
    #: What `rule_from` reads, or a family such as "ftrl" for every regulariser.
    rule: Any = "mwu"
    #: The file from which that was read, if it has one of its own.
    rule_file: Path | None = None
    sizes: tuple[int, int] | None = None
    payoff_bound: Fraction | None = Fraction(1)
    #: Real numbers and arrays such as "a[rows]". A sequence may vary with the round, a field with the point too.
    variables: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    sequences: tuple[str, ...] = ()
    define: Mapping[str, str] = field(default_factory=dict)
    #: Whether the claim is only that, for each case, the conclusion holds at all small enough eps.
    small_step: bool = False
    #: A computation whose results are the values of the variables.
    experiment: Mapping[str, Any] = field(default_factory=dict)
    #: A textbook fact may name a round, as in all(... for s in rounds). No file sets this.
    is_fact: bool = False

    # Its evidence
    let: Mapping[str, str] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    #: The built-in claims and the files that the automatic prover is to use.
    use: tuple[str, ...] = ()
    #: The user's own lemmas, by the paths that `use` and the steps give.
    cited: Mapping[str, "Claim"] = field(default_factory=dict)
    #: Terms that hold all the variables. The automatic prover applies the claim where it finds each of them.
    match: tuple[str, ...] = ()
    witness: Mapping[str, Any] = field(default_factory=dict)
    #: The values of cases that meet the hypotheses. A claim about several classes of games may need one for each.
    example: tuple[Mapping[str, Any], ...] = ()
    #: For hypotheses that cannot be dropped: the text of one under "hypothesis", and the values of a witness.
    needed: tuple[Mapping[str, Any], ...] = ()

    # Its place in the catalogue
    id: str = ""
    file: Path | None = None
    source: str = ""
    #: One of ROLES. Where it is empty, `role_of` decides.
    role: str = ""
    #: The ids of the false claims that this one mends, and of those of which it is a sharper or another form.
    corrects: tuple[str, ...] = ()
    refines: tuple[str, ...] = ()
    about: str = ""
    #: How a loose statement of the source was made precise.
    precise: str = ""
    expect: str = ""
    #: The bound that commands show beside their own results; see quotes.py.
    quote: Mapping[str, Any] = field(default_factory=dict)
    #: Paragraphs under "fails", "depends" and "survives".
    erratum: Mapping[str, str] = field(default_factory=dict)

    def for_classes(self, kinds: Iterable[str]) -> "Claim":
        """The claim for these classes alone, without the keys that only the others need."""
        game = tuple(kinds)
        if not self.game or game == self.game:
            return self
        counts_players = any(game_class(kind).player_counts for kind in game)
        return replace(self, game=game, players=self.players if counts_players else None)

    @cached_property
    def written(self) -> WrittenClaim:
        parts = self.claim, (*self.assume, *self.context), self.variables, self.fields, self.sequences
        return WrittenClaim(*(list(map(parse, texts)) for texts in parts))

    @cached_property
    def definitions(self) -> list[Definition]:
        return definitions_of(self.define)

    @cached_property
    def abbreviations(self) -> list[Definition]:
        return definitions_of(self.let)

    @property
    def payoff_bound_text(self) -> str:
        """The hypothesis that `payoff_bound` stands for, in built-in names; empty if there is none."""
        return f"a_max <= {self.payoff_bound}" if self.game and self.payoff_bound is not None else ""

    def restates_payoff_bound(self, text: str) -> bool:
        """The same words may be another hypothesis where the claim or its rule has its own a_max."""
        own = (*self.variables, *self.fields, *self.sequences, *self.define, str(self.rule))
        return text == self.payoff_bound_text and not any("a_max" in each for each in own)
