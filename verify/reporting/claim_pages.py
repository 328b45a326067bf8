"""The page of one claim."""

import json
import platform
import shlex
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import verify
from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import NOT_APPLICABLE, PROVED, Claim, Step
from verify.claims.files import to_toml
from verify.claims.projects import lemma
from verify.claims.statement import Statement
from verify.evidence.scope import classes_text
from verify.evidence.value_text import number_text
from verify.exposition.notation import Notation
from verify.exposition.proofs import proof_blocks
from verify.exposition.statements import hypothesis_displays, hypothesis_notes, statement_blocks, symbols
from verify.exposition.typesetting import assignment, assignments, typeset
from verify.exposition.witnesses import needed_hypotheses, worked_witness
from verify.kernel.facts import facts
from verify.language import tree
from verify.reporting import errata, graph
from verify.reporting.answers import is_for_one_game, verdict_box
from verify.reporting.derivations import against_the_plain_rule, derivation
from verify.reporting.entries import ReportedClaim
from verify.reporting.site import FACTS, Site, direct_lemmas, is_erratum, lemma_name, other_rule, verdict_line
from verify.results.blocks import (
    Block,
    Code,
    Download,
    Fields,
    Folded,
    Graph,
    Hyperlink,
    Inline,
    Page,
    Paragraph,
    Pictures,
    Section,
    Strong,
    Table,
    Text,
    Verbatim,
    aside,
    folded,
    joined,
    say,
    section,
    sentence,
)
from verify.verdicts.outcome import Outcome

_LIBRARIES = ("python-flint", "z3-solver", "sympy", "numpy", "matplotlib")
#: The quantities of an outcome that are no names of claims.
_DERIVED = {
    "eps_max": "the greatest step that the hypotheses allow",
    "bound": "the side of the conclusion that these values fix",
    "scale": "what the payoffs are divided by",
    "eps_rescaled": "the step in the rescaled game",
    "eps_max_rescaled": "the greatest step in the rescaled game",
}


def node(entry: ReportedClaim, current: bool = False) -> graph.Node:
    outcome = entry.outcome
    return graph.Node(outcome.id, outcome.title, outcome.verdict, "" if current else entry.request.name, "", current)


@cache
def versions() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return f"gameproof {verify.__version__}, Python {platform.python_version()}, {libraries}"


def _checks(outcome: Outcome) -> list[Block]:
    rows = [[[check.heading], [check.covers], [check.result]] for check in outcome.checks]
    return [Table(("Check", "Scope", "Result"), (0.24, 0.38, 0.38), rows)] if rows else []


def _quantities(outcome: Outcome) -> list[Block]:
    """Those that the readings share, and then what each one adds."""
    shared = outcome.quantities
    blocks = _values(outcome.statement, shared)
    for part in outcome.readings:
        if own := {name: value for name, value in part.quantities.items() if name not in shared}:
            blocks += [say(f"As it reads {classes_text([str(part.kind)])}:"), *_values(part.statement, own)]
    return blocks


def _values(statement: Statement, values: Mapping[str, Any]) -> list[Block]:
    derived = [name for name in values if name in _DERIVED and name not in statement.own]
    rows: list[tuple[Text, Text]] = [
        ([assignment(statement, name, values[name])], [_DERIVED[name]]) for name in derived
    ]
    named = assignments(statement, {name: value for name, value in values.items() if name not in derived})
    return [*named, Fields(rows, "notation")] if rows else named


def _given(outcome: Outcome) -> list[Block]:
    statement, blocks = outcome.statement, list[Block]()
    if game := statement.game:
        blocks += [say(f"Title: {game.title}")] if game.title else []
        for player, labels in enumerate(game.labels, 1):
            blocks.append(say(f"Actions{f' of player {player}' * (len(game.labels) > 1)}: {', '.join(labels)}."))
        blocks += assignments(statement, statement.setting.game_class.shown_payoffs(game))
    return blocks + _quantities(outcome)


