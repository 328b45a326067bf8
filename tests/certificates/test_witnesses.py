"""A witness refutes the statement that the checker prints, with every built-in name in its true meaning."""

import random
from dataclasses import replace
from fractions import Fraction

import pytest

import verify
from verify import InputError, checker
from verify.certificates.witnesses import witness_certificate
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.evaluation.judging import SATISFIES, VIOLATES, evaluate, judge

MWU = {"scale": "1", "power": "1", "surrogate": "0"}
#: The gap is -3, and at the point u = (3/2, 1/4).
ONE = {"kind": "one-population", "A": [["0", "2"], ["1", "0"]]}
TWO = {"kind": "zero-sum", "A": [["1", "0", "2"], ["0", "1", "1"]], "B": [["-1", "0", "-2"], ["0", "-1", "-1"]]}
AT = {"one-population": [["1/4", "3/4"]], "zero-sum": [["1/4", "3/4"], ["1/2", "1/3", "1/6"]]}
A_MAX = {"a_max": "max((max(A[j, k], -A[j, k]) for j in rows for k in cols))"}
BOX = {"centre": ["1", "-2"], "half_width": "1/2"}


def witness(claim, game=ONE, **fields):
    points = [{"mass": "1", "at": AT[game["kind"]]}] if game else []
    setting = {"game": game, "rule": game and MWU, "points": points, "distance": None}
    return {"format": 1, "kind": "witness", "claim": claim, "assume": [], "define": {}, "values": {}} | setting | fields


def fault(certificate):
    with pytest.raises(checker.Invalid) as caught:
        checker.check(certificate)
    return str(caught.value)


