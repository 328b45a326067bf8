"""The page of one claim."""

import json
import os
import platform
import shlex
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version

import verify
from verify.claims.catalogue import paths
from verify.claims.claim import CERTIFIED, NOT_APPLICABLE, PROVED, REFUTED, TESTED, UNDECIDED, Claim
from verify.claims.files import to_toml
from verify.claims.many_players import ManyPlayers
from verify.claims.projects import lemma
from verify.claims.statement import statements
from verify.evidence.value_text import number_text
from verify.games.game import BIMATRIX, N_PLAYER
from verify.kernel.facts import facts
from verify.reporting import graph, proofs
from verify.reporting.document import (
    Block,
    Box,
    Code,
    Download,
    Fields,
    Graph,
    Inline,
    Link,
    Math,
    Page,
    Paragraph,
    Pictures,
    Section,
    Strong,
    Table,
    Text,
    Verbatim,
    Verdict,
    aside,
    joined,
    say,
    section,
    sentence,
)
from verify.reporting.entries import Entry
from verify.reporting.mathematics import prose
from verify.reporting.rules import rule_blocks
from verify.reporting.statements import assignments, hypothesis_displays, hypothesis_notes, notation, statement_blocks
from verify.reporting.witnesses import needed_hypotheses, worked_witness
from verify.verdicts.outcome import Outcome

INDEX, ERRATA, FACTS, STABILITY = "index", "errata", "facts", "stability"
PROMISES = {
    PROVED: "It holds on the whole scope. Every step was machine-checked or is a listed textbook fact.",
    CERTIFIED: "Exact arithmetic decided all that was asked, which is the stated scope.",
    TESTED: "The search for a counterexample failed. This is evidence, not proof.",
    REFUTED: "A witness meets every hypothesis and breaks a conclusion.",
    NOT_APPLICABLE: "A hypothesis fails, so the claim says nothing here.",
    UNDECIDED: "It was neither established nor refuted.",
}
ERRATUM = {"fails": "What fails", "depends": "What depends on it", "survives": "What survives"}
_LIBRARIES = ("python-flint", "z3-solver", "sympy", "numpy", "matplotlib")


class Site:
    """The claims that have pages, and the links between them. With no entries, each page stands alone."""

    def __init__(self, entries: Sequence[Entry] = ()) -> None:
        self.entries = entries
        self.builtin = {entry.outcome.id: entry for entry in entries if entry.request.group}
        self._by_file = {os.path.realpath(file): entry for entry in entries if (file := entry.request.claim.file)}
        #: The name of a page -> those of the pages of its lemmas.
        self.uses: dict[str, list[str]] = {}
        for entry in entries:
            pages = (self.page_of(name, entry.request.claim) for name in proofs.direct_lemmas(entry.outcome))
            self.uses[entry.request.name] = [page.request.name for page in pages if page]

    def page_of(self, name: str, citing: Claim) -> Entry | None:
        """That of a lemma, which is built in or the user's own."""
        file = citing.cited[name].file if name in citing.cited else None
        return self._by_file.get(os.path.realpath(file)) if file else self.builtin.get(name)

    def link(self, id: str) -> Inline:
        return Link(id, self.builtin[id].request.name) if id in self.builtin else id

    def prose(self, text: str, builtin: bool = True) -> list[Inline]:
        """A user's text stays text."""
        return prose(text, self.link, paths()) if builtin else [text]

    def menu(self) -> list[Link]:
        links = [Link("Verdicts", INDEX), Link("Dependencies", INDEX, "dependencies"), Link("Errata", ERRATA)]
        return [*links, Link("Textbook facts", FACTS)] if self.entries else []


def node(entry: Entry, current: bool = False) -> graph.Node:
    outcome = entry.outcome
    return graph.Node(outcome.id, outcome.title, outcome.verdict, "" if current else entry.request.name, "", current)


def has_erratum(entry: Entry) -> bool:
    """The file's erratum speaks of the claim as filed, and stands only while the claim is found false."""
    narrowed = entry.request.options.keys() - {"seed", "samples"}
    return entry.outcome.verdict == REFUTED and bool(entry.request.claim.erratum) and not narrowed


def other_rule(entry: Entry) -> bool:
    """Whether --rule made this another statement than the one that the title and the source name."""
    return entry.outcome.statement.claim.rule != entry.request.claim.rule


def erratum(entry: Entry, site: Site) -> list[Block]:
    paragraphs, builtin = entry.request.claim.erratum, bool(entry.request.group)
    return [
        say(Strong(label + "."), " ", *site.prose(paragraphs[key], builtin))
        for key, label in ERRATUM.items()
        if key in paragraphs and has_erratum(entry)
    ]


