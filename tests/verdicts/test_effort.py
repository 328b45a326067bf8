"""The budget of work that the methods share."""

import pytest

import verify
from verify.algebra import effort
from verify.verdicts import gathering

QUARTIC = {"variables": ["a[rows]"], "claim": "sum(a[i]^4 - 4 * a[i] for i in rows) >= -3 * n"}


def steps_taken(share):
    done = 0
    with effort.attempt(share):
        for _ in range(1000):
            effort.spend(1)
            done += 1
    return done


def test_attempts_share_what_is_left():
    with effort.allowance(100):
        with effort.uncounted():
            assert steps_taken(0.5) == 1000
        assert [steps_taken(0.5), steps_taken(0.5)] == [50, 25]
        with effort.allowance(10):
            assert steps_taken(1) == 10
        assert [steps_taken(1), steps_taken(1)] == [15, 0]
    assert steps_taken(0.5) == 1000


def test_a_greater_effort_reaches_a_proof_that_the_budget_cut_off(monkeypatch):
    monkeypatch.setattr(gathering, "PROOF", 0.002 * effort.SECOND)
    short = verify.check(QUARTIC, samples=10)
    assert short.verdict == "undecided" and "`effort`" in short.reason
    assert verify.check(QUARTIC, effort=50).verdict == "proved"


@pytest.mark.parametrize("value", [0, -1, 51, "much"])
def test_an_effort_out_of_range_is_refused(value):
    with pytest.raises(verify.InputError, match="effort"):
        verify.check(QUARTIC, effort=value)


def test_work_that_is_not_interrupted_is_missing_afterwards():
    with effort.allowance(100):
        with effort.attempt(0.1), effort.uninterrupted():
            effort.spend(60)
            is_finished = True
        assert is_finished and steps_taken(1) == 40


def test_a_lemma_that_stays_open_leaves_the_search_its_share(tmp_path):
    false = 'game = "normal-form"\nplayers = 3\nclaim = "diff(U[a,b], p[e]) == 0"\n'
    (tmp_path / "lemma.toml").write_text(false)
    (tmp_path / "theorem.toml").write_text(f'{false}[[step]]\nlemma = "lemma.toml"\n')
    assert verify.check(tmp_path / "theorem.toml").verdict == "refuted"
