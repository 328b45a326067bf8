"""The names that a learning rule gives, derived from its text. A name whose meaning needs a property that the rule was
not shown to have is withheld.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from verify.algebra.polynomials import coefficient_of
from verify.claims.entry import Entry, Offsets, Primitive
from verify.claims.game_class import ROW_SIDE, GameClass
from verify.claims.orbit_quantities import MEMORY, flow_quantities, in_claims, moved_choice
from verify.claims.quantities import stability
from verify.dynamics import ftrl
from verify.dynamics.model import PROPERTIES, Dynamics
from verify.dynamics.regularisers import Curves, Regulariser, at
from verify.dynamics.unrolling import DRIFT, EPS, PAYOFF, as_tree, staged
from verify.errors import InputError
from verify.language import tree
from verify.language.parser import parse
from verify.language.tree import Expr

MAX_ORDER = 40

_WITH_MEMORY: Mapping[str, Expr] = {
    EPS: parse("eps"),
    PAYOFF: parse("u[a]"),
    ftrl.PREVIOUS: parse("u_before[a]"),
    DRIFT: parse("drift[a]"),
}
_WITH_MEMORY_JACOBIAN = Primitive(
    "X[a,b]",
    "J minus the identity",
    varies="point time game eps",
    is_derivative=True,
    offsets=Offsets.BLIND,
    value=lambda cases: cases.jacobian_with_memory(),
)
_COEFFICIENT = re.compile(r"(d|Y)(0|[1-9][0-9]?)(_plain)?")
#: Their axioms and values take for granted that the point has a density in every round.
_OF_A_DENSITY = ("h", "dh", "radius", "mass", "injective", "almost_injective")
_OF_THE_JACOBIAN = ("X", "J", "det", "X1", "X2")
_OF_A_REGULARISER = ("v", "W", "w", "w_slope", "G", "steep", "drift", "Q")


def require_support(rule: Dynamics) -> None:
    """Refuse a rule for which the state or the strategies of claims would mean something else."""
    if not rule.is_discrete:
        if not rule.is_decided_by_p:
            raise InputError(f"a claim needs a flow of p alone, with no memory and no t; the rule {rule} is not one")
    elif rule.unrolled.shifts and rule.is_on_simplex:
        rule.require("a claim about a rule that reads the strategies after it has moved p", "is_softmax")


def missing_property(rule: Dynamics, name: str) -> str:
    """What the rule lacks for this name, in words, or nothing if it lacks nothing."""
    name = name.partition("[")[0]
    if rule.ftrl_update and not rule.own_memory:
        return ""
    match = _COEFFICIENT.fullmatch(name)
    is_coefficient = bool(match and not match[3])
    needs = {
        "is_discrete": name in (*_OF_A_DENSITY, *_OF_THE_JACOBIAN, "move", "regret") or is_coefficient,
        "is_autonomous": name in stability.NAMES,
        "is_on_simplex": name in _OF_A_REGULARISER,
        "is_ftrl": name.endswith("_plain") and not name.startswith(MEMORY),
        "has_no_kink": name in (*_OF_THE_JACOBIAN, "divergence") or (name in ("H", "R") and not rule.is_on_simplex),
        "is_proper": name in _OF_A_DENSITY,
        "is_quadratic_in_step": is_coefficient,
    }
    lacking = [wanted for wanted, needed in needs.items() if needed and not getattr(rule, wanted)]
    if not lacking and is_coefficient and not rule.has_no_kink:
        lacking.append("has_no_kink")
    if not lacking and name in _OF_A_DENSITY and rule.own_memory:
        return "optimism written as the key `optimism`, or no memory"
    return PROPERTIES[lacking[0]] if lacking else ""


def choice_quantities(game: GameClass, regulariser: Regulariser | None) -> Iterator[Entry]:
    """The weights w = 1/h'' as a total W times a share v, which for entropy are 1 and the strategy itself.

    With no regulariser, a proof knows only what holds for all of them.
    """
    softmax = regulariser is not None and regulariser.is_entropy
    shares = game.per_action(*(("x[j]", "y[k]") if softmax else ("v_x[j]", "v_y[k]")))
    totals = game.per_action(*(("1", "1") if softmax else (game.per_player("W_x", ROW_SIDE), "W_y")))
    of_shares, of_totals = ("", "") if softmax else ("v_jacobian", "W_jacobian")
    yield Entry("v[a]", "an action's share of its player's weight", definition=shares, jacobian=of_shares)
    yield Entry("W[a]", "the total weight of an action's player", definition=totals, jacobian=of_totals)
    yield from _weight_slopes(regulariser)
    steep = "" if regulariser is None else "0 == 0" if regulariser.is_steep else "0 == 1" if regulariser.is_flat else ""
    yield Entry(
        "steep",
        "the slope of the regulariser is unbounded at 0, so the choice map is smooth",
        words="the regulariser is steep",
        definition=steep,
        is_formula=True,
    )
    for side in game.sides:
        player, i = side.strategy, side.letter
        share, total, weight = f"v_{player}[{i}]", game.per_player(f"W_{player}", side), f"weight_{player}[{i}]"
        signs = (f"0 <= {share} <= 1", f"{player}[{i}] > 0 implies {share} > 0")
        if regulariser is None:
            yield Entry(
                share, varies="point", axioms=signs, offsets=Offsets.BLIND, never_negative=True, **game.shares()
            )
            yield Entry(total, varies="point", axioms=(f"{total} > 0",), offsets=Offsets.BLIND, never_negative=True)
            continue
        probability = parse(f"{player}[{i}]")
        yield Entry(f"slope_{player}[{i}]", definition=at(regulariser.curves.slope, probability))
        yield Entry(weight, definition=_weight(regulariser.curves, probability))
        definition = game.over_own_actions(weight, side)
        axioms: tuple[str, ...] = (f"{total} > 0",)
        yield Entry(total, "", "", definition, axioms=axioms, sealed=True, never_negative=True)
        axioms = (*signs, f"{total} * {share} == {weight}")
        definition = f"{weight} / {total}"
        yield Entry(share, "", "", definition, axioms=axioms, sealed=True, never_negative=True, **game.shares())


def _weight_slopes(regulariser: Regulariser | None) -> Iterator[Entry]:
    """By the chain rule, dw/dp is w_slope times H. The Jacobians of W and v follow for every regulariser at once."""
    slope = Entry("w_slope[a]", "the derivative of an action's weight in its probability", r"w^{\prime}")
    if regulariser is None:
        yield replace(slope, varies="point", offsets=Offsets.BLIND)
    else:
        yield replace(slope, definition=_slope(regulariser.curves, parse("z[a]")), varies="point")
    yield Entry("share_gain[a,b]", definition="w_slope[a] * v[a] * ((a == b) - mates[a,b] * v[b])")
    own_gain = "sum(mates[a,e] * share_gain[e,b] for e in actions)"
    yield Entry("W_jacobian[a,b]", definition=f"W[a] * {own_gain}")
    yield Entry("v_jacobian[a,b]", definition=f"share_gain[a,b] - v[a] * {own_gain}")


def property_quantities(rule: Dynamics) -> Iterator[Entry]:
    """The properties that facts have as premises. Each is true where it was shown, and otherwise has no definition."""
    properties = (rule.is_smooth, rule.is_lipschitz, rule.has_bounded_moves, rule.is_softmax)
    smooth, lipschitz, bounded, softmax = ("0 == 0" if shown else "" for shown in properties)
    if rule.regulariser is None and rule.is_on_simplex:
        # Steepness is enough, but not needed: in a game of zeros every update is the identity.
        about = "the update is smooth in p for another reason than steepness"
        yield Entry("smooth_otherwise", about, words="smooth otherwise", is_formula=True)
        smooth = "steep or smooth_otherwise"
    for name, about, definition in (
        ("smooth", "the update is smooth in p", smooth),
        ("lipschitz", "the update is Lipschitz in p", lipschitz),
        ("bounded_moves", "one round moves p by a bounded amount", bounded),
        ("softmax", "the strategies are the softmax of p", softmax),
    ):
        yield Entry(name, about, words=about, definition=definition, is_formula=True)


def _weight(curves: Curves, probability: Expr) -> Expr:
    if curves.weight_vanishes_at_zero:
        return at(curves.weight, probability)
    return _on_the_support(curves.weight, probability)


def _slope(curves: Curves, probability: Expr) -> Expr:
    """Off the support it is 0, unless its formula has a value there."""
    if curves.weight_slope_is_defined_at_zero:
        return at(curves.weight_slope, probability)
    return _on_the_support(curves.weight_slope, probability)


def _on_the_support(curve: Expr, probability: Expr) -> Expr:
    """0 off the support, where the formula is read at 1 so that it is defined."""
    off = tree.node("==", probability, tree.ZERO)
    return tree.product(at(curve, tree.node("+", probability, off)), tree.node("-", tree.ONE, off))


def update_quantities(game: GameClass, rule: Dynamics, tag: str = "") -> Iterator[Entry]:
    """The update and its Jacobian. `tag` is appended to each name."""
    if not rule.is_discrete:
        yield from flow_quantities(rule)
        return
    mark = r"^{\mathrm{plain}}" if tag else ""
    move_head, move_about = f"move{tag}[a]", "one round's change of a cumulative payoff"
    if rule.repeats_start:
        assert rule.ftrl_update
        move = as_tree(rule.ftrl_update.change, _WITH_MEMORY)
        yield Entry(move_head, move_about, r"\Delta p", tree.product(parse("t >= 1"), move), offsets=Offsets.SHIFTED)
        yield _WITH_MEMORY_JACOBIAN
        yield from _partial_derivatives(rule.ftrl_update)
        yield from _orders_with_memory(rule.ftrl_update)
    else:
        yield from _stages(game, rule)
        move = in_claims(rule, rule.unrolled.move)
        yield Entry(move_head, move_about, r"\Delta p" + mark, move, offsets=Offsets.SHIFTED)
        if rule.own_memory:
            yield _WITH_MEMORY_JACOBIAN
        else:
            yield Entry(f"X{tag}[a,b]", "J minus the identity", "X" + mark, f"diff(move{tag}[a], p[b])")
    yield Entry(f"J{tag}[a,b]", "the Jacobian of the update", "J" + mark, f"(a == b) + X{tag}[a,b]")
    yield Entry(
        f"det{tag}",
        "the factor by which one round scales volume at the point",
        r"\det J" + mark,
        f"det(J{tag}[a,b] for a in actions for b in actions)",
    )
    if rule.is_quadratic_in_step:
        orders = [*(rule.unrolled.orders() or ()), tree.ZERO, tree.ZERO]
        for order in (1, 2):
            yield Entry(f"X{order}{tag}[a,b]", definition=_jacobian_of(in_claims(rule, orders[order])))


def _jacobian_of(array: Expr) -> Expr:
    return tree.call("diff", array, parse("p[b]"))


def _stages(game: GameClass, rule: Dynamics) -> Iterator[Entry]:
    """The strategies and payoffs after p has moved within a round. Moving p by a shift tilts its softmax by exp."""
    for stage, value in enumerate(rule.unrolled.shifts, 1):
        shift, z, payoff, drift = (staged(name, stage) for name in ("shift", "z", "u", "drift"))
        total = f"sum(mates[a,b] * z[b] * exp({shift}[b]) for b in actions)"
        mean = f"sum(mates[b,e] * {z}[e] * {payoff}[e] for e in actions)"
        yield Entry(f"{shift}[a]", definition=in_claims(rule, value))
        tilted = f"z[a] * exp({shift}[a]) / {total}"
        if rule.is_on_simplex:
            softmax_slope = f"{z}[a] * ((a == e) - mates[a,e] * {z}[e])"
            chained = f"sum({softmax_slope} * ((e == b) + diff({shift}[e], p[b])) for e in actions)"
            yield Entry(f"{z}[a]", definition=tilted, jacobian=staged("H", stage))
            yield Entry(f"{staged('H', stage)}[a,b]", definition=chained)
        else:
            yield Entry(f"{z}[a]", definition=moved_choice(rule, shift))
        yield Entry(f"{payoff}[a]", definition=game.payoff(z))
        yield Entry(
            f"{drift}[a]", definition=f"sum({game.slope(z)} * {z}[b] * ({payoff}[b] - {mean}) for b in actions)"
        )


def _partial_derivatives(update: ftrl.FtrlUpdate) -> Iterator[Entry]:
    """The move is linear in this round's payoff and the last one's, and depends on p through these alone."""
    for name, when, payoff, jacobian in (
        ("now", "this round", PAYOFF, "R[a,b]"),
        ("past", "the round before", ftrl.PREVIOUS, "R_before[a,b]"),
    ):
        weight = as_tree(coefficient_of(update.change, payoff), _WITH_MEMORY)
        about = f"the derivative of the move in the cumulative payoffs of {when}"
        yield Entry(f"X_{name}[a,b]", about, rf"X^{{\mathrm{{{name}}}}}", tree.product(weight, parse(jacobian)))


def _orders_with_memory(update: ftrl.FtrlUpdate) -> Iterator[Entry]:
    """Round 0 repeats the start, and round 1 is the first update."""
    for order in (1, 2):
        settled, first = (
            _jacobian_of(as_tree(coefficient_of(change, EPS, order), _WITH_MEMORY))
            for change in (update.settled_change, update.first_change)
        )
        definition = tree.total([tree.product(parse("t >= 2"), settled), tree.product(parse("t == 1"), first)])
        yield Entry(f"X{order}[a,b]", definition=definition)


def coefficient(name: str, rule: Dynamics) -> Entry | None:
    """The entry of d1, d2, ..., made on demand.

    By Jacobi's formula, (det J)' = det J * tr Y with Y (I + X) = X', where ' is d/d eps. Comparing powers of eps gives
    each Y_k, and then each d_k, from the ones before.
    """
    match = _COEFFICIENT.fullmatch(name)
    if not match or missing_property(rule, name):
        return None
    k, tag = int(match[2]), match[3] or ""
    update = None if tag else rule.ftrl_update
    if k > ((update and update.exact_through) or MAX_ORDER):
        return None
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