def stated(claim: Claim, site: Site, anchor: str, builtin: bool = True) -> Section:
    """A fact or a lemma, without its proof."""
    about = [aside(Code(claim.id)), *([say(*site.prose(claim.about, builtin))] if claim.about else [])]
    return Section(site.prose(claim.title, builtin), [*about, *statement_blocks(statements(claim)[0])], anchor)


@cache
def versions() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return f"gameproof {verify.__version__}, Python {platform.python_version()}, {libraries}"


def verdict_line(outcome: Outcome) -> list[Inline]:
    """The verdict, with what must be said wherever it is shown."""
    return [Verdict(outcome.verdict), f" ({outcome.caveat})"] if outcome.caveat else [Verdict(outcome.verdict)]


def _verdict(outcome: Outcome) -> Box:
    rows: list[tuple[list[Inline], list[Inline]]] = [(["Scope"], [sentence(outcome.scope)])]
    if outcome.reason and outcome.verdict != REFUTED:
        rows.append((["Reason"], [sentence(outcome.reason)]))
    if len(set(outcome.classes.values())) > 1:
        rows.append((["By class"], joined([f"{part.kind}: ", *verdict_line(part)] for part in outcome.parts)))
    if outcome.expected not in (None, outcome.verdict):
        rows.append((["Unexpected"], [f"Its file expects the verdict {outcome.expected}."]))
    if outcome.rescaled:
        rows.append((["Rescaled"], [*verdict_line(outcome.rescaled), " ", Link("See below.", anchor="rescaled")]))
    rows += [(["Note"], [note]) for note in outcome.notes]
    return Box(
        outcome.verdict,
        [say(*verdict_line(outcome), ". " if outcome.caveat else " ", PROMISES[outcome.verdict]), Fields(rows)],
    )


def _checks(outcome: Outcome) -> list[Block]:
    parts = outcome.by_class
    rows = [
        [[check.method + f" ({part.kind})" * (len(parts) > 1)], [check.covers], [check.result]]
        for part in parts
        for check in part.checks
    ]
    return [Table(("Check", "Scope", "Result"), (0.24, 0.38, 0.38), rows)] if rows else []


def _given(outcome: Outcome) -> list[Block]:
    statement, blocks = outcome.statement, list[Block]()
    if game := statement.game:
        blocks += [say(f"Title: {game.title}")] if game.title else []
        for player, labels in enumerate(game.labels, 1):
            blocks.append(say(f"Actions{f' of player {player}' * (len(game.labels) > 1)}: {', '.join(labels)}."))
        game_class = statement.setting.game_class
        if isinstance(game_class, ManyPlayers) and game_class.holds(game):
            payoffs = {game_class.keys.get(name, name): value for name, value in game_class.values_of(game).items()}
        elif game.kind == N_PLAYER:
            payoffs = {"payoffs": game.payoffs}
        else:
            payoffs = {"A": game.A} | ({"B": game.B} if game.kind == BIMATRIX else {})
        blocks += assignments(statement, payoffs)
    return blocks + assignments(statement, outcome.quantities)


def _experiment(claim: Claim, outcome: Outcome) -> list[Block]:
    if not outcome.details:
        return []
    rows: list[tuple[Text, Text]] = [([key], [Code(number_text(value))]) for key, value in claim.experiment.items()]
    for label, exact in (("exact", True), ("simulated", False)):
        names = [name for name, is_exact in outcome.details.exact.items() if is_exact == exact]
        rows += [([label], joined(Math(outcome.statement.latex(name)) for name in names))] if names else []
    opening = (
        "The formulas are evaluated on each sample of this procedure. A simulated value never refutes or certifies."
    )
    return [say(opening), Fields(rows)]


def _second_result(outcome: Outcome | None, title: str, anchor: str) -> list[Block]:
    if outcome is None:
        return []
    blocks = [_verdict(outcome), *hypothesis_displays(outcome.statement, outcome.hypotheses, True)]
    blocks += [*assignments(outcome.statement, outcome.quantities), *worked_witness(outcome), *_checks(outcome)]
    return [Section([title], blocks, anchor)]


