"""The prover for exp, log, sums and rounds: what it proves unaided, and that near misses stay open."""

import re
from dataclasses import replace

import pytest

import verify
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.evidence.proof import CONCLUSION
from verify.kernel.proofs import establishes, replay
from verify.methods.tactics.automatic import contradiction, find_proof
from verify.methods.tactics.checking import LIBRARY, check_proof
from verify.methods.tactics.strategies import analysis, limits, own_rule
from verify.results import Notice


def table(claim, variables="", assume="", sequences="", **more):
    """S(f) stands for the sum of f over i."""

    def spelt(text):
        while start := re.search(r"\bS\(", text):
            end, depth = start.end(), 1
            while depth:
                depth += {"(": 1, ")": -1}.get(text[end], 0)
                end += 1
            text = f"{text[: start.start()]}sum({text[start.end() : end - 1]} for i in rows){text[end:]}"
        return text

    lists = {"variables": variables.split(), "sequences": sequences.split(), "assume": spelt(assume).split(";")}
    return {"claim": spelt(claim), **lists, **more}


def stated(entries):
    return statements(from_table(entries))[0]


MIXED = "p[i] > 0; S(p[i]) == 1"
BOTH = MIXED + "; q[i] > 0; S(q[i]) == 1"
LOSSES = (
    "h > 0; always(0 <= l[i] <= 1); first(L[i]) == 0; first(paid) == 0; always(next(L[i]) == L[i] + l[i]);"
    "always(next(paid) == paid + S(exp(-h * L[i]) * l[i]) / S(exp(-h * L[i])))"
)
OPTIMISTIC = {
    "memory": ["last[a] = u[a]"],
    "update": ["now[a] = u[a]", "p[a] = p[a] + eps * (2 * now[a] - last[a])", "last[a] = now[a]"],
}
MOMENTUM = {
    "parameters": ["b"],
    "assume": ["0 <= b < 1"],
    "memory": ["speed[a] = 0"],
    "update": ["speed[a] = b * speed[a] + u[a]", "p[a] = p[a] + eps * speed[a]"],
}
#: Name -> a true claim, and a change that makes it false.
CASES = {
    "laws": (table("log(a^3 * exp(b) / 8) == 3 * log(a / 2) + b", "a b", "a > 0"), ("/ 8", "/ 9")),
    "pade": (table("log(1 + a) >= 2 * a / (2 + a)", "a", "a >= 0"), ("2 * a", "2.01 * a")),
    "young": (table("a * b <= exp(a) + b * log(b) - b", "a b", "b > 0"), ("<=", "<")),
    "moving average": (
        table(
            "total(next(v)^2) <= total(g^2)",
            "b",
            "0 <= b < 1; first(v) == 0; always(next(v) == b * v + (1 - b) * g)",
            "v g",
        ),
        ("total(g^2)", "total(g^2) * 0.99"),
    ),
    "distance of both players": (
        table(
            "2 * eps * total(sum((w[a] - z[a]) * u[a] for a in actions))"
            " <= first(sum((w[a] - z[a])^2 for a in actions)) + eps^2 * total(sum(u[a]^2 for a in actions))",
            "w[actions]",
            "eps > 0",
            game="bimatrix",
            rule="gda",
        ),
        ("eps^2", "eps^2 / 2"),
    ),
    "constant": (table("log(2) > 0.69"), ("0.69", "0.694")),
    "base": (table("a <= 81", "a", "a > 0; log(a, 3) <= 4"), ("81", "80")),
    "high powers": (table("(a + b + 1)^40 < (a + 2 * b + 1)^60", "a b", "a > 0; b > 0"), ("^60", "^20")),
    "jensen": (table("exp(S(p[i] * g[i])) <= S(p[i] * exp(g[i]))", "p[rows] g[rows]", MIXED), ("<=", "<")),
    "harmonic": (table("S(1 / p[i]) >= n^2", "p[rows]", MIXED), ("n^2", "n^3")),
    "pinsker": (
        table("2 * S(p[i] * log(p[i] / q[i])) >= S((p[i] - q[i])^2)", "p[rows] q[rows]", BOTH),
        ("2 * ", "0.9 * "),
    ),
    "second order": (
        table("log(S(p[i] * exp(-l[i]))) <= S(p[i] * (l[i]^2 / 2 - l[i]))", "p[rows] l[rows]", MIXED + "; l[i] >= 0"),
        ("/ 2", "/ 3"),
    ),
    "each player": (
        table("sum(y[k] * log(y[k]) for k in cols) >= -log(m)", assume="x_min > 0", game="bimatrix"),
        ("log(m)", "log(n)"),
    ),
    "geometric": (table("V <= c^t * first(V)", "c", "c >= 0; always(next(V) <= c * V)", "V"), ("c^t", "c^(t + 1)")),
    "telescope": (
        table(
            "G <= first(V)",
            "",
            "first(G) == 0; always(next(G) == G + g and next(V) <= V - g and V >= 0)",
            "V G g",
        ),
        ("first(V)", "V"),
    ),
    "floor": (
        table("S(p[i] * log(p[i] / q[i])) <= log(1 / c)", "p[rows] q[rows] c", BOTH + "; q[i] >= c > 0"),
        ("1 /", ""),
    ),
    "weights": (
        table(
            "total(g[i]) - total(S(q[i] * g[i])) <= log(n) / h + h * t / 8",
            "h",
            "h > 0; always(0 <= g[i] <= 1); first(q[i]) == 1 / n;"
            "always(next(q[i]) == q[i] * exp(h * g[i]) / sum(q[j] * exp(h * g[j]) for j in rows))",
            "g[rows] q[rows]",
        ),
        ("/ 8", "/ 9"),
    ),
    "orbit": (table("next(kl) >= kl", assume="z_star[a] > 0", game="zero-sum"), (">=", "<=")),
    "flow": (table("rate(kl) <= 0", game="polymatrix-zero-sum", rule="replicator"), ("<=", ">=")),
    "hedge": (table("paid - L[i] <= log(n) / h + h * t / 8", "h", LOSSES, "l[rows] L[rows] paid"), ("/ 8", "/ 9")),
    "network": (table("abs(p[a] - first(p[a])) <= eps * (m - 1) * t", game="polymatrix"), ("(m - 1) * ", "")),
    "momentum": (table("abs(speed[a]) <= 1 / (1 - b)", game="one-population", rule=MOMENTUM), ("- b", "+ b")),
    "memory": (table("abs(move[a]) <= 3 * eps", game="one-population", rule=OPTIMISTIC), ("3 *", "2 *")),
    "scores": (
        table("rate(log(S(exp(p[i])))) == S(x[i] * u[i])", game="one-population", rule="replicator"),
        ("x[i] * ", ""),
    ),
    "round 1": (table("V <= 1 / (t + 1)", "", "always(V >= 0); always(next(V) <= V - V^2)", "V"), ("+ 1", "+ 2")),
    "chords": (
        table(
            "log(S(exp(c * g[i] + (1 - c) * l[i]))) <= c * log(S(exp(g[i]))) + (1 - c) * log(S(exp(l[i])))",
            "c g[rows] l[rows]",
            "0 <= c <= 1",
        ),
        ("<=", ">="),
    ),
    "step sizes": (
        table(
            "total(r) <= total(1 / (t + 1))",
            "",
            "always(D >= 0 and next(D) <= (t * D - r + 1 / (t + 1)) / (t + 1))",
            "D r",
        ),
        ("t + 1", "t + 2"),
    ),
    "tight start": (
        table(
            "total(g * (w - c)) <= first((w - c)^2) / 2 + total(g^2 / 2 + 2 * abs(next(c) - c))",
            "",
            "always(abs(w) <= 1 and abs(c) <= 1 and next(w) == w - g)",
            "w g c",
        ),
        ("2 * abs", "abs"),
    ),
    "sign of a total": (table("total(g)^2 <= t * total(g^2)", sequences="g"), ("t * total", "total")),
    "geometric total": (table("(1 - q) * total(q^t) <= 1", "q", "0 < q < 1"), ("<= 1", "<= q")),
    "growth": (
        table(
            "t * S(c[i]^2) >= S(c[i] * w[i])^2",
            "c[rows]",
            "first(w[i]) == 0; always(next(w[i]) == w[i] + g[i] and S(w[i] * g[i]) <= 0 and S(g[i]^2) <= 1)",
            "w[rows] g[rows]",
        ),
        ("t * ", ""),
    ),
    "pairs": (
        table(
            "sum(P[j,k] * log(P[j,k] / (p[j] * r[k])) for j in rows for k in cols) >= 0",
            "P[rows,cols] p[rows] r[cols]",
            MIXED
            + "; r[k] > 0; P[j,k] > 0; sum(r[k] for k in cols) == 1; sum(P[j,k] for j in rows for k in cols) == 1",
        ),
        (">=", ">"),
    ),
    "steady range": (table("abs(move[a]) <= eps / (1 - b)", game="one-population", rule=MOMENTUM), ("- b", "+ b")),
    "best action": (table("next(x[1]) >= x[1]", assume="A[1,i] >= A[j,i]", game="one-population"), (">=", ">")),
    "regret": (
        table("regret[i] <= log(n) / eps + eps * t / 2", assume="first(p[a]) == 0", game="one-population"),
        ("log(n) / eps", "0"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_true_claim_is_proved_by_steps_that_check_with_no_search(name):
    statement = stated(CASES[name][0])
    proof = find_proof(statement)
    assert establishes(proof.theorem, statement)
    assert list(replay(proof.theorem))[-1][0] is proof.theorem
    found = [step.source for step in proof.steps if step.note != CONCLUSION]
    if name != "high powers":  # its steps would speak of a stand-in for the base
        assert "analysis" not in {step.by for step in found}
        assert check_proof(replace(statement, claim=replace(statement.claim, steps=tuple(found))), found).complete


@pytest.mark.parametrize(
    "name",
    [
        "laws",
        "pade",
        "young",
        "constant",
        "base",
        "jensen",
        "each player",
        "telescope",
        "round 1",
        "sign of a total",
    ],
)
def test_a_near_miss_stays_open(name):
    entries, change = CASES[name]
    statement = stated(entries | {"claim": entries["claim"].replace(*change)})
    assert analysis.steps(statement, statement.conclusions[0], "") is None


@pytest.mark.parametrize("name", ["orbit", "flow"])
def test_a_standard_result_is_found_without_its_built_in_proof(name):
    statement = stated(CASES[name][0])
    assert analysis.steps(statement, statement.conclusions[0], "")


def test_volume_is_kept_whatever_the_steps_are_called():
    rule = {"parameters": ["pace"], "assume": ["pace > 0"], "update": ["p[a] = p[a] + u[a] * (pace + is_row[a])"]}
    assert find_proof(stated(table("det >= 1", game="zero-sum", rule=rule))).lemmas == ("steps-keep-volume",)


def test_volume_shrinks_by_the_discount_whatever_that_is_called():
    rule = {"parameters": ["w"], "assume": ["0 < w < 1"], "update": ["p[a] = eps * u[a] + p[a] * w"]}
    assert "discounted-steps-volume" in find_proof(stated(table("det >= w^size", game="zero-sum", rule=rule))).lemmas


@pytest.mark.parametrize(
    ("claim", "update", "lemma"),
    [
        ("det >= w^size", ["p[a] = w * p[a] + eps * u[a]"], "free-steps-volume"),
        (
            "det == 1",
            ["p[a] = p[a] + w * (1 - is_row[a]) * u[a]", "p[a] = p[a] + is_row[a] * u[a]"],
            "turns-keep-volume",
        ),
    ],
)
def test_the_volume_of_free_vectors_follows_from_the_form_of_the_rule(claim, update, lemma):
    rule = {"choice": "z[a] = p[a]", "parameters": ["w"], "assume": ["w > 0"], "update": update}
    assert lemma in find_proof(stated(table(claim, game="zero-sum", rule=rule))).lemmas


FROBENIUS = "eps^2 * sum(A[j,k]^2 for j in rows for k in cols) <= 1"
PAYOFF = "sum(z[a] * U[a,b] * z[b] for a in actions for b in actions)"
#: A method -> a true claim that needs it.
FURTHER = {
    "a search for each term": table("S(p[i] * (g[i] >= K)) <= S(p[i] * exp(g[i] - K)^2)", "p[rows] g[rows] K", MIXED),
    "squaring a root": table("S(p[i] * abs(g[i])) <= sqrt(S(p[i] * g[i]^2))", "p[rows] g[rows]", MIXED),
    "a tangent nearby": table(
        "log(S(w[i] * (1 + g[i]))) - log(S(w[i])) <= S(w[i] * g[i]) / S(w[i])", "w[rows] g[rows]", "w[i] > 0; g[i] > 0"
    ),
    "a recurrence in logarithms": table("t * log(2) <= log(first(W))", "", "always(1 <= W and next(W) <= W / 2)", "W"),
    "half a logarithm": table("S(exp(log(p[i]) / 2) * g[i]) == S(sqrt(p[i]) * g[i])", "p[rows] g[rows]", "p[i] > 0"),
    "a weight in a premise": table(
        "total((t + 1) * r) <= t", "", "always(D >= 0 and r <= t * D - (t + 2) * next(D) + 1 / (t + 1))", "D r"
    ),
    "a discount": table("total(c^t * g) <= 1 / (1 - c)", "c", "0 < c < 1; always(g <= 1)", "g"),
    "a mixture": table(
        "S(r[i] * log(r[i] / q[i])) <= c * S(p[i] * log(p[i] / q[i]))",
        "p[rows] q[rows] c",
        BOTH + "; 0 <= c <= 1",
        define={"r[i]": "c * p[i] + (1 - c) * q[i]"},
    ),
    "a name for a sum": table("nash_gap <= 2", game="one-population"),
    "sums over pairs": table(
        "sum(abs(p[j] * a[k] + r[k] * b[j]) for j in rows for k in cols)"
        " <= sum(abs(a[k]) for k in cols) + S(abs(b[i]))",
        "p[rows] r[cols] a[cols] b[rows]",
        MIXED + "; r[k] > 0; sum(r[k] for k in cols) == 1",
    ),
    "squares after rewriting": table(f"next({PAYOFF}) >= {PAYOFF}", "", FROBENIUS, game="coordination", rule="gda"),
    "a bound on a matrix": table(
        "next(N) <= 2 * N", "", FROBENIUS, game="zero-sum", rule="gda", define={"N": "sum(z[a]^2 for a in actions)"}
    ),
    "a flow in a network": table(f"rate({PAYOFF}) >= 0", "", "U[a,b] == U[b,a]", game="polymatrix", rule="replicator"),
    "the distance to a comparator": table(
        "total(S(g[i] * (x[i] - b[i]))) <= S((first(x[i]) - b[i])^2) / 2 + total(S(g[i]^2)) / 2",
        "b[rows]",
        "always(next(x[i]) == x[i] - g[i])",
        "x[rows] g[rows]",
    ),
    "an implicit recurrence": table(
        "S(x[i]^2 + y[i]^2) <= first(S(x[i]^2 + y[i]^2))",
        "h",
        "always(next(x[i]) == x[i] + h * next(y[i])); always(next(y[i]) == y[i] - h * next(x[i]))",
        "x[rows] y[rows]",
    ),
    "scores for logarithms": table(
        "rate(sum(z[a] * log(z[a]) for a in actions)) <= 0",
        assume="x_min > 0",
        game="one-population",
        rule={"flow": ["rate(p[a]) = -p[a]"]},
    ),
    "every entry's earlier value": table(
        "L[i] <= K",
        "K p[rows]",
        MIXED + "; first(L[i]) <= K; always(next(L[i]) == (L[i] + sum(p[j] * L[j] for j in rows)) / 2)",
        "L[rows]",
    ),
    "either sign of an exponent": table(
        "log(S(p[i] * exp(h * g[i]))) <= h * S(p[i] * g[i]) + h^2 / 8", "p[rows] g[rows] h", MIXED + "; 0 <= g[i] <= 1"
    ),
    "the tangent at a sequence": table(
        "total(g^2 / (V + g^2)) <= log(V / first(V))", "", "always(V > 0 and next(V) == V + g^2)", "V g"
    ),
    "a recurrence with a factor": table("abs(a) <= 1", "", "abs(first(a)) <= 1; always(2 * next(a) == a + 1)", "a"),
    "a count of mistakes": table(
        "total(b) <= 4",
        "r[rows]",
        "S(r[i]^2) == 1; first(w[i]) == 0; always(b == 0 or b == 1); always(next(w[i]) == w[i] + b * g[i]);"
        "always(S(g[i]^2) <= 1 and S(r[i] * g[i]) >= 1/2 and b * S(w[i] * g[i]) <= 0)",
        "w[rows] g[rows] b",
    ),
    "the payoffs of the round before": table("next(x[j]) <= exp(6 * eps) * x[j]", game="zero-sum", rule="omwu"),
    "a tail": table("total(1 / (t + 1)^2) <= 2"),
    "scores that are totals": table(
        "max(total(g[i]) for i in rows) - total(S(q[i] * g[i])) <= log(n) + t / 2",
        "",
        "always(abs(g[i]) <= 1)",
        "g[rows]",
        define={"q[i]": "exp(total(g[i])) / sum(exp(total(g[j])) for j in rows)"},
    ),
    "a mean over the rounds": table("t > 0 implies total(g) / t <= 1 + 1 / t", "", "always(g <= 1)", "g"),
    "the slack of a total": table("total(S(r[i])) <= n * K", "K", "total(r[i]) <= K", "r[rows]"),
    "a denominator": table(
        "S(p[i] * g[i]) >= a / (1 + c)", "p[rows] g[rows] a c", MIXED + "; c > 0; g[i] >= a - c * g[i]"
    ),
    "the worst value": table("b * (1 - a) - (a - 1 - log(a)) <= b^2 / 2", "a b", "a > 0; b >= 0"),
    "a weight that may be 0": table(
        "p[i] * exp(g[i]) / sum(p[j] * exp(g[j]) for j in rows) <= exp(1) * p[i]",
        "p[rows] g[rows]",
        "p[i] >= 0; S(p[i]) == 1; 0 <= g[i] <= 1",
    ),
    "a Gram matrix": table(
        "rate(kl) <= 0",
        "M[rows,rows]",
        "A[i,j] + A[j,i] == -sum(M[i,l] * M[j,l] for l in rows)",
        game="one-population",
        rule="replicator",
    ),
    "a whole difference": table("nash_gap <= sum(abs(z[a] - z_star[a]) for a in actions)", game="zero-sum"),
    "softplus": table("abs(log(1 + exp(a)) - log(1 + exp(b))) <= abs(a - b)", "a b"),
    "an action by its position": table(
        "x[2] <= first(x[2] / x[1]) * exp(-eps * t)", assume="A[1,k] >= A[2,k] + 1", game="bimatrix"
    ),
    "a positive part": table(
        "R[i] <= sqrt(t)",
        "",
        "first(R[i]) == 0; always(next(R[i]) == R[i] + r[i] and S(max(R[i], 0) * r[i]) <= 0 and S(r[i]^2) <= 1)",
        "R[rows] r[rows]",
    ),
    "the normaliser in a network": table("log(next(z[a]) / z[a]) <= 2 * eps * (m - 1)", game="polymatrix"),
    "a start in round 1": table(
        "t >= 1 implies total(r) <= 1 + log(t)",
        "",
        "always(D >= 0); always(r <= t * D - (t + 1) * next(D) + 1 / (t + 1))",
        "r D",
    ),
    "a guard on each guess": table(
        "t <= T implies t <= 4",
        "T",
        "first(a) == 0; first(b) == 0; always(a^2 <= b); always(t < T implies next(a) >= a + 1 and next(b) <= b + 4)",
        "a b",
    ),
    "a softmax's normaliser": table(
        "total(S(exp(-h * total(l[i])) * l[i]) / S(exp(-h * total(l[i]))))"
        " <= (h * total(l[j]) + log(n)) / (1 - exp(-h))",
        "h",
        "h > 0; always(0 <= l[i] <= 1)",
        "l[rows]",
    ),
    "a vector that is clipped": table(
        "total(r[j]) <= sqrt(total(S(r[i]^2)))",
        "",
        "first(Q[i]) == 0; always(next(Q[i]) == max(Q[i] + r[i], 0)); always(S(Q[i] * r[i]) <= 0)",
        "Q[rows] r[rows]",
    ),
    "a linear recurrence": table(
        "t <= K implies d <= 2 * K", "K", "K >= 1; first(d) == 0; always(next(d) <= (1 + 1 / K) * d + 1)", "d"
    ),
    "summation by parts": table(
        "total((D - next(D)) / h) <= 1 / h", "", "always(0 <= D <= 1); always(h > 0); always(next(h) <= h)", "D h"
    ),
    "the exponential of a sequence": table("v >= log(1 + t)", "", "first(v) == 0; always(next(v) == v + exp(-v))", "v"),
    "the least total": table(
        "max(total(u[j]) for j in rows) - min(total(-u[k]) for k in cols) <= (log(n) + log(m)) / eps + eps * t",
        assume="first(p[a]) == 0",
        game="zero-sum",
    ),
    "an action that a premise names": table(
        "x[2] <= exp(-eps * t)", assume="A[1,k] >= A[2,k] + 1; first(p[a]) == 0", game="bimatrix"
    ),
    "an equation off the diagonal": table(
        "sum(v[i] * M[i,j] * v[j] for i in rows for j in rows) <= -S(v[i]^2)",
        "M[rows,rows] v[rows]",
        "M[i,i] == -1; i != j implies M[i,j] == -M[j,i]",
    ),
    "strategies that rest on each other": table(
        "nash_gap <= log(n * m)",
        assume="x[j] == exp(u[j]) / S(exp(u[i])); y[k] == exp(u[k]) / sum(exp(u[l]) for l in cols)",
        game="bimatrix",
    ),
    "half the slope": table("v <= 2 * c * log(2 * c) + 2 * b", "v b c", "v > 0; c > 0; v <= c * log(v) + b"),
    "a modulus in an exponent": table("1 + exp(a) <= (1 + exp(b)) * exp(abs(a - b))", "a b"),
    "squares of means": table(
        "S(sum(M[i,j] * v[j] for j in rows)^2) <= S(v[i]^2)",
        "M[rows,rows] v[rows]",
        "M[i,j] >= 0; sum(M[i,j] for j in rows) == 1; S(M[i,j]) == 1",
    ),
    "the logarithm of a mean of exponentials": table(
        "S(p[i] * exp(h * v[i])) <= exp((exp(h) - 1 - h) * S(p[i] * v[i]^2))",
        "p[rows] v[rows] h",
        MIXED + "; h >= 0; v[i] <= 1; S(p[i] * v[i]) == 0",
    ),
    "an evident term": table("a * log(a) + (1 - a) * log((1 - a) / (1 - b)) >= -log(2)", "a b", "0 < a < 1; 0 < b < 1"),
    "a logarithm in an exponent": table(
        "exp(b * v + (b + log(1 - b)) * v^2) <= 1 + b * v", "b v", "0 <= b < 1; v >= -1"
    ),
    "the move as a whole": table("next(z[a]) <= exp(6 * eps) * z[a]", game="bimatrix", rule="omwu"),
    "payoffs under a rule's own choice": table(
        "abs(u[a]) <= 1",
        game="one-population",
        rule={"choice": "z[a] = (p[a]^2 + 1) / sum(p[b]^2 + 1 for b in actions)", "update": ["p[a] = p[a] + u[a]"]},
    ),
    "a queue": table(
        "total(g) <= sqrt(3 * t)",
        "",
        "first(Q) == 0; always(abs(g) <= 1); always(next(Q) == max(Q + g, 0)); always(Q * g <= 1)",
        "Q g",
    ),
    "a limit for each index": table(
        "sum(abs(S(d[i] * M[i,k])) for k in cols) <= (1 - sum(v[k] for k in cols)) * S(abs(d[i]))",
        "d[rows] M[rows,cols] v[cols]",
        "S(d[i]) == 0; M[i,k] >= v[k]; sum(M[i,k] for k in cols) == 1",
    ),
    "a start at a prior": table(
        "total(log(l[j]) - log(S(w[i] * l[i]))) <= -log(p[j])",
        "p[rows]",
        MIXED + "; always(l[i] > 0); first(w[i]) == p[i]; always(next(w[j]) == w[j] * l[j] / S(w[i] * l[i]))",
        "w[rows] l[rows]",
    ),
    "the mean strategies": table(
        "t >= 1 implies sum(A[j,l] * total(y[l]) / t for l in cols) - S(A[i,k] * total(x[i]) / t)"
        " <= log(n * m) / (eps * t) + eps",
        assume="first(p[a]) == 0",
        game="zero-sum",
    ),
    "the logistic function": table("abs(1 / (1 + exp(-a)) - 1 / (1 + exp(-b))) <= abs(a - b) / 4", "a b"),
}


@pytest.mark.parametrize("method", FURTHER)
def test_analysis_reaches_further_by(method):
    statement = stated(FURTHER[method])
    assert analysis.steps(statement, statement.conclusions[0], "")


def test_a_result_about_the_claim_s_own_rule_comes_before_any_search():
    entries = table("regret[a] <= 2 * sqrt(max(n, m) * t)", assume="first(p[a]) == 0", game="bimatrix")
    statement = stated(entries | {"rule": "regret-matching"})
    steps = own_rule.steps(statement, statement.conclusions[0], "")
    assert "regret-matching-potential" in check_proof(statement, steps).lemmas
    under_mwu = stated(entries)
    assert own_rule.steps(under_mwu, under_mwu.conclusions[0], "") is None


def test_a_stationary_distribution_does_not_lengthen_sums_without_end():
    assume = MIXED + "; F[j,k] >= 0; sum(F[j,k] for k in rows) == 1; sum(p[j] * P[j,k] for j in rows) == p[k]"
    swapped = "sum(p[j] * (F[j,k] - P[j,k]) * g[k] for j in rows for k in rows)"
    best = "sum(max(p[j] * g[k] for k in rows) for j in rows) - S(p[i] * g[i])"
    assert find_proof(stated(table(f"{swapped} <= {best}", "p[rows] g[rows] P[rows,rows] F[rows,rows]", assume)))


def test_a_claim_may_cite_the_built_in_lemma_whose_name_it_shares():
    claim = {"id": "coordination-volume", "game": "coordination", "assume": ["eps <= 1/2"], "claim": "det <= 1"}
    assert verify.check(claim).verdict == "proved"


def test_a_bound_on_a_minimum_with_a_condition_bounds_its_terms():
    rule = {"parameters": ["r"], "assume": ["r > 0"], "update": ["p[a] = p[a] + eps * r * u[a]"]}
    assert find_proof(stated(table("d1 >= 0", assume="gap_min >= 0", game="one-population", rule=rule)))


def test_an_index_that_plays_no_part_does_not_keep_an_exponential_whole():
    statement = stated(table("exp(a + b + g[i] - g[i]) == exp(a) * exp(b)", "a b g[rows]"))
    assert analysis.steps(statement, statement.conclusions[0], "")


def test_a_value_given_for_every_action_serves_each_player():
    statement = stated(table("first(exp(p[a])) == 1", assume="first(p[a]) == 0", game="bimatrix"))
    assert analysis.steps(statement, statement.conclusions[0], "")


def test_a_logarithm_in_the_move_is_taken_apart_where_the_payoffs_allow_it():
    entries = table("exp(move[j]) == 1 + eps * u[j] and next(x[j]) > 0", game="one-population", rule="linear-mwu")
    statement = stated(entries | {"assume": ["eps < 1"]})
    assert analysis.steps(statement, statement.conclusions[0], "")


SHARPER = {
    "choice": "z[a] = exp(2 * p[a]) / sum(mates[a,b] * exp(2 * p[b]) for b in actions)",
    "update": ["p[a] = p[a] + eps * u[a]"],
}


@pytest.mark.parametrize("rule", ["mwu", "omwu", "replicator", "log-barrier", "ftrl:2 * u * log(u)", "ftrl", SHARPER])
def test_strategies_are_the_softmax_of_the_scores_under_entropy_alone(rule):
    claim = "z[a] * sum(mates[a,b] * exp(p[b]) for b in actions) == exp(p[a])"
    entries = table(claim, assume="x_min > 0", game="bimatrix", rule=rule, step=[{"fact": "softmax-of-the-scores"}])
    statement = stated(entries)
    assert check_proof(statement, statement.claim.steps, stop_early=True).complete == (
        rule in ("mwu", "omwu", "replicator")
    )


#: A true claim about the long run, its hypotheses, and a change to those that makes it false.
LONG_RUN = [
    ("converges(V) and limit(V) == 0", "0 < c < 1; always(0 <= next(V) <= c * V); always(V >= 0)", ("c < 1", "c <= 1")),
    ("converges(V) and limit(V) == 3", "0 < c < 1; always(next(V) == V - c * (V - 3))", ("0 < c", "0 <= c")),
    ("converges(d) and limit(d) == 0", "c > 0; always(V >= 1); always(next(V) <= V - c * d^2)", ("c > 0", "c >= 0")),
    ("converges(V)", "always(V <= c); always(next(V) >= V)", ("always(V <= c)", "c > 0")),
    ("eventually(V > 100)", "c > 0; always(next(V) >= V + c)", ("c > 0", "c >= 0")),
    ("eventually(abs(V - 1) < c)", "c > 0; converges(V); limit(V) == 1", ("c > 0", "c >= 0")),
    ("limit(V * d + 1) == 7", "converges(V); converges(d); limit(V) == 2; limit(d) == 3", ("== 3", "== 4")),
]


@pytest.mark.parametrize(("claim", "assume", "change"), LONG_RUN)
def test_the_long_run_follows_from_one_round_and_needs_its_hypotheses(claim, assume, change):
    statement = stated(table(claim, "c", assume, "V d"))
    assert establishes(find_proof(statement).theorem, statement)
    weaker = stated(table(claim, "c", assume.replace(*change), "V d"))
    assert limits.steps(weaker, weaker.conclusions[0], "") is None


def test_a_law_needs_its_side_condition():
    statement = stated(table("log(a * b) == log(abs(a)) + log(b)", "a b", "a * b > 0"))
    assert find_proof(statement) is None


@pytest.mark.parametrize(
    "claim",
    [
        "S(w[i] * log(w[i] / a[i])) >= S(abs(w[i] - a[i]))^2 / 2",
        "S(abs(a[i] - w[i]))^2 <= 2 * S((log(w[i]) - log(a[i])) * w[i])",
        "0 >= sum(abs(w[k] - a[k]) for k in rows)^2 + sum(2 * log(a[j] / w[j]) * w[j] for j in rows)",
    ],
)
@pytest.mark.parametrize("names", [("w", "a"), ("a", "b"), ("b", "a")])
@pytest.mark.parametrize("domain", ["rows", "cols"])
def test_names_order_and_set_change_no_verdict(claim, names, domain):
    def renamed(text):
        return re.sub(r"\b[wa](?=\[)", lambda found: names[found[0] == "a"], text).replace("rows", domain)

    entries = table(claim, "a[rows] w[rows]", "S(a[i]) == 1; 1 == S(w[i]); w[i] > 0; 0 < a[i]")
    entries = {key: renamed(value) if key == "claim" else list(map(renamed, value)) for key, value in entries.items()}
    assert "pinsker-inequality" in find_proof(stated(entries | {"id": "pinsker-inequality"})).lemmas


def test_high_powers_contradict_each_other():
    assert contradiction(stated(table("a == 0", "a b", "a > 0; 0 < b < 1; a^100 * b^100 > a^100")))


def tilted(show):
    step = {"by": "termwise", "show": table(show)["claim"]}
    define = {"Z": "sum(p[j] * exp(g[j]) for j in rows)", "tilt[i]": "p[i] * exp(g[i]) / Z"}
    entries = table("n >= 2", "p[rows] g[rows]", MIXED, define=define, step=[step])
    return LIBRARY.proof(stated(entries))


def test_a_written_step_gets_the_laws():
    assert tilted("S(log(tilt[i])) == S(log(p[i]) + g[i] - log(Z))").complete


def test_an_open_step_is_reported_in_the_claims_own_names():
    step = tilted("S(log(tilt[i])) == S(g[i] - log(Z))").steps[0]
    assert step.open.startswith("log(tilt[i]) == g[i] - log(Z); it is false at ")
    assert sum(step.false_at["p"]) == 1 and {"tilt", "Z", "the left side", "the right side"} <= step.values.keys()


def test_a_true_step_that_stays_open_gets_no_values():
    step = tilted("S(tilt[i]) == S(p[i]) + 0 * Z").steps[0]
    assert not step.checked and step.false_at is None


def test_a_false_premise_is_announced_before_the_claim_is_proved_in_another_way():
    entries = table("a^2 >= 1", "a", "a <= -1", step=[{"lemma": "log-monotone", "where": {"b": "1"}}])
    said = []
    verify.check(entries, progress=lambda what, done, total: said.append(what))
    (notice,) = (k for k, what in enumerate(said) if isinstance(what, Notice))
    assert "a premise is false at a = -" in said[notice] and said[notice + 1 :]