def _experiment(claim: Claim, outcome: Outcome) -> list[Block]:
    if not outcome.details:
        return []
    rows: list[tuple[Text, Text]] = [([key], [Code(number_text(value))]) for key, value in claim.experiment.items()]
    for label, exact in (("exact", True), ("simulated", False)):
        names = [name for name, is_exact in outcome.details.exact.items() if is_exact == exact]
        rows += [([label], joined(typeset(outcome.statement, tree.name(name)) for name in names))] if names else []
    opening = (
        "The formulas are evaluated on each sample of this procedure. A simulated value never refutes or certifies."
    )
    return [say(opening), Fields(rows)]


def _witness(outcome: Outcome) -> list[Block]:
    return worked_witness(outcome.statement, outcome.judgement, outcome.broken_conclusion)


def _second_result(outcome: Outcome | None) -> list[Block]:
    if outcome is None:
        return []
    verdict = say(
        *verdict_line(outcome), " ", sentence(outcome.scope), " ", outcome.reason and sentence(outcome.labelled_reason)
    )
    hypotheses = hypothesis_displays(outcome.statement, outcome.hypotheses, True) if not outcome.relaxed else []
    return [verdict, *hypotheses, *_quantities(outcome), *_witness(outcome), *folded("Checks", _checks(outcome))]


def _distinct_proofs(outcome: Outcome) -> list[tuple[list[str], Outcome]]:
    """The classes of games that share each list of steps."""
    groups: dict[tuple[tuple[str, str, bool], ...], tuple[list[str], Outcome]] = {}
    for part in outcome.by_class:
        key = tuple((step.source.show, step.use, step.checked) for step in part.steps)
        groups.setdefault(key, ([], part))[0].append(str(part.kind))
    return [group for key, group in groups.items() if key]


