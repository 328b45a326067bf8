"""Reports of single claims and of users' files, and the care that writing them takes."""

import base64
import json
import os
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import verify
from tests.reporting.checks import assert_agrees_with_the_evaluator
from tests.reporting.pages import Page, program, typeset
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.commands.theorem import ask
from verify.exposition import witnesses
from verify.language.parser import parse
from verify.language.printing import to_text
from verify.reporting import folder, graph, latex
from verify.reporting.answers import applicability
from verify.reporting.bound_plots import bound_plots
from verify.reporting.derivations import against_the_plain_rule
from verify.reporting.sides import _less_one
from verify.results.blocks import Math, Table, parts_of
from verify.verdicts.gathering import Options
from verify.verdicts.given_game import examine_for_game

TITLE = "Théorème d'Erdős <script>alert(1)</script> $x_1$ \\input{secret} 100% #1 & {{ 7*7 }} ~^ [a] --"
FALSE = {"game": "zero-sum", "assume": ["x_min >= delta"], "claim": "det >= 1 + 100 * delta^2 * eps^2"}
SCALAR = {"variables": ["a"], "claim": "a^2 >= 0"}


def claim_file(path, table):
    path.write_text(
        "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items()), encoding="utf-8"
    )
    return path


def run(*words, cwd, **environment):
    command = [sys.executable, "-m", "verify", *map(str, words)]
    return subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, check=False)


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def curves(outcome):
    truth, bound, *_ = bound_plots(outcome)[0].figure.axes[0].lines
    return truth.get_xdata(), truth.get_ydata(), bound.get_ydata()


# Pages


def test_one_claim_gives_a_page_that_stands_alone(tmp_path):
    result = verify.report("4.7", out=tmp_path)
    page = Page(result.entry)
    assert (result.entry.name, result.exit_status, result.claims[0]["verdict"]) == ("index.html", 0, "proved")
    assert all(target.startswith(("#", "data:")) for target in page.values("href") + page.values("src"))
    assert {target[1:] for target in page.values("href") if target[0] == "#"} <= set(page.values("id"))
    assert {"lemma-4.7-det", "fact-hadamard"} <= set(page.values("id"))
    assert page.count("script") == 0 and page.values("role").count("img") == 2
    for words in ("from context", "Derivation of the Jacobian", "(entropy-step):", "--seed 0", "z3"):
        assert words in page.text
    assert page.text.index("by softmax") < page.text.index("half the greatest gap") < page.text.index("By the lemma")


def test_a_witness_is_worked_out_and_its_certificates_are_valid(tmp_path):
    verify.report("4.9", out=tmp_path, format="latex")
    source = (tmp_path / "4.9.tex").read_text()
    for value in (r"0 & \frac{1}{60} & -\frac{1}{60}", r"d_{2} = \frac{1}{1200}", r"\frac{1}{720}", r"\frac{1}{1800}"):
        assert value in source
    page = Page(verify.report("4.9", out=tmp_path).entry)
    downloads = {attrs["download"]: attrs["href"] for _, attrs in page.tags if "download" in attrs}
    for name, address in downloads.items():
        assert base64.b64decode(address.partition(",")[2]) == (tmp_path / name).read_bytes()
    assert "What survives" in page.text
    assert all(verify.recheck(tmp_path / f"4.9-{name}.json").valid for name in ("certificate", "distance"))


@pytest.mark.parametrize(
    "claim, side",
    [
        ("diff(R[j,l], p[j]) <= 0", r"\frac{\partial R_{1,1}}{\partial p_{1}} = \frac{2}{27}"),
        ("all(sum(A[j,k] * x[k] for k in cols) > 0 for j in rows)", r"\sum_{k} A_{2,k}\, x_{k} = 0"),
    ],
)
def test_a_conclusion_with_indices_is_worked_out_where_it_fails(claim, side):
    table = {"game": "one-population", "claim": claim, "witness": {"A": [[1, 0], [0, 0]], "x": ["1/3", "2/3"]}}
    outcome = ask(from_table(table))
    last = witnesses.worked_witness(outcome.statement, outcome.judgement, outcome.broken_conclusion)[0].items[-1]
    assert Math(side) in parts_of(last)


def test_an_erratum_is_not_printed_for_a_game_that_meets_the_claim(tmp_path):
    result = verify.report("4.9", "rock-paper-scissors", delta="1/10", out=tmp_path)
    assert result.claims[0]["verdict"] in ("certified", "tested")
    assert "What fails" not in Page(result.entry).text


