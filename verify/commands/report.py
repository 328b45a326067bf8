"""`verify report`: check claims, and write what was found as a site, as LaTeX, as PDF or as Markdown."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from verify.algebra import exact
from verify.claims.catalogue import builtin_claim, is_file, paths
from verify.claims.claim import Claim
from verify.claims.files import read_claim
from verify.claims.projects import files_read, is_folder, with_folders_opened
from verify.commands.all import Survey
from verify.commands.applicability import published_claims
from verify.commands.narrowing import check_lemmas, game_for, read_statements
from verify.commands.spreading import portable, spread
from verify.commands.theorem import ask
from verify.dynamics.parameters import as_option, values_from
from verify.dynamics.rules import family_of, rule_from
from verify.errors import InputError, excerpt, flag, option, suggestion
from verify.games.game import Game
from verify.games.saving import as_json
from verify.paths import check_paths
from verify.reporting import folder, latex, rendering
from verify.reporting.entries import ReportedClaim, Request, entry_of
from verify.reporting.overview import CHECKED
from verify.reporting.site import ERRATA, FACTS, INDEX, STABILITY
from verify.results import PRIVATE, Result, Summary
from verify.results.blocks import Download, Page
from verify.simulation import work

#: Format -> the suffix of its figures, and the file to open first.
FORMATS = {
    "html": (".svg", f"{INDEX}.html"),
    "latex": (".pdf", f"{INDEX}.tex"),
    "pdf": (".pdf", f"{INDEX}.pdf"),
    "markdown": ("", "verdicts.md"),
}
#: The ends of the names of a claim's further files, and the names that Windows refuses.
_RESERVED = re.compile(
    rf"{INDEX}|{ERRATA}|{FACTS}|{STABILITY}|.*-(fragment|plot[0-9]+|rescaled|anyway)|(con|prn|aux|nul|com[0-9]|lpt[0-9])(\..*)?"
)
MAX_NAME = 60


@dataclass(frozen=True)
class Report(Result):
    format: str
    #: The file to open first.
    entry: Path
    files: tuple[str, ...]
    #: Each claim's `id`, `verdict`, and `name`, the stem of its files.
    claims: tuple[dict[str, str], ...]
    outcomes: Survey = field(metadata=PRIVATE, repr=False)
    #: The built-in claims that a report on a game or a rule passes over.
    left_out: tuple[str, ...] = ()

    @property
    def exit_status(self) -> int:
        return self.outcomes.exit_status

    def summary(self) -> Summary:
        rows = [("verdicts", self.outcomes.tally() or "none: no published claim is about this game and rule")]
        surprises = [f"{o.id} is {o.verdict_line}" for o in self.outcomes if o.caveat or not o.is_as_expected]
        rows += [("note", "; ".join(surprises))] if surprises else []
        if self.left_out:
            rows.append(
                ("left out", f"{len(self.left_out)} lemmas and claims that are about other rules, games or steps")
            )
        return Summary(f"Wrote {self.entry}", [*rows, ("files", str(len(self.files)))])


def _read(source: Any, known: dict[str, Claim]) -> tuple[Claim, str, tuple[str, str]]:
    """The claim, its folder in the catalogue, and the command that checks it. An id wins over a file of that name."""
    text = os.fspath(source) if isinstance(source, os.PathLike) else str(source)
    if is_file(source):
        return read_claim(text, known), "", ("check", "./" * text.startswith("-") + text)
    claim = builtin_claim(text)
    return claim, paths()[claim.id].parent.name, ("theorem", claim.id)


def _file_name(id: str, taken: set[str]) -> str:
    """Safe in a path, a link and TeX, and distinct on a disk that ignores case."""
    ascii_only = unicodedata.normalize("NFKD", id).encode("ascii", "ignore").decode()
    stem = name = re.sub(r"[^A-Za-z0-9.]+|\.{2,}", "-", ascii_only)[:MAX_NAME].strip(".-") or "claim"
    while name.lower() in taken or _RESERVED.fullmatch(name.lower()):
        name = f"claim-{stem}-{len(taken)}" if name == stem else f"{name}-2"
    taken.add(name.lower())
    return name


def _flags(options: dict[str, Any]) -> list[str]:
    words = []
    for name, value in options.items():
        words += [flag(name), *([] if value is True else [str(value)])]
    return words


def requests(sources: Sequence[Any], options: dict[str, Any]) -> list[Request]:
    """With no source, the catalogue; with a game too, those of its claims that speak of that class of games."""
    known: dict[str, Claim] = {}
    opened = [each for source in sources for each in (with_folders_opened([source]) if is_file(source) else [source])]
    folders = [Path(source).resolve() for source in sources if is_file(source) and is_folder(source)]
    read = [_read(source, known) for source in dict.fromkeys(opened) or paths()]
    read = list({command: (claim, group, command) for claim, group, command in read}.values())
    game, kind = options.get("game"), options.get("kind")
    if isinstance(game, str) and game == "-":  # standard input can be read once, and cannot be named in a command
        game = Game.load(game, kind, next((claim.game[0] for claim, _, _ in read if sources and claim.game), None))
    if not sources and game is not None:
        loaded = Game.load(game, kind)
        read = [item for item in read if any(map(loaded.is_a, item[0].game)) and not item[0].experiment]
        if not read:
            raise InputError(f"no built-in claim speaks of {loaded.kind} games")
        options = options | {"kind": loaded.kind}
    taken: set[str] = set()
    # A built-in claim keeps its own name, whatever a user's file is called.
    names = {item[2]: _file_name(item[0].id, taken) for item in sorted(read, key=lambda item: not item[1])}
    found = []
    for claim, group, command in read:
        if not group:  # a typo in the last file should not wait for the search on the first
            read_statements(claim)
            check_lemmas(claim)
        own, typed, inputs = dict(options), dict(options), []
        if game is not None and not isinstance(game, str | os.PathLike):
            typed["game"] = file = f"{names[command]}-game.json"
            loaded = game_for(claim, game, kind)
            own["game"] = replace(loaded, title=loaded.title or file)  # as the command will read it
            inputs = [Download(file, as_json(own["game"]).encode())]
        within = (path.name for path in folders if claim.file and claim.file.resolve().is_relative_to(path))
        paper = "" if group else next(within, "")
        found.append(Request(claim, names[command], group, (*command, *_flags(typed)), own, tuple(inputs), paper))
    return found


def _is_about(claim: Claim, rule: Any) -> bool:
    """Whether the claim was stated for this rule, or for a family that holds it."""
    if not claim.game or not read_statements(claim)[0].names_a_rule:
        return False
    claimed, asked = family_of(claim.rule), family_of(rule)
    if asked:
        return claimed == asked
    chosen = rule_from(rule)
    if claimed:
        return chosen.is_ftrl and chosen.ftrl_update == claimed.ftrl_update
    return chosen == rule_from(claim.rule)


def _relevant(asked: Sequence[Request]) -> list[Request]:
    """Of the catalogue, the published claims that are about the rule and whose hypotheses the game can meet."""
    options = asked[0].options
    found = [request for request in asked if request.group != "toolkit" and not request.claim.experiment]
    if "rule" in options:
        found = [request for request in found if _is_about(request.claim, options["rule"])]
    if "eps" in options:
        found = [request for request in found if not request.claim.small_step]
    if "game" in options:
        listed = published_claims(Game.load(options["game"], options["kind"]), {})
        met = {claim.id for claim in listed if claim.applies is not False or claim.applies_rescaled}
        found = [request for request in found if request.claim.id in met]
    return found


def _names_of(asked: Sequence[Request]) -> str:
    """A pattern for the files of this report, as far as they are known before the claims are checked."""
    stems = "|".join(
        re.escape(stem) for stem in (INDEX, ERRATA, FACTS, STABILITY, "verdicts", *(r.name for r in asked))
    )
    return rf"({stems})(-statement|-result|-fragment|-verdicts|-errata)?\.[a-z]+"


def checked(request: Request, suffix: str) -> ReportedClaim:
    """The slow part of a report, which runs in a worker."""
    return entry_of(request, ask(request.claim, **request.options), suffix)


def _where_play_goes(options: Mapping[str, Any], format: str) -> Page:
    from verify.reporting.stability_page import stability_page

    game, rule = Game.load(options["game"], options["kind"]), rule_from(options["rule"], options.get("parameters"))
    step = exact.positive(options["eps"], "eps") if "eps" in options else None
    return stability_page(game, rule, step, is_drawn=format != "markdown")


def _holds_larger_report(target: Path, format: str) -> bool:
    index = target / FORMATS["latex" if format == "pdf" else format][1]
    try:
        counted = index.is_file() and CHECKED.search(index.read_bytes())
    except OSError:
        return False  # publishing says what is wrong with the folder
    return bool(counted and int(counted[1]) > 1)


def _beside_larger_report(files: Mapping[str, bytes], name: str, format: str) -> tuple[dict[str, bytes], str]:
    """The files of one claim without those that the larger report has for all, and the file to open first."""
    if format == "markdown":
        return {f"{name}-{file}": data for file, data in files.items()}, f"{name}-{FORMATS[format][1]}"
    own = {file: data for file, data in files.items() if Path(file).stem != INDEX}
    return own, name + Path(FORMATS[format][1]).suffix


def report(
    claims: Any = None,
    game: Any = None,
    *,
    out: str | os.PathLike[str] = "reports",
    format: str = "html",
    kind: str | None = None,
    rule: Any = None,
    parameters: Any = None,
    delta: Any = None,
    eps: Any = None,
    lam: Any = None,
    samples: int | None = None,
    seed: int = 0,
    rescale: bool = False,
    processes: int | None = 1,
    scheduler: str | None = None,
    progress: work.Progress | None = None,
) -> Report:
    """Check claims and write their report into the folder `out`.

    `claims` is an id, a claim file, a folder or a list of these, and by default the catalogue, or those of its
    published claims that bear on the game and the rule. `format` is html, latex, pdf or markdown. `processes=None` uses
    every core, and `scheduler` a Dask cluster. The other options are those of `theorem`.
    """
    if format not in FORMATS:
        hint = suggestion(str(format), FORMATS) or f"; use {', '.join(FORMATS)}"
        raise InputError(f"unknown format {excerpt(format)}{hint}")
    if format == "pdf":
        latex.require_latexmk()
    target, (suffix, first) = Path(out).expanduser(), FORMATS[format]
    workers = work.process_count(processes)
    given = {"game": game, "kind": kind, "rule": rule, "delta": delta, "eps": eps, "lam": lam, "samples": samples}
    given["parameters"] = as_option(values_from(parameters)) or None
    options = {name: value for name, value in given.items() if value is not None}
    options |= {"rescale": True} if rescale else {}
    several = isinstance(claims, Iterable) and not isinstance(claims, str)
    sources = list(claims) if several else [] if claims is None else [claims]
    asked = requests(sources, options | {"seed": exact.count(seed, "the seed")})
    reads = [*files_read(request.claim for request in asked), game, rule]
    check_paths(reads, folders=[folder.earlier_report(out, format, _names_of(asked))])
    further, left_out = [], []
    if not sources and (game is not None or rule is not None):
        if game is not None and rule is not None and not family_of(rule):
            further = [_where_play_goes(asked[0].options, format)]
        relevant = _relevant(asked)
        if not relevant and not further:
            raise InputError(
                f"no published claim is about this; name claims, or give both {option('game')} and {option('rule')}"
            )
        left_out = [request.claim.id for request in asked if request not in relevant]
        asked = relevant
    check, ids = partial(checked, suffix=suffix), [request.claim.id for request in asked]
    if scheduler is not None:
        asked = [replace(request, options=portable(request.claim, request.options)) for request in asked]
    entries = spread(check, asked, ids, workers, scheduler, progress)
    render = {"html": rendering.html_files, "markdown": rendering.markdown_files}.get(format, rendering.latex_files)
    files = dict(render(entries, further))
    if format == "pdf" and len(entries) == 1:
        files |= latex.compiled(files, [INDEX], workers)
        files[f"{asked[0].name}.pdf"] = files[first]
    elif format == "pdf":  # a paper gets one appendix, and so does the catalogue
        named = [request.name for request in asked if sources and not request.paper]
        files |= latex.compiled(files, [INDEX, *named], workers)
    if sources and len(entries) == 1 and not asked[0].paper and _holds_larger_report(target, format):
        files, first = _beside_larger_report(files, asked[0].name, format)
    folder.publish(target, files, format, reads)
    rows = tuple({"id": e.outcome.id, "verdict": e.outcome.verdict, "name": e.request.name} for e in entries)
    outcomes = Survey(tuple(entry.outcome for entry in entries))
    return Report(format, target / first, tuple(sorted(files)), rows, outcomes, tuple(left_out))