@pytest.mark.parametrize(
    ("certificate", "cause"),
    [
        # Games, sizes and parameters that no claim speaks of
        (witness("A[1, 1] + B[1, 1] == 0", TWO | {"B": [["4", "5", "3"], ["5", "4", "4"]]}), "not zero-sum"),
        (witness("1 > 2", TWO | {"B": TWO["A"]}), "not zero-sum"),
        (witness("1 > 2") | {"game": TWO | {"kind": "coordination"}}, "not a coordination game"),
        (witness("n >= 2", ONE | {"A": [["1"]]}, points=[]), "at least 2"),
        (witness("sum(1 for a in actions) == n"), "not shown to be False"),
        (witness("n >= 2", None, values={"n": "1"}), "n must be"),
        (witness("sum(1 for j in rows) == n", None, values={"n": "5/2"}), "n must be"),
        (witness("any(1 == 1 for j in rows)", None), "no set rows"),
        (witness("m == n", values={"m": "3"}), "the game gives"),
        (witness("eps > 0", None, values={"eps": "0"}), "eps must be"),
        (witness("eps > 0", values={"eps": "-1"}), "eps must be"),
        (witness("eps > 0", None, define={"eps": "-1"}), "no definition"),
        (witness("delta > 0", values={"delta": "0"}), "delta must be"),
        (witness("lam <= 1", None, values={"lam": "2"}), "lam must be"),
        (witness("t == 0 or t >= 1", None, values={"t": "1/2"}), "t must be"),
        (witness("x_min >= 0", points=[{"mass": "1", "at": [["-1", "2"]]}]), "not a mixed strategy"),
        (witness("h > 9", values=BOX | {"t": "3"}, points=[]), "round 0"),
        (witness("radius > 0", values=BOX | {"half_width": "-9"}, points=[]), "half_width"),
        (witness("radius > 9", values=BOX | {"centre": ["1"]}, points=[]), "each action"),
        (witness("mass == 0 or h > 9", values=BOX | {"delta": "1/9"}), "beside points"),
        # Built-in names in another meaning
        (witness("s >= 0", values={"s": "-1"}), "another meaning"),
        (witness("s >= 0", values={"s": "-1"}, define=A_MAX), "another meaning"),
        (witness("s >= 0", define=A_MAX | {"s": "-1"}), "another meaning"),
        (witness("s >= 0", define={"s": "gap_max / 2"}), "another meaning"),
        (witness("gap_min <= gap_max", define=A_MAX | {"gap_min": "gap_max + 1"}), "another meaning"),
        (witness("gap[1, 1] == 0", define=A_MAX | {"gap[i, j]": "1"}), "another meaning"),
        (witness("z[1] == x[1]", values={"z": ["1", "0"]}), "another meaning"),
        (witness("z[1] == x[1]", TWO, values={"z": ["1", "0"]}), "another size"),
        (witness("z[1] == x[1]", values={"z": ["1", "0"]}, points=[]), "one point"),
        (witness("size == n", values={"size": "4"}), "another meaning"),
        (witness("steep", define={"steep": "0 == 1"}), "another meaning"),
        (witness("det_plain == det", values={"eps": "1", "det_plain": "7"}), "another meaning"),
        (witness("c_row[1] < 9", values={"c_row": ["9", "9"]}), "cannot derive"),
        (witness("injective", define={"injective": "0 == 1"}), "cannot derive"),
        (witness("radius > 0", values={"radius": "-1"}, points=[]), "no value of centre"),
        (witness("K > 0", None, values={"K": "1"}, define={"K": "0"}), "two meanings"),
        (witness("K[1] > 0", None, define={"K[j]": "1", "K[i]": "0"}), "two meanings"),
        # Text that could be read in two ways
        (witness("K < 0", None, define={"-K": "1"}), "expected a name"),
        (witness("K[1] < 0", None, define={"K[j + 1]": "j"}), "expected a name"),
        (witness("K[1, 2] < 0", None, define={"K[j, j]": "j"}), "bound twice"),
        (witness("K < 0", None, values={"K": "1", "K = -1; L": "1"}), "not a name"),
        (witness("\u0455 >= 0", values={"\u0455": "-1"}), "not a name"),
        (witness("\uff2b < 0", None, values={"K": "1"}), "outside"),
        (witness("1 > 2 # or 1 < 2", None), "outside"),
        (witness("1 > 2 and 'any words'", None), "outside"),
        (witness("1 > 2 and True", None), "outside"),
        (witness("1 > 2 and nothing", None), "no meaning"),
        (witness("1 > 2", None, define={"K": "print(1)"}), "outside"),
        (witness("2 ^ 3 == 8", None), "outside"),
        (witness("1 < 3 < 2", None), "outside"),
        (witness("not 1 / 2 and 0", None), "a number stands"),
        (witness("_power > 1"), "no meaning"),
        # Indices
        (witness("all(n >= 2 for n in rows)"), "n is a size"),
        (witness("all(s <= 0 for s in rows)"), "both an index and a number"),
        (witness("all(K > 0 for j in rows)", define={"K": "j - 1"}), "no meaning"),
        (witness("all(j < 2 for j in rows for j in cols)"), "bound twice"),
        (witness("all(z[k] == y[k] for k in cols)", TWO), "n + k"),
        (witness("all(f[k] == y[k] for k in cols)", TWO, define={"f[a]": "z[a]"}), "n + k"),
        (witness("all(is_row[a] == 0 for a in actions for k in cols if a == k)", TWO), "n + k"),
        (witness("K[0] > 5", None, values={"K": ["1", "2"]}), "out of range"),
        (witness("x[-1] > 5"), "out of range"),
        (witness("gap[3, 1] > 5"), "out of range"),
        (witness("x[3] > 5", TWO), "out of range"),
        (witness("K[1, 1] > 5", None, values={"K": [["1"], ["1", "2"]]}), "differ in length"),
        # Formulas without a value
        (witness("0 ** -1 < 0", None), "denominator"),
        (witness("(-8) ** (1 / 3) > 0", None), "positive base"),
        (witness("log(2, 1) < 0", None), "denominator"),
        (witness("min(1 for j in rows if j > 2) < 0"), "over nothing"),
        (witness("K < 0", None, define={"K": "K + 1"}), "depends on itself"),
    ],
)
def test_no_witness_refutes_by_a_trick(certificate, cause):
    assert cause in fault(certificate)


@pytest.mark.parametrize(
    "true",
    [
        "(-1) ** t == -1",
        "(-2) ** (n + 1) == -8",
        "2 ** -n == 1 / 4",
        "0 ** 0 == 1",
        "0 ** (1 / 3) == 0",
        "10 ** 400 > 10 ** 399",
        "abs(8 ** (1 / 3) - 2) < 1 / 10 ** 190",
        "abs(log(8, 2) - 3) < 1 / 10 ** 190",
        "(sqrt(2) - sqrt(2)) ** 2 >= 0",
        "whole(n) and not whole(1 / 2) and not whole(sqrt(2))",
        "exp(-10 ** 6) < 1",
    ],
)
def test_arithmetic(true):
    values = {"n": "2", "t": "1000000001"}
    assert checker.check(witness(f"not ({true})", None, values=values))
    assert "not shown" in fault(witness(true, None, values=values))


def test_the_words_are_made_from_what_was_checked():
    certificate = witness(
        "(K)>=0x10*f[1]",
        assume=["gap_min==-3"],
        define={"f[ j ]": "x[j]+0", "gap_min": "gap[1, 2]"},
        values={"K": "2/4", "s": "0", "eps": "01"},
    )
    assert checker.check(certificate) == (
        "This is false: if gap_min == -3, then K >= 16 * f[1]; f[j] means x[j] + 0. It fails for K = 1/2; eps = 1; "
        "MWU in this 2x2 one-population game, A = [[0, 2], [1, 0]]; mass 1 at [[1/4, 3/4]]."
    )