def test_a_claim_refuted_under_another_rule_is_no_erratum_to_its_source(tmp_path):
    result = verify.report(["4.2", "4.9-corrected"], rule="log-barrier", out=tmp_path)
    assert result.claims[0]["verdict"] == "refuted"
    assert all(
        "restated for log-barrier" in Page(tmp_path / f"{name}.html").text for name in ("index", "errata", "4.2")
    )


def test_a_game_beyond_the_payoff_bound_keeps_its_verdict_apart_from_the_rescaled_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = verify.report("4.7", np.array([[3, 0], [0, 2]]), delta="1/10", out=".")
    page = Page(result.entry)
    assert [name for name in page.values("class") if name.startswith("box")] == ["box proved"]
    assert "applies to this game after rescaling" in page.text and "as they stand is not-applicable" in page.text
    assert result.exit_status == 3 and "fails" in page.text
    command = shlex.split(re.search(r"<pre>verify (.*)</pre>", result.entry.read_text())[1])
    assert json.loads(run(*command, "--json", cwd=tmp_path).stdout) == json.loads(contents(tmp_path)["4.7-result.json"])


@pytest.mark.parametrize(
    ("game", "options", "words", "latex"),
    [
        ("rock-paper-scissors", {}, "so no step is allowed", "s = 0"),
        ([[0, 1], [1, 0]], {}, "does not apply to this game", r"\Delta_{\min} = -2"),
        ("figure-2", {}, "applies to this game", r"\varepsilon \le \frac{\delta^{2}}{1440}"),
        ("figure-2", {"delta": "1/10", "eps": 1}, "not apply at this step", r"\varepsilon \le \frac{1}{144000}"),
        ([[2, 0], [0, 2]], {"delta": "1/4"}, "after rescaling", r"\varepsilon \le \frac{1}{2048}"),
    ],
)
def test_the_first_lines_say_whether_it_applies_and_up_to_which_step(game, options, words, latex):
    (statement,) = statements(verify.show("4.7").claim)
    values = {name: Fraction(value) for name, value in options.items()}
    given = statement.given(verify.Game.load(game, "one-population"), **values)
    text = applicability(examine_for_game([given], Options(samples=0)))
    assert words in "".join(getattr(part, "text", part) for part in text if not isinstance(part, Math))
    assert Math(latex) in text


def test_a_lower_limit_on_the_step_is_given_too():
    assumed = ["4 * eps <= a_max", "eps < 1", "eps >= 1/8"]
    (statement,) = statements(from_table({"game": "zero-sum", "assume": assumed, "claim": "eps > 0"}))
    text = applicability(examine_for_game([statement.given(verify.Game.named("matching-pennies"))], Options(samples=0)))
    assert [part.latex for part in text if isinstance(part, Math)] == [
        r"\varepsilon \le \frac{1}{4}",
        r"\varepsilon \ge \frac{1}{8}",
    ]


def test_the_page_of_the_sign_flip_has_both_rules_side_by_side():
    (statement,) = statements(verify.show("sign-flip").claim)
    (table,) = (block for block in against_the_plain_rule(statement) if isinstance(block, Table))
    update, jacobian, *_, flat = ([cell[0].latex for cell in row[1:] if cell] for row in table.rows)
    assert update[1] == update[0] + r" + \varepsilon^{2}\, \dot{u}_{a}"
    assert jacobian[1] == f"{jacobian[0]} + {jacobian[2]}" and flat[0] == f"- {flat[1]}"


def test_a_game_of_another_class_still_sees_the_whole_statement(tmp_path):
    text = Page(verify.report("4.7", "matching-pennies", kind="zero-sum", out=tmp_path).entry).text
    assert "(H5)" in text and "the game is one-population: standing, fails" in text


def test_a_proof_with_a_gap_is_not_called_a_proof(tmp_path):
    path = claim_file(tmp_path / "gap.toml", SCALAR)
    path.write_text(path.read_text() + '[[step]]\nshow = "a^2 >= 0"\nby = "prose"\n')
    result = verify.report(path, out=tmp_path / "out")
    text = Page(result.entry).text
    assert result.claims[0]["verdict"] == "tested" and "Attempted proof" in text and "Not checked" in text


