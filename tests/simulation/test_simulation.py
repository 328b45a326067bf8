import csv
import json
import math
import os
import subprocess
import sys
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx
from scipy.spatial import KDTree

import verify
from verify import Game, InputError
from verify.simulation import ensembles
from verify.simulation.compiled import loading, machine
from verify.simulation.starts import differences

#: At eps = 4, p_1 - p_2 goes to itself less 4 tanh of its half: three starts reach 0.
FOLDING = Game.one_population([[0, 1], [1, 0]])


def command(*arguments, cwd=None, status=0):
    done = subprocess.run([sys.executable, "-m", "verify", *arguments], capture_output=True, text=True, cwd=cwd)
    assert done.returncode == status, done.stderr
    return done


def neighbour_entropy(points):
    """Kozachenko and Leonenko's estimate, up to a constant that depends on the number of points alone."""
    return points.shape[1] * np.log(KDTree(points).query(points, [4])[0]).mean()


def neighbour_change(run):
    first, last = (neighbour_entropy(differences(rows, run.game.shape)) for rows in (run.start, run.state))
    return last - first


@pytest.mark.parametrize(
    ("figure", "radius", "entropy", "counts", "at_rest"),
    [
        ("figure-1", "0.1", 3.9162787, [4096, 4096, 4096, 3980], 3.9998000),
        ("figure-1", "0.5", 2.9900518, [4076, 2784, 804, 248], 3.9998000),
        ("figure-2", "0.1", 4.1494457, [4096, 4096, 3226, 208], 4.1991969),
        ("figure-2", "0.5", 3.5755637, [1821, 749, 156, 7], 4.1991969),
    ],
)
def test_the_figures_of_the_paper(figure, radius, entropy, counts, at_rest):
    result = verify.reproduce(figure, radius=radius, grid=64)
    assert (result.entropy_change, result.equilibrium_log_det) == approx((entropy, at_rest), abs=6e-8)
    assert list(result.s1_counts.values()) == counts and result.holds
    assert result.step_limit == {"figure-1": Fraction(1, 512), "figure-2": Fraction(1, 12960)}[result.figure]
    assert json.loads(json.dumps(result.to_json()))["observations"][0]["holds"] is True


def test_an_observation_can_fail(monkeypatch):
    monkeypatch.setattr("verify.methods.experiments.reproduction.EPS", Fraction(1, 10**5))
    failed = [seen.name for seen in verify.reproduce("figure-2", grid=9).observations if not seen.holds]
    assert failed == ["step_above_limit"]


@pytest.mark.parametrize(
    ("game", "rule", "beta"),
    [("figure-2", "mwu", None), ("rock-paper-scissors", "omwu", None), ("figure-2", "mwu", "1/5")],
)
def test_entropy_agrees_with_a_nearest_neighbour_estimate(game, rule, beta):
    run = verify.simulate(game, rule, "1/10", 150, gaussian="0.4", particles=20_000, beta=beta)
    assert abs(run.entropy_change) > 0.4 and run.entropy_change == approx(neighbour_change(run), abs=0.02)


def test_a_folding_map_gives_an_upper_bound_and_no_entropy(tmp_path):
    run = verify.simulate(FOLDING, eps=4, steps=1, square=4, particles=20_000)
    assert run.mean_log_det > neighbour_change(run) + 0.3
    assert run.entropy_change is run.entropy_error is run.curve.entropy_change is run.lower_bound is None
    assert "upper bound" in run.notes[0] and "entropy change" not in dict(run.summary().rows)
    run.save(tmp_path / "curve.csv")
    assert "entropy" not in (tmp_path / "curve.csv").read_text()
    assert "upper bound" in verify.plot_entropy(run).axes[0].get_legend_handles_labels()[1][0]
    table = verify.sweep([FOLDING], eps="1,4", steps=1, square=4, particles=100)
    assert [row["entropy_change"] is None for row in table.rows] == [False, True] and "at most" in str(table)


def test_the_statistics_are_those_of_the_particles(monkeypatch):
    monkeypatch.setattr(ensembles, "MOST_NUMBERS_PER_ITEM", 300)
    run = verify.simulate("figure-2", eps="1/10", steps=300, square="1,1/2", particles=1003, delta="1/10", every=10)
    assert run.entropy_change == approx(run.log_det.mean(), rel=1e-13)
    assert run.entropy_error == approx(run.log_det.std(ddof=1) / math.sqrt(1003), rel=1e-10)
    assert 0 < run.mass_in_s1 == (run.strategies.min(axis=1) >= 0.1).mean() < 0.5
    assert run.escape_step == run.curve.step[run.curve.mass_in_s1 < 0.5][0] > 0
    assert np.abs(differences(run.start, (3,))).max(axis=0) == approx([1, 0.5], abs=0.01)
    again = verify.simulate("figure-2", eps="1/10", steps=300, start=run.start, delta="1/10", every=10)
    assert again.log_det == approx(run.log_det, rel=1e-12)


