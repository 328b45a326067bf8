"""The page of a claim about a rule of one's own, and its figures along an orbit."""

import math

import pytest

import verify
from tests.reporting.checks import assert_agrees_with_the_evaluator
from tests.reporting.pages import typeset
from verify.claims.files import from_table, to_toml
from verify.claims.statement import statements
from verify.reporting.orbit_plots import orbit_plots
from verify.verdicts.gathering import Options, examine

MOMENTUM = {
    "parameters": ["beta"],
    "assume": ["0 <= beta < 1"],
    "memory": ["v[a] = 0"],
    "update": ["v[a] = beta * v[a] + u[a]", "p[a] = p[a] + eps * v[a] / (1 - beta)"],
}
#: The first row gains 1 a round, so in round t it has the probability 1 / (1 + exp(-t / 10)).
RISING = {"A": [[1, 1], [0, 0]], "start": [[0, 0], [0, 0]], "eps": "1/10", "t": 30}


def outcome_of(**table):
    (statement,) = statements(from_table({"game": "zero-sum", **table}))
    return examine(statement, Options(samples=0))


def test_the_figure_follows_the_orbit_of_the_witness():
    first, margin = orbit_plots(outcome_of(claim="x[j] <= first(x[j]) + t / 100", witness=RISING))
    (axes,) = first.figure.axes
    truth, claimed, witness = axes.lines
    assert list(truth.get_xdata()) == list(range(38)) and witness.get_xdata()[0] == 30
    assert truth.get_ydata() == pytest.approx([1 / (1 + math.exp(-t / 10)) for t in range(38)])
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("round t", "x[j]")
    assert margin.figure.axes[0].lines[0].get_ydata() == pytest.approx(claimed.get_ydata() - truth.get_ydata())


def test_a_claim_that_holds_is_drawn_along_an_orbit_that_moves():
    (plot,) = orbit_plots(outcome_of(claim="next(x[j]) > 0"))
    values = plot.figure.axes[0].lines[0].get_ydata()
    assert values.min() >= 0 and values.max() - values.min() > 1e-4


def test_an_entry_is_drawn_only_where_the_premise_covers_it():
    outcome = outcome_of(claim="is_row[a] == 1 implies next(z[a]) * is_row[a] == next(z[a])")
    (plot,) = orbit_plots(outcome)
    assert_agrees_with_the_evaluator(plot, outcome)


def test_the_page_shows_the_rule_and_no_other_derivation(tmp_path):
    table = {"game": "zero-sum", "rule": MOMENTUM, "claim": "det > 1", "witness": RISING | {"beta": "1/2", "t": 2}}
    claim = tmp_path / "claim.toml"
    claim.write_text(to_toml(from_table(table)), encoding="utf-8")
    verify.report(claim, out=tmp_path / "html")
    page = (tmp_path / "html" / "claim.html").read_text(encoding="utf-8")
    assert page.count("&#x02190;") == 3 and "which starts as" in page and "Its parameter is" in page
    assert "along the orbit of the witness" in page and "Derivation of the Jacobian" not in page
    verify.report(claim, out=tmp_path / "latex", format="latex")
    typeset(tmp_path / "latex" / "claim.tex")
