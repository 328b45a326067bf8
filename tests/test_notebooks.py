"""The notebooks run from top to bottom, bear editing, and mark their exercises. Results display typeset in them."""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import pytest
from nbclient import NotebookClient
from traitlets.config import Config

import verify
from verify.exercises import mark, near

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)

#: By lesson: the verdicts that its text announces, in order.
VERDICTS = {
    "1": ["proved"],
    "2": ["proved"],
    "4": ["proved"],
    "5": ["refuted", "proved"],
    "6": ["refuted", "proved"],
    "8": ["proved", "refuted", "proved"],
    "9": ["certified"],
}
#: By lesson: what else its text says, as code to run after it. `printed` is the text of all its outputs.
SAYS = {
    "1": "assert abs(by_density - by_volume) < 0.005 and round(entropy[0], 1) == -0.5",
    "2": """
assert (J - by_formula).applyfunc(sympy.cancel).is_zero_matrix and "pairs: 0" in printed
assert least >= 1 + 3 * gain
""",
    "3": """
from matplotlib.path import Path
assert long_run.lower_bound < long_run.entropy_change < long_run.ceiling
for slider, value in ((step, "1/10"), (time, 2050)):
    before, slider.value = bytes(screen.value), value
    assert bytes(screen.value) != before and before[1:4] == b"PNG"
(possible,) = [patch for patch in picture("1/10", 2050).axes[0].patches if patch.get_fill()]
assert Path(possible.get_xy()).contains_points([(0, 0), (5, 5), (-10, 0)]).all()
""",
    "4": 'assert plain != 0 and "the sum of the two: 0" in printed',
    "5": """
assert left > right and truth[-1] < bound[-1] and "the hypotheses hold: True" in printed
assert "d2 = 1/1200, and the bound is at least 1/960" in printed and "proved at K = 3/4" in printed
assert "2 proved, 1 refuted" in printed and "refuted  Theorem 4.10" in printed
""",
    "6": "assert exact.lower >= promised",
    "7": """
assert result.lock_in[0].lower < result.lock_in[0].exact < result.lock_in[0].upper
assert abs(descent.measured_rate - descent.rate) < 1e-3
""",
    "8": """
assert abs(orbit(rule) - 0.5).max() < 0.3 < abs(orbit("mwu") - 0.5).max()
assert abs(orbit(momentum)[-1] - 0.5).max() < 0.2
""",
    "9": """
assert "stable for eps < 3" in printed and "Li-Yorke" in printed and swing.cycles[0].verdict == "stable"
assert abs(one - other)[0] < 1e-9 < 0.1 < abs(one - other).max() and abs(one.mean() - 1 / 3) < 0.01
""",
}


class Kernel:
    def __init__(self, client):
        self.client = client

    def outputs(self, source):
        cells = self.client.nb.cells
        cells.append(nbformat.v4.new_code_cell(source))
        return self.client.execute_cell(cells[-1], len(cells) - 1).outputs

    def run(self, source):
        outputs = self.outputs(source)
        assert not [output for output in outputs if output.output_type == "error"], f"{source}\n{text(outputs)}"
        return outputs


@pytest.fixture(scope="module")
def kernel():
    """One for all the notebooks, which saves loading the libraries nine times. They must write no file."""
    # The path of a Unix socket is limited to about 100 bytes, which pytest's own folders may pass.
    with TemporaryDirectory() as sockets, TemporaryDirectory() as folder:
        client = NotebookClient(
            nbformat.v4.new_notebook(),
            timeout=600,
            allow_errors=True,
            coalesce_streams=True,
            config=Config({"KernelManager": {"transport": "ipc", "ip": f"{sockets}/kernel"}}),
            resources={"metadata": {"path": folder}},
        )
        with client.setup_kernel():
            kernel = Kernel(client)
            # Cropping a figure draws it twice.
            kernel.run("%config InlineBackend.print_figure_kwargs = {'bbox_inches': None, 'dpi': 40}")
            yield kernel
        assert not list(Path(folder).iterdir())


def text(outputs):
    pieces = []
    for output in outputs:
        pieces += [output.get("text", ""), output.get("data", {}).get("text/plain", ""), *output.get("traceback", ())]
    return "\n".join(filter(None, pieces))


def verdicts(outputs):
    return re.findall(r"^  verdict +(proved|certified|tested|refuted|undecided|not-applicable)", text(outputs), re.M)


def code(notebook, tag=None):
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return [cell for cell in cells if tag is None or tag in cell.metadata.get("tags", ())]