def test_the_sampling_error_is_the_spread_between_seeds():
    runs = [verify.simulate("figure-2", steps=200, gaussian=1, particles=100, seed=seed) for seed in range(200)]
    spread = np.std([run.entropy_change for run in runs])
    assert np.mean([run.entropy_error for run in runs]) == approx(spread, rel=0.15)


@pytest.mark.parametrize("law", ["square", "gaussian"])
@pytest.mark.parametrize(
    ("game", "rule", "eps"),
    [
        ("matching-pennies", "mwu", "2"),
        ("figure-2", "mwu", "1/2"),
        ("rock-paper-scissors", "mwu", "1/2"),
        ("figure-2", "omwu", "1/1000"),
        (Game.coordination([[1, -1, 0], [-1, 1, 0]]), "omwu", "1/2000"),
        (Game.zero_sum([[1, -1, 0], [-1, 1, 0]]), "euclidean", "1/5"),
    ],
)
def test_the_curve_lies_between_its_bounds(game, rule, eps, law):
    curve = verify.simulate(game, rule, eps, 300, particles=500, delta="3/10", **{law: "1/50"}).curve
    assert (curve.lower_bound <= curve.entropy_change).all() and (curve.entropy_change <= curve.ceiling).all()
    assert curve.lower_bound[-1] > 0


def test_the_lower_bound_is_attained_at_the_centre_of_matching_pennies():
    run = verify.simulate("matching-pennies", steps=10, square="1e-9", particles=16, delta="0.499999")
    assert run.lower_bound == approx(run.entropy_change, rel=1e-5)


@pytest.mark.parametrize("options", [{"square": 1}, {"gaussian": 1, "beta": "1/10"}, {"square": 1, "rule": "omwu"}])
def test_results_depend_on_the_seed_alone(options, monkeypatch):
    def run(**more):
        result = verify.simulate("figure-2", steps=50, particles=5000, **options, **more)
        return result.to_json(), result.state.tobytes(), result.log_det.tobytes()

    monkeypatch.setattr(ensembles, "MOST_NUMBERS_PER_ITEM", 1000)
    assert run(seed=0, threads=1) == run(seed=0, threads=2) == run(seed=0, threads=7) != run(seed=1, threads=1)


def test_an_interrupted_run_resumes(tmp_path, monkeypatch):
    def run(**more):
        return verify.simulate("figure-2", **{"steps": 50, "square": 1, "particles": 960, "threads": 1} | more)

    def interrupt(what, done, total):
        if done == 6:
            raise KeyboardInterrupt

    monkeypatch.setattr(ensembles, "MOST_NUMBERS_PER_ITEM", 3 * 96)
    whole, advance, ran, shown = run(), ensembles.advance, [], []
    with pytest.raises(KeyboardInterrupt):
        run(checkpoint=tmp_path, progress=interrupt)
    monkeypatch.setattr(ensembles, "advance", lambda item: ran.append(item.starts.first) or advance(item))
    resumed = run(checkpoint=tmp_path, progress=lambda what, done, total: shown.append((done, total)))
    assert ran == [576, 672, 768, 864] and shown == [(done, 10) for done in range(11)]
    assert resumed.to_json() == whole.to_json() and (resumed.state == whole.state).all()
    for change in ({"seed": 1}, {"eps": "1/50"}, {"steps": 51}, {"rule": "omwu"}, {"square": 2}, {"delta": "1/9"}):
        with pytest.raises(InputError, match="another run"):
            run(checkpoint=tmp_path, **change)


def test_a_new_game_of_the_same_size_needs_no_new_loop(compiled):
    verify.simulate("figure-2", steps=1, square=1, particles=10)
    before = loading._loop.cache_info().misses
    verify.simulate(Game.one_population(np.eye(3)), eps=2, steps=7, gaussian=1, particles=99)
    assert loading._loop.cache_info().misses == before


def test_a_loop_is_read_from_disk_unless_it_is_damaged(compiled, monkeypatch, tmp_path):
    def run():
        loading._loop.cache_clear()
        return verify.simulate("figure-2", steps=1, square=1, particles=10).entropy_change

    translate, texts = machine.machine_code, []
    monkeypatch.setattr(machine, "machine_code", lambda *given: texts.append(given) or translate(*given))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    first = run()
    assert run() == first and len(texts) == 1
    (file,) = tmp_path.rglob("*.loop")
    file.write_bytes(file.read_bytes()[:-9])
    assert run() == run() == first and len(texts) == 2
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(file))  # no folder can be made there
    assert run() == first