def test_a_hypothesis_is_called_needed_only_with_a_witness_that_works():
    table = {"variables": ["a"], "assume": ["a >= 1"], "claim": "a^2 >= a"}
    good, bad = (ask(from_table(table | {"needed": {"hypothesis": "a >= 1", "a": a}})) for a in ("1/2", -1))
    assert witnesses.needed_hypotheses(good.statement) and not witnesses.needed_hypotheses(bad.statement)


@pytest.mark.parametrize("name", ["period", "start"])
def test_a_variable_may_have_the_name_of_a_key_of_witnesses(name, tmp_path):
    file = claim_file(tmp_path / "mine.toml", {"variables": [name], "claim": f"{name} <= 0"})
    verify.report([file], out=tmp_path / "site")
    assert "Witness" in (tmp_path / "site" / "mine.html").read_text(encoding="utf-8")


def test_users_text_stays_text_and_their_ids_stay_in_the_folder(tmp_path):
    files = [
        claim_file(tmp_path / f"{k}.toml", SCALAR | {"id": id, "title": TITLE, "about": TITLE, "source": TITLE})
        for k, id in enumerate(["../escape", "index", "Same", "same", "log-bounds", "中"])
    ]
    result = verify.report([*files, "log-bounds"], out=tmp_path / "out")
    names = [claim["name"] for claim in result.claims]
    assert len({*map(str.lower, names), "index"}) == 8 and names[-1] == "log-bounds"
    assert {path.name for path in tmp_path.iterdir()} == {"out", *(file.name for file in files)}
    for name in ("index", *names[:-1]):
        page = Page(tmp_path / "out" / f"{name}.html")
        assert TITLE in page.text and page.count("script") == 0
    verify.report(files[:1], out=tmp_path / "out", format="markdown")
    assert r"\<script\>" in (tmp_path / "out" / "verdicts.md").read_text(encoding="utf-8")


def test_the_same_inputs_give_the_same_bytes_in_any_process(tmp_path):
    claim_file(tmp_path / "mine.toml", FALSE)
    (tmp_path / "matplotlibrc").write_text("lines.linewidth: 9\n")
    first = run("report", "4.6", "mine.toml", "--out", "a", "--processes", 1, cwd=tmp_path, PYTHONHASHSEED="1")
    (tmp_path / "matplotlibrc").unlink()
    run("report", "4.6", "mine.toml", "--out", "b", "--processes", 2, cwd=tmp_path, PYTHONHASHSEED="2")
    assert first.returncode == 1 and "mine is refuted" in first.stdout
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"claims": "4.77"}, "unknown claim"),
        ({"claims": "missing.toml"}, "cannot read"),
        ({"claims": "4.7", "format": "htm"}, "did you mean 'html'"),
        ({"claims": "4.7", "game": "figure-2", "delta": "1/2"}, "above 1/3"),
        ({"claims": "4.7", "out": __file__}, "writable folder"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, options, cause):
    with pytest.raises(verify.InputError, match=cause):
        verify.report(**{"out": tmp_path / "out"} | options)
    assert not list(tmp_path.iterdir())


# Plots


def test_the_plot_of_4_7_is_det_j_against_its_bound():
    outcome = verify.theorem("4.7", "figure-2", delta="1/10")
    x, truth, bound = curves(outcome)
    k = np.argmin(abs(x - 1 / 3))
    exact = verify.expand("figure-2", at="1/3,1/3,1/3", eps="1/144000").det - 1
    gain, loss = 1 / 2000 / 144000, 72 / 144000**2
    assert truth[k] == pytest.approx(float(exact), rel=1e-6, abs=0)
    assert [bound[k], bound[0]] == pytest.approx([gain, -loss], rel=1e-6, abs=0) and (truth > bound).all()
    renamed = replace(outcome, statement=replace(outcome.statement, claim=replace(outcome.statement.claim, id="other")))
    assert (curves(renamed)[1] == truth).all()


@pytest.mark.parametrize("claim", ["d2 >= delta^2 * c / 8", "delta^2 * c / 8 <= d2"])
def test_the_plot_of_a_false_bound_shows_it_above_the_truth(claim):
    filed = verify.show("4.9").claim
    factor, truth, bound = curves(outcome := ask(replace(filed, claim=(claim,))))
    witness = bound_plots(outcome)[0].figure.axes[0].lines[-1]
    assert list(witness.get_ydata()) == pytest.approx([1 / 1200, 1 / 720])
    assert truth == pytest.approx(factor**2 / 1200) and bound == pytest.approx(factor / 720)


