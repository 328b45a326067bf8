"""The expansion for every size at once, as sums over actions in the notation of Cheung, Piliouras and Tao."""

from typing import NamedTuple

import sympy
from sympy import Symbol

from verify.dynamics import derivation, symbols
from verify.dynamics.derivation import K, choice_entry, trace_form, trace_R, trace_R2
from verify.dynamics.ftrl import Ftrl
from verify.dynamics.symbols import eps
from verify.games.game import BIMATRIX, ONE_POPULATION, ZERO_SUM
from verify.results import Formula

_LATEX = {
    trace_R: r"(\operatorname{tr} R)",
    trace_R2: r"\operatorname{tr}(R^2)",
    derivation.Rdot: r"\dot R",
    eps: r"\epsilon",
}


class Sums(NamedTuple):
    """Entries of R, and the terms whose sums over all j and k are tr R and tr R^2."""

    entries: dict[str, sympy.Expr]
    trace: sympy.Expr
    trace_of_square: sympy.Expr


def _entry(matrix: str, j: str, k: str, w: str, rho: sympy.Expr) -> tuple[sympy.Expr, Symbol]:
    """du_j/dp_k = sum over l of M_jl dx_l/dp_k, and the symbol in it for the sum of M_jl w_l. A prime transposes M."""

    def payoff(column: str) -> Symbol:
        return Symbol(f"{matrix[0]}_{column}{j}" if matrix.endswith("'") else f"{matrix}_{j}{column}")

    same, w_l, w_k, total = sympy.Dummy(), Symbol(f"{w}_l"), Symbol(f"{w}_{k}"), Symbol(f"[{matrix}{w}]_{j}")
    term = sympy.expand(payoff("l") * choice_entry(same, w_l, w_k, rho))
    at_k = term.coeff(same, 1).xreplace({payoff("l"): payoff(k), w_l: w_k})
    return sympy.factor(at_k + term.coeff(same, 0) / (payoff("l") * w_l) * total), total


def sums(rule: Ftrl, kind: str) -> Sums:
    entropy = rule.regulariser.is_entropy
    w, v = "xy" if entropy else "wv"
    rho, sigma = (sympy.Integer(1),) * 2 if entropy else sympy.symbols("rho sigma")
    if kind != ONE_POPULATION:
        P, _ = _entry("A", "j", "k", v, sigma)
        Q = _entry("B'" if kind == BIMATRIX else "A'", "k", "j", w, rho)[0] * (-1 if kind == ZERO_SUM else 1)
        return Sums({"P_jk": P, "Q_kj": Q}, sympy.Integer(0), 2 * P * Q)

    def spread(j: str, k: str) -> sympy.Expr:
        """R_jj as a sum over k: it is affine in the mean rho [Aw]_j, and the weights rho w_k sum to 1."""
        diagonal, total = _entry("A", j, j, w, rho)
        return rho * Symbol(f"{w}_{k}") * diagonal.xreplace({total: Symbol(f"A_{j}{k}") / rho})

    R_jk, R_kj = (_entry("A", j, k, w, rho)[0] for j, k in ("jk", "kj"))
    return Sums({"R_jk": R_jk}, sympy.factor((spread("j", "k") + spread("k", "j")) / 2), R_jk * R_kj)


def formula(expr: sympy.Expr) -> Formula:
    return Formula(str(expr).replace("**", "^"), sympy.latex(expr, symbol_names=_LATEX))


def _joined(*parts: Formula | str) -> Formula:
    return Formula(*("".join(part if isinstance(part, str) else part[form] for part in parts) for form in (0, 1)))


def _sum(term: sympy.Expr) -> Formula:
    if not term:
        return formula(term)
    factor, rest = term.as_coeff_Mul()
    front = {1: "", -1: "-"}.get(factor, _joined(formula(factor), " "))
    return _joined(front, Formula("sum_jk ", r"\sum_{j,k} "), formula(rest))


def definitions(rule: Ftrl, players: int) -> list[tuple[Formula, Formula]]:
    """What the symbols of a regulariser other than entropy stand for."""
    rows = []
    for x, w, rho, j in (("x", "w", "rho", "j"), ("y", "v", "sigma", "k"))[:players]:
        at = Symbol(f"{x}_{j}", positive=True)
        weight = rule.regulariser.weight.subs(symbols.u, at)
        rows += [(formula(Symbol(f"{w}_{j}")), formula(weight))]
        if derivation.drift_weight(rule.settled):
            rows += [(formula(Symbol(f"d{w}_{j}")), formula(sympy.diff(weight, at)))]
        rows += [(formula(Symbol(rho)), Formula(f"1 / sum_{j} {w}_{j}", rf"1 / \sum_{j} {w}_{j}"))]
    return [] if rule.regulariser.is_entropy else rows


