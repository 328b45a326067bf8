from fractions import Fraction

import numpy as np
import pytest

from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.games.game import Game
from verify.methods.search import evaluate
from verify.methods.sizes.polynomials import PolynomialFormulas, constant
from verify.methods.sizes.small_sizes import small_sizes

ONE = {"game": "one-population"}


def statement(**table):
    return statements(from_table(table))[0]


@pytest.mark.parametrize("kind", ["one-population", "zero-sum", "bimatrix"])
@pytest.mark.parametrize(
    "text",
    [
        "det",
        "d1 - d2 + d3",
        "c",
        "a_max * x_min",
        "abs(A[1,2] - x[2]) / (1 + eps^2)",
        "sum(A[j,k] * x[j] for j in rows for k in cols if A[j,k] > 0)",
        "sum(sum(J[a,b]^2 for b in actions) for a in actions) * (eps < 1)",
        "sqrt(eps^2 / 4) - (x[1] + 1)^(-2)",
    ],
)
def test_written_out_numbers_equal_the_evaluator(kind, text):
    rng = np.random.default_rng(len(text))
    n, m = (3, 3) if kind == "one-population" else (3, 2)
    A, B = ([[Fraction(int(v), 7) for v in row] for row in rng.integers(-7, 8, (n, m))] for _ in range(2))
    case = {"A": A, "x": [Fraction(1, 6), Fraction(1, 2), Fraction(1, 3)], "eps": Fraction(2, 5)}
    case |= {} if n == m else {"y": [Fraction(3, 5), Fraction(2, 5)]}
    case |= {"B": B} if kind == "bimatrix" else {}
    read = statement(game=kind, claim="0 == 0")
    problem = PolynomialFormulas(read, n, m)
    pins = [
        problem.compare("==", problem.entry(name, *at), constant(value))
        for name, values in case.items()
        for at, value in np.ndenumerate(np.array(values))
    ]
    number, expected = problem.number(read.reader().read(text, False), {}), constant(evaluate(read, case, text))
    assert problem.solve(*pins, problem.compare("==", number, expected))[0] is True
    assert problem.solve(*pins, problem.compare("!=", number, expected))[0] is False


def test_an_identity_is_certified_on_the_listed_sizes():
    found = small_sizes(statement(**ONE, sizes=[2, 4], claim="det == 1 + eps * d1 + eps^2 * d2 + eps^3 * d3"))
    assert found.certified == ((2,), (3,), (4,)) and found.complete


def test_it_finds_the_first_size_at_which_an_identity_fails():
    found = small_sizes(statement(**ONE, sizes=[2, 4], claim="d2 == 0"))
    assert found.certified == ((2,),) and not found.complete
    assert found.judgement.status == "violates" and len(found.judgement.witness["A"]) == 3


def test_all_sizes_are_never_complete():
    assert not small_sizes(statement(**ONE, claim="d1 == d1")).complete


def test_a_size_that_meets_no_hypothesis_is_not_certified():
    assert small_sizes(statement(**ONE, sizes=[2, 3], assume="x_min > 1/3", claim="n == 2")).certified == ((2,),)


def test_a_denominator_is_an_obligation():
    found = small_sizes(statement(**ONE, sizes=[2, 2], claim="A[1,1] / A[1,1] == 1"))
    assert not found.certified and found.judgement.status == "undefined"


def test_what_is_not_decided_is_not_certified():
    found = small_sizes(statement(variables=["a"], claim="exp(a) > a"))
    assert not found.certified and not found.complete and found.stopped


def test_a_solution_that_the_judge_does_not_confirm_is_kept():
    found = small_sizes(statement(variables=["a"], assume="a > 0", claim="a^2 != 2"))
    assert not found.certified and not found.complete and "a = 1.414213562" in found.unconfirmed


def test_bounded_support_is_not_taken_for_granted():
    assert not small_sizes(statement(**ONE, claim="bounded").given(Game.load("figure-2"))).certified
