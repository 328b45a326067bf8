"""The checker accepts what the toolkit writes, and nothing that says more."""

import ast
import copy
import json
import random
import shutil
import subprocess
import sys
from fractions import Fraction
from functools import cache, reduce
from itertools import product
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from flint import fmpq, fmpq_mat, fmpz_mat

import verify
from verify import Game, InputError, checker
from verify.certificates.files import distance_certificate, write_certificate
from verify.games.saving import game_table

MWU = {"scale": "1", "power": "1", "surrogate": "0"}
MIXED = [[-1, "1/2", 0, 1], ["1/3", -1, 1, 0], [1, 0, "-1/2", "1/4"], [0, -1, 1, 1]]


@cache
def _valid(name):
    small = Game.load("rock-paper-scissors").scaled(Fraction(1, 20))
    witness = {
        **{"format": 1, "kind": "witness", "game": game_table(small), "rule": MWU},
        **{"values": {"delta": "1/3", "eps": "1"}, "points": [{"mass": "1", "at": [["1/3"] * 3]}]},
        **{"distance": distance_certificate(small)["distance"], "claim": "d2 >= delta ** 2 * c / 8"},
        "define": {"x_min": "min(x[j] for j in rows)", "zero": "0"},
        "assume": ["x_min >= delta", "d1 == zero", "det == 1 + 1 / 1200"],
    }
    tiny = small.scaled(Fraction(1, 5))
    density = witness | {
        "game": game_table(tiny),
        "distance": distance_certificate(tiny)["distance"],
        "values": {"delta": "33/100", "eps": "1/10000000", "lam": "1"},
        "define": {},
        "assume": ["mass >= lam"],
        "claim": "dh >= lam * log(1 + delta ** 2 * c * eps ** 2 / 16)",
    }
    bounds = {
        "vertex": ("figure-2", {}),
        "vertex-two": (Game.zero_sum(MIXED[:3]), {}),
        "box-tree": (Game.bimatrix(MIXED[:2], MIXED[2:]), {}),
        "faces": (Game.one_population(np.random.default_rng(4).integers(-2, 3, (7, 7)) / 2), {}),
        "maximum": (Game.coordination(MIXED[:2]), {"max": True}),
        "residuals": (Game.coordination(MIXED), {}),
        "convexity": (Game.one_population(np.diag([-3, -4, -5, -4, -3])), {}),
        "surrogate": ("figure-2", {"rule": "omwu-surrogate"}),
        "ratio": (Game.one_population(MIXED), {"rule": "log-barrier"}),
    }
    if name == "bounds":
        return {"format": 1, "kind": "bounds", "parts": [_valid("vertex"), _valid("maximum")]}
    if name in bounds:
        return verify.bound(bounds[name][0], eps="1/4", **bounds[name][1]).certificate
    return {"distance": distance_certificate(Game.zero_sum(MIXED)), "witness": witness, "density": density}[name]


BOUNDS = ["vertex", "vertex-two", "box-tree", "faces", "maximum", "convexity", "surrogate", "ratio", "residuals"]
ALL = [*BOUNDS, "bounds", "distance", "witness", "density"]


def changed(name, path, value):
    certificate = copy.deepcopy(_valid(name))
    parent = reduce(getitem, path[:-1], certificate)
    parent[path[-1]] = value(parent[path[-1]]) if callable(value) else value
    return certificate


def plus(amount):
    return lambda text: str(Fraction(text) + Fraction(amount))


def paths(data, prefix=()):
    for key in data if isinstance(data, dict) else range(min(len(data), 2)) if isinstance(data, list) else ():
        yield (*prefix, key)
        yield from paths(data[key], (*prefix, key))


@pytest.mark.parametrize("name", ALL)
def test_the_copied_checker_runs_without_any_package(name, tmp_path):
    shutil.copy(checker.__file__, tmp_path)
    write_certificate(_valid(name), tmp_path / "c.json")
    done = subprocess.run([sys.executable, "-I", "-S", "checker.py", "c.json"], capture_output=True, cwd=tmp_path)
    assert (done.returncode, done.stdout.decode().strip()) == (0, "valid: " + checker.check(_valid(name)))


