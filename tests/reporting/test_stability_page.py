"""The page and the figures that show where a rule goes."""

from fractions import Fraction

import numpy as np
import pytest

import verify
from verify.commands import report as command
from verify.dynamics.rules import rule_from
from verify.reporting.stability_page import stability_page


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


@pytest.mark.parametrize(
    ("game", "rule", "eps", "words"),
    [
        (verify.Game.one_population([[-2, 0], [0, -1]]), "mwu", Fraction(10), ["stable cycle of period 3", "Li-Yorke"]),
        (verify.Game.load("matching-pennies"), "ogda", None, ["it pulls play back for ", "sqrt(3)/6"]),
        (verify.Game.load("matching-pennies"), "mirror-prox", None, ["That holds for "]),
    ],
)
def test_the_page_says_where_play_goes_instead(game, rule, eps, words):
    page = repr(stability_page(game, rule_from(rule), eps, is_drawn=False))
    assert all(word in page for word in words)


def test_eigenvalues_are_drawn_where_they_lie():
    figure = verify.plot_stability(verify.stability("rock-paper-scissors", "mwu"))
    dots = figure.axes[1].collections[0]
    real, imaginary = dots.get_offsets().T
    assert np.allclose(real, 1) and np.allclose(abs(imaginary), dots.get_array() / 3**0.5)


def test_a_rule_of_which_no_claim_speaks_gets_the_page_alone(tmp_path):
    (own := tmp_path / "flow.toml").write_text('flow = ["rate(p[a]) = 2 * u[a]"]')
    result = verify.report(game="matching-pennies", rule=own, out=tmp_path / "flow")
    assert "4.2" in result.left_out and not result.claims
    assert "no fixed point is shown to attract play" in (tmp_path / "flow" / "index.html").read_text()
    with pytest.raises(verify.InputError, match="no published claim"):
        verify.report(rule=own, out=tmp_path / "flow")


@pytest.mark.parametrize(
    ("options", "kept", "passed_over"),
    [
        ({"game": "matching-pennies", "rule": "omwu"}, {"omwu-real"}, {"4.2", "ftrl", "C.1-real", "omwu-move"}),
        ({"rule": "tsallis"}, {"ftrl", "ftrl-one-population"}, {"4.1", "4.2", "ftrl-constants"}),
        ({"rule": "discounted-mwu", "parameters": "alpha=1/10"}, {"discounting-and-volume"}, {"4.2", "ftrl"}),
        ({"game": "matching-pennies"}, {"4.1", "4.2", "omwu-real"}, {"4.7", "simplex"}),
    ],
)
def test_a_game_and_a_rule_narrow_the_catalogue(options, kept, passed_over):
    ids = {request.claim.id for request in command._relevant(command.requests([], options))}
    assert kept <= ids and not ids & passed_over