@pytest.mark.parametrize(
    ("certificate", "words"),
    [
        (witness("v[1] < 1", define=A_MAX, values={"v": ["5", "0"]}), "own_v[1] < 1. It fails for own_v = [5, 0]"),
        (witness("s >= 0", define=A_MAX | {"s": "gap_max / 2"}), "own_s >= 0; own_s means gap_max / 2."),
        (witness("s > 0", define=A_MAX | {"s": "max(gap_max, 0) / 2"}), "false: s > 0. It"),
        (witness("normaliser[1] > 0", values={"normaliser": ["-1", "1"]}), "false: own_normaliser[1] > 0"),
        (witness("x_before[1] > 0", values={"x_before": ["-1", "1"]}), "false: own_x_before[1] > 0"),
        (witness("u > own_u", values={"u": "1", "own_u": "2"}), "own_u_ > own_u."),
        (witness("s > 0", TWO, values={"s": "0"}), "false: s > 0. It fails for s = 0;"),
        (witness("singular_value[1] >= 0", values={"singular_value": ["-1", "1"]}), "false: own_singular_value[1] >="),
        (witness("u > p", None, values={"u": "0", "p": "1"}), "false: u > p."),
        (
            witness(
                "h + radius > 3",
                points=[],
                values=BOX,
                define=A_MAX
                | {"h": "size * log(2 * half_width)"}
                | {"radius": "max(max((p for p in centre)), max((-p for p in centre))) + half_width"},
            ),
            "false: h + radius > 3. It",
        ),
    ],
)
def test_a_name_is_printed_as_built_in_only_in_its_built_in_meaning(certificate, words):
    assert words in checker.check(certificate)


@pytest.mark.parametrize("kind", ["one-population", "bimatrix", "polymatrix"])
@pytest.mark.parametrize("rule", ["omwu", "replicator", "gda", "tsallis"])
def test_the_checker_knows_every_name_that_a_user_may_write(kind, rule):
    names = _statement(kind, rule, "0 == 0").vocabulary.public()
    assert [name for name in names if not checker.is_built_in(name)] == []


def _statement(kind, rule, claim, **table):
    (statement,) = statements(from_table({"game": kind, "rule": rule, "payoff_bound": "none", "claim": claim, **table}))
    return statement


def test_the_writer_keeps_a_claims_own_names_apart_from_the_built_in_ones():
    own = {"variables": ["s", "gap_min", "v[rows]"], "define": {"x_min": "n + s"}}
    statement = _statement("one-population", "mwu", "x_min + gap_min + v[1] + gap_max > 99", **own)
    case = {"A": ONE["A"], "x": ["1/4", "3/4"], "s": 1, "gap_min": 2, "v": [3, 4]}
    words = checker.check(witness_certificate(statement, judge(statement, case)))
    assert "x_min_ + gap_min_ + v_[1] + gap_max > 99; x_min_ means n + s_." in words


KINDS = ["one-population", "zero-sum", "coordination", "bimatrix"]
RULES = ["mwu", "omwu-surrogate", "euclidean", "log-barrier", "ftrl:3*u*log(u)", "ftrl:1/u"]
#: These need a density.
OF_A_DENSITY = {"mass", "dh", "h", "radius"}


def _case(draw, kind):
    n = draw.randint(2, 3)
    m = n if kind == "one-population" else draw.randint(2, 3)

    def numbers(count):
        return [Fraction(draw.randint(-4, 4), draw.randint(1, 3)) for _ in range(count)]

    def strategy(count):
        weights = [draw.randint(1, 3), *(draw.randint(0, 3) for _ in range(count - 1))]
        draw.shuffle(weights)
        return [Fraction(weight, sum(weights)) for weight in weights]

    case = {"A": [numbers(m) for _ in range(n)], "x": strategy(n), "t": draw.randint(0, 3), "K": numbers(1)[0]}
    case |= {name: Fraction(1, draw.randint(1, 7)) for name in ("eps", "delta", "lam")}
    if kind != "one-population":
        case["y"] = strategy(m)
    if kind == "bimatrix":
        case["B"] = [numbers(m) for _ in range(n)]
    return case


def _names(statement):
    """The built-in quantities of a game and a point, each with the sets of its indices."""
    names = [*statement.vocabulary.public(), "d3", "d4", "d2_plain", "d3_plain"]
    kept = [name for name in dict.fromkeys(names) if checker.is_derived(name) and name not in OF_A_DENSITY]
    return {name: [index.domain for index in statement.vocabulary[name].parameters] for name in kept}


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", KINDS)
def test_each_built_in_name_has_the_evaluators_value(kind, rule):
    case = _case(random.Random(kind + rule), kind)
    whole = _statement(kind, rule, "det + delta + lam + t + K + c == 999", variables=["K"])
    certificate = witness_certificate(whole, judge(whole, case))
    names = checker.Witness(certificate).built_in
    for name, domains in _names(whole).items():
        subscripts = f"[{', '.join('ij'[: len(domains)])}]" if domains else ""
        _assert_encloses(names[name].at, evaluate(whole, case, name + subscripts), name)