@pytest.mark.parametrize(
    ("text", "status"), [('{"format": 1}', 1), ("[]", 1), ("{", 2), ("[" * 10**5, 2)], ids=lambda case: str(case)[:12]
)
def test_the_checkers_exit_status(text, status, tmp_path):
    (tmp_path / "c.json").write_text(text)
    done = subprocess.run([sys.executable, checker.__file__, tmp_path / "c.json", "--json"], capture_output=True)
    assert done.returncode == status and b"Traceback" not in done.stderr
    assert json.loads(done.stdout)["valid"] is False if status == 1 else not done.stdout


def test_the_checker_imports_the_standard_library_alone():
    nodes = list(ast.walk(ast.parse(Path(checker.__file__).read_text())))
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    names |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {name.partition(".")[0] for name in names} <= sys.stdlib_module_names


@pytest.mark.parametrize("name", BOUNDS)
@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["lower"], plus("2e-6")),
        (["upper"], plus("-2e-6")),
        (["eps"], plus("1/10")),
        (["eps"], plus("-1/10")),
        (["eps"], "-1/4"),
        (["delta"], "1/2"),
        (["delta"], "-1/10"),
        (["extremum"], lambda old: "maximum" if old == "minimum" else "minimum"),
        (["kind"], lambda old: "box-tree" if old == "vertex" else "vertex"),
        (["kind"], lambda old: "box-tree" if old == "convexity" else "convexity"),
        (["lemma"], lambda old: "convexity" if old == "vertex-rule" else "vertex-rule"),
        (["format"], 0),
        (["format"], True),
        (["at", 0, 0], plus("1/100")),
        (["at", 0], lambda x: ["1"] + ["0"] * (len(x) - 1)),
        (["game", "A", 0, 0], plus(1)),
        (["game", "A", 1], lambda row: row[:-1]),
        (["game", "kind"], lambda old: "zero-sum" if old != "zero-sum" else "coordination"),
        (["rule", "scale"], "2"),
        (["rule", "power"], plus(1)),
        (["rule", "power"], "3/2"),
        (["evidence"], lambda old: old | {"note": "1"}),
    ],
)
def test_a_tampered_bound_is_rejected(name, path, value):
    assert not verify.recheck(changed(name, path, value)).valid


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        *((name, ["delta"], "1/100") for name in ("vertex", "vertex-two", "box-tree", "maximum", "ratio")),
        *((name, ["rule", "surrogate"], lambda old: str(1 - int(old))) for name in BOUNDS if name != "faces"),
        ("vertex-two", ["game", "B", 2, 1], plus("1/1000")),
        ("box-tree", ["game", "B", 0, 0], plus(1)),
        ("box-tree", ["evidence", "tree"], lambda tree: tree[:-1]),
        ("box-tree", ["evidence", "tree"], lambda tree: tree[1:]),
        ("box-tree", ["evidence", "tree"], lambda tree: [*tree, [0] * 4]),
        ("box-tree", ["evidence", "tree"], []),
        ("box-tree", ["evidence", "tree"], [[0] * 4]),
        ("box-tree", ["evidence", "tree"], ["patch"]),
        ("box-tree", ["evidence", "tree"], [0] * 500),
        ("box-tree", ["evidence", "tree"], lambda tree: [[0] * 4 if isinstance(e, list) else e for e in tree]),
        ("box-tree", ["evidence", "tree"], lambda tree: [e[:1] if isinstance(e, list) else e for e in tree]),
        ("box-tree", ["evidence", "tree", 0], -1),
        ("box-tree", ["evidence", "tree", -1], [float("inf"), 0, float("nan"), 0]),
        ("box-tree", ["evidence", "unit"], lambda old: "-" + old),
        ("box-tree", ["evidence", "unit"], lambda old: str(Fraction(old) * 2)),
        *(
            ("faces", ["evidence", "tree", 0, "apart"], change)
            for change in (
                lambda old: old[:1],
                lambda old: [old[0], min({*range(7)} - {*old})],
                lambda old: [*old, old[0]],
                lambda old: [old[0] - 7, *old[1:]],
                list(range(7)),
            )
        ),
        ("faces", ["evidence", "tree"], lambda tree: [0, *tree, *tree]),
        ("residuals", ["evidence"], lambda old: {key: old[key] for key in ("unit", "tree")}),
        ("residuals", ["evidence", "residuals"], [[0] * 4] * 4),
        ("residuals", ["evidence", "tree"], lambda tree: [{"apart": [0, 1]}, tree[-1], tree[-1]]),
        ("residuals", ["evidence", "tree"], lambda tree: [[0] * 16 if isinstance(e, list) else e for e in tree]),
        ("faces", ["evidence"], lambda old: old | {"residuals": [[0] * 7] * 7}),
        ("ratio", ["evidence", "level"], plus("1/100")),
        ("ratio", ["evidence", "level"], plus("-1/100")),
        ("convexity", ["evidence", "patch", "low", 0], "1/100"),
        ("convexity", ["evidence", "patch", "low"], ["-9"] * 5),
        ("convexity", ["evidence", "patch", "high", 0], "9/10"),
        ("convexity", ["evidence", "patch", "at"], ["1", "0", "0", "0", "0"]),
        ("convexity", ["evidence", "patch", "at", 0], plus("1/1000")),
        ("convexity", ["evidence", "patch", "bend", 0], "-1/1000"),
        ("convexity", ["evidence", "patch", "bend", 0], "1"),
        ("distance", ["distance", "c"], plus("1/100")),
        ("distance", ["distance", "c"], plus("-1/100")),
        ("distance", ["distance", "row", 0], plus(9)),
        ("distance", ["distance", "col", 0], plus(9)),
        ("distance", ["distance", "cycle"], []),
        ("distance", ["distance", "cycle"], lambda cycle: cycle[1:]),
        ("distance", ["distance", "cycle", 0, 0], lambda j: j - 4),
        ("distance", ["game", "A", 0, 0], plus(9)),
        ("witness", ["claim"], "d2 >= 3 * delta ** 2 * c ** 2 / 4"),
        ("witness", ["claim"], "1 / d1 > 0"),
        ("witness", ["claim"], "exp(log(3)) != 3"),
        ("witness", ["claim"], "exp(log(3)) == 3"),
        ("witness", ["claim"], "(exp(log(3)) - 3) ** 2 > 0"),
        ("witness", ["claim"], "A[0, 1] > 5"),
        ("witness", ["claim"], "__import__('os').getcwd() == 1"),
        ("witness", ["claim"], "0.5 > 1"),
        ("witness", ["assume", 0], "x[1] > delta"),
        ("witness", ["values", "delta"], "1/2"),
        ("witness", ["values", "eps"], "2"),
        ("witness", ["values"], lambda old: old | {"c": "9"}),
        ("witness", ["values"], lambda old: old | {"d2": "0"}),
        ("witness", ["points", 0, "at", 0], ["1/2", "1/4", "1/4"]),
        ("witness", ["points", 0, "mass"], "1/2"),
        ("witness", ["distance", "c"], "1"),
        ("witness", ["distance"], None),
        ("witness", ["game", "A", 0, 0], "1"),
        ("witness", ["rule", "surrogate"], "1"),
        ("witness", ["define", "x_min"], "min(x[j] for j in rows) / 2"),
        ("witness", ["define", "x_min"], "x_min"),
        *(("witness", ["define"], lambda old, k=k: old | {k: "0"}) for k in ("d2", "n", "delta", "x_min[j]", "rows")),
        ("witness", ["values"], lambda old: old | {"n": "2"}),
        ("witness", ["claim"], "x[3 / 2] > 1"),
        ("witness", ["claim"], "x[sqrt(2) ** 2] > 1"),
        ("witness", ["claim"], "d1 != 0 or 1 / d1 > 0"),
        ("witness", ["claim"], "d1 == 0 and exp(log(3)) == 3"),
        ("witness", ["game"], None),
        ("witness", ["rule"], None),
        ("witness", ["kind"], "distance"),
        ("bounds", ["parts", 1, "upper"], plus("-2e-6")),
        ("bounds", ["parts", 0], lambda _: _valid("bounds")),
        ("bounds", ["parts"], []),
        ("density", ["values", "lam"], "11/10"),
        ("density", ["points"], []),
        ("density", ["values", "delta"], "1/3"),
        ("density", ["points", 0, "at", 0], ["9/10", "1/20", "1/20"]),
        ("density", ["claim"], "dh >= 0"),
        ("density", ["claim"], "dh != log(det)"),
    ],
)
def test_tampered_evidence_is_rejected(name, path, value):
    assert verify.recheck(_valid(name)).valid and not verify.recheck(changed(name, path, value)).valid