def test_under_a_rule_with_memory_both_curves_follow_the_start():
    table = {"game": "one-population", "rule": "omwu", "claim": "z_before[a] <= z[a] / 2"}
    outcome = ask(from_table(table | {"witness": {"A": [[1, 0], [0, 1]], "start": [0, 0], "eps": "1/10", "t": 2}}))
    _, truth, bound = curves(outcome)
    assert bound == pytest.approx(truth / 2, rel=0.11) and np.ptp(bound) > 0.4
    assert_agrees_with_the_evaluator(bound_plots(outcome)[0], outcome)


def test_rounding_is_not_drawn_as_a_curve():
    assert bound_plots(ask(from_table({"game": "one-population", "claim": "sum(H[1,j] for j in rows) >= 0"}))) == []


@pytest.mark.parametrize(
    ("bound", "shown"),
    [("1", "0"), ("1 + a - b", "a - b"), ("1 - a + b", "-a + b"), ("a + 1", "a + 1 - 1"), ("1 * a", "1 * a - 1")],
)
def test_a_bound_on_det_j_is_captioned_less_one(bound, shown):
    assert to_text(_less_one(parse(bound))) == shown


# The folder


@pytest.mark.parametrize(("format", "first"), [("html", "a.html"), ("latex", "a.tex"), ("markdown", "a-verdicts.md")])
def test_one_claim_leaves_the_index_of_a_larger_report(tmp_path, format, first):
    files = [
        claim_file(tmp_path / f"{name}.toml", {"variables": ["a[rows]"], "claim": "a[j] <= a[j]"}) for name in "ab"
    ]
    alone = [verify.report(file, out=tmp_path / "out", format=format).entry for file in files]
    index = verify.report(files, out=tmp_path / "out", format=format).entry
    before = index.read_bytes()
    assert alone == [index, index]
    assert verify.report(files[0], out=tmp_path / "out", format=format).entry.name == first
    assert index.read_bytes() == before


def test_a_folder_is_a_paper_with_errata_and_one_appendix(tmp_path):
    program("latexmk")
    (paper := tmp_path / "my paper").mkdir()
    claim_file(paper / "a.toml", {"title": "Theorem 10", "variables": ["a"], "claim": "a^2 > 0"})
    claim_file(paper / "b.toml", SCALAR | {"title": "Mended", "corrects": "a"})
    claim_file(paper / "c.toml", SCALAR | {"title": "Lemma 9"})
    claim_file(paper / "d.toml", {"title": "A guess", "role": "lemma", "variables": ["a"], "claim": "a > 0"})
    index = Page(verify.report(paper, out=tmp_path / "site").entry).text.partition("Numbered results")[2]
    assert index.index("Lemma 9") < index.index("Theorem 10") < index.index("Mended") < index.index("A guess")
    errata = Page(tmp_path / "site" / "errata.html")
    assert "my paper" in errata.text and "Corrected. Mended" in errata.text and "A guess" not in errata.text
    assert "errata.html#erratum-a" in Page(tmp_path / "site" / "b.html").values("href")
    files = verify.report(paper, out=tmp_path / "pdf", format="pdf").files
    assert [name for name in files if name.endswith(".pdf") and "-plot" not in name] == ["index.pdf"]


def test_a_report_replaces_its_own_files_and_no_others(tmp_path):
    folder.publish(tmp_path, {"index.html": b"1", "a.html": b"1"}, "html")
    folder.publish(tmp_path, {"index.html": b"2"}, "html")
    assert (tmp_path / "index.html").read_bytes() == b"2" and (tmp_path / "a.html").exists()
    (tmp_path / "a.html").write_bytes(b"edited")
    (tmp_path / "mine.html").write_bytes(b"mine")
    (tmp_path / "link.html").symlink_to(tmp_path / "index.html")
    folder.publish(tmp_path, {"mine.html": b"mine"}, "html")  # an equal file stays its owner's
    before = contents(tmp_path)
    for name in ("a.html", "mine.html", "link.html"):
        with pytest.raises(verify.InputError, match=f"{name}' was not written by a report"):
            folder.publish(tmp_path, {"index.html": b"3", name: b"3"}, "html")
        assert contents(tmp_path) == before


