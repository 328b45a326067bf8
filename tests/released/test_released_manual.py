"""The examples of the released manual still work. Those that stand in today's manual are run with it, and not here."""

import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PAGES = sorted((HERE / "manual").glob("*.md"))
#: Lines of output that are wording, or a search's luck.
UNPROMISED = re.compile(r"\s*(scope|reason|refuted at) ")


def blocks(text):
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def examples(page):
    """A rule divides the examples of a frozen page. Within one, a block needs the files and names of those before."""
    return [blocks(part) for part in page.read_text(encoding="utf-8").split("\n---\n")]


def run_session(run, session):
    for command, shown in re.findall(r"^\$ verify (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
        status = re.search(r"# exit status ([0-9])", command)
        printed = " ".join(run(command, int(status[1]) if status else 0).split())
        promised = [line for line in shown.splitlines() if not UNPROMISED.match(line)]
        for line in promised:
            for piece in line.split("..."):
                assert " ".join(piece.split()) in printed, command


@pytest.fixture(scope="module")
def current_blocks():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    return {block for page in pages for block in blocks(page.read_text(encoding="utf-8"))}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_example_stands_in_the_manual_or_still_runs(page, current_blocks, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in examples(page):
        if current_blocks.issuperset(example):
            continue
        names = {}
        for language, text in example:
            if language == "console":
                run_session(run, text)
            elif language == "python":
                exec(compile(text, page.name, "exec"), names)
            else:
                name = text.splitlines()[0].removeprefix("# ")
                Path(name).write_text(text, encoding="utf-8")