@pytest.mark.parametrize("name", ALL)
def test_every_field_is_needed_and_typed(name):
    for path in paths(_valid(name)):
        if path[0] == "assume" or "apart" in path[:-1]:
            continue  # fewer hypotheses make another true statement, and a larger face may have the same bound
        without = copy.deepcopy(_valid(name))
        del reduce(getitem, path[:-1], without)[path[-1]]
        assert verify.recheck(without).valid == (path == ("define", "x_min")), path  # the checker derives that name
        for certificate in (changed(name, path, value) for value in (1.5, "1/0", {"x": []})):
            assert not verify.recheck(certificate).valid, path


def test_the_vertex_rule_is_refused_where_it_is_false():
    forged = changed("vertex", ["game", "A"], [["-1", "0", "0"], ["0", "-1", "0"], ["0", "0", "-1"]])
    forged |= {"at": [["2/3", "1/6", "1/6"]], "lower": "1009/1152", "upper": "1"}
    assert verify.recheck(forged).message == "the vertex rule does not apply"


def test_faces_are_refused_where_the_minimum_lies_between_them():
    # det J is 1 - eps x1 x2 - ... here, so every face misses the minimum at the centre.
    forged = verify.bound(Game.one_population(-np.eye(3)), eps="1/10", simplex=True).certificate
    forged |= {"kind": "box-tree", "lemma": "corner-bound", "lower": "0"}
    forged["evidence"] = {"unit": "1/1000000", "tree": [{"apart": [0, 1]}, [0, 0], [0, 0]]}
    assert "concave" in verify.recheck(forged).message
    forged["evidence"]["tree"] = [[0, 0]]
    assert verify.recheck(forged).valid


