"""The released commands, options, import paths, functions and attributes are all still there."""

import inspect
import json
import pkgutil
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import verify

HERE = Path(__file__).parent


def listed(name):
    return [line for line in (HERE / name).read_text(encoding="utf-8").splitlines() if not line.startswith("#")]


@pytest.mark.parametrize("line", listed("options.txt"), ids=lambda line: line.split()[0])
def test_a_command_keeps_its_options(line, run):
    command, *options = line.split()
    assert set(options) <= set(re.findall(r"--[\w-]+", run(f"{command} --help")))


@pytest.mark.parametrize("line", listed("functions.txt"), ids=lambda line: line.partition("(")[0])
def test_a_function_keeps_its_path_and_parameters(line):
    path, _, parameters = line.partition("(")
    in_order, _, by_name = (re.findall(r"\w+", part) for part in parameters.partition("*"))
    signature = inspect.signature(pkgutil.resolve_name(path))
    assert list(signature.parameters)[: len(in_order)] == in_order
    signature.bind(*in_order, **dict.fromkeys(by_name))


def test_the_formulas_of_gradient_methods_keep_their_module():
    assert inspect.ismodule(pkgutil.resolve_name("verify.dynamics.gradient"))


def test_bad_input_is_an_input_error():
    with pytest.raises(verify.InputError):
        verify.Game.load("[[1, 2], [3]]", "zero-sum")


ENSEMBLE = {"square": "1/2", "particles": 16, "steps": 20}
#: The released JSON of a command -> the same in Python, and the attributes that only Python has.
CALLS = {
    "theorem-refuted": (lambda: verify.theorem("4.9"), "details"),
    "check-best": (lambda: verify.check("constant.toml"), ""),
    "show": (lambda: verify.show("4.9", toml=True), ""),
    "game-two-players": (lambda: verify.game("renault-2x3"), ""),
    "expand-symbolic": (lambda: verify.expand(size=2), "to_sympy"),
    "bound": (lambda: verify.bound("figure-2", eps="1/100"), "certificate"),
    "max-step": (lambda: verify.max_step("figure-2"), ""),
    "recheck": (lambda: verify.recheck("certificates/vertex.json"), ""),
    "wsne": (lambda: verify.wsne("renault-2x3"), ""),
    "simulate-orbit": (lambda: verify.simulate("figure-2", start="1,0,0"), "times strategy_path log_det_path save"),
    "simulate-ensemble": (
        lambda: verify.simulate("figure-2", **ENSEMBLE),
        "start state strategies log_det save save_particles",
    ),
    "sweep": (lambda: verify.sweep(["figure-2"], **ENSEMBLE), "save"),
    "play": (lambda: verify.play("coordination-2x2", runs=100, steps=200, eta=1), "paths L_paths"),
    "ogda": (lambda: verify.ogda([[1]], eta="1/5", start="1;0", steps=9), ""),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_result_has_the_fields_of_its_json_as_attributes(name, stored):
    call, extra = CALLS[name]
    fields = json.loads((HERE / "json" / f"{name}.json").read_text(encoding="utf-8"))["output"]
    if name == "expand-symbolic":
        del fields["notes"]  # these were in the JSON alone
    result = call()
    assert [field for field in [*fields, *extra.split(), "_repr_html_"] if not hasattr(result, field)] == []


def test_the_inner_attributes_that_the_notebooks_use():
    game = verify.Game.load("rock-paper-scissors")
    assert game.scaled(Fraction(1, 2)).A[0][1] == game.A[0][1] / 2
    assert verify.ogda([[1]], eta="1/5", start="1;0", steps=9).run.points[0].tolist() == [1, 0]
    outcome = verify.theorem("4.7", game=verify.Game.one_population([[0, 1], [1, 0]]), delta="1/10")
    assert "gap_min >= 0" in [hypothesis.text for hypothesis in outcome.hypotheses if hypothesis.holds is False]


def test_an_outcome_gives_its_certificate_and_its_plot():
    from verify.proving.certifying import certificate_of
    from verify.reporting.experiment_plots import plot_experiment

    assert verify.recheck(certificate_of(verify.theorem("4.9"))).valid
    assert plot_experiment(verify.theorem("wsne-example").details).axes


def test_the_checker_is_one_file_that_runs_on_plain_python(stored):
    Path("checker.py").write_bytes((Path(verify.__file__).parent / "checker.py").read_bytes())
    command = [sys.executable, "-I", "-S", "checker.py", "certificates/vertex.json", "--json"]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["valid"] is True
