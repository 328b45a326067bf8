"""Two FTRL updates with one regulariser, side by side for every size: where their Jacobians and determinants part."""

from typing import NamedTuple

import sympy

from verify.dynamics import compact, derivation
from verify.dynamics.derivation import K, Rdot, trace_R
from verify.dynamics.ftrl import FtrlUpdate
from verify.dynamics.symbols import eps
from verify.games.game import ONE_POPULATION
from verify.results import Formula

_NO_TRACE = {trace_R: sympy.Integer(0), K: sympy.Integer(0)}


class SideBySide(NamedTuple):
    label: Formula
    first: Formula
    second: Formula
    #: The second less the first.
    difference: Formula
    #: In words, the games in which the row holds, if not in all.
    condition: str = ""


def _by_powers(matrix: sympy.Expr, opening: str = "") -> Formula:
    """In rising powers of eps."""
    whole = sympy.expand(matrix)
    terms = [compact.formula(eps**k * whole.coeff(eps, k)) for k in (1, 2) if whole.coeff(eps, k) != 0]
    parts = [*([Formula(opening, opening)] if opening else []), *terms] or [Formula("0", "0")]
    return Formula(*(" + ".join(forms).replace("+ -", "- ") for forms in zip(*parts, strict=True)))


def _scalars(label: Formula, first: sympy.Expr, second: sympy.Expr) -> SideBySide:
    one, other, apart = map(compact.formula, (first, second, sympy.expand(second - first)))
    return SideBySide(label, one, other, apart)


def side_by_side(first: FtrlUpdate, second: FtrlUpdate, kind: str) -> list[SideBySide]:
    """With memory, these hold through eps^2 from the second update on."""
    one, other = (derivation.matrix_form(update.settled) for update in (first, second))
    rows = [SideBySide(Formula("J", "J"), _by_powers(one, "I"), _by_powers(other, "I"), _by_powers(other - one))]
    orders = list(zip(*(derivation.trace_form(update.settled) for update in (first, second)), strict=True))
    # With several players no payoff moves with its own player's p, so the traces vanish.
    known = {} if kind == ONE_POPULATION else _NO_TRACE
    for order in (1, 2):
        rows.append(_scalars(Formula(f"d{order}", f"d_{{{order}}}"), *(d.xreplace(known) for d in orders[order])))
    if kind == ONE_POPULATION:
        flat = _scalars(rows[-1].label, *(d.xreplace(_NO_TRACE) for d in orders[2]))
        rows.append(flat._replace(condition=" if all gaps are 0"))
    return rows


def symbols() -> list[tuple[Formula, Formula]]:
    """Those of the rows, beside R = du/dp."""
    return [
        (compact.formula(Rdot), Formula("sum_l u_l dR/dp_l", r"\sum_l u_l \, \partial R / \partial p_l")),
        (compact.formula(K), Formula("tr(Rdot)", r"\operatorname{tr} \dot R")),
    ]


def ratio(first: FtrlUpdate, second: FtrlUpdate) -> sympy.Rational | None:
    """Of the second d2 to the first, where tr R is 0 everywhere. None if the first is 0."""
    one, other = (derivation.trace_form(update.settled)[2].xreplace(_NO_TRACE) for update in (first, second))
    return other / one if one != 0 else None