def equations(rule: Ftrl, kind: str) -> list[tuple[Formula, Formula]]:
    """The left and right sides that give J, and the coefficients d1 and d2 of eps and eps^2 in det J."""
    update, derived = rule.settled, sums(rule, kind)
    error = rule.exact_through and rule.exact_through + 1
    tail = Formula(f" + O(eps^{error})", rf" + O(\epsilon^{error})") if error else ""
    orders = sorted(sympy.Add.make_args(derivation.matrix_form(update)), key=lambda term: term.has(derivation.Rdot))
    rows = [(Formula("J", "J"), _joined("I", *(_joined(" + ", formula(term)) for term in orders), tail))]
    if kind != ONE_POPULATION:
        rows += [(Formula("R", "R"), Formula("[[0, P], [Q, 0]]", r"\begin{pmatrix} 0 & P \\ Q & 0 \end{pmatrix}"))]
    rows += [(formula(Symbol(name)), formula(entry)) for name, entry in derived.entries.items()]
    if derivation.drift_weight(update):
        along = Formula("sum_l u_l dR/dp_l, with u the payoffs", r"\sum_l u_l \, \partial R / \partial p_l")
        rows += [(formula(derivation.Rdot), along)]
    rows += definitions(rule, 1 if kind == ONE_POPULATION else 2)

    def second(update: sympy.Expr) -> Formula:
        d2 = trace_form(update)[2]
        # Two players: R and Rdot have zero blocks on the diagonal.
        without = d2.xreplace({trace_R: sympy.Integer(0), K: sympy.Integer(0), trace_R2: derived.trace_of_square})
        return formula(d2) if kind == ONE_POPULATION else _sum(without)

    d1 = trace_form(update)[1].xreplace({trace_R: derived.trace})
    rows += [(Formula("d1", "d_1"), _sum(d1)), (Formula("d2", "d_2"), second(update))]
    if rule.first != rule.settled:
        rows += [(Formula("d2, first update", r"d_2 \text{, first update}"), second(rule.first))]
    if kind == ONE_POPULATION:
        rows += [(Formula("tr(R)", r"\operatorname{tr} R"), Formula("d1", "d_1"))]
        rows += [(formula(trace_R2), _sum(derived.trace_of_square))]
        if trace_form(update)[2].has(K):
            rows += [(formula(K), Formula("tr(Rdot)", r"\operatorname{tr} \dot R"))]
    return rows if derivation.drift_weight(update) else rows + _closed_form(rule, kind)


def _closed_form(rule: Ftrl, kind: str) -> list[tuple[Formula, Formula]]:
    """The formula that `closed_form` evaluates, in which x_S is the product of x_j over S."""
    x, y, scale = ("x", "y", []) if rule.regulariser.is_entropy else ("w", "v", ["rho", "sigma"])
    if kind == ONE_POPULATION:
        scale = scale[:1]
        text, latex = f"sum_S eps^(|S|-1) {x}_S w_SS(A)", rf"\sum_{{S}} \epsilon^{{|S|-1}} {x}_{{S}} w_{{SS}}(A)"
    else:
        sign = "" if kind == ZERO_SUM else "-"
        weights = "{0}(A) {0}(B)" if kind == BIMATRIX else "{0}(A)^2"
        text = f"sum_(|S|=|T|) ({sign}eps^2)^(|S|-1) {x}_S {y}_T " + weights.format("w_ST")
        latex = rf"\sum_{{|S|=|T|}} ({sign}\epsilon^2)^{{|S|-1}} {x}_{{S}} {y}_{{T}} " + weights.format("w_{ST}")
    text, latex = " ".join([*scale, text]), " ".join([*("\\" + letter for letter in scale), latex])
    bordered = r"-\det \begin{pmatrix} A_{ST} & \mathbf{1} \\ \mathbf{1}^\top & 0 \end{pmatrix}"
    return [
        (Formula("det J", r"\det J"), Formula(text, latex)),
        (Formula("w_ST(A)", "w_{ST}(A)"), Formula("-det [[A_ST, 1], [1', 0]], for non-empty sets S and T", bordered)),
    ]