@pytest.mark.parametrize("tree", [[{"apart": [0, 1]}, {"apart": [1, 2]}, [0, 0]], [{"apart": [0, 1, 2]}, [0, 0]]])
def test_no_face_is_a_single_point(tree):
    """Such a face would pass for the rim of a box, and its value would never be looked at."""
    F = checker.bernstein({(1, 1, 0): 1, (1, 0, 1): 1, (0, 1, 1): 1, (1, 0, 0): -1})
    with pytest.raises(checker.Invalid, match="ill-formed"):
        checker.tree_bound(F, [range(3)], Fraction(1, 1000), tree)


@pytest.mark.parametrize("degree", [1, 2])
def test_no_multipliers_prove_more_than_the_minimum(degree):
    draw, refused = random.Random(degree), 0
    for _ in range(200):
        terms = {key: draw.randint(-9, 9) for key in product(range(degree + 1), repeat=2)}
        values = (
            sum(c * t**i * (1 - t) ** j for (i, j), c in terms.items()) for t in (Fraction(k, 8) for k in range(9))
        )
        leaves = [[draw.randint(-900, 900), draw.choice([0, 300, 3000, -300, -3000])] for _ in "ab"]
        try:
            (least,) = checker.tree_bound(checker.bernstein(terms), [range(2)], Fraction(1, 100), [0, *leaves])
            assert least <= min(values)
        except checker.Invalid:
            refused += 1
            assert any(nu < 0 or (nu and degree > 1) for _, nu in leaves)
    assert 0 < refused < 200


