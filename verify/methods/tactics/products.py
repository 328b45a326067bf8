"""Chooses products of inequalities that make a nonlinear question linear. The kernel trusts none of this.

Bounds in this field compare monomials in small positive quantities, such as 8 n^2 eps^2 against delta^2 s eps. Each
inequality between two monomials is a move from one monomial to a greater one, so the best comparison of any two is a
shortest path, and each move on it is one product.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import TypeVar

import numpy as np

from verify.algebra.polynomials import unknown
from verify.kernel.scripts import Assertion, Real

Factor = TypeVar("Factor")

Term = tuple[str, ...]
#: p and q, for the law that gives the sign of p * q from theirs.
Product = tuple[Real, Real]
#: `small` is at most exp(cost) times `large`, because the polynomial is not negative.
Move = tuple[Term, Term, float, Real]
#: Whether a monomial is known not to be negative.
Signed = Callable[[Term], bool]

MAX_ATOMS = 70
MAX_STATES = 2500
MAX_MOVES = 12
MAX_PRODUCTS = 1200


def _scaled(polynomial: Real, scale: Fraction | int, by: Term = ()) -> Real:
    return {tuple(sorted(term + by)): scale * value for term, value in polynomial.items()}


def compared(assertions: Iterable[Assertion]) -> list[Real]:
    """Each polynomial that is compared with 0, and each unknown in them; nothing if they are many."""
    found: dict[object, Real] = {}

    def visit(assertion: Assertion) -> None:
        atom = assertion.polynomial
        if atom and all(name[0] == "r" for name in assertion.unknowns):
            for each in [atom, *map(unknown, assertion.unknowns)]:
                unit = _scaled(each, 1 / each[max(each)])
                found[frozenset(unit.items())] = unit
        for part in assertion.parts:
            visit(part)

    for assertion in assertions:
        visit(assertion)
    return list(found.values()) if len(found) <= MAX_ATOMS else []


def over(term: tuple[Factor, ...], divisor: tuple[Factor, ...]) -> tuple[Factor, ...] | None:
    """One product of factors divided by another, or None if that leaves a fraction."""
    rest = list(term)
    for name in divisor:
        if name not in rest:
            return None
        rest.remove(name)
    return tuple(rest)


def _moves(true: list[Real], signed: Signed) -> list[Move]:
    moves = []
    for polynomial in true:
        large = [term for term, value in polynomial.items() if value > 0]
        if len(large) == 1 and all(map(signed, polynomial)):
            for small in (term for term in polynomial if term != large[0]):
                ratio = polynomial[large[0]] / -polynomial[small]
                cost = math.log(ratio.numerator) - math.log(ratio.denominator)
                moves.append((small, large[0], cost, {term: polynomial[term] for term in (small, large[0])}))
    return moves


class _Paths:
    """The cheapest ways from each source to each target, among monomials of no higher degree than those in play."""

    def __init__(self, sources: list[Term], targets: list[Term], moves: list[Move]) -> None:
        most: Counter[str] = Counter()
        for term in [*sources, *targets, *(move[0] for move in moves)]:
            most |= Counter(term)
        multiplied = {name for term in [*sources, *targets] if len(term) > 1 for name in term}

        def allowed(term: Term) -> bool:
            """An unknown that stands in no product only passes a bound on, so one at a time is enough."""
            return all(term.count(x) <= most[x] for x in term) and sum(x not in multiplied for x in term) <= 1

        self.moves, self.rows = moves, {term: row for row, term in enumerate(sources)}
        self.states = states = {term: k for k, term in enumerate(dict.fromkeys([*sources, *targets]))}
        arcs: list[list[tuple[int, int]]] = [[] for _ in moves]
        terms = list(states)
        needed = [frozenset(move[0]) for move in moves]
        for term in terms:
            present = set(term)
            for own, names, (small, large, _, _) in zip(arcs, needed, moves, strict=True):
                if names <= present and (rest := over(term, small)) is not None:
                    reached = tuple(sorted(rest + large))
                    if reached not in states and len(terms) < MAX_STATES and allowed(reached):
                        states[reached] = len(terms)
                        terms.append(reached)
                    own += [(states[term], states[reached])] if reached in states else []
        self.cost = cost = np.full((len(terms), len(sources)), np.inf)
        cost[[states[term] for term in sources], np.arange(len(sources))] = 0
        self.last = last = np.full(cost.shape, -1)
        ends = [np.array(own, dtype=int).reshape(-1, 2).T for own in arcs]
        for _ in range(MAX_MOVES):
            is_settled = True
            for number, (start, end) in enumerate(ends):
                through, known = cost[start] + moves[number][2] + 1e-9, cost[end]
                better = through < known - 1e-12
                if better.any():
                    cost[end], last[end] = np.where(better, through, known), np.where(better, number, last[end])
                    is_settled = False
            if is_settled:
                break

    def ratio(self, source: Term, target: Term) -> float:
        """source <= ratio * target."""
        return math.exp(min(self.cost[self.states[target], self.rows[source]], 700))

    def steps(self, source: Term, term: Term) -> Iterator[Product]:
        seen = set()
        while (
            term not in seen and term in self.states and (move := self.last[self.states[term], self.rows[source]]) >= 0
        ):
            seen.add(term)
            small, large, _, polynomial = self.moves[move]
            rest = over(term, large) or ()
            yield polynomial, {rest: Fraction(1)}
            term = tuple(sorted(rest + small))


def _cleared(true: list[Real], signed: Signed, found: list[Product]) -> list[Real]:
    """Inequalities of two terms, multiplied by their denominators. These take the place of x * (1/x) = 1."""
    pairs = [max(p) for p in true if len(p) == 2 and p.get(()) == -1 and len(max(p)) == 2 and _scaled(p, -1) in true]
    inverses = {max(pair, key=lambda name: int(name[1:])): pair for pair in pairs if signed(pair)}
    result = []
    for known in true:
        if len(known) == 2 and max(known) not in inverses.values():
            for inverse, pair in inverses.items():
                while any(inverse in term for term in known):
                    by = over(pair, (inverse,)) or ()
                    found.append((known, {by: Fraction(1)}))
                    rests = [(over(term, pair), term, value) for term, value in _scaled(known, 1, by).items()]
                    known = {term if rest is None else rest: value for rest, term, value in rests}
                    one = {pair: Fraction(1), (): Fraction(-1)}
                    found += [
                        (_scaled(one, sign), {rest: Fraction(1)}) for rest, _, _ in rests if rest for sign in (1, -1)
                    ]
        result.append(known)
    used = {name for known in result if max(known) not in inverses.values() for term in known for name in term}
    return [
        known for known in result if not any(max(known) == pair and name not in used for name, pair in inverses.items())
    ]


def _absorbed(true: list[Real], signed: Signed, found: list[Product]) -> list[Real]:
    """From N <= P + Q, a bound on N by P alone, where Q is at most a multiple of P or a fraction of N."""
    wide = [p for p in true if len(p) == 3 and sum(value < 0 for value in p.values()) == 1 and all(map(signed, p))]
    terms = list(dict.fromkeys(term for known in wide for term in known))
    paths, result = _Paths(terms, terms, _moves(true, signed)), []
    for known in wide:
        small, *large = sorted(known, key=known.__getitem__)
        for kept, dropped in (large, large[::-1]):
            for into in (small, kept):
                share = float(known[dropped]) * paths.ratio(dropped, into)
                if share < (-0.9 * known[small] if into == small else 100 * known[kept]):
                    bound = {small: known[small], kept: known[kept]}
                    bound[into] += Fraction(f"{share * 1.001:.4e}")
                    result.append(bound)
                    found += paths.steps(dropped, into)
    return result


def products(atoms: list[Real], true: list[Real]) -> list[Product]:
    """`true` holds the polynomials known not to be negative, which are among the atoms and their negatives."""
    positive = {
        term[0] for known in true for term, value in known.items() if len(known) == len(term) == 1 and value > 0
    }

    def signed(term: Term) -> bool:
        return all(name in positive or term.count(name) % 2 == 0 for name in term)

    found: list[Product] = []
    undecided = [atom for atom in atoms if atom not in true and _scaled(atom, -1) not in true]
    true = _cleared(true, signed, found)
    true += _absorbed(true, signed, found)
    bounds = [*true, *undecided, *(_scaled(atom, -1) for atom in undecided)]
    sources, targets = (
        list(dict.fromkeys(term for p in bounds for term, value in p.items() if value * sign > 0 and signed(term)))
        for sign in (1, -1)
    )
    paths = _Paths(sources, [(), *targets], _moves(true, signed))
    for source in sources:
        for target in [(), *targets]:
            found += paths.steps(source, target)
    found = list({(tuple(p.items()), tuple(q)): (p, q) for p, q in found if q != {(): 1}}.values())[:MAX_PRODUCTS]
    # The sign of each monomial, one factor at a time.
    pending = list(dict.fromkeys(term for p in [*atoms, *(q for _, q in found)] for term in p))
    for term in pending:
        if len(term) > 1 and signed(term):
            head = term[:1] if term[0] in positive or len(term) == 2 else term[:2]
            found.append(({head: Fraction(1)}, {term[len(head) :]: Fraction(1)}))
            pending += [part for part in (head, term[len(head) :]) if part not in pending]
    return found
