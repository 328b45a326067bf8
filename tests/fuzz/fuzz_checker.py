"""A changed certificate is judged in one line, and no bound that passes contradicts det J at sample points.

pip install atheris && python tests/fuzz/fuzz_checker.py -max_total_time=60 -timeout=20
"""

import copy
import runpy
import sys
from fractions import Fraction
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["verify.checker"]):
    from verify import checker

from verify import Game
from verify.dynamics import series
from verify.dynamics.rules import rule_from

TESTS = runpy.run_path(str(Path(__file__).parents[1] / "certificates" / "test_certificates.py"))
SEEDS = [TESTS["_valid"](name) for name in TESTS["ALL"]]
ODD = [
    None,
    True,
    -1,
    0,
    1,
    2,
    10**40,
    0.5,
    "",
    "0",
    "1",
    "-1",
    "1/2",
    "patch",
    [],
    {},
    [0, 0],
    [0] * 4,
    {"apart": [0, 1]},
]
ODD += ["9" * 4000, "1/" + "9" * 4000, "vertex", "box-tree", "convexity", "zero-sum", "maximum", "minimum"]
WORDS = (
    "det|dh|d1|d9|c|eps|x[1]|A[j, 2]|(|)|+|-|*|/|**|<|==|,|0|1|99|exp(|log(|sqrt(|sum(|min(| for j in rows| if |not "
    "|s|x_min|gap[1, 2]|Q[j, j]|h|abs(| for s in actions| and | or |n + j"
)


def change(certificate, draw):
    parent, key = None, None
    value = certificate
    while isinstance(value, dict | list) and value and (parent is None or draw.ConsumeIntInRange(0, 7)):
        parent, key = value, draw.PickValueInList(list(value if isinstance(value, dict) else range(len(value))))
        value = parent[key]
    match draw.ConsumeIntInRange(0, 7):
        case 0:
            del parent[key]
        case 1:
            parent[key] = copy.deepcopy(draw.PickValueInList(ODD))
        case 2 if isinstance(parent, list):
            parent.insert(draw.ConsumeIntInRange(0, len(parent)), copy.deepcopy(value))
        case 3:
            parent[key] = "".join(draw.PickValueInList(WORDS.split("|")) for _ in range(draw.ConsumeIntInRange(1, 12)))
        case _ if type(value) is int:
            parent[key] += draw.ConsumeIntInRange(-3, 3)
        case _ if isinstance(value, str) and len(value) < 200 and value.lstrip("-").replace("/", "", 1).isdecimal():
            step = Fraction(draw.ConsumeIntInRange(-9, 9), 10 ** draw.ConsumeIntInRange(0, 7))
            parent[key] = str(Fraction(value) + step) if not value.endswith(("/", "/0", "/00")) else value


def confirm(certificate):
    """Against the expansion at a point, which derives det J by another road."""
    table, rule = certificate["game"], rule_from("mwu").ftrl
    game = Game.bimatrix(table["A"], table["B"]) if "B" in table else Game.one_population(table["A"])
    eps, delta, lower, upper = (Fraction(certificate[name]) for name in ("eps", "delta", "lower", "upper"))
    at = tuple(tuple(map(Fraction, x)) for x in certificate["at"])
    corners = [
        tuple(tuple(delta + (1 - n * delta) * (j == k % n) for j in range(n)) for n in game.shape)
        for k in range(max(game.shape))
    ]
    values = [series.at_point(rule, game, point, series.degree(rule, game.shape), eps)[1] for point in (at, *corners)]
    assert lower <= (min if certificate["extremum"] == "minimum" else max)(values) <= upper


def one_input(data):
    draw = atheris.FuzzedDataProvider(data)
    certificate = copy.deepcopy(draw.PickValueInList(SEEDS))
    for _ in range(draw.ConsumeIntInRange(1, 3)):
        change(certificate, draw)
    try:
        words = checker.check(certificate)
    except (checker.Invalid, checker.NotJudged) as fault:
        words = str(fault)
    else:
        if "lower" in certificate and certificate["rule"] == TESTS["MWU"] and len(str(certificate)) < 4000:
            confirm(certificate)
    assert words.isascii() and words.isprintable()


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
