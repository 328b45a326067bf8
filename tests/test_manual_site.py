"""The manual builds into a site with no broken link, and its generated references leave nothing out."""

import json
import re
from pathlib import Path

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from typer.testing import CliRunner

import verify
from verify.claims.classes import class_names
from verify.claims.vocabulary import Setting, builtin
from verify.cli import COMMANDS, app
from verify.dynamics.rules import built_in, rule_from
from verify.kernel.facts import facts

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.xdist_group("manual")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The build is strict: a missing page or anchor, or a page outside the navigation, ends it."""
    folder = tmp_path_factory.mktemp("site")
    config = load_config(str(ROOT / "mkdocs.yml"), site_dir=str(folder))
    assert config.strict
    config.plugins.on_startup(command="build", dirty=False)
    build(config)
    return folder


def sections(site, page):
    """Title -> text, as the search knows them."""
    index = json.loads((site / "search" / "search_index.json").read_text(encoding="utf-8"))
    return {entry["title"]: entry["text"] for entry in index["docs"] if entry["location"].startswith(f"{page}/#")}


def test_every_command_is_listed_with_the_options_of_its_help(site):
    listed = sections(site, "commands")
    for name in COMMANDS:
        usage = CliRunner().invoke(app, [name, "--help"]).stdout
        options = set(re.findall(r"^  (--[a-z-]+)", usage, re.MULTILINE)) - {"--help"}
        assert options and options <= set(re.findall("--[a-z-]+", listed[f"verify {name}"])), name


def test_every_function_is_listed_and_says_what_it_does(site):
    listed = sections(site, "functions")
    assert [name for name in dir(verify) if f"verify.{name}" not in listed or not getattr(verify, name).__doc__] == []


def test_every_name_of_every_class_and_rule_is_listed(site):
    listed = set(re.findall(r"<td><code>(\w+)", (site / "names" / "index.html").read_text(encoding="utf-8")))
    rules = [rule_from(name) for name in built_in()]
    settings = [Setting(kind, rule_from("mwu"), players=3 if kind == "normal-form" else 0) for kind in class_names()]
    settings += [Setting("bimatrix", rule, follows_orbit=True) for rule in rules]
    for setting in settings:
        assert set(builtin(setting).public()) - listed == set(), setting


def test_every_fact_and_lemma_is_listed(site):
    lemmas = {entry.id for entry in verify.list() if entry.role == "lemma"}
    assert lemmas and {*facts(), *lemmas} <= set(sections(site, "library"))


def test_the_search_has_its_page(site):
    assert 'id="mkdocs-search-results"' in (site / "search.html").read_text(encoding="utf-8")


def test_formulas_are_typeset_and_nothing_is_loaded_from_elsewhere(site):
    for page in site.rglob("*.html"):
        html = page.read_text(encoding="utf-8")
        assert "$$" not in html and "$<code>" not in html, page
        assert not re.search(r'<(script|link|img)[^>]* (src|href)="(https?:)?//', html), page
    assert "<math" in (site / "squares" / "index.html").read_text(encoding="utf-8")
