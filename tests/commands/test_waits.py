"""Long work is refused at once, or says how far it is."""

import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import verify
from verify import Game, InputError
from verify.commands import expand as expanding
from verify.dynamics import gradient
from verify.games.equilibria import supports
from verify.results import Notice


def matrix(n, most=9):
    return np.random.default_rng(n).integers(-most, most + 1, (n, n)).tolist()


def test_a_claim_under_entropy_is_checked_without_loading_sympy():
    code = """import sys, verify
rule = {"memory": ["old[a] = 0"], "update": ["old[a] = old[a] / 2 + u[a]", "p[a] = p[a] + eps * old[a]"]}
own = verify.check({"game": "zero-sum", "rule": rule, "claim": "next(p[a]) == p[a] + eps * next(old[a])"})
print(verify.theorem("4.7").verdict, own.verdict, "sympy" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["proved", "proved", "False"]


@pytest.mark.parametrize(("n", "at"), [(20, None), (400, [Fraction(1, 400)] * 400)])
def test_all_orders_of_a_large_game_must_be_asked_for(n, at):
    with pytest.raises(InputError, match=f"about [0-9]+ seconds.*order={n - 1} to wait"):
        verify.expand(Game.one_population(matrix(n)), at=at)


def test_a_long_expansion_to_a_named_order_is_announced_and_done(monkeypatch):
    game, said = Game.one_population(matrix(5)), []
    whole = verify.expand(game, progress=lambda *report: said.append(report[0]))
    assert not said
    monkeypatch.setattr(expanding, "DEFAULT_SECONDS", 0)
    assert verify.expand(game, order=4, progress=lambda *report: said.append(report[0])) == whole
    assert [type(text) for text in said] == [Notice]


def test_the_first_orders_at_a_point_are_those_of_the_whole_expansion():
    game, at = Game.one_population(matrix(40)), [Fraction(1, 40)] * 40
    assert verify.expand(game, at=at, order=3).coefficients == verify.expand(game, at=at).coefficients[:4]


def test_a_hopeless_search_for_supports_is_refused_before_it_starts():
    said = []
    with pytest.raises(InputError, match="equal payoffs"):
        verify.wsne(Game.coordination(matrix(120, 3)), progress=lambda *report: said.append(report))
    assert not said


def test_a_sample_of_the_supports_changes_no_answer(monkeypatch):
    game, said = Game.coordination(matrix(14, 4)), []
    whole = verify.wsne(game, progress=lambda *report: said.append(report))
    monkeypatch.setattr(supports, "LEAST_SAMPLE", 1)
    assert verify.wsne(game) == whole and said[0][2] > supports.SAMPLED


def test_an_auxiliary_payoff_of_too_many_terms_is_refused(monkeypatch):
    monkeypatch.setattr(gradient, "MAX_AUXILIARY_TERMS", 8)
    with pytest.raises(InputError, match="auxiliary payoff has 9 terms"):
        verify.ogda(polynomial="x*y + x*y^2 + x^2*y^2 + x^2*y^3 + x^3*y^3 + x^3*y")
