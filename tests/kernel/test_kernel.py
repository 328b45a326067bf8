"""Each rule of the kernel, and its normal form, encoding and vocabulary against direct evaluation."""

import random
from fractions import Fraction

import mpmath
import pytest
import sympy
from direct import World, Writer, strategy

from verify.claims.elaboration import elaborate
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.commands.theorem import ask
from verify.dynamics.rules import rule_from
from verify.dynamics.symbols import u
from verify.errors import InputError
from verify.evaluation.judging import evaluate
from verify.games.game import KINDS
from verify.kernel.normal import Normaliser
from verify.kernel.signature import signature_of
from verify.language import tree
from verify.methods.tactics.checking import Library, check_proof
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.solving import Effort

ONE, TWO = {"game": "one-population"}, {"game": "bimatrix"}
ARRAYS = {"variables": ["f[rows]", "g[rows]", "M[rows,rows]", "K"]}
SEQUENCE = {"sequences": ["f"], "variables": ["K"]}


def read(**table):
    return statements(from_table({"claim": "0 == 0", **table}))[0]


def accepts(table, show, **step):
    """Whether the kernel accepts this one step."""
    statement = read(**table, step=[{"show": show, **step}])
    return check_proof(statement, statement.claim.steps).steps[0].checked


def assuming(table, *hypotheses):
    return {**table, "assume": list(hypotheses)}


# Rules

SUM_F, SUM_G = "sum(f[i] for i in rows)", "sum(g[j] for j in rows)"
DET = "det({} for i in rows for j in rows)".format
GROWS = assuming(SEQUENCE, "first(f) == 1", "always(next(f) == 2 * f)")
CONVEX = assuming(ONE, "everywhere(sum(x[j] * A[j,j] for j in rows) >= 0)")