class _ClaimPage:
    def __init__(self, entry: Entry, site: Site) -> None:
        self.entry, self.site, self.outcome = entry, site, entry.outcome
        self.builtin = bool(entry.request.group)
        #: The outcome whose proof the page shows.
        self.proven = self.outcome if self.outcome.steps else self.outcome.rescaled or self.outcome
        claim = entry.request.claim
        self.lemmas = {name: lemma(name, claim) for name in proofs.direct_lemmas(self.proven)}
        self.pages = {name: page for name in self.lemmas if (page := site.page_of(name, claim))}
        #: For a lemma with no page, its place on this one. A user's path is no safe anchor.
        self.anchors = {
            name: f"lemma-{number if name in claim.cited else name}" for number, name in enumerate(self.lemmas, 1)
        }

    def prose(self, text: str) -> list[Inline]:
        return self.site.prose(text, self.builtin)

    def cite(self, rule: str, id: str) -> Inline:
        if rule == "fact":
            return Link(id, FACTS if self.site.entries else "", f"fact-{id}")
        return Link(id, self.pages[id].request.name) if id in self.pages else Link(id, anchor=self.anchors[id])

    def statement(self) -> list[Block]:
        outcome, statement = self.outcome, self.outcome.statement
        checked = outcome.is_narrowed
        blocks = statement_blocks(statement, outcome.hypotheses, checked)
        if statement.claim.precise:
            blocks.append(say(Strong("Made precise."), " ", *self.prose(statement.claim.precise)))
        return blocks + hypothesis_notes(statement, checked)

    def proof(self) -> list[Block]:
        outcome, blocks = self.proven, list[Block]()
        groups = proofs.distinct_proofs(outcome)
        for kinds, part in groups:
            steps = proofs.proof_blocks(part, self.cite, self.prose)
            blocks += [Section([f"For {', '.join(kinds)} games"], steps)] if len(groups) > 1 else steps
        if outcome.verdict == NOT_APPLICABLE:
            return section("Why the hypotheses cannot be met", blocks)
        if outcome.verdict != PROVED:
            return section("Attempted proof", blocks and [say("These steps do not prove the claim."), *blocks])
        return section("Proof" + ", which covers the rescaled game" * (outcome is not self.outcome), blocks)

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
        deeper = [site.link(id) for id in self.proven.lemmas if id not in self.lemmas]
        rows: dict[str, list[Inline]] = {
            "Uses": [self.cite("lemma", id) for id in self.lemmas],
            "Through these": deeper,
            "Used by": [Link(user.outcome.id, user.request.name) for user in users],
        }
        drawing = Graph(graph.layout(nodes, uses), "The lemmas that this claim uses, and the claims that use it")
        return [drawing, Fields([([label], joined(links)) for label, links in rows.items() if links])]

    def facts(self) -> list[Block]:
        names = self.proven.facts
        if not names:
            return [say("None.")] if self.proven.verdict == PROVED else []
        opening = say("The kernel takes these on trust, here or in the lemmas. It checks their hypotheses at each use.")
        if self.site.entries:
            return [opening, Fields([([self.cite("fact", id)], self.site.prose(facts()[id].title)) for id in names])]
        return [opening, *(stated(facts()[id], self.site, f"fact-{id}") for id in names)]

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

    def page(self) -> Page:
        entry, outcome, site = self.entry, self.outcome, self.site
        claim, statement = outcome.statement.claim, outcome.statement
        source: list[Inline] = [Code(outcome.id), *([" · ", claim.source] if claim.source else [])]
        floats = aside("The figures are drawn in floating point. They illustrate the verdict, and play no part in it.")
        changed = f" The claim is restated for {outcome.rule}, so the verdict is not one on the original."
        unstated = [
            stated(used, site, self.anchors[name], name not in claim.cited)
            for name, used in self.lemmas.items()
            if name not in self.pages
        ]
        blocks: list[Block] = [
            aside(*source),
            *([Paragraph(self.prose(claim.about), "lead")] if claim.about else []),
            *([say(Strong("Another rule."), changed)] if other_rule(entry) else []),
            _verdict(outcome),
            *section("Statement", self.statement()),
            *section("The rule", rule_blocks(statement)),
            *section("Experiment", _experiment(entry.request.claim, outcome)),
            *section("The given game and parameters" if statement.game else "Quantities", _given(outcome)),
            *section("Erratum", erratum(entry, site)),
            *section("Witness", worked_witness(outcome)),
            *_second_result(outcome.rescaled, "The rescaled game", "rescaled"),
            *_second_result(outcome.anyway, "Without the hypotheses that fail", "anyway"),
            *section(
                "A sample" if claim.experiment else "The claim against the truth",
                [Pictures(entry.pictures), floats] if entry.pictures else [],
            ),
            *section("Derivation of the Jacobian", proofs.derivation(statement)),
            *self.proof(),
            *section("Checks", _checks(outcome)),
            *section("Hypotheses that are needed", needed_hypotheses(outcome)),
            *section("Dependencies", self.dependencies()),
            *section("Textbook facts trusted", self.facts()),
            *section("Lemmas used", unstated),
            *section("Notation", notation(statement)),
            *section("Reproduce", self.reproduce()),
        ]
        return Page(entry.request.name, outcome.title, self.prose(outcome.title), blocks, site.menu())


def claim_page(entry: Entry, site: Site) -> Page:
    return _ClaimPage(entry, site).page()
