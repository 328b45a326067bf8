"""Permutations of a claim's variables that keep it. What is shown of one order of them then holds of the others."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import permutations

from verify.claims.vocabulary import COLS, ROWS
from verify.kernel import theorems
from verify.kernel.monomials import Component, Monomial, Poly
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, Template
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.signs import LINEAR, as_sign, by_mean

MAX_VARIABLES = 5

#: From each variable, as a factor in a normal form, to the one that takes its place.
Permutation = Mapping[Component, Component]


def permuted_term(monomial: Monomial, permutation: Permutation) -> Monomial:
    return tuple(sorted(permutation.get(part, part) for part in monomial))


def permuted(poly: Poly, permutation: Permutation) -> Poly:
    return {permuted_term(monomial, permutation): scale for monomial, scale in poly.items()}


def symmetries(poly: Poly) -> Iterator[Permutation]:
    """Those of the single variables that keep the polynomial, but for the identity."""
    parts = sorted({part for monomial in poly for part in monomial})
    variables = [part for part in parts if len(part) == 1 and not part[0][1] and part[0][0].startswith(".")]
    for order in permutations(variables) if len(variables) <= MAX_VARIABLES else ():
        permutation: Permutation = dict(zip(variables, order, strict=True))
        if list(order) != variables and all(poly.get(permuted_term(term, permutation)) == poly[term] for term in poly):
            yield permutation


def prove(context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
    """Linear arithmetic from what is known, under each symmetry of the goal that the hypotheses allow."""
    sign = as_sign(goal)
    linear, images = context.knowing([]), list(context.known)
    linear.effort = LINEAR
    for permutation in symmetries(context.normal(sign[0])) if sign else ():
        for theorem in context.known:
            with suppress(Open):
                images.append(_image(linear, theorem, permutation))
    return by_mean(context, goal, images) or linear.knowing(images).arithmetic(goal, local)


def _image(context: Context, theorem: Theorem, permutation: Permutation) -> Theorem:
    signature = context.signature
    meanings = {old[0][0]: Template((), tree.name(new[0][0])) for old, new in permutation.items()}
    sets = {} if signature.setting.kind else {ROWS: ROWS, COLS: COLS if COLS in signature.sets else ROWS}
    image = theorems.instance(signature, theorem, meanings, sets)
    for hypothesis in sorted(image.hypotheses - theorem.hypotheses, key=repr):
        image = theorems.detach(theorems.discharge(hypothesis, image), context.prove(hypothesis))
    return image