@pytest.mark.parametrize("beta", [None, "1/10"])
def test_memory_does_not_grow_with_the_steps(beta, compiled):
    def peak(steps):
        tracemalloc.start()
        verify.simulate("figure-2", steps=steps, square=1, particles=16, beta=beta)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(300_000) < 1.2 * peak(30_000)


def test_a_sweep_is_its_single_runs(tmp_path):
    table = verify.sweep(["figure-2", "matching-pennies"], eps="0.1,0.01", steps=[10, 30], square=1, particles=50)
    single = verify.simulate("matching-pennies", eps="0.1", steps=30, square=1, particles=50)
    assert len(table.rows) == 8 and table.rows[5]["entropy_change"] == single.entropy_change
    table.save(tmp_path / "sweep.npz")
    assert np.load(tmp_path / "sweep.npz")["entropy_change"][5] == single.entropy_change


def test_the_command_exports_and_draws(tmp_path):
    files = ["--out", "a.npz", "--out", "a.csv", "--out-particles", "b.csv"]
    plots = ["--plot", "a.png", "--plot-panels", "b.svg", "--plot-simplex", "c.pdf"]
    options = ["--game", "figure-2", "--square", "0.5", "--particles", "200", "--json"]
    shown = json.loads(command("simulate", *options, *files, *plots, cwd=tmp_path).stdout)
    run = verify.simulate("figure-2", square=0.5, particles=200)
    assert (shown["entropy_change"], shown["mass_in_s1"], shown["delta"]) == (run.entropy_change, run.mass_in_s1, "1/6")
    assert (np.load(tmp_path / "a.npz")["state"] == run.state).all()
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [float(row["entropy_change"]) for row in rows] == run.curve.entropy_change.tolist()
    assert (np.loadtxt(tmp_path / "b.csv", delimiter=",", skiprows=1)[:, -1] == run.log_det).all()
    assert [(tmp_path / name).read_bytes()[:4] for name in plots[1::2]] == [b"\x89PNG", b"<?xm", b"%PDF"]
    assert len(os.listdir(tmp_path)) == 6


def test_an_orbit_exports_and_draws(tmp_path):
    run = verify.simulate("figure-2", steps=20, start="1/2,0,0")
    run.save(tmp_path / "orbit.csv")
    assert np.loadtxt(tmp_path / "orbit.csv", delimiter=",", skiprows=1)[-1, :5].tolist() == [
        20,
        run.log_det,
        *run.state,
    ]
    assert len(verify.plot_simplex(run).axes[0].lines[0].get_xdata()) == 21
    assert verify.plot_entropy(run).axes[0].lines[0].get_ydata()[-1] == run.log_det


def test_the_heat_map_is_a_density():
    run = verify.reproduce("figure-2", grid=16).run
    density = verify.plot_panels(run).axes[2].collections[0].get_array()
    assert np.asarray(density) == approx(np.exp(-run.log_det))  # the initial square has area 1


def test_starts_come_from_a_file(tmp_path):
    starts = np.random.default_rng(0).normal(size=(9, 4))
    np.save(tmp_path / "p.npy", starts)
    np.savetxt(tmp_path / "p.csv", starts, delimiter=",")
    sources = (starts, tmp_path / "p.npy", str(tmp_path / "p.csv"))
    assert len({verify.simulate("matching-pennies", start=start).log_det.tobytes() for start in sources}) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give a start"),
        ({"start": "1,2"}, "needs 3 numbers"),
        ({"start": [[0, 0, math.nan]] * 2}, "finite"),
        ({"start": np.zeros((4, 2))}, "one row of 3"),
        ({"start": "missing.npy"}, "cannot read"),
        ({"square": 1, "gaussian": 1}, "not both"),
        ({"square": 0}, "positive"),
        ({"square": 1, "particles": 10**10}, "limited"),
        ({"square": 1, "grid": 10**5}, "limit"),
        ({"square": 1, "eps": -1}, "positive"),
        ({"square": 1, "eps": "1e40"}, "limited"),
        ({"square": 1, "steps": 1.5}, "whole number"),
        ({"square": 1, "delta": "1/2"}, "above 1/3"),
        ({"square": 1, "threads": 0}, "threads"),
        ({"square": 1, "rule": "ftrl:log(u)"}, "h'' > 0"),
        ({"square": 1, "perturbations": np.zeros((2, 2, 2))}, "shape"),
        ({"start": "0,0,0", "checkpoint": "somewhere"}, "one orbit"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        verify.simulate("figure-2", **options)


def test_a_bad_file_name_is_refused_before_the_run(tmp_path):
    options = ["--game", "figure-2", "--square", "1", "--steps", "1e12", "--out", "a.txt"]
    assert "must end in" in command("simulate", *options, cwd=tmp_path, status=2).stderr