@pytest.mark.parametrize("delta", [Fraction(0), Fraction(1, 7)])
@pytest.mark.parametrize("shape", [(2, 3), (3, 2), (3, 3)])
def test_a_leaf_of_residuals_is_the_least_value_of_its_two_parts(shape, delta):
    """Against all points of a grid that holds the vertices, for any matrix, box, plane and offsets."""
    draw, (n, m) = np.random.default_rng(shape), shape
    players, quarter = [range(n), range(n, n + m)], checker.GRID // 4
    for _ in range(12):
        C, leaf = draw.integers(-900, 900, shape).astype(object), draw.integers(-900, 900, 2 * (n + m)).astype(object)
        leaf[: n + m] *= 500
        residuals = checker.Residuals(C.tolist(), delta, players)
        F = residuals.added_to(checker.Bernstein([0] * 2 ** (n + m), 1, (1,) * (n + m)), Fraction(1))
        box = checker.unit_box(F, Fraction(1))
        for axis in draw.permutation(2 * list(range(n + m)))[:4].tolist():
            halves = [half for half in box.halved(axis) if half.meets(players)]
            box = halves[draw.integers(len(halves))]
        sides = [range(low, low + width + 1, quarter) for low, width in zip(box.low, box.width, strict=True)]
        simplices = ([t for t in product(*sides[own.start : own.stop]) if sum(t) == checker.GRID] for own in players)
        rises, r, c = leaf[: n + m], leaf[n + m : -m, None], leaf[-m:]
        tilted, minus_V = [], []
        for point in product(*simplices):
            x, y = (delta + (1 - len(t) * delta) * np.array(t, dtype=object) * Fraction(1, checker.GRID) for t in point)
            shares = [
                Fraction(t - low, width) for t, low, width in zip(sum(point, ()), box.low, box.width, strict=True)
            ]
            tilted.append(rises @ shares - x @ (C - r - c) ** 2 @ y)
            minus_V.append(-x @ (C - (C @ y)[:, None] - x @ C + x @ C @ y) ** 2 @ y)
        slopes = [rise * checker.GRID // width for rise, width in zip(rises, box.width, strict=True)]
        assert residuals.least_on_simplices(box, slopes, leaf[n + m :].tolist()) == min(tilted) // 1
        assert residuals.least(box, leaf.tolist()) <= 0  # F is 0
        assert residuals.least_on_simplices(box, [0] * (n + m), leaf[n + m :].tolist()) <= min(minus_V)


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    (tmp_path / "c.json").write_text(json.dumps(_valid("vertex")).ljust(checker.MAX_BYTES + 1))
    with pytest.raises(InputError, match="32 MB"):
        verify.recheck(tmp_path / "c.json")


@pytest.mark.parametrize("seed", range(40))
def test_no_patch_proves_more_than_the_minimum(seed):
    draw, n = random.Random(seed), 5
    game = Game.one_population([[Fraction(draw.randint(-3, 3), 6) - (j == k) for k in range(n)] for j in range(n)])
    found = verify.bound(game, eps=Fraction(draw.randint(1, 8), 4), simplex=True)
    f = checker.Map(game.A, (), found.eps, 1, Fraction(0), [range(n)])
    for bend in (Fraction(2**k - 1, 16) for k in range(20)):
        try:
            proved = f.convex_bound(Fraction(0), 1, [0] * n, [1] * n, [Fraction(1, n)] * n, [bend] * n)
        except checker.Invalid:
            continue
        assert proved <= found.upper
        return
    pytest.fail("a large enough bend makes any polynomial convex")


@pytest.mark.parametrize(
    "certificate",
    [
        lambda: changed("vertex", ["format"], 2),
        lambda: changed("witness", ["claim"], "9 ** 9 ** 9 < 0"),
        lambda: (
            changed("vertex", ["game", "A"], [[f"1/{10**3999 + 3 * j + k}" for k in range(3)] for j in range(3)])
            | {"kind": "box-tree", "lemma": "corner-bound", "rule": MWU | {"surrogate": "1"}}
        ),
        lambda: (
            changed("convexity", ["game", "A"], [["0"] * 40] * 40)
            | {"at": [["1/40"] * 40], "delta": "0", "upper": "1", "kind": "box-tree", "lemma": "corner-bound"}
            | {"evidence": {"unit": "1", "tree": [[0, 0]]}}
        ),
    ],
)
def test_what_is_past_a_limit_is_refused_and_not_judged(certificate):
    with pytest.raises(InputError):
        verify.recheck(certificate())


def test_a_bound_names_its_game_and_rule_as_they_were_read():
    certificate = changed("maximum", ["game", "A", 0, 1], "2/4") | {"eps": "025/100"}
    words = verify.recheck(certificate).message
    assert "MWU in this 2x4 coordination game, A = [[-1, 1/2, 0, 1], [1/3, -1, 1, 0]], at eps = 1/4," in words


def test_a_constant_sum_game_is_never_called_zero_sum():
    certificate = verify.bound(Game.bimatrix([[1, 0], [0, 1]], [[0, 1], [1, 0]]), eps="1/10").certificate
    assert certificate["game"]["kind"] == "bimatrix" and verify.recheck(certificate).valid
    certificate["game"]["kind"] = "zero-sum"  # as version 0.1.0 wrote it
    words = verify.recheck(certificate).message
    assert "constant-sum game, A = [[1, 0], [0, 1]] and B = [[0, 1], [1, 0]]" in words and "zero-sum" not in words


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("vertex", '"eps":', '"eps": "1000", "eps":'),
        ("vertex", '"A":', '"A": [], "A":'),
        ("witness", '"delta":', '"delta": "1/2", "\\u0064elta":'),
        ("density", '"distance": {', '"distance": 1' + "0" * 60 + ', "distance": {'),
    ],
)
def test_a_file_that_reads_two_ways_is_invalid(name, old, new, tmp_path):
    (tmp_path / "c.json").write_text(json.dumps(_valid(name)).replace(old, new, 1))
    assert "twice" in verify.recheck(tmp_path / "c.json").message