@pytest.mark.parametrize("moves", range(7))
@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_at_any_move_leaves_the_previous_report_whole(tmp_path, monkeypatch, moves, fault):
    folder.publish(tmp_path, {"a": b"1", "c": b"1"}, "html")
    before, calls, move = contents(tmp_path), iter(range(100)), os.replace

    def failing(source, target):
        if next(calls) == moves:
            raise fault
        move(source, target)

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises((verify.InputError, KeyboardInterrupt)):
        folder.publish(tmp_path, {"a": b"2", "b": b"2", "c": b"2"}, "html")
    assert contents(tmp_path) == before


# LaTeX


def test_pdf_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(verify.InputError, match="needs latexmk.*apt install"):
        verify.report("4.7", out=tmp_path, format="pdf")


def test_a_pdf_repeats_its_bytes_and_prints_a_users_title_as_typed(tmp_path):
    program("latexmk")
    path = claim_file(tmp_path / "mine.toml", FALSE | {"title": TITLE})
    game = verify.Game.zero_sum([[1, -1], [-1, 1]], "Jeu à 50% \\bye")
    first, _ = (verify.report(path, game, out=tmp_path / name, format="pdf") for name in "ab")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert not {".aux", ".log"} & {file.suffix for file in (tmp_path / "a").iterdir()}
    text = subprocess.run(
        [program("pdftotext"), "-layout", first.entry, "-"], capture_output=True, check=True
    ).stdout.decode()
    printed = " ".join(text.replace("’", "'").split())
    assert TITLE.replace(" ", "") in printed.replace(" ", "") and game.title in printed


def test_fragments_of_extreme_claims_fit_a_narrow_column(tmp_path):
    every = "".join(
        chr(code) for code in (*range(1, 0x7F), *range(0x80, 0x530), *range(0x1E00, 0x2300), 0x4E2D, 0x1F600)
    )
    long = {
        "title": "W" * 300,
        "about": every,
        "variables": ["a", "a_name_that_goes_on_" * 5],
        "claim": f"(a + {' + '.join(f'{k} * a^{k}' for k in range(40))}) / (1 + a^2) <= 1 / 3{'3' * 200}",
    }
    game = verify.Game.one_population([[Fraction(j == k, 10**12 + j) for k in range(8)] for j in range(8)])
    verify.report(claim_file(tmp_path / "long.toml", long), out=tmp_path, format="latex")
    verify.report("4.7", game, delta="1/10", out=tmp_path, format="latex")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage[T1]{fontenc}\usepackage{lmodern,amsmath,amssymb,graphicx}"
        r"\begin{document}\input{long-fragment}\input{4.7-fragment.tex}\end{document}"
    )
    for name in ("paper.tex", "long.tex", "4.7.tex"):
        typeset(tmp_path / name)


def test_accents_stay_and_other_scripts_are_named():
    assert (
        latex.escaped("Erdős Nguyễn ε 中") == r"Erdős Nguy\~{\^{e}}n \ensuremath{\varepsilon} {[U+4E2D]}\allowbreak{}"
    )


# Graphs


def test_a_graph_keeps_what_rests_on_what_through_hidden_lemmas():
    uses = {"top": ["hidden", "base"], "hidden": ["middle"], "middle": ["base"], "loop": ["loop"]}
    edges = graph.reduced(uses, ["base", "middle", "top", "loop"])
    assert edges == {"base": [], "middle": ["base"], "top": ["middle"], "loop": []}


def test_no_two_boxes_of_a_large_graph_overlap_and_arrows_point_right():
    rng, names = np.random.default_rng(0), [f"claim-{k}" for k in range(130)]
    uses = {name: sorted({names[j] for j in rng.integers(0, k, k % 3)}) if k else [] for k, name in enumerate(names)}
    drawn = graph.layout({name: graph.Node(name, name, "proved") for name in names}, uses)
    boxes = {box.label: box for box in drawn.nodes}
    assert len(boxes) == 130 and len(drawn.edges) == sum(map(len, uses.values()))
    for a in drawn.nodes:
        assert all(boxes[used].x + boxes[used].width < a.x for used in uses[a.label])
        near = [b for b in drawn.nodes if b.x <= a.x < b.x + b.width and abs(a.y - b.y) < graph.HEIGHT]
        assert near == [a] and a.x + a.width <= drawn.width and 0 <= a.y <= drawn.height - graph.HEIGHT
