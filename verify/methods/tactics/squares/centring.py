"""The base of a square in terms of an array less its means, where that is much shorter, as it is for a variance."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from verify.kernel.monomials import Component, Poly
from verify.language import tree
from verify.language.tree import Expr, Index, node
from verify.methods.tactics.squares.forms import is_dummy, new_indices
from verify.methods.tactics.squares.problem import Problem

#: A base with fewer terms is left as it is.
MANY_TERMS = 4
#: For some positions among an array's indices, the array of probabilities under which its mean is taken there.
Means = dict[int, str]


def in_centred_arrays(problem: Problem, base: Poly, taken: Sequence[Index]) -> Expr:
    """If a shift of an array keeps the base, the array may be centred, and then the terms with its mean are 0."""
    forms = problem.forms
    for name, means in _choices(problem, base) if len(base) >= MANY_TERMS else ():
        kept = {term: scale for term, scale in base.items() if not any(_is_mean(part, name, means) for part in term)}
        if 0 < 2 * len(kept) <= len(base):
            written = _with_centred(forms.expression(kept, taken), name, means, problem)
            if problem.rewriting.reduced(forms.of(written))[0] == base:
                return written
    return forms.expression(base, taken)


def is_centred(expr: Expr) -> bool:
    """Whether it is an entry with sums added or taken away, as a centred one is."""
    if expr.op not in ("+", "-") or not expr.args[1].is_bind("sum"):
        return False
    return expr.args[0].op == "name" or is_centred(expr.args[0])


def _choices(problem: Problem, base: Poly) -> Iterator[tuple[str, Means]]:
    """Each array, first with means over all of its indices."""
    arrays = {name: slots for term in base for part in term for name, slots in part if name not in problem.weights}
    for name, slots in arrays.items():
        weights = [
            [weight for weight, premise in problem.weights.items() if premise.parameters[0].domain == slot.domain]
            for slot in slots
        ]
        for count in range(len(slots), 0, -1):
            for positions in combinations(range(len(slots)), count):
                for chosen in product(*(weights[position] for position in positions)):
                    yield name, dict(zip(positions, chosen, strict=True))


def _is_mean(component: Component, name: str, means: Means) -> bool:
    """Whether it sums the array over an index that only its weight shares."""
    for own, slots in component:
        for position, weight in means.items() if own == name else ():
            holders = [other for other, places in component for place in places if place == slots[position]]
            if is_dummy(slots[position]) and sorted(holders) == sorted([name, weight]):
                return True
    return False


def _with_centred(expr: Expr, name: str, means: Means, problem: Problem) -> Expr:
    forms, taken = problem.forms, [index for part in expr.walk() for index in part.indices]

    def mean(slots: tuple[Index, ...], positions: tuple[int, ...]) -> Expr:
        bound = dict(
            zip(positions, new_indices((slots[position].domain for position in positions), taken), strict=True)
        )
        entry = forms.meaning(name, tuple(bound.get(position, slot) for position, slot in enumerate(slots)))
        weights = [forms.meaning(means[position], (index,)) for position, index in bound.items()]
        return tree.bind("sum", bound.values(), tree.product(entry, *weights))

    def visit(part: Expr) -> Expr:
        slots = tuple(index for index in part.indices if index.domain not in tree.MOMENTS)
        if part.op != "name" or part.name != name.partition("@")[0] or part != forms.meaning(name, slots):
            return part.map(visit)
        for count in range(1, len(means) + 1):
            for positions in combinations(means, count):
                part = node("-" if count % 2 else "+", part, mean(slots, positions))
        return part

    return visit(expr)
