"""The page and the figures that show where a rule goes."""

import numpy as np
import pytest

import verify
from verify.commands import report as command


@pytest.fixture
def written(monkeypatch, tmp_path):
    """A report on a game and a rule, with the catalogue cut to one claim."""
    real = command.requests
    monkeypatch.setattr(command, "requests", lambda _, options: real(["zero-sum-volume"], options | {"kind": None}))

    def write(game, rule, name="stability.html", **options):
        verify.report(game=game, rule=rule, out=tmp_path / "site", samples=10, **options)
        return (tmp_path / "site" / name).read_text()

    return write


def test_the_page_says_for_which_steps_play_converges(written, tmp_path):
    page = written("matching-pennies", "omwu-surrogate")
    assert "For small enough steps, play that starts near the fixed point converges to it." in page
    assert "data:image/png" in page and "The list may be incomplete." in page
    assert 'href="stability.html"' in (tmp_path / "site" / "index.html").read_text()


def test_the_page_in_markdown(written):
    page = written("matching-pennies", "mwu", "stability.md", format="markdown")
    assert "For every step it is **unstable**" in page and "converges" not in page


def test_eigenvalues_are_drawn_where_they_lie():
    figure = verify.plot_stability(verify.stability("rock-paper-scissors", "mwu"))
    dots = figure.axes[1].collections[0]
    real, imaginary = dots.get_offsets().T
    assert np.allclose(real, 1) and np.allclose(abs(imaginary), dots.get_array() / 3**0.5)


def test_a_claim_with_no_meaning_for_the_rule_is_left_out(written, tmp_path):
    result = verify.report(game="matching-pennies", rule="replicator", out=tmp_path / "flow")
    assert result.left_out == ("zero-sum-volume",) and not result.claims
    assert "no fixed point is shown to attract play" in (tmp_path / "flow" / "index.html").read_text()
