"""The names that a learning rule gives, derived from its SymPy regulariser and scheme."""

import re
from collections.abc import Iterator

import sympy

from verify.claims.quantities import TWO, Entry, per_action
from verify.dynamics import schemes
from verify.dynamics.regularisers import Regulariser, u
from verify.games.game import KINDS
from verify.language import tree
from verify.language.parser import parse
from verify.language.symbolic import from_sympy
from verify.language.tree import Expr

MAX_ORDER = 40

_SCHEME_SYMBOLS = {
    schemes.eps: parse("eps"),
    schemes.payoff: parse("u[a]"),
    schemes.previous: parse("u_before[a]"),
    schemes.drift: parse("drift[a]"),
}
_PLAYERS = (("x", "j", "rows", KINDS), ("y", "k", "cols", TWO))


def choice_quantities(regulariser: Regulariser | None) -> Iterator[Entry]:
    """The weights w = 1/h'' as a total W times a share v, which for entropy are 1 and the strategy itself.

    With no regulariser, a proof knows only what holds for all of them.
    """
    softmax = regulariser is not None and regulariser.is_entropy
    yield from per_action(
        "v[a]", "an action's share of its player's weight", *(("x[j]", "y[k]") if softmax else ("v_x[j]", "v_y[k]"))
    )
    yield from per_action(
        "W[a]", "the total weight of an action's player", *(("1", "1") if softmax else ("W_x", "W_y"))
    )
    steep = "" if regulariser is None else "0 == 0" if regulariser.is_steep else "0 == 1"
    yield Entry(
        "steep", "h' is unbounded at 0, so the choice map is smooth", r"h\ \text{is steep}", steep, is_formula=True
    )
    for player, i, domain, classes in _PLAYERS:
        share, total, weight = f"v_{player}[{i}]", f"W_{player}", f"weight_{player}[{i}]"
        signs = (f"0 <= {share} <= 1", f"{player}[{i}] > 0 implies {share} > 0")
        if regulariser is None:
            yield Entry(share, classes=classes, varies="point", axioms=signs, margin=1, never_negative=True)
            yield Entry(total, classes=classes, varies="point", axioms=(f"{total} > 0",), never_negative=True)
            continue
        at = parse(f"{player}[{i}]")
        yield Entry(f"slope_{player}[{i}]", definition=from_sympy(regulariser.slope, {u: at}), classes=classes)
        yield Entry(weight, definition=_weight(regulariser, at), classes=classes)
        definition = f"sum({weight} for {i} in {domain})"
        axioms: tuple[str, ...] = (f"{total} > 0",)
        yield Entry(total, "", "", definition, classes, axioms=axioms, sealed=True, never_negative=True)
        axioms = (*signs, f"{total} * {share} == {weight}")
        yield Entry(
            share, "", "", f"{weight} / {total}", classes, axioms=axioms, margin=1, sealed=True, never_negative=True
        )


def property_quantities(regulariser: Regulariser | None, scheme: schemes.Scheme) -> Iterator[Entry]:
    """The properties that facts have as premises. Each is true where it was shown, and otherwise has no definition."""
    steep = regulariser is not None and regulariser.is_steep
    smooth = "steep" if regulariser is None else "0 == 0" if steep else ""
    # Payoffs are bounded. So is the drift under a steep regulariser, whose weights 1/h'' tend to 0 at the boundary.
    bounded = "0 == 0" if steep or not scheme.update.has(schemes.drift) else ""
    softmax = "0 == 0" if regulariser is not None and regulariser.is_entropy else ""
    for name, about, definition in (
        ("smooth", "the update is smooth in p", smooth),
        ("bounded_moves", "one round moves p by a bounded amount", bounded),
        ("softmax", "the strategies are the softmax of p", softmax),
    ):
        yield Entry(name, about, rf"\text{{{about}}}", definition, is_formula=True)


def _weight(regulariser: Regulariser, at: Expr) -> Expr:
    if regulariser.weight.subs(u, 0) == 0 and not regulariser.weight.has(sympy.log, sympy.exp):
        return from_sympy(regulariser.weight, {u: at})
    # Off the support the weight is 0, and the formula is read at 1 so that it is defined.
    off = tree.node("==", at, tree.ZERO)
    return tree.product(from_sympy(regulariser.weight, {u: tree.node("+", at, off)}), tree.node("-", tree.ONE, off))


def scheme_quantities(scheme: schemes.Scheme, tag: str = "") -> Iterator[Entry]:
    """The update and its Jacobian. `tag` is appended to each name."""
    mark = r"^{\mathrm{plain}}" if tag else ""
    move = from_sympy(sympy.expand(scheme.update - schemes.p), _SCHEME_SYMBOLS)
    if scheme.has_memory:  # round 0 repeats the start
        move = tree.product(parse("t >= 1"), move)
    yield Entry(f"move{tag}[a]", "one round's change of a cumulative payoff", r"\Delta p" + mark, move)
    if scheme.has_memory:
        yield Entry("X[a,b]", "J minus the identity", varies="point time game eps")
    else:
        yield Entry(f"X{tag}[a,b]", "J minus the identity", "X" + mark, f"diff(move{tag}[a], p[b])")
    yield Entry(f"J{tag}[a,b]", "the Jacobian of the update", "J" + mark, f"(a == b) + X{tag}[a,b]")
    yield Entry(
        f"det{tag}", "det J at the point", r"\det J" + mark, f"det(J{tag}[a,b] for a in actions for b in actions)"
    )
    for order in (1, 2):
        settled, first = (
            tree.call(
                "diff", from_sympy(sympy.expand(update).coeff(schemes.eps, order), _SCHEME_SYMBOLS), parse("p[b]")
            )
            for update in (scheme.settled, scheme.first)
        )
        if scheme.has_memory:  # round 0 repeats the start, and round 1 is the first update
            settled = tree.total([tree.product(parse("t >= 2"), settled), tree.product(parse("t == 1"), first)])
        yield Entry(f"X{order}{tag}[a,b]", definition=settled, rests_on=("taylor",) if scheme.has_memory else ())


def coefficient(name: str, has_memory: bool) -> Entry | None:
    """The entry of d1, d2, ..., made on demand.

    By Jacobi's formula, (det J)' = det J * tr Y with Y (I + X) = X', where ' is d/d eps. Comparing powers of eps gives
    each Y_k, and then each d_k, from the ones before.
    """
    match = re.fullmatch(r"(d|Y)(0|[1-9][0-9]?)(_plain)?", name)
    if not match or int(match[2]) > (2 if has_memory and not match[3] else MAX_ORDER):
        return None
    k, tag = int(match[2]), match[3] or ""
    if match[1] == "Y":
        own = [f"{k + 1} * X{k + 1}{tag}[a,b]" if k < 2 else "0"]
        older = [f"sum(Y{k - i}{tag}[a,e] * X{i}{tag}[e,b] for e in actions)" for i in (1, 2) if i <= k]
        return Entry(f"{name}[a,b]", definition=" - ".join(own + older))
    terms = [f"sum(Y{i}{tag}[a,a] for a in actions) * d{k - 1 - i}{tag}" for i in range(k)]
    return Entry(
        name,
        f"the coefficient of eps^{k} in det J",
        f"d_{{{k}}}" + (r"^{\mathrm{plain}}" if tag else ""),
        f"({' + '.join(terms)}) / {k}" if k else "1",
        rests_on=("determinant-coefficients",),
    )