def test_a_long_integer_is_not_read_as_null(tmp_path):
    certificate = _valid("witness") | {"claim": "d2 < 0", "distance": None}
    assert verify.recheck(certificate).valid
    (tmp_path / "c.json").write_text(json.dumps(certificate | {"distance": 10**60}))
    assert not verify.recheck(tmp_path / "c.json").valid


def _monotone(draw):
    """A game for the vertex rule. Entries of -1, 0 and 1 make ties, and a tiny nudge makes near ties."""
    n, m, top = draw.randint(2, 5), draw.randint(2, 5), draw.choice([1, 1, 99])
    nudge = Fraction(1, 10 ** draw.choice([3, 15, 17, 30]))

    def matrix(columns):
        entries = [draw.randint(-top, top) + nudge * draw.randint(0, 1) for _ in range(n * columns)]
        return np.array(entries).reshape(n, columns)

    if draw.random() < 0.5:
        A = matrix(m)
        return A.tolist(), (3 - A).tolist(), [range(n), range(n, n + m)]
    skew, root = matrix(n), matrix(draw.randint(1, n))
    return (skew - skew.T + root @ root.T).tolist(), [], [range(n)]


@pytest.mark.parametrize("seed", range(60))
def test_the_vertex_rule_finds_the_least_vertex(seed):
    draw = random.Random(seed)
    A, B, players = _monotone(draw)
    f = checker.Map(A, B, Fraction(10) ** draw.choice([-20, -3, -1, 0, 3, 9]), 1, Fraction(0), players)
    delta = Fraction(1, draw.randint(5, 12))
    values = {}
    for actions in product(*players):
        x = [1 - (len(own) - 1) * delta if j in actions else delta for own in players for j in own]
        H = np.diag(x) - np.outer(x, x) * np.array([[j in own for j in range(f.size)] for own in f.owners()])
        J = np.eye(f.size, dtype=int) + f.eps * np.array(f.payoffs()) @ H
        values[actions] = Fraction(str(fmpq_mat([[fmpq(*e.as_integer_ratio()) for e in row] for row in J]).det()))
        assert f.det(x) == values[actions]
    least = min(values.values())
    assert {actions for actions in values if values[actions] == least} <= set(checker.contenders(f, delta, [*values]))
    assert checker.least_by_cramer(f, delta, [*values]) == least == checker.least_vertex(f, delta, f.det, [])
    some = draw.sample([*values], 2)
    assert checker.least_by_cramer(f, delta, some) == min(map(values.get, some))


def test_a_generic_game_has_one_contender():
    game = Game.zero_sum(np.random.default_rng(0).integers(-400, 400, (12, 15)))
    f = checker.Map(game.A, game.B, Fraction(1, 10**4), 1, Fraction(0), [range(12), range(12, 27)])
    assert len(checker.contenders(f, Fraction(1, 30), [*product(*f.players)])) == 1


def test_a_game_whose_common_denominator_is_too_long_is_still_checked():
    A = [[Fraction(j + k, 10**1000 + 5 * j + k) for k in range(5)] for j in range(5)]
    f = checker.Map(A, (-np.array(A)).tolist(), Fraction(1), 1, Fraction(0), [range(5), range(5, 10)])
    assert len(checker.contenders(f, Fraction(1, 10), [*product(*f.players)])) == 25


def test_determinants_are_exact_where_minors_share_factors():
    draw = np.random.default_rng(0)
    for size in [*range(1, 8)] * 60:
        left, right = draw.integers(-2, 3, (2, size, size))
        rows = (left * draw.choice([1, 2, 3, 4, 8, 12, 27], size) @ right * draw.choice([1, 1, 2, 6], size)).tolist()
        assert checker.determinant(rows) == fmpz_mat(rows).det()
