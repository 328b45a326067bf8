"""The report of the whole catalogue: the tracked files, the site in Chromium, and the LaTeX."""

import html
import io
import os
import re
import unicodedata
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pytest
from fontTools.ttLib import TTFont
from playwright.sync_api import sync_playwright

import verify
from tests.reporting.checks import assert_agrees_with_the_evaluator, undefined_symbols
from tests.reporting.pages import Page, program, typeset
from verify.commands.report import requests
from verify.reporting import folder, rendering
from verify.reporting.entries import ReportedClaim, entry_of, entry_with, plots_of
from verify.reporting.fonts import fallback_fonts

TRACKED = Path(__file__).parents[2] / "reports"
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
UNFOLD = "document.querySelectorAll('details').forEach(e => e.open = true), document.fonts.ready.then(() => null)"
FAULTS = """() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const outside = e => e.getBoundingClientRect().right > document.documentElement.clientWidth + 1;
    return [
        ...(document.documentElement.scrollWidth > document.documentElement.clientWidth ? ["the page scrolls"] : []),
        ...all(".clause > span, td, dd, figure").filter(outside).map(e => "outside: " + e.textContent),
        ...all("math").filter(e => !e.getBoundingClientRect().height || e.textContent.includes("\\\\"))
            .map(e => "not typeset: " + e.textContent),
        ...all(".graph rect").filter(e => {
            const box = e.getBBox(), text = e.parentNode.lastElementChild.getBBox();
            return text.x + text.width > box.x + box.width;
        }).map(e => "label too long: " + e.parentNode.textContent),
    ];
}"""


@pytest.fixture(scope="module")
def entries(catalogue):
    asked = requests([outcome.id for outcome in catalogue], {"seed": 0})
    return [ReportedClaim(request, outcome) for request, outcome in zip(asked, catalogue, strict=True)]


@pytest.fixture(scope="module")
def plots(entries):
    return [plots_of(entry.outcome) for entry in entries]


@pytest.fixture(scope="module")
def drawn(entries, plots):
    return [entry_with(entry.request, entry.outcome, own, ".svg") for entry, own in zip(entries, plots, strict=True)]


@pytest.fixture(scope="module")
def pages(drawn):
    return rendering.site_pages(drawn, True, ())


@pytest.fixture(scope="module")
def site(pages, tmp_path_factory):
    path = tmp_path_factory.mktemp("site")
    folder.publish(path, rendering.as_html(pages), "html")
    return path


@pytest.fixture(scope="module")
def browser():
    path, flags = program("chromium"), ["--disable-background-networking"]
    with sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=path, args=flags, chromium_sandbox=os.geteuid() != 0)
        yield launched
        launched.close()


def test_the_tracked_verdicts_and_errata_are_fresh(entries):
    for name, data in rendering.markdown_files(entries).items():
        assert (TRACKED / name).read_text(encoding="utf-8") == data.decode(), "run: verify report --format markdown"


def test_every_refuted_claim_has_an_erratum_a_worked_witness_and_a_plot(drawn, site):
    errata = Page(site / "errata.html")
    refuted = [entry for entry in drawn if entry.outcome.verdict == "refuted"]
    printed = [entry for entry in refuted if entry.request.claim.role == "printed"]
    assert len(printed) == errata.text.count("What fails.") == errata.text.count("What survives.") > 5
    assert "slides of 17 November 2023 alone" in errata.text
    for entry in refuted:
        text = Page(site / f"{entry.request.name}.html").text
        is_worked = "The two sides differ by" in text or "Its parts have these values" in text
        assert entry.pictures and (is_worked or entry.request.claim.experiment), entry.outcome.id


def test_every_page_defines_each_symbol_that_it_uses(pages, entries):
    statements = {entry.request.name: entry.outcome.statement for entry in entries}
    undefined = {page.name: undefined_symbols(page, statements.get(page.name)) for page in pages}
    assert {name: symbols for name, symbols in undefined.items() if symbols} == {}


def test_every_plotted_curve_agrees_with_the_evaluator_and_with_the_verdict(entries, plots):
    curves = [(e.outcome, plot) for e, own in zip(entries, plots, strict=True) for plot in own if plot.plotted]
    assert len(curves) > 60
    for outcome, plot in curves:
        assert_agrees_with_the_evaluator(plot, outcome)


def test_each_erratum_and_its_correction_link_to_each_other(site, entries):
    listed = Page(site / "errata.html").values("href")
    pairs = [(id, entry.outcome.id) for entry in entries for id in entry.request.claim.corrects]
    assert len(pairs) > 5
    for false, mended in pairs:
        erratum = f"errata.html#erratum-{false}"
        assert {f"{mended}.html", erratum} <= set(Page(site / f"{false}.html").values("href"))
        assert {f"{false}.html", erratum} <= set(Page(site / f"{mended}.html").values("href"))
        assert {f"{false}.html", f"{mended}.html"} <= set(listed)