#: The setting, the step, a formula that it shows, and false formulas that it must not.
RULES = [
    (assuming(ARRAYS, "K > 1"), {}, "K^2 > K", ["K^2 > 2 * K", "K >= 2"]),
    (ARRAYS, {}, "K != 0 implies K / K == 1", ["K / K == 1", "0 / K == 0", "sqrt(K)^2 == K", "log(K) == log(K)"]),
    (
        ARRAYS,
        {},
        "min(f[i] for i in rows) <= f[j]",
        ["min(f[i] for i in rows) < f[j]", "max(f[i] for i in rows) <= f[j]"],
    ),
    (
        ARRAYS,
        {},
        "min(f[i] for i in rows if i != 1) >= min(f[j] for j in rows)",
        ["min(f[i] for i in rows if i != 1) <= f[j]", "min(f[i] for i in rows if f[i] > 0) > 0"],
    ),
    (
        assuming(ARRAYS, "any(M[i,j] > 0 for j in rows)", "any(f[j] > 1 for j in rows)"),
        {},
        "any(f[i] > 0 for i in rows)",
        ["any(all(M[i,j] > 0 for i in rows) for j in rows)", "M[i,i] > 0"],
    ),
    (ARRAYS, {}, "i == j implies f[i] == f[j]", ["i != j implies f[i] != f[j]", "f[i] == f[1] or f[i] == f[2]"]),
    (TWO, {}, "z[a] >= x_min", ["z[a] == x_min", "is_row[a] == 1", "n == m"]),
    (ONE, {"by": "identity"}, "sum(H[i,j] for j in rows) == 0", ["H[i,j] == -x[i] * x[j]", "d1 == 0", "d1 >= d1"]),
    (
        ARRAYS,
        {"by": "identity"},
        "sum(M[i,j] - M[j,i] for i in rows for j in rows) == 0",
        ["sum(M[i,j] - M[j,i] for i in rows) == 0", "sum(M[i,j] - M[j,i] for i in rows for j in rows if i < j) == 0"],
    ),
    (
        assuming(ARRAYS, "abs(f[i]) <= g[i]"),
        {"by": "termwise"},
        f"abs({SUM_F}) <= {SUM_G}",
        [f"{SUM_F} < {SUM_G}", f"abs({SUM_G}) <= {SUM_F}", f"{SUM_F} != {SUM_G}", f"{SUM_F} >= 0"],
    ),
    (
        assuming(ARRAYS, "f[i] > 0"),
        {"by": "termwise"},
        f"{SUM_F} > 0",
        [
            "sum(f[i] for i in rows if f[i] > 1) > 0",
            "sum(1 for i in rows) == sum(1 for k in cols)",
            "sum(f[j] for i in rows) == sum(f[j] for j in rows)",
            "sum(f[i] + 1 for i in rows) <= 0",
        ],
    ),
    (
        assuming(ARRAYS, "M[i,j] == f[i]"),
        {"by": "termwise"},
        f"{DET('M[i,j]')} == {DET('f[i]')}",
        [f"{DET('M[i,j]')} < {DET('f[i] + 1')}"],
    ),
    (GROWS, {"by": "induction"}, "f >= t + 1", ["f >= 2", "f <= t + 1", "t == 0"]),
    (assuming(SEQUENCE, "first(f) == 1", "next(f) == f"), {"by": "induction"}, None, ["f == 1"]),
    (assuming(SEQUENCE, "always(f > K)"), {}, "next(f) > K and always(f >= K)", ["next(f) == f", "limit(f) >= K"]),
    (assuming(SEQUENCE, "f > K"), {}, "f >= K", ["always(f > K)", "next(f) > K", "first(f) > K"]),
    (SEQUENCE, {}, "K > 0 implies always(K > 0)", ["f > 0 implies always(f > 0)", "t == 0 implies always(t == 0)"]),
    (ONE, {}, "everywhere(x[j] <= 1)", ["x[1] > 0 implies everywhere(x[1] > 0)", "E(x[1]) == next(E(x[1]))"]),
    (assuming(ONE, "x_min >= delta"), {}, "x[1] >= delta", ["everywhere(x[1] >= delta)"]),
    (CONVEX, {"by": "point", "where": {"x[j]": "(j == 1)"}}, None, ["A[1,1] > 0", "A[1,2] >= 0"]),
    (
        CONVEX,
        {"by": "point", "where": {"x[j]": "(j == 1)"}},
        "everywhere(sum(x[j] * A[j,j] for j in rows) >= 0) implies A[1,1] >= 0",
        ["everywhere(sum(x[j] * A[j,j] for j in rows) >= 0) implies A[2,1] >= 0"],
    ),
    (ONE, {"by": "point", "where": {"x[j]": "2 * (j == 1) - (j == 2)"}}, None, ["not everywhere(x[1] <= 1)"]),
    (ONE, {"by": "point", "where": {"x[j]": "0"}}, None, ["not everywhere(sum(x[j] for j in rows) == 1)"]),
    (
        ARRAYS,
        {"fact": "log-tangent", "where": {"a": "K", "b": "1"}},
        "K > 0 implies log(K) <= K - 1",
        ["log(K) <= K - 1", "K > 0 implies log(K) < K - 1"],
    ),
    (
        ARRAYS,
        {"lemma": "log-monotone", "where": {"a": "f[i]", "b": "g[i]"}},
        "0 < f[i] <= g[i] implies log(f[i]) <= log(g[i])",
        ["0 < f[i] <= g[i] and g[j] > 0 implies log(f[i]) <= log(g[j])"],
    ),
    # A constant of a fact that is given a varying meaning stays outside the fact's quantifiers.
    (
        assuming(SEQUENCE, "converges(f)"),
        {"fact": "limit-order", "where": {"a": "f"}},
        "always(f >= K) and f == K implies limit(f) >= f",
        ["limit(f) >= f"],
    ),
    (
        assuming(ONE, "bounded"),
        {"fact": "triangle", "where": {"K": "max(abs(move[a]) for a in actions)"}},
        None,
        ["next(radius) <= radius + max(abs(move[a]) for a in actions)"],
    ),
    (ARRAYS, {"by": "prose"}, None, ["K == K"]),
]


@pytest.mark.parametrize(("table", "step", "right", "wrong"), RULES, ids=[rule[2] or rule[3][0] for rule in RULES])
def test_a_rule_accepts_the_right_step_and_no_wrong_one(table, step, right, wrong):
    assert right is None or accepts(table, right, **step)
    assert [text for text in wrong if accepts(table, text, **step)] == []


@pytest.mark.parametrize(
    ("table", "step", "message"),
    [
        (ONE, {"lemma": "entropy-gain", "where": {"delta": "x_min"}}, "give the meaning"),
        (ONE, {"fact": "tailor"}, "unknown fact or lemma"),
        (ONE, {"show": "0 == 0", "by": "termwize"}, "did you mean 'termwise'"),
        (ARRAYS, {"fact": "hadamard"}, "of another kind"),
        (TWO, {"fact": "determinant-coefficients"}, "not about bimatrix"),
        (ONE, {"lemma": "4.6", "where": {"eps": "1"}}, "has no variable eps"),
        (ARRAYS, {"show": "K == K", "using": ["later"]}, "no earlier step"),
    ],
)
def test_a_misused_fact_is_refused(table, step, message):
    statement = read(**table, step=[step])
    with pytest.raises(InputError, match=message):
        check_proof(statement, statement.claim.steps)


