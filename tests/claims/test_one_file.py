"""A new quantity, and a new class of games, is one file with no edit elsewhere."""

import importlib
import os
import subprocess
import sys
from fractions import Fraction

import pytest

import verify
from verify.claims import classes, quantities, vocabulary
from verify.evaluation.judging import judge
from verify.kernel import facts, signature

SPREAD = """
from verify.claims.entry import Entry, Primitive, ValueSampler


class Lottery(ValueSampler):
    name, sets = "lottery", ("actions",)

    def values(self, genes, draft):
        return {"bet": abs(genes) / (1 + abs(genes))}


def _spread(cases):
    payoffs, numbers = cases.array("u"), cases.numbers
    return numbers.sub(numbers.greatest(payoffs), numbers.least(payoffs))


def entries(game):
    yield Entry("purity", "the sum of the squared probabilities", definition="sum(z[a]^2 for a in actions)")
    yield Primitive("spread", "the range of the payoffs", reads=("u",), axioms=("spread >= 0",), value=_spread)
    yield Primitive("bet[a]", "any stake below 1", axioms=("0 <= bet[a] < 1",), sampler=Lottery())
"""
TOURNAMENT = """
from verify.claims.classes.one_population import OnePopulation


class Tournament(OnePopulation):
    name = "tournament"
    axioms = ("A[i,j] == -A[j,i]",)

    def sample(self, raw):
        return {"A": raw["A"] - raw["A"].swapaxes(-2, -1)}


CLASS = Tournament
"""


APART = "GAMEPROOF_TEST_RUNS_APART"


def in_its_own_process(test):
    """Dropping a file in makes new signatures, under which the kernel refuses every theorem that was kept before."""

    def apart(pytestconfig):
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"{__file__}::{test.__name__}"]
        environment = os.environ | {APART: "1"}
        run = subprocess.run(command, cwd=pytestconfig.rootpath, env=environment, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr

    return test if APART in os.environ else apart


@pytest.fixture
def drop_in(tmp_path, monkeypatch):
    def forget():
        for cached in (
            classes.class_names,
            classes.game_class,
            vocabulary.builtin,
            signature.signature_of,
            facts.formula,
        ):
            cached.cache_clear()

    def drop(package, name, source):
        (tmp_path / f"{name}.py").write_text(source)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
        importlib.invalidate_caches()
        forget()

    return drop


@pytest.fixture
def check(tmp_path):
    def checked(kind, claim, **options):
        file = tmp_path / "claim.toml"
        file.write_text(f'game = "{kind}"\nclaim = "{claim}"\n')
        return verify.check(file, **options)

    return checked


@in_its_own_process
def test_a_new_quantity(drop_in, check, tmp_path):
    with pytest.raises(verify.InputError, match="unknown name 'purity'"):
        check("zero-sum", "purity >= 0")
    drop_in(quantities, "spread", SPREAD)
    assert (
        check("zero-sum", "spread >= 0 and purity == sum(x[j]^2 for j in rows) + sum(y[k]^2 for k in cols)").verdict
        == "proved"
    )
    assert check("zero-sum", "spread <= 2").verdict == "tested"

    wide = check("zero-sum", "spread <= 3/2")
    assert wide.verdict == "refuted" and wide.values["spread"] > Fraction(3, 2)

    pure = check("zero-sum", "purity <= 3/2", certificate=tmp_path / "certificate.json")
    assert pure.verdict == "refuted"
    assert sum(entry**2 for entry in (*pure.witness["x"], *pure.witness["y"])) > Fraction(3, 2)
    assert "purity" in (tmp_path / "certificate.json").read_text()
    assert verify.recheck(tmp_path / "certificate.json").exit_status == 0


@in_its_own_process
def test_a_new_quantity_that_a_witness_gives(drop_in, check):
    drop_in(quantities, "spread", SPREAD)
    assert check("zero-sum", "bet[a] * z[a] < 1").verdict == "proved"
    refuted = check("zero-sum", "exp(bet[a]) < 2")
    assert refuted.verdict == "refuted" and 0.69 < max(refuted.witness["bet"]) < 1
    with pytest.raises(verify.InputError, match="does not show that"):
        judge(refuted.statement, {**refuted.witness, "bet": [2, 2, 2, 2]})


@in_its_own_process
def test_a_new_class(drop_in, check):
    with pytest.raises(verify.InputError, match="unknown class"):
        check("tournament", "gap[i,j] == 0")
    drop_in(classes, "tournament", TOURNAMENT)
    proved = check("tournament", "gap[i,j] == 0")
    assert proved.verdict == "proved" and "tournament games" in proved.scope
    assert check("tournament", "c <= 2 * a_max and gap_max <= singular_value[j]").verdict == "tested"
    chosen = check("tournament", "abs(c_row[j] + c_col[j]) <= 1")
    assert chosen.verdict == "undecided" and "several values of c_row" in chosen.reason

    refuted = check("tournament", "A[i,j] <= 1/2")
    A = refuted.witness["A"]
    assert refuted.verdict == "refuted" and A[0][1] == -A[1][0]

    assert check("tournament", "u[a] <= 1", game="rock-paper-scissors").verdict in ("proved", "certified")
    assert check("tournament", "u[a] <= 1", game=[[1, 0], [0, 1]]).verdict == "not-applicable"