class _ClaimPage:
    def __init__(self, entry: ReportedClaim, site: Site) -> None:
        self.entry, self.site, self.outcome, self.claim = entry, site, entry.outcome, entry.request.claim
        self.notation, self.prose = Notation(), site.prose
        #: The outcome whose proof the page shows.
        self.proven = self.outcome.rescaled or self.outcome
        self.lemmas = {name: lemma(name, self.claim) for name in direct_lemmas(self.proven)}
        self.pages = {name: page for name, used in self.lemmas.items() if (page := site.page_of(used))}
        #: For a lemma with no page, its place on this one. A user's path is no safe anchor.
        self.anchors = {
            name: f"lemma-{number if name in self.claim.cited else name}" for number, name in enumerate(self.lemmas, 1)
        }

    def cite(self, step: Step) -> Inline:
        return self._fact(step.use) if step.use in facts() else self._lemma(lemma_name(step, self.claim))

    def _fact(self, id: str) -> Inline:
        return Hyperlink(id, FACTS if self.site.entries else "", f"fact-{id}")

    def _lemma(self, id: str) -> Inline:
        return (
            Hyperlink(id, self.pages[id].request.name) if id in self.pages else Hyperlink(id, anchor=self.anchors[id])
        )

    def opening(self) -> list[Block]:
        """For a given game, the answer comes first."""
        outcome, claim = self.outcome, self.claim
        source = aside(Code(outcome.id), *([" · ", claim.source] if claim.source else []))
        about: list[Block] = [Paragraph(self.prose(claim.about, claim), "lead")] if claim.about else []
        changed = f" The claim is restated for {outcome.rule}, so the verdict is not one on the original."
        answer: list[Block] = [say(Strong("Another rule."), changed)] if other_rule(self.entry) else []
        answer.append(verdict_box(outcome))
        return [source, *(answer + about if is_for_one_game(outcome) else about + answer), *self.relatives()]

    def relatives(self) -> list[Block]:
        site, claim = self.site, self.claim

        def named(ids: Sequence[str]) -> list[Inline]:
            return [site.link(other) if (other := site.named(id, claim)) else id for id in ids]

        mended = (site.page_of(other) for id in claim.corrects if (other := site.named(id, claim)))
        listed = [page for page in (site.page_of(claim), *mended) if page and is_erratum(page)]
        links: dict[str, list[Inline]] = {
            "Corrects": named(claim.corrects),
            "Another form of": named(claim.refines),
            "Corrected in": list(map(site.link, site.naming(claim, "corrects"))),
            "Other forms": list(map(site.link, site.naming(claim, "refines"))),
            "In the errata": [errata.erratum_link(page, page.outcome.id) for page in listed],
        }
        rows = [[f"{label}: ", *joined(found)] for label, found in links.items() if found]
        return [aside(*joined(rows, " · "))] if rows else []

    def statement(self, opening: list[Block]) -> list[Block]:
        outcome, statement, claim = self.outcome, self.outcome.statement, self.claim
        blocks = statement_blocks(statement, outcome.hypotheses, outcome.is_narrowed, outcome.range_classes)
        if claim.precise:
            blocks.append(say(Strong("Made precise."), " ", *self.prose(claim.precise, claim)))
        meanings = symbols(statement, [*blocks, *opening, say(*self.prose(claim.title, claim))], self.notation)
        return [*blocks, *hypothesis_notes(statement, outcome.is_narrowed), *section("What the symbols mean", meanings)]

    def explained(self, blocks: list[Block]) -> list[Block]:
        """With the definitions of the symbols that are new to the page."""
        return self.notation.after(self.outcome.statement, blocks)

    def erratum(self) -> list[Block]:
        entry, site = self.entry, self.site
        return [*self.explained(errata.remarks(entry, site)), *errata.corrections(entry, site, self.notation)]

    def figures(self) -> list[Block]:
        floats = aside("The figures are drawn in floating point. They illustrate the verdict, and play no part in it.")
        blocks = self.explained([Pictures(self.entry.pictures), floats]) if self.entry.pictures else []
        return section("A sample" if self.claim.experiment else "The claim against the truth", blocks)

    def proof(self) -> list[Block]:
        outcome, blocks = self.proven, list[Block]()
        groups = _distinct_proofs(outcome)
        for kinds, part in groups:
            steps = proof_blocks(part.statement, part.proof, self)
            further = self.notation.of(part.statement, steps, folds=False)
            steps += folded("The symbols in the folded parts", self.notation.in_a_fold().of(part.statement, steps))
            steps = [say("The proof also uses these symbols:"), *further, *steps] if further else steps
            is_shared = len(groups) == 1 and len(kinds) >= len(outcome.readings)
            blocks += steps if is_shared else [Section([f"For {', '.join(kinds)} games"], steps)]
        if outcome.verdict == NOT_APPLICABLE:
            return section("Why the hypotheses cannot be met", blocks)
        if outcome.verdict != PROVED:
            return section("Attempted proof", blocks and [say("These steps do not prove the claim."), *blocks])
        return section("Proof" + ", which covers the rescaled game" * (outcome is not self.outcome), blocks)

    def _stated(self, claim: Claim, anchor: str) -> Folded:
        title: list[Inline] = [*self.prose(claim.title, claim), " (", Code(claim.id), ")"]
        return Folded(title, self.site.stated(claim, self.notation.in_a_fold()), anchor)

    def unstated_lemmas(self) -> list[Block]:
        return [self._stated(used, self.anchors[name]) for name, used in self.lemmas.items() if name not in self.pages]

    def dependencies(self) -> list[Block]:
        site, entry = self.site, self.entry
        users = [user for user in site.entries if entry.request.name in site.uses[user.request.name]]
        if not self.lemmas and not users:
            return []
        # A lemma without a page was checked for this proof, in this setting.
        word = PROVED if self.proven.verdict == PROVED else ""
        nodes = {
            f"lemma {id}": node(self.pages[id])
            if id in self.pages
            else graph.Node(id, self.lemmas[id].title, word, anchor=self.anchors[id])
            for id in self.lemmas
        }
        uses = {**{key: [] for key in nodes}, "": list(nodes), **{user.request.name: [""] for user in users}}
        nodes |= {"": node(entry, True)} | {user.request.name: node(user) for user in users}
        deeper = (id for id in self.proven.lemmas if id not in self.lemmas)
        rows: dict[str, list[Inline]] = {
            "Uses": list(map(self._lemma, self.lemmas)),
            "Through these": [site.link(builtin_claim(id)) if id in paths() else id for id in deeper],
            "Used by": [Hyperlink(user.outcome.id, user.request.name) for user in users],
        }
        drawing = Graph(graph.layout(nodes, uses), "The lemmas that this claim uses, and the claims that use it")
        return [drawing, Fields([([label], joined(links)) for label, links in rows.items() if links])]

    def facts(self) -> list[Block]:
        used = [facts()[id] for id in self.proven.facts]
        if not used:
            return [say("None.")] if self.proven.verdict == PROVED else []
        opening = say("The kernel takes these on trust, here or in the lemmas. It checks their hypotheses at each use.")
        if self.site.entries:
            return [opening, Fields([([self._fact(fact.id)], [fact.title]) for fact in used])]
        return [opening, *(self._stated(fact, f"fact-{fact.id}") for fact in used)]

    def reproduce(self) -> list[Block]:
        request, outcome = self.entry.request, self.outcome
        result = json.dumps(outcome.to_json(), indent=1, ensure_ascii=True) + "\n"
        claim = request.claim if request.claim.experiment else outcome.statement.claim
        files = [*request.inputs, Download(f"{request.name}-result.json", result.encode())]
        files.append(Download(f"{request.name}-statement.toml", to_toml(claim).encode(errors="replace")))
        commands = [("verify", *request.command), *(("verify", "recheck", c.name) for c in self.entry.certificates)]
        rows: Mapping[str, Sequence[Inline]] = {
            "Seed": [str(outcome.seed)],
            "Certificates": joined(self.entry.certificates),
            "Files": joined(files),
            "Versions": [versions()],
        }
        listings: list[Block] = [Verbatim(shlex.join(command)) for command in commands]
        if any(step.questions for step in outcome.steps):
            listings.append(
                aside("With ", Code("--smtlib DIR"), " it writes the solver's queries, for another to confirm.")
            )
        return [*listings, Fields([([label], text) for label, text in rows.items() if text])]

    def machinery(self) -> list[Block]:
        outcome = self.outcome

        def explained(blocks: list[Block]) -> list[Block]:
            return self.notation.in_a_fold().after(outcome.statement, blocks)

        return [
            *folded("Without the hypotheses that fail", explained(_second_result(outcome.anyway))),
            *folded("Checks", _checks(outcome)),
            *folded("Derivation of the Jacobian", explained(derivation(outcome.statement))),
            *folded("Dependencies", self.dependencies()),
            *folded("Reproduce", self.reproduce()),
        ]

    def page(self) -> Page:
        outcome, statement, opening = self.outcome, self.outcome.statement, self.opening()
        blocks: list[Block] = [
            *opening,
            *section("Statement", self.statement(opening)),
            *section("Experiment", self.explained(_experiment(self.claim, outcome))),
            *section("The given game" if statement.game else "Quantities", self.explained(_given(outcome))),
            *section("The rescaled game", self.explained(_second_result(outcome.rescaled))),
            *section("The two rules side by side", self.explained(against_the_plain_rule(statement))),
            *section("Witness", self.explained(_witness(outcome))),
            *self.figures(),
            *section("Erratum", self.erratum()),
            *self.proof(),
            *section("Hypotheses that are needed", self.explained(needed_hypotheses(statement))),
            *section("Lemmas used", self.unstated_lemmas()),
            *section("Textbook facts trusted", self.facts()),
            *section("How it was checked", self.machinery()),
        ]
        heading = self.prose(outcome.title, self.claim)
        return Page(self.entry.request.name, outcome.title, heading, blocks, self.site.menu())


def claim_page(entry: ReportedClaim, site: Site) -> Page:
    return _ClaimPage(entry, site).page()