def test_a_premise_is_an_obligation():
    for hypothesis, met in (("K > 0", True), ("K >= 0", False)):
        statement = read(**assuming(ARRAYS, hypothesis), step=[{"fact": "log-tangent", "where": {"a": "K", "b": "1"}}])
        assert check_proof(statement, statement.claim.steps).complete == met


def proof_among(tables, name):
    claims = {key: from_table({"variables": ["a"], **table}, key) for key, table in tables.items()}
    return Library(claims.__getitem__).proof(statements(claims[name])[0])


def test_a_cycle_is_refused():
    tables = {name: {"claim": "a > 0", "step": [{"lemma": other}]} for name, other in ("pq", "qr", "rp", "ss")}
    for name, circle in (("p", "p uses q uses r uses p"), ("s", "s uses s")):
        with pytest.raises(InputError, match=f"circular: {circle}"):
            proof_among(tables, name)


def test_a_lemma_is_checked_whatever_its_file_expects():
    tables = {name: {"claim": "a > 0", "step": [{"lemma": other}]} for name, other in ("pq", "qr")}
    proof = proof_among(tables | {"r": {"claim": "a > 0", "expect": "proved"}}, "p")
    assert proof.follows and not proof.complete and proof.unproved == ("r",)


def test_prose_caps_the_verdict():
    table = {"variables": ["a"], "claim": "a^2 >= 0"}
    assert ask(from_table(table)).verdict == "proved"
    assert ask(from_table({**table, "step": [{"show": "a^2 >= 0", "by": "prose"}]})).verdict == "tested"


# The normal form and the encoding


def random_texts(kind, seed, write):
    """Those that the reader takes, each with its tree."""
    statement, rng = read(game=kind, payoff_bound="none", variables=Writer.VARIABLES), random.Random(seed)
    free = {name: index._replace(domain=statement.setting.domain(index.domain)) for name, index in Writer.FREE.items()}

    def texts():
        while True:
            reader = statement.reader()
            reader.free = dict(free)
            text = write(Writer(rng), {name: index.domain for name, index in Writer.FREE.items()})
            try:
                yield text, reader.read(text, None)
            except InputError:  # an index was shadowed by one over another set
                continue

    return statement, rng, texts()


def free_indices(expr):
    return [index for index in expr.free if not index.fixed]


@pytest.mark.parametrize("kind", ["one-population", "bimatrix"])
def test_the_normal_form_has_the_value_of_the_expression(kind):
    """One normaliser reads them all, so two different parts that shared a symbol would show."""
    statement, rng, texts = random_texts(kind, 0, lambda writer, scope: writer.number(scope, 3))
    vocabulary, normal, values = statement.vocabulary, Normaliser(signature_of(statement.setting)), set()
    for _ in range(400):
        text, expr = next(texts)
        normal.algebra.work = 0
        poly = normal(elaborate(vocabulary, expr))
        for n, m in ((2, 3), (3, 2)):
            world = World(vocabulary, rng, n, m)
            places = list(world.places(Writer.FREE.values() if kind == "bimatrix" else free_indices(expr)))
            for place in rng.sample(places, min(3, len(places))):
                values.add(value := world.value(expr, place))
                assert world.polynomial(poly, normal, place) == value, text
    assert len(values) > 100


@pytest.mark.parametrize("kind", ["one-population", "bimatrix"])
def test_what_arithmetic_accepts_has_no_counterexample(kind):
    def write(writer, scope):
        """Half of the conclusions are the premise with one change, which are the near misses."""
        premise = writer.formula(scope, 2)
        old, new = writer.rng.choice([("i", "j"), ("all", "any"), ("any", "all"), ("<", ">"), ("min", "max"), "12"])
        near = (
            premise.replace(f"[{old}", f"[{new}", 1) if len(old) == 1 and old != "<" else premise.replace(old, new, 1)
        )
        return f"({premise}) implies ({near if near != premise else writer.formula(scope, 2)})"

    statement, rng, texts = random_texts(kind, 1, write)
    vocabulary = statement.vocabulary
    worlds = [World(vocabulary, rng, rng.randint(2, 3), rng.randint(2, 3)) for _ in range(12)]
    accepted = false = 0
    for _ in range(130):
        text, formula = next(texts)
        context = Context(statement)
        context.effort = Effort(None, 0)
        holds = all(world.value(tree.closure(formula)) for world in worlds)
        false += not holds
        try:
            context.prove(elaborate(vocabulary, tree.closure(formula)))
        except Open:
            continue
        accepted += 1
        assert holds, text
    assert accepted > 25 and false > 25


