"""A verdict from an experiment is computed from the claim's formulas, and is no stronger than its values."""

import json
import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import verify
from verify.claims.catalogue import builtin_claim
from verify.claims.files import from_table
from verify.commands.theorem import ask
from verify.errors import InputError
from verify.methods.experiments.chains import Runs
from verify.reporting.experiment_plots import plot_experiment

QUICK = {"procedure": "play", "game": "coordination-2x2", "eta": 1, "steps": 200}


def changed(name, old="", new="", **experiment):
    claim = builtin_claim(name)
    texts = {key: tuple(text.replace(old, new) for text in getattr(claim, key)) for key in ("assume", "claim")}
    define = {head: body.replace(old, new) for head, body in claim.define.items()}
    other = replace(claim, **texts, define=define, experiment={**claim.experiment, **experiment})
    assert vars(other) != vars(claim)
    return ask(other)


def own(claim="escape <= 1e-9", variables=("escape",), experiment=QUICK, **keys):
    return from_table({"claim": claim, "variables": list(variables), "experiment": experiment, **keys})


@pytest.mark.parametrize(
    ("name", "old", "new", "experiment"),
    [
        ("wsne-example", "2/3", "3/4", {}),
        ("wsne-example", "components == 3", "components == 2", {}),
        ("ogda-polynomial-games", "", "", {"auxiliary": "x^2/2 - 2*y^2 - x*y"}),
        ("ogda-polynomial-games", "", "", {"point": "0;1"}),
        ("ogda-polynomial-moved", "", "", {"polynomial": "2*x^2 + y^2 + x*y", "point": "0;0"}),
    ],
)
def test_a_wrong_constant_is_refuted_by_exact_values(name, old, new, experiment):
    outcome = changed(name, old, new, **experiment)
    assert outcome.verdict == "refuted" and outcome.witness and outcome.broken and outcome.exit_status == 1


@pytest.mark.parametrize(
    ("name", "old", "new", "experiment"),
    [
        ("ew-coordination-runs", "", "", {"game": "matching-pennies"}),
        ("ew-coordination-lock-in", "share - predicted", "share - 0.93 * predicted", {}),
        ("ew-1-runs", "movement <= 1e-9", "movement <= 1", {"steps": 2000}),
        ("ew-1-corollary-runs", "weakly_stable == 0", "weakly_stable >= 0", {}),
        ("ew-2-runs", "L_high <= 1/1000 or ", "", {"steps": 2000}),
        ("ew-3x3-runs", "", "", {"weights": "1,2,1;1,1,1", "steps": 2000}),
        ("figure-2", "log_det < equilibrium", "log_det > equilibrium", {"grid": 32}),
    ],
)
def test_a_simulation_that_disagrees_refutes_nothing(name, old, new, experiment):
    outcome = changed(name, old, new, **experiment)
    assert outcome.verdict == "undecided" and "refutes nothing" in outcome.reason and outcome.witness is None


def test_a_simulated_hypothesis_keeps_an_exact_conclusion_from_refuting():
    claim = own("diagonal == 0", ["diagonal", "escape"], assume="escape < 1")
    assert ask(claim).verdict == "undecided"
    assert ask(replace(claim, assume=())).verdict == "refuted"


def test_tested_needs_a_thousand_samples_that_meet_the_hypotheses():
    assert ask(own()).verdict == "tested"
    few = ask(own(), samples=500)
    assert few.verdict == "undecided" and few.samples == 512
    vacuous = ask(own(assume="escape > 1"), samples=100)
    assert vacuous.verdict == "undecided" and vacuous.samples == 0 and vacuous.hypotheses[0].holds is None


def test_a_value_that_was_not_decided_confirms_nothing():
    experiment = {"procedure": "weakly-stable", "game": "renault-2x3"}
    assert ask(own("low_1_3 >= 0", ["low_1_3"], experiment)).verdict == "undecided"
    assert ask(own("1 / strict > 0", ["strict"], experiment)).verdict == "undecided"
    assert (
        ask(own("components == 0", ["components"], {**experiment, "game": "matching-pennies"})).verdict == "certified"
    )


