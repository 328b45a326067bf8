"""Entries to the files of a report, in each format."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from verify.claims.claim import CERTIFIED, NOT_APPLICABLE, PROVED, REFUTED, TESTED, UNDECIDED
from verify.reporting import graph, latex, overview
from verify.reporting.claim_pages import claim_page
from verify.reporting.entries import ReportedClaim
from verify.reporting.fonts import fallback_fonts
from verify.reporting.line_breaks import clauses
from verify.reporting.mathml import mathml
from verify.reporting.site import INDEX, Site
from verify.results.blocks import Download, Hyperlink, Page, Picture, Section, parts_of

TEMPLATES = Path(__file__).with_name("templates")
#: Each verdict has a mark beside its colour.
MARKS = {PROVED: "✓", CERTIFIED: "◆", TESTED: "○", REFUTED: "✗", NOT_APPLICABLE: "–", UNDECIDED: "?", "": "·"}


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|#$&~]", r"\\\g<0>", re.sub(r"\s+", " ", text))


@cache
def _environment(is_latex: bool) -> Environment:
    delimiters: dict[str, Any] = {}
    if is_latex:  # braces belong to TeX
        for kind, (start, end) in {"block": ("<%", "%>"), "variable": ("<<", ">>"), "comment": ("<#", "#>")}.items():
            delimiters |= {f"{kind}_start_string": start, f"{kind}_end_string": end}
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=lambda name: str(name).endswith(".html"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **delimiters,
    )
    environment.filters |= {"tex": latex.escaped, "md": _markdown, "base64": _base64}
    environment.filters |= {"clauses": clauses, "mathml": mathml}
    environment.globals |= {
        "MARKS": MARKS,
        "fallback_fonts": fallback_fonts,
        "HEIGHT": graph.HEIGHT,
    }
    return environment


def _rendered(template: str, **values: Any) -> bytes:
    text = _environment(template.endswith(".tex")).get_template(template).render(**values)
    return re.sub(r"\n{3,}", "\n\n", text).encode(errors="replace")


def _attachments(pages: Sequence[Page], pictures: bool) -> Iterator[tuple[str, bytes]]:
    for part in parts_of(pages):
        if isinstance(part, Download):
            yield part.name, part.data
        elif isinstance(part, Picture) and pictures:
            yield part.name + part.suffix, part.data


def site_pages(entries: Sequence[ReportedClaim], drawn: bool, further: Sequence[Page]) -> list[Page]:
    """The index opens with the first block of each further page."""
    site = Site(entries)
    claims = [claim_page(entry, site) for entry in entries]
    index = overview.index_page(site, drawn)
    openings = [Section([Hyperlink(page.title, page.name)], page.blocks[:1]) for page in further]
    index = replace(index, blocks=[*openings, *index.blocks])
    further = [replace(page, menu=site.menu()) for page in further]
    return [index, *further, overview.errata_page(site), *claims, overview.facts_page(site)]


def html_files(entries: Sequence[ReportedClaim], further: Sequence[Page] = ()) -> Mapping[str, bytes]:
    """One claim's page is also the index."""
    if len(entries) == 1 and not further:
        pages = [page := claim_page(entries[0], Site()), replace(page, name=INDEX)]
    else:
        pages = site_pages(entries, True, further)
    return as_html(pages)


def as_html(pages: Sequence[Page]) -> Mapping[str, bytes]:
    return dict(_attachments(pages, False)) | {f"{page.name}.html": _rendered("page.html", page=page) for page in pages}


def latex_files(entries: Sequence[ReportedClaim], further: Sequence[Page] = ()) -> Mapping[str, bytes]:
    """Each claim as a document and as a fragment, and all of them as the document index.tex."""
    alone = [claim_page(entry, Site()) for entry in entries]
    files = dict(_attachments([*alone, *further], True))
    for page in alone:
        files[f"{page.name}.tex"] = _rendered("document.tex", pages=[page])
        files[f"{page.name}-fragment.tex"] = _rendered("fragment.tex", pages=[page])
    together = [*further, *alone] if len(entries) == 1 else site_pages(entries, False, further)
    return files | {f"{INDEX}.tex": _rendered("document.tex", pages=together)}


def markdown_files(entries: Sequence[ReportedClaim], further: Sequence[Page] = ()) -> Mapping[str, bytes]:
    """The verdict table and the errata. They name no versions, so that they change only when a result does."""
    site = Site(entries)
    pages = (overview.verdicts_page(site), overview.errata_page(site), *further)
    return {f"{page.name}.md": _rendered("page.md", page=page).rstrip() + b"\n" for page in pages}