def exercises(notebook):
    """For each: the cell of the answer, that of the check, and the code in the folded solution."""
    for answer in code(notebook, "answer"):
        place = notebook.cells.index(answer)
        check, solution = notebook.cells[place + 1 : place + 3]
        folded = re.fullmatch(r"<details>\n<summary>.*```python\n(.*)```\n\n</details>", solution.source, re.DOTALL)
        yield answer, check, folded[1]


def test_the_tutorial_links_to_all_nine():
    tutorial = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    assert len(NOTEBOOKS) == 9 and all(path.name in tutorial for path in NOTEBOOKS)


@each_notebook
def test_it_is_stored_without_outputs_and_with_a_check_for_each_exercise(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    assert all(not cell.outputs and cell.execution_count is None for cell in code(notebook))
    assert not any("assert " in cell.source for cell in code(notebook)), "an edited cell must show its result"
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert len(list(exercises(notebook))) == len(re.findall(r"^\*\*[0-9]\.\*\*", prose, re.MULTILINE)) >= 3
    assert all((path.parent / link).exists() for link in re.findall(r"\]\(([^)]+\.(?:png|ipynb))\)", prose))


def run_all(kernel, notebook, lesson):
    kernel.run("%reset_selective -f .")  # forget the names of the last notebook
    outputs = [output for cell in code(notebook) for output in kernel.run(cell.source)]
    shown = [output.get("data", {}) for output in outputs]
    assert any("image/png" in data for data in shown) and any(r"\(" in data.get("text/html", "") for data in shown)
    assert all("image/png" in data for data in shown if data.get("text/plain", "").startswith("<Figure"))
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert str(ROOT) not in str(outputs) and sys.prefix + "/" not in str(outputs)
    assert verdicts(outputs) == VERDICTS.get(lesson, [])
    assert text(outputs).count("No answer yet") == len(code(notebook, "answer"))
    kernel.run(f"printed = {text(outputs)!r}\n{SAYS[lesson]}")


def answer_the_exercises(kernel, notebook):
    for answer, check, solution in exercises(notebook):
        assert text(kernel.run(f"{solution}\n{check.source}")) == "Right.\n", solution
        wrong = f"answer = {answer.metadata['wrong']}"
        assert text(kernel.run(f"{wrong}\n{check.source}")).startswith("Not yet. "), wrong


def edit_the_claims(kernel, notebook):
    for cell in code(notebook, "claim"):
        # A constant that is to be tuned must stay in the claim.
        true, false = ("0 >= K", "K^2 < 0") if "best=" in cell.source else ("x_min >= 0", "x_min > 1")
        edited = re.sub(r'"claim": ".*?"', '"claim": "CLAIM"', cell.source)
        assert verdicts(kernel.run(edited.replace("CLAIM", true))) == ["proved"]
        assert verdicts(kernel.run(edited.replace("CLAIM", false))) == ["refuted"]
        typo = kernel.outputs(edited.replace("CLAIM", true.replace(">=", "=>")))
        assert re.fullmatch("InputError: .*did you mean '>='.*", text(typo))


def change_the_regulariser(kernel, notebook):
    """To that of MWU, for which the first guess is true."""
    (rule,), (guess, _) = code(notebook, "rule"), code(notebook, "claim")
    (figure,) = [cell for cell in code(notebook) if "legend()" in cell.source]
    kernel.run(rule.source.replace("-log(u)", "u*log(u)") + "\n" + figure.source)
    kernel.run('assert right.get_legend().get_texts()[1].get_text() == "h(u) = u*log(u)"')
    outputs = kernel.run(guess.source)
    assert verdicts(outputs) == ["proved"] and "h(u) = u*log(u)" in text(outputs)


@pytest.mark.xdist_group("notebooks")
@each_notebook
def test_a_student_runs_it_answers_the_exercises_and_edits_the_claims(path, kernel):
    notebook, lesson = nbformat.read(path, 4), path.stem.partition("-")[0]
    run_all(kernel, notebook, lesson)
    answer_the_exercises(kernel, notebook)
    edit_the_claims(kernel, notebook)
    if lesson == "6":
        change_the_regulariser(kernel, notebook)


@pytest.mark.parametrize("answer", ["a half", "1/0", [1, 2]])
def test_an_answer_of_the_wrong_kind_gets_one_line(answer, capsys):
    mark(answer, near(0.5), "Halve it.")
    assert re.fullmatch(r"Not yet: the check cannot use this answer \(.*\)\.\n", capsys.readouterr().out)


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