def test_the_seed_decides_the_samples():
    claim = own("share > 0", ["share"], {**QUICK, "runs": 1024})
    first, again, other = (ask(claim, seed=seed).quantities["share"] for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(("root", "verdict"), [(18, "refuted"), (19, "tested"), (20, "refuted")])
def test_the_sampled_rates_of_the_polynomial_example_cross_at_the_proved_step(root, verdict):
    experiment = {**builtin_claim("ogda-polynomial-games").experiment, "procedure": "polynomial-rates"}
    claim = f"(auxiliary_rate < rate) == (eta < (8 - sqrt({root})) / 30)"
    assert ask(own(claim, ["eta", "rate", "auxiliary_rate"], {**experiment, "greatest_eta": "1/5"})).verdict == verdict


@pytest.mark.parametrize(
    ("low", "high", "verdict"), [("-1/3", "4/9", "tested"), ("-1/3", "1/2", "refuted"), ("-2/5", "4/9", "refuted")]
)
def test_sampled_orbits_keep_to_the_proved_range_of_the_step_and_to_no_wider_one(low, high, verdict):
    claim = builtin_claim("ogda-2")
    assume = (*claim.assume[:-1], f"eta^2 * mu_min > {low}", f"eta^2 * mu_max < {high}")
    assert ask(replace(claim, variables=(*claim.variables, "mu_min"), assume=assume, witness={})).verdict == verdict


def test_a_given_game_replaces_the_random_ones():
    outcome = verify.theorem("ew-1-corollary-runs", game="matching-pennies")
    assert outcome.verdict == "tested" and "Matching pennies" in outcome.scope and outcome.expected is None
    assert outcome.quantities == {"weakly_stable": 0}
    outside = verify.theorem("ew-1-corollary-runs", game="renault-2x3")
    assert outside.verdict == "not-applicable" and outside.hypotheses[0].holds is False
    assert verify.theorem("ew-coordination-strong-runs", game=[[2, 0], [0, 1]], kind="coordination").verdict == "tested"
    game = verify.Game.bimatrix([[1, 0], [0, 1]], [[1, 0], [0, -16]])
    assert verify.theorem("ogda-2", game=game).witness["B"] == game.B
    assert verify.theorem("ogda-2", game=verify.Game.bimatrix([[1]], [[0]])).verdict == "not-applicable"


def test_a_stored_witness_is_evaluated_and_not_trusted():
    claim = builtin_claim("ogda-2")
    outcome = ask(replace(claim, witness={**claim.witness, "eta": "1/2"}))
    assert outcome.checks[0].result == "it is no counterexample" and outcome.witness["eta"] != Fraction(1, 2)


def test_gain_and_spread_at_a_known_state():
    runs = Runs(verify.Game.load("renault-2x3"), 1, None, 2, 10, 10, 0)
    runs._last = [np.array([[0.5, 0.75], [0.5, 0.25]]), np.array([[0.5, 0], [0.5, 0], [0, 1]])]
    assert runs.gain == pytest.approx([0.5, 0.25]) and runs.spread == pytest.approx([1.5, 0])


@pytest.mark.parametrize(
    ("claim", "options", "message"),
    [
        (own(experiment={"procedure": "os.system"}), {}, "needs a procedure among"),
        (own(experiment={"steps": 10}), {}, "needs a procedure among"),
        (own(experiment={**QUICK, "step": 10}), {}, "unknown key 'step'"),
        (own(experiment={**QUICK, "seed": 10}), {}, "unknown key 'seed'"),
        (own(experiment={**QUICK, "steps": 10**9}), {}, "steps"),
        (own(experiment={**QUICK, "family": []}), {}, "the family"),
        (own("strict >= 0", ["strict"], {"procedure": "weakly-stable"}), {}, "needs the key game"),
        (own("game > 0", ["game"]), {}, "gives no value 'game'"),
        (own("escape < eps"), {}, "no value to eps"),
        (own("escape < n"), {}, "no value to n"),
        (own("all(escape < 1 for i in rows)"), {}, "take no index"),
        (own("converges(escape)"), {}, "limits"),
        (own(game="zero-sum"), {}, "has no game"),
        (own(witness={"escape": 1}), {}, "takes no witness"),
        (own(), {"best": "escape"}, "takes no `rescale`"),
        (own(), {"kind": "zero-sum"}, "needs a game"),
        (builtin_claim("wsne-example"), {"game": "matching-pennies"}, "one example"),
        (builtin_claim("figure-1"), {"game": "matching-pennies"}, "one example"),
        (builtin_claim("ew-regret"), {"game": "matching-pennies"}, "`verify.play"),
        (builtin_claim("ogda-2"), {"game": np.eye(30)}, "at most 12"),
    ],
)
def test_bad_input_is_named(claim, options, message):
    with pytest.raises(InputError, match=message):
        ask(claim, **options)


@pytest.mark.parametrize(
    "name", ["wsne-example", "ogda-2", "ogda-polynomial-moved", "ew-coordination-runs", "figure-2"]
)
def test_an_exported_claim_has_the_same_verdict_and_a_figure(name, tmp_path):
    file = tmp_path / "claim.toml"
    file.write_text(verify.show(name).toml)
    outcome = verify.check(file)
    assert outcome.verdict == builtin_claim(name).expect == json.loads(json.dumps(outcome.to_json()))["verdict"]
    figure = plot_experiment(pickle.loads(pickle.dumps(outcome.details)))
    assert any(axes.lines or axes.collections for axes in figure.get_axes())


def test_a_run_is_followed_further_only_where_the_claim_allows_it():
    def lock_in(claim, **more):
        experiment = {"procedure": "play", "game": "coordination-2x2", "steps": 10, **more}
        return verify.check({"variables": ["escape"], "claim": claim, "experiment": experiment})

    assert lock_in("escape <= 1e-9").verdict == "undecided"
    followed = lock_in("escape <= 1e-9", longest=10_000)
    assert followed.verdict == "tested" and "up to 10,000 stages" in followed.scope
    assert lock_in("escape < 0", longest=10_000).verdict == "undecided"


def test_following_runs_further_does_not_select_those_that_agree():
    experiment = {"procedure": "play", "game": "coordination-2x2", "eta": "1/10", "steps": 100, "longest": 100_000}
    table = {"variables": ["movement"], "assume": "movement >= 0.01", "claim": "movement >= 0.6"}
    assert verify.check({**table, "experiment": experiment}).verdict == "undecided"