def test_every_link_leads_somewhere_and_every_claim_is_in_the_table_and_the_graph(site, entries):
    pages = {path.name: Page(path) for path in site.glob("*.html")}
    for name, page in pages.items():
        assert len(set(page.values("id"))) == len(page.values("id")), name
        for address in (*page.values("href"), *page.values("xlink:href"), *page.values("src")):
            target, _, anchor = address.partition("#")
            assert address.startswith("data:") or anchor in ("", *pages[target or name].values("id")), (name, address)
    links = [attrs for tag, attrs in pages["index.html"].tags if tag == "a"]
    boxes = {attrs["href"]: attrs["class"] for attrs in links if "class" in attrs}
    assert boxes == {f"{entry.request.name}.html": entry.outcome.verdict for entry in entries}
    assert boxes.keys() <= {attrs["href"] for attrs in links if "class" not in attrs}


def test_every_certificate_is_valid(drawn, site):
    names = [certificate.name for entry in drawn for certificate in entry.certificates]
    assert len(names) > 5 and all(verify.recheck(site / name).valid for name in names)


def test_every_page_is_typeset_and_fits_a_phone(browser, site):
    tab, messages = browser.new_page(viewport=PHONE, offline=True), []
    tab.on("console", lambda message: messages.append(message.text))
    tab.on("pageerror", messages.append)
    tab.on("request", lambda request: request.url.startswith(("file:", "data:")) or messages.append(request.url))
    for path in sorted(site.glob("*.html")):
        tab.goto(path.as_uri())
        tab.evaluate(UNFOLD)
        assert (tab.evaluate(FAULTS), messages) == ([], []), path.name


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_graph_is_clickable_and_the_page_readable(browser, site, scheme):
    tab = browser.new_page(viewport=DESKTOP, color_scheme=scheme, offline=True)
    tab.goto((site / "index.html").as_uri())
    assert tab.evaluate("document.body.scrollHeight") < 7000
    tab.evaluate(UNFOLD)
    box = tab.locator('.graph a[href="4.9.html"]')
    assert "✗" in box.text_content() and "refuted" in box.text_content()
    box.click()
    tab.wait_for_url("**/4.9.html")
    tab.evaluate("document.fonts.ready.then(() => null)")
    heights = [tab.locator(f"mtable {part}".strip()).first.bounding_box()["height"] for part in ("", "+ mo")]
    assert heights[1] > 0.8 * heights[0]  # the bracket of a matrix stretches

    def luminance(selector, name):
        colour = tab.locator(selector).first.evaluate(f"e => getComputedStyle(e).{name}")
        channels = [int(value) / 255 for value in re.findall(r"\d+", colour)[:3]]
        return sum(
            weight * ((c + 0.055) / 1.055) ** 2.4 for weight, c in zip((0.2126, 0.7152, 0.0722), channels, strict=True)
        )

    paper = luminance("body", "backgroundColor")
    assert (paper < 0.5) == (scheme == "dark")
    for selector in ("h1", ".aside", ".verdict", "nav a", "figure svg", "math"):
        dark, light = sorted([paper, luminance(selector, "color")])
        assert (light + 0.05) / (dark + 0.05) > 4.5, selector


def test_the_fonts_that_a_page_carries_have_every_character_of_its_mathematics(site):
    carried = {chr(code) for data in fallback_fonts().values() for code in TTFont(io.BytesIO(data)).getBestCmap()}
    formulas = (re.findall("<math.*?</math>", path.read_text(encoding="utf-8")) for path in site.glob("*.html"))
    used = set(html.unescape(re.sub("<[^>]*>", "", "".join(chain(*formulas)))))
    # A browser takes the italic form of a letter.
    assert used - {"\xa0"} <= carried | {unicodedata.normalize("NFKC", letter) for letter in carried}


def test_all_latex_compiles_with_nothing_running_off_the_page(drawn, tmp_path):
    """Every claim is set twice: in the one document, and as its fragment. Figures are drawn again for a few."""
    program("pdflatex")
    again = {"4.7", "4.9", "ogda-2"}
    entries = [
        entry_of(e.request, e.outcome, ".pdf")
        if e.outcome.id in again
        else replace(e, pictures=tuple(replace(p, name="4.7-plot1", suffix=".pdf") for p in e.pictures))
        for e in drawn
    ]
    files = dict(rendering.latex_files(entries))
    files["4.7-plot1.pdf"] = next(e.pictures[0].data for e in entries if e.outcome.id == "4.7")
    folder.publish(tmp_path, files, "latex")
    fragments = "".join(rf"\input{{{entry.request.name}-fragment.tex}}" + "\n" for entry in entries)
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,amsmath,amssymb,graphicx}"
    (tmp_path / "paper.tex").write_text(preamble + r"\begin{document}" + fragments + r"\end{document}")
    for name in ("index", "paper", *sorted(again)):
        typeset(tmp_path / f"{name}.tex")