# The vocabulary

REGULARISERS = ["mwu", "euclidean", "tsallis", "log-barrier", "ftrl:u*log(u) + u^3", "ftrl:exp(u)"]


def random_case(rng, kind, least=0):
    n = rng.randint(2, 3)
    m = n if kind == "one-population" else rng.randint(2, 3)
    A, B = ([[Fraction(rng.randint(-4, 4), 4) for _ in range(m)] for _ in range(n)] for _ in "AB")
    case = {"A": A, "x": strategy(rng, n, least), "eps": Fraction(1, rng.randint(4, 9)), "delta": "1/5", "lam": "1/2"}
    return (
        case
        | ({"y": strategy(rng, m, least)} if kind != "one-population" else {})
        | ({"B": B} if kind == "bimatrix" else {})
    )


def flat(value):
    return [entry for part in value for entry in flat(part)] if isinstance(value, tuple) else [value]


def surely(statement, case, formula):
    """Balls cannot confirm an equation, so its two sides are compared to twelve digits."""
    if formula.is_bind("all") or formula.op == "and":
        return all(surely(statement, case, part) for part in formula.args)
    if formula.op == "==":
        return all(abs(float(gap)) < 1e-12 for gap in flat(evaluate(statement, case, tree.node("-", *formula.args))))
    return all(truth is True for truth in flat(evaluate(statement, case, formula)))


@pytest.mark.parametrize("rule", [*REGULARISERS, "omwu", "omwu-surrogate"])
@pytest.mark.parametrize("kind", KINDS)
def test_axioms_margins_and_signs_hold(kind, rule):
    statement, rng = read(game=kind, rule=rule), random.Random(2)
    vocabulary, general = statement.vocabulary, read(game=kind, rule="ftrl").vocabulary
    laws = []
    for name in ("x_before", "y_before", "x_before_before", "x_min_before"):  # these are made on demand
        vocabulary.get(name)
    for home in (vocabulary, general):  # what is assumed of every regulariser must hold of this one
        for quantity in list(home._shared._quantities.values()):
            laws += quantity.laws
    assert len(laws) > 25
    for t in range(3):
        case = random_case(rng, kind) | {"t": t}
        case |= {f"{name}_star": case[name] for name in "xy" if name in case}
        start = [[Fraction(rng.randint(-9, 9), 100) for _ in case[name]] for name in "xy" if name in case]
        start = start if len(start) > 1 else start[0]
        orbit = {key: value for key, value in case.items() if key not in ("x", "y")} | {"start": start}
        case["density"] = [{"centre": start, "half_width": "1/1000000"}]
        for law in dict.fromkeys(laws):
            if any(name.endswith("_before") for name in vocabulary.reach(law)):
                assert surely(statement, orbit, law), law
            elif "mass" not in vocabulary.reach(law) or rule == "mwu":
                assert surely(statement, case | {"t": t * (rule == "mwu")}, law), law


def choice(h, p):
    """The strategy with h'(x) = p - mu, by Newton's method."""
    slope = sympy.lambdify(u, sympy.diff(h, u), "mpmath")

    def equations(*v):
        return [*(slope(x) - entry + v[-1] for x, entry in zip(v, p, strict=False)), sum(v[:-1]) - 1]

    uniform = mpmath.mpf(1) / len(p)
    return list(mpmath.findroot(equations, [*[uniform] * len(p), -slope(uniform)]))[:-1]


def real(value):
    return mpmath.mpf(value.numerator) / value.denominator


