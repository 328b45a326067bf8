"""The sign of one polynomial over the strategies and parameters that some assumptions admit, for one game.

The assumptions that are used are those that bound one probability or parameter by parameters. Leaving out the others
only enlarges the region.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice, product
from typing import Any, NamedTuple

from flint import fmpq_mpoly_ctx

from verify.algebra.rationals import to_fmpq, to_fraction
from verify.dynamics import series
from verify.evaluation.numbers import TooLargeError
from verify.methods.bounds.budget import TimeBudget
from verify.methods.bounds.polynomials import orders
from verify.methods.bounds.problem import FtrlProblem, players
from verify.methods.bounds.sign import Span, keeps_sign
from verify.methods.one_game.sign_conditions import (
    PARAMETERS,
    Conditions,
    SignCondition,
    line,
    order_of,
    used,
    value_of,
)

#: The most coefficients that a polynomial may have on the region, and the most choices among its limits.
MAX_COEFFICIENTS, MAX_CHOICES = 2**17, 4
_HALF = Fraction(1, 2)


class Limit(NamedTuple):
    value: Any
    strict: bool


class Failure(NamedTuple):
    """Where the polynomial has the wrong sign: all probabilities, and the parameters by their names in formulas."""

    x: Sequence[Fraction]
    values: dict[str, Fraction]


class Region:
    """Each probability is at least its floor, and each parameter lies between limits set by those before it."""

    def __init__(
        self, conditions: Conditions, shape: Sequence[int], given: Sequence[SignCondition], goal: SignCondition
    ) -> None:
        self.conditions, self.shape = conditions, shape
        names, zero = conditions.names, conditions.named("eps") * 0
        rank = {name: k for k, name in enumerate((*PARAMETERS[:-1], ".", "eps"))}
        ranks = {i: rank.get("." if name[0] == "." else name) for i, (name, _) in names.items()}
        self.parameters = [i for _, i in sorted((k, i) for i, k in ranks.items() if k is not None)]
        self.given = list(given)
        for i in self.parameters:
            name, own = names[i][0], zero.context().gen(i)
            self.given += [SignCondition(own, name in ("eps", "delta"))] * (name in PARAMETERS)
            self.given += [SignCondition(1 - own)] * (name in ("lam", "mass"))
        #: For each action, the position of its probability among the unknowns, if it occurs.
        self.actions = [conditions.position(name, j) for name, n in zip("xy", shape, strict=False) for j in range(n)]
        least = conditions.position("x_min")
        of_all = self.limits(least, 1, self.parameters) if least is not None and conditions.has_many_actions else []
        self.floors = []
        for action in self.actions:
            found = of_all + ([] if action is None else self.limits(action, 1, self.parameters))
            useful = (limit.value for limit in found if not limit.value.is_constant() or value_of(limit.value) > 0)
            self.floors.append(next(useful, zero))
        if least in used(goal.F):
            own = zero.context().gen(least)
            self.given += [SignCondition(own - self.floors[0])] * all(floor == self.floors[0] for floor in self.floors)
            self.floors = [own] * len(self.floors)
        self.given += [SignCondition(1 - sum(self.floors[j] for j in own)) for own in players(shape)]
        for k, i in reversed(list(enumerate(self.parameters))):  # Fourier and Motzkin: a range must not be empty
            for low, high in product(*(self.limits(i, side, self.parameters[:k]) for side in (1, -1))):
                self.given.append(SignCondition(conditions.reduced(high.value - low.value), low.strict or high.strict))

    def limits(self, i: int, side: int, others: Sequence[int]) -> list[Limit]:
        """The lower (side 1) or upper (-1) limits of unknown i in terms of the others; last the best constant one."""
        found: list[Limit] = []
        for atom in self.given:
            if used(atom.F) <= {i, *others} and (straight := line(atom.F, i)):
                slope, rest = straight
                if slope.is_constant() and side * value_of(slope) > 0:
                    limit = Limit(-rest / slope, atom.strict)
                    found += [] if limit in found else [limit]
        fixed = [limit for limit in found if limit.value.is_constant()]
        fixed.sort(key=lambda limit: (side * value_of(limit.value), limit.strict))
        return [limit for limit in found if not limit.value.is_constant()] + fixed[-1:]

    def is_empty(self) -> bool:
        return any(atom.F.is_constant() and not atom.holds() for atom in self.given)

    def margin(self) -> Fraction | None:
        """The greatest delta whose S1 holds the region, if the floors are numbers."""
        return min(map(value_of, self.floors)) if all(floor.is_constant() for floor in self.floors) else None

    def signs(
        self, atom: SignCondition, problem: FtrlProblem | None, budget: TimeBudget, boxes: bool
    ) -> Iterator[bool | Failure]:
        """For each choice among the limits, whether the atom was shown to hold, or where it fails."""
        sides = (self.limits(i, side, self.parameters[:k]) for k, i in enumerate(self.parameters) for side in (1, -1))
        choices: list[Sequence[Limit | None]] = [limits or (None,) for limits in sides]
        self._afford(atom.F, problem)
        for chosen in islice(product(*choices), MAX_CHOICES):
            yield self._sign(atom, problem, chosen, budget, boxes)

    def _orders(self, F: Any, problem: FtrlProblem) -> dict[int, int]:
        """For det and each coefficient in F, the greatest power of eps that it needs."""
        top, names = series.degree(problem.rule, self.shape), self.conditions.names
        return {i: min(top, order_of(name) or top) for i in used(F) if (name := names[i][0]) == "det" or order_of(name)}

    def _afford(self, F: Any, problem: FtrlProblem | None) -> None:
        degrees, count = list(map(int, F.degrees())), sum(self.shape)
        each = max([0, *(degrees[i] for i in self.actions if i is not None)])
        total = max(sum(int(key[i]) for i in self.actions if i is not None) for key in F.monoms())
        steps = 1
        if problem and (needed := self._orders(F, problem)):
            if problem.rule.optimism and count - len(self.shape) > 4:
                raise TooLargeError("the surrogate is limited to 5 actions, 3x3 or 2x4")
            times, order = max(sum(int(key[i]) for i in needed) for key in F.monoms()), max(needed.values())
            each += times * problem.power * (1 + 2 * bool(problem.rule.optimism))
            total += times * problem.power * (order + len(self.shape))
            steps += times * order * (not self.conditions.named("eps").is_constant())
        size = min((each + 1) ** count, math.comb(count + total, count)) * steps
        if size * (1 if self.margin() is not None else 1 + min(total, each * count)) > MAX_COEFFICIENTS:
            raise TooLargeError("the game has too many actions to write this polynomial out")

    def _sign(
        self,
        atom: SignCondition,
        problem: FtrlProblem | None,
        chosen: Sequence[Limit | None],
        budget: TimeBudget,
        boxes: bool,
    ) -> bool | Failure:
        count, F = sum(self.shape), atom.F
        ring = fmpq_mpoly_ctx.get(("t", count + 2 * len(self.parameters)), "lex")
        images, spans = [ring.constant(0)] * F.context().nvars(), []

        def image(G: Any) -> Any:
            return G.compose(*images, ctx=ring)

        for k, (i, low, high) in enumerate(zip(self.parameters, chosen[::2], chosen[1::2], strict=True)):
            s, other = ring.gens()[count + 2 * k :][:2]
            ray = Span(Fraction(0), None, not any(limit and limit.strict for limit in (low, high)))
            if low and high:
                images[i] = image(low.value) + image(high.value - low.value) * s
                spans += [Span(Fraction(0), Fraction(1), not low.strict, not high.strict), ray]
            else:
                images[i] = image(low.value) + s if low else image(high.value) - s if high else s - other
                spans += [ray, ray]
        floors = list(map(image, self.floors))
        x = [floors[j] + (1 - sum(floors[l] for l in own)) * ring.gen(j) for own in players(self.shape) for j in own]
        for action, entry in zip(self.actions, x, strict=True):
            if action is not None:
                images[action] = entry
        divisor, needed = ring.constant(1), self._orders(F, problem) if problem else {}
        if problem and needed:
            terms, eps = orders(problem, x, max(needed.values())), image(self.conditions.named("eps"))
            divisor = terms[0]
            for i in needed:
                order = order_of(self.conditions.names[i][0])
                whole = (term * eps**power for power, term in enumerate(terms))
                images[i] = sum(terms[order : order + 1] if order else whole, ring.constant(0))
        # det and its coefficients share one positive divisor, which is cleared.
        powers = {key: sum(key[i] for i in needed) for key in F.monoms()}
        lifted = {(*key, max(powers.values()) - powers[key]): c for key, c in F.terms()}
        G = fmpq_mpoly_ctx.get(("v", len(images) + 1)).from_dict(lifted).compose(*images, divisor, ctx=ring)

        live = sorted({*range(count), *used(G)})
        small = fmpq_mpoly_ctx.get(("t", len(live)), "lex")
        G = small.from_dict({tuple(key[j] for j in live): c for key, c in G.terms()})
        holds, point = keeps_sign(G, self.shape, [spans[j - count] for j in live[count:]], atom.strict, budget, boxes)
        if holds is not False:
            return bool(holds)
        found = dict(zip(live, point, strict=True))
        at = [to_fmpq(found.get(j, _HALF)) for j in range(ring.nvars())]
        values = {self.conditions.names[i][0]: to_fraction(images[i](*at)) for i in self.parameters}
        return Failure([to_fraction(entry(*at)) for entry in x], values)
