"""Input past a limit is refused by the command, under a cap on memory and processor time."""

import json
import os
import subprocess
import sys

import pytest

resource = pytest.importorskip("resource")

CLAIM = 'variables = ["a"]\nclaim = "{}"\n'.format
DOUBLING = "\n".join(f'b{k + 1} = "b{k} * b{k}"' for k in range(45))
FILES = {
    "exponent": ("check", "c.toml", CLAIM("a >= 1e999999999")),
    "toml exponent": ("check", "c.toml", 'game = "zero-sum"\nclaim = "c >= 0"\npayoff_bound = 1e999999999'),
    "tower": ("check", "c.toml", CLAIM("a >= 9^9^9^9")),
    "nested powers": ("check", "c.toml", CLAIM("a >= ((((9^64)^64)^64)^64)^64")),
    "brackets": ("check", "c.toml", CLAIM("(" * 10_000 + "a" + ")" * 10_000 + " >= 0")),
    "short brackets": ("check", "c.toml", CLAIM("(" * 1000 + "a" + ")" * 1000 + " >= 0")),
    "toml brackets": ("check", "c.toml", "claim = " + "[" * 10_000 + "]" * 10_000),
    "long file": ("check", "c.toml", CLAIM("a >= a") + "#" * 300_000),
    "doubling definitions": ("check", "c.toml", CLAIM("b45 >= 0") + f'[define]\nb0 = "a"\n{DOUBLING}'),
    "nested derivatives": (
        "check",
        "c.toml",
        'game = "one-population"\nclaim = "' + "diff(" * 40 + "x[j]^9 / (1 + x[j])" + ", p[j])" * 40 + ' >= 0"',
    ),
    "sizes": ("check", "c.toml", CLAIM("a >= a") + "sizes = [2, 1000000000]"),
    "strategies": ("game", "g.nfg", 'NFG 1 R "t" { "a" "b" } { 1000000000 1000000000 } 1 2'),
    "payoff": ("game", "g.json", json.dumps({"A": [["1e999999999"]], "B": [[0]]})),
    "game brackets": ("game", "g.json", "[" * 10_000 + "]" * 10_000),
}
ARGUMENTS = [
    ["expand", "--size", "30", "--as", "one-population"],
    ["theorem", "4.7", "--eps", "1e999999999"],
    ["theorem", "4.7", "--samples", "1000000000000"],
    ["expand", "--size", "2", "--rule", "ftrl:u^(9^9^9^9)"],
    ["simulate", "--game", "figure-2", "--square", "1", "--particles", "1000000000000000"],
]


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))


def assert_refused(arguments, folder):
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "verify", *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, preexec_fn=capped, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr[-500:]
    assert done.stderr.startswith("error: ") and done.stderr.count("\n") == 1 and len(done.stderr) < 400


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit(name, tmp_path):
    command, file, text = FILES[name]
    (tmp_path / file).write_text(text)
    assert_refused([command, file], tmp_path)


@pytest.mark.parametrize("arguments", ARGUMENTS, ids=" ".join)
def test_an_option_past_a_limit(arguments, tmp_path):
    assert_refused(arguments, tmp_path)