@pytest.mark.parametrize("rule", [*REGULARISERS[:5], "omwu-surrogate"])
@pytest.mark.parametrize("kind", ["one-population", "bimatrix"])
def test_derivatives_match_finite_differences(kind, rule):
    """The choice map is solved here from the regulariser, and the function is evaluated at two nearby points."""
    statement, rng, h = read(game=kind, rule=rule), random.Random(3), rule_from(rule).regulariser.h
    case, names = random_case(rng, kind), "x" if kind == "one-population" else "xy"
    p = [[Fraction(rng.randint(-9, 9), 100) for _ in case[name]] for name in names]
    step, count = Fraction(1, 10**9), sum(map(len, p))

    def at(action, shift):
        moved, offset = dict(case), 0
        for name, own in zip(names, p, strict=True):
            with mpmath.workdps(40):
                x = choice(h, [real(entry + shift * (offset + j == action)) for j, entry in enumerate(own)])
                x = [Fraction(int(entry * 10**30), 10**30) for entry in x[:-1]]
            moved[name], offset = [*x, 1 - sum(x)], offset + len(own)
        return moved

    centre, sides = at(0, 0), [(at(b, step), at(b, -step)) for b in range(count)]
    mixed = "exp(x[1]) * log(1 + y[2]) / sqrt(x[2]) - sum(x[b]^3 * A[b,1] for b in rows if b != 1)"
    for text, derivative in [*((f, f"diff({f}, p[b])") for f in ("z[a]", "d1", mixed)), ("move[a]", "X[a,b]")]:
        slopes = flat(evaluate(statement, centre, f"0 * z[a] + 0 * z[b] + {derivative}"))
        for b, cases in enumerate(sides):
            up, down = (map(middle, flat(evaluate(statement, one, f"0 * z[a] + {text}"))) for one in cases)
            expected = [float((high - low) / (2 * step)) for high, low in zip(up, down, strict=True)]
            assert list(map(float, slopes[b::count])) == pytest.approx(expected, abs=1e-8), text
        assert any(abs(float(slope)) > 1e-5 for slope in slopes) or text == "d1"


def middle(value):
    return value if isinstance(value, Fraction) else (value.lower + value.upper) / 2


def omwu_determinants(U, sizes, start, eps, rounds):
    """det M_t, where M_0 = I and M_t = I + eps (2 R_t - R_(t-1) M_(t-1)^-1). Round 1 starts where round 0 did."""

    def field(p):
        z, H, first = mpmath.zeros(len(p), 1), mpmath.zeros(len(p)), 0
        for size in sizes:
            own, first = range(first, first + size), first + size
            for a in own:
                z[a] = mpmath.exp(p[a]) / sum(mpmath.exp(p[b]) for b in own)
            for a in own:
                for b in own:
                    H[a, b] = z[a] * ((a == b) - z[b])
        return U * z, U * H, z

    p, M = mpmath.matrix(start), mpmath.eye(len(start))
    before = field(p)
    yield mpmath.mpf(1), before[2]
    for _ in range(rounds):
        now = field(p)
        M = mpmath.eye(len(start)) + eps * (2 * now[1] - before[1] * M**-1)
        yield mpmath.det(M), now[2]
        p, before = p + eps * (2 * now[0] - before[0]), now


@pytest.mark.parametrize("kind", KINDS)
def test_d1_and_d2_of_real_omwu_match_the_exact_recursion(kind):
    statement, rng = read(game=kind, rule="omwu"), random.Random(5)
    case = random_case(rng, kind)
    sizes = [len(case[name]) for name in "xy" if name in case]
    start = [Fraction(rng.randint(-9, 9), 10) for _ in range(sum(sizes))]
    game = {name: case[name] for name in "AB" if name in case}
    with mpmath.workdps(60):
        U, eps = (
            mpmath.matrix([list(map(real, row)) for row in evaluate(statement, case, "U[a,b]")]),
            mpmath.mpf("1e-9"),
        )
        for t, (det, z) in enumerate(omwu_determinants(U, sizes, list(map(real, start)), eps, 4)):
            point, entries = {}, [Fraction(int(entry * 10**50), 10**50) for entry in z]
            for name, own in zip("xy", (entries[: sizes[0]], entries[sizes[0] :]), strict=True):
                point |= {name: [*own[:-1], 1 - sum(own[:-1])]} if own else {}
            d1, d2 = (real(evaluate(statement, game | point | {"t": t}, name)) for name in ("d1", "d2"))
            assert abs(det - 1 - eps * d1 - eps**2 * d2) < 100 * eps**3
            assert abs(d2) > 1e-5 or t == 0
        orbit = game | {"start": start if len(sizes) == 1 else [start[: sizes[0]], start[sizes[0] :]], "eps": "1/3"}
        *_, (det, _) = omwu_determinants(U, sizes, list(map(real, start)), mpmath.mpf(1) / 3, 4)
        assert float(evaluate(statement, orbit | {"t": 4}, "det")) == pytest.approx(float(det), abs=1e-12)