def _assert_encloses(at, expected, name, *indices):
    if isinstance(expected, tuple):
        for position, part in enumerate(expected, 1):
            _assert_encloses(at, part, name, *indices, checker.IndexValue(position))
        return
    low, high = at(*indices)
    if isinstance(expected, Fraction | bool):
        assert low <= expected <= high and high - low < 1e-150, (name, indices)
    else:
        assert expected.lower <= low <= high <= expected.upper, (name, indices)


class RandomFormulas:
    """Claims over all the names, with indices of one set used among all actions, and indices that hide others."""

    def __init__(self, draw, names):
        self.draw, self.names = draw, names

    def name(self, scope):
        while True:
            name = self.draw.choice(list(self.names))
            indices = []
            for domain in self.names[name]:
                fitting = [index for index in scope if domain in (scope[index], "actions")]
                indices.append(self.draw.choice(fitting or [None if domain == "actions" else "2"]))
            if None not in indices:
                return f"{name}[{', '.join(indices)}]" if indices else name

    def loop(self, folds, body, scope, depth):
        domains = sorted({domain for domains in self.names.values() for domain in domains})
        index, domain = self.draw.choice("ijk"), self.draw.choice(domains)
        inner = scope | {index: domain}
        condition = f" if {self.formula(inner, 0)}" if self.draw.random() < 0.3 else ""
        return f"{self.draw.choice(folds)}({body(inner, depth - 1)} for {index} in {domain}{condition})"

    def number(self, scope, depth):
        draw = self.draw
        if depth <= 0:
            return self.name(scope) if draw.random() < 0.8 else f"({draw.randint(-3, 3)})"
        if draw.random() < 0.4:
            return self.loop(["sum", "sum", "min", "max"], self.number, scope, depth)
        if draw.random() < 0.1:
            return f"({self.formula(scope, depth - 1)})"
        forms = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "min({}, {})", "max({}, {})", "abs({})", "(-{})"]
        forms += ["({})^2", "({})^(-3)", "({})^n", "({})^t", "abs({})^(1/3)", "sqrt({})", "log({})", "exp(min({}, 9))"]
        return draw.choice(forms).format(self.number(scope, depth - 1), self.number(scope, depth - 1))

    def formula(self, scope, depth):
        draw = self.draw
        if len(scope) > 1 and draw.random() < 0.3:
            i, j = draw.sample(list(scope), 2)
            if {scope[i], scope[j]} != {"rows", "cols"}:
                return f"{i} {draw.choice(['==', '!='])} {j}"
        if depth > 0 and draw.random() < 0.3:
            return self.loop(["all", "any"], self.formula, scope, depth)
        if depth > 0 and draw.random() < 0.3:
            form = draw.choice(["({}) and ({})", "({}) or ({})", "({}) implies ({})", "not ({})"])
            return form.format(self.formula(scope, depth - 1), self.formula(scope, depth - 1))
        relation = draw.choice(["<", "<=", "==", "!=", ">=", ">"])
        return f"{self.number(scope, depth)} {relation} {self.number(scope, depth - 1)}"


@pytest.mark.parametrize("seed", range(24))
def test_the_checker_and_the_judge_agree_on_random_statements(seed):
    draw = random.Random(seed)
    kind, rule = KINDS[seed % 4], RULES[seed // 4 % len(RULES)]
    blank = _statement(kind, rule, "0 == 0", variables=["K"])
    formulas = RandomFormulas(draw, _names(blank) | {"K": []})
    confirmed = 0
    for _ in range(12):
        text, case = formulas.formula({}, 3), _case(draw, kind)
        for claim in (text, f"not ({text})"):
            statement = _statement(kind, rule, claim, variables=["K"], assume=["A[1,1] <= 4", "x[1] <= 1"])
            judgement = judge(statement, case)
            try:
                witness_certificate(statement, replace(judgement, conclusion=statement.conclusions[0]))
            except InputError as cause:
                # Either side may leave a tie between irrational numbers open.
                assert judgement.status != VIOLATES or _is_inexact(claim), (claim, case, cause)
            else:
                assert judgement.status != SATISFIES, (claim, case)
                assert judgement.status == VIOLATES or _is_inexact(claim) and judgement.status == "unclear", claim
                confirmed += 1
    assert confirmed >= 5


def _is_inexact(claim):
    return any(word in claim for word in ("sqrt", "log", "exp", "1/3", "G["))


def test_a_witness_of_the_paper_needs_no_definition(tmp_path):
    verify.theorem("4.9", certificate=tmp_path / "c.json")
    assert checker.read(tmp_path / "c.json")["define"] == {}
