"""Proofs and notation as a reader gets them, on a page and in a notebook alike."""

from fractions import Fraction

import pytest

import verify
from tests.reporting.checks import undefined_symbols
from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import definitions_of
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.exposition.instances import instance
from verify.exposition.notation import Notation
from verify.exposition.rewriting import substituted, tidied, worked_out
from verify.exposition.statements import statement_blocks, symbols
from verify.exposition.typesetting import typeset
from verify.language.parser import parse
from verify.language.printing import to_text
from verify.methods.search import evaluate
from verify.results.blocks import Display, Math, Page, parts_of


def displayed(result):
    return [part.math.latex for part in parts_of(result.explanation()) if isinstance(part, Display)]


def statement_of(**table):
    return statements(from_table(table))[0]


@pytest.mark.parametrize(
    ("text", "meanings", "result"),
    [
        ("a - b * c", {"b": "-eps", "c": "1"}, "a + eps"),
        ("abs(a) + 0 * b", {"a": "-(-(-c))"}, "abs(c)"),
        ("a + b", {"a": "b", "b": "a"}, "b + a"),
        ("sum(a[j] for j in rows)", {"a[i]": "M[i,j]"}, "sum(M[j1,j] for j1 in rows)"),
        ("a[k]", {"a[j]": "sum((j == k) * x[k] for k in rows)"}, "sum((k == k1) * x[k1] for k1 in rows)"),
    ],
)
def test_a_substitution_is_tidy_and_captures_no_index(text, meanings, result):
    assert to_text(tidied(substituted(parse(text), definitions_of(meanings)))) == result


def test_values_are_multiplied_together():
    limit = worked_out(parse("min(delta^2 * s / (16 * n^2), 1 / n)"), {"s": Fraction(2, 3), "n": Fraction(2)})
    assert to_text(limit) == "min(delta^2 / 96, 1/2)"


def test_every_cited_lemma_can_be_read_in_the_names_of_the_claim_that_cites_it():
    for claim in map(builtin_claim, [id for id in paths() if paths()[id].parent.name == "standard"]):
        statement = statements(claim)[0]
        for step in (step for step in claim.steps if step.use and not step.game):
            said = instance(step, statement, claim.abbreviations)
            known = {*statement.own, *(head.name for head, _ in (*claim.abbreviations, *said.definitions))}
            for formula in said.conclusions:
                indices = {index.name for part in formula.walk() for index in part.indices}
                names = {part.name for part in formula.walk() if part.op == "name"} - known - indices
                assert all(map(statement.vocabulary.get, names)), (claim.id, step.use)


def test_a_lemma_is_instantiated_and_the_conclusion_is_not_repeated(tmp_path):
    (tmp_path / "lemma.toml").write_text(
        'variables = ["a", "b"]\nclaim = ["a^2 + b^2 >= 2 * a * b", "a - b <= a + abs(b)"]'
    )
    (tmp_path / "mine.toml").write_text(
        'variables = ["q"]\nclaim = "gain + 1 >= -2 * q"\n[define]\ngain = "q^2"\n'
        '[[step]]\nlemma = "lemma.toml"\nwhere = { a = "1", b = "-q" }'
    )
    outcome = verify.check(tmp_path / "mine.toml")
    assert "1. 1 + gain >= -(2 * q)  [lemma lemma.toml]" in str(outcome) and "1 + q <= 1 + abs(q)" in str(outcome)
    assert displayed(outcome)[2:] == [r"1 + \mathrm{gain} \ge -2\, q", r"1 + q \le 1 + \left|q\right|"]


def test_an_identity_shows_its_common_form_and_a_sum_of_squares_its_squares():
    steps = [
        {"by": "identity", "show": "(a + b)^2 == (a - b)^2 + 4 * a * b"},
        {"by": "squares", "show": "a^2 + 1 >= a"},
    ]
    outcome = verify.check({"variables": ["a", "b"], "claim": "a^2 + 1 >= a", "step": steps})
    assert sorted(displayed(outcome)[2].split(" + ")) == [r"2\, a\, b", "a^{2}", "b^{2}"]
    (identity,) = outcome.steps[1].squares
    assert displayed(outcome)[-1] == typeset(outcome.statement, identity).latex
    assert evaluate(outcome.statement, {"a": 3}, to_text(identity.args[1])) == 7


@pytest.mark.parametrize("game", ["one-population", "zero-sum", "polymatrix"])
@pytest.mark.parametrize("rule", ["mwu", "omwu", "tsallis", "ftrl", "mirror-prox", "ogda", "q-learning"])
def test_every_name_for_users_is_defined_with_all_that_it_uses(game, rule):
    statement = statement_of(game=game, rule=rule, claim="next(z[a]) == z[a]" if rule == "ogda" else "z[a] >= 0")
    named = (statement.vocabulary[name] for name in statement.vocabulary.public())
    blocks = [Display(typeset(statement, each.entry.written_head)) for each in named]
    assert undefined_symbols(Page("", "", [], [*blocks, *symbols(statement, blocks, Notation())])) == set()


def test_the_check_of_notation_misses_no_symbol():
    statement = statement_of(game="one-population", claim="d2 >= s * x_min + kl")
    blocks = statement_blocks(statement)
    *rule, table = symbols(statement, blocks, Notation())
    for k, (label, _) in enumerate(table.rows):
        fewer = type(table)([*table.rows[:k], *table.rows[k + 1 :]], table.style)
        # The update's arrow introduces p.
        assert undefined_symbols(Page("", "", [], [*blocks, *rule, fewer]), statement) or label == [Math("p_{a}")], (
            label
        )


@pytest.mark.parametrize("rule", ["mwu", "omwu-surrogate", "log-barrier"])
def test_the_printed_forms_of_the_coefficients_are_their_values(rule):
    statement = statement_of(game="one-population", rule=rule, claim="d2 >= 0")
    case = {"A": [[1, 0, "1/2"], [0, -1, 1], ["1/3", 0, 0]], "x": ["1/2", "1/3", "1/6"]}
    trace, square = "sum(R[j,j] for j in rows)", "sum(R[j,k] * R[k,j] for j in rows for k in rows)"
    drift = f" + {square} + sum(diff(R[j,j], p[k]) * u[k] for j in rows for k in rows)" * (rule == "omwu-surrogate")
    assert evaluate(statement, case, f"d1 == {trace} and d2 == ({trace}^2 - {square}) / 2{drift}") is True


def test_a_built_in_symbol_gives_way_to_the_claims_own():
    statement = statement_of(game="zero-sum", variables=["sigma", "u"], claim="sigma * u * mates[a,b] <= d1")
    heads = [label[0].latex for label, _ in symbols(statement, statement_blocks(statement), Notation())[-1].rows]
    assert {r"\mathrm{mates}_{ab}", r"\tilde{u}_{a}"} <= set(heads)


def test_the_plain_form_of_a_result_is_its_summary():
    for result in (verify.expand(size=3), verify.list(), verify.Game.named("figure-2"), verify.theorem("4.9")):
        assert repr(result) == str(result)
