"""The notebooks run from top to bottom, and results display typeset in them."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import pytest
from nbclient import NotebookClient
from traitlets.config import Config

import verify

FOLDER = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
MOVE_THE_SLIDERS = """
for slider, value in ((step, "1/10"), (time, 100)):
    before, slider.value = bytes(screen.value), value
    assert bytes(screen.value) != before and before[1:4] == b"PNG"
"""


def code(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_the_tutorial_links_to_all_seven():
    tutorial = (FOLDER.parent / "docs" / "tutorial.md").read_text(encoding="utf-8")
    assert len(NOTEBOOKS) == 7 and all(path.name in tutorial for path in NOTEBOOKS)


@each_notebook
def test_it_is_stored_without_outputs_and_asserts_each_solution(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    assert all(not cell.outputs and cell.execution_count is None for cell in code(notebook))
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    exercises = re.findall(r"^\*\*[0-9]\.\*\*", prose.partition("## Solutions")[0], re.MULTILINE)
    solutions = [cell for cell in code(notebook) if "solution" in cell.metadata.get("tags", ())]
    assert len(solutions) == len(exercises) >= 3 and all("assert " in cell.source for cell in solutions)
    assert all((FOLDER / link).exists() for link in re.findall(r"\]\(([^)]+\.(?:png|ipynb))\)", prose))


@each_notebook
def test_it_runs_and_shows_pictures_and_mathematics(path, tmp_path):
    notebook = nbformat.read(path, 4)
    if path.stem.endswith("possible-against-probable"):
        notebook.cells.append(nbformat.v4.new_code_cell(MOVE_THE_SLIDERS))
    # The path of a Unix socket is limited to about 100 bytes, which tmp_path may pass.
    with TemporaryDirectory() as sockets:
        config = Config({"KernelManager": {"transport": "ipc", "ip": f"{sockets}/kernel"}})
        NotebookClient(notebook, timeout=600, config=config, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in code(notebook) for output in cell.outputs]
    shown = [output.get("data", {}) for output in outputs]
    assert any("image/png" in data for data in shown) and any(r"\(" in data.get("text/html", "") for data in shown)
    assert all("image/png" in data for data in shown if data.get("text/plain", "").startswith("<Figure"))
    assert not list(tmp_path.iterdir())


def test_a_witness_is_typeset():
    html = verify.theorem("4.9")._repr_html_()
    assert r"\begin{pmatrix}" in html and r"\frac{1}{1200}" in html and r"\delta^{2}" in html


def test_every_statement_is_typeset():
    assert all(r"\(" in verify.show(entry.id)._repr_html_() for entry in verify.list())


def test_a_title_stays_text(tmp_path):
    file = tmp_path / "claim.toml"
    file.write_text('title = "<b>$5</b>"\nvariables = "a"\nclaim = "a < 0"')
    for result in (verify.show(str(file)), verify.check(file)):
        assert 'mathjax_ignore">&lt;b&gt;$5&lt;/b&gt;' in result._repr_html_()
