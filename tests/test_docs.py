"""The examples of the README and the docs run, each page in an empty folder.

A toml block whose first line is `# NAME` is saved as that file. In a console block, `$ verify ...` must exit with 0,
or with the status in a closing comment `# exit status N`, and must print each line that is shown below it.
"""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from verify.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_session(block):
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        program, *arguments = shlex.split(command, comments=True)
        assert program == "verify", command
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        status = re.search(r"# exit status ([0-9])", command)
        assert result.exit_code == (int(status[1]) if status else 0), f"{command}\n{result.output}"
        printed = " ".join(result.stdout.split())
        for line in shown.splitlines():
            for piece in line.split("..."):
                assert " ".join(piece.split()) in printed, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_and_links_to_what_exists(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {}
    blocks = r"^```(\w*)\n(.*?)^```"
    for language, block in re.findall(blocks, text, re.MULTILINE | re.DOTALL):
        if language == "console":
            run_session(block)
        elif language == "python":
            exec(compile(block, page.name, "exec"), names)
        elif language == "toml" and (name := re.match(r"# (\S+\.toml)\n", block)):
            Path(name[1]).parent.mkdir(exist_ok=True)
            Path(name[1]).write_text(block, encoding="utf-8")
    prose = re.sub(r"`[^`\n]*`", "", re.sub(blocks, "", text, flags=re.MULTILINE | re.DOTALL))
    links = [link for link in re.findall(r"\]\(([^)#]+)[^)]*\)", prose) if "://" not in link]
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
