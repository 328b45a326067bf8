"""The ways to write a quantity as one sum, whose term may then be compared with 0."""

from collections.abc import Iterator
from itertools import islice, product

from verify.claims.game_class import COLS, ROWS
from verify.kernel.signature import SIZE_OF
from verify.language import tree
from verify.language.tree import ONE, ZERO, Expr, Index, Template, node
from verify.methods.tactics import terms
from verify.methods.tactics.analysis.knowledge import Knowledge

MAX_PADDINGS = 4


def single_sums(knowledge: Knowledge, value: Expr) -> Iterator[tuple[tuple[Index, ...], Expr]]:
    """What is outside the sums is left out, or shared among the terms: equally, or by weights that sum to 1."""
    sums = [part for part in _additive_parts(value) if part[1].is_bind("sum")]
    shapes = {tuple(index.domain for index in total.indices) for _, total in sums}
    if (ROWS, COLS) in shapes and len(shapes) > 1 and shapes <= {(ROWS, COLS), (ROWS,), (COLS,)}:
        yield from islice(_sums_over_pairs(knowledge, sums, value), MAX_PADDINGS)
    if len(shapes) != 1 or any("actions" in shape and len(shape) > 1 for shape in shapes):
        return
    variables = terms.new_variables(sums[0][1].indices, value.free)
    term = tree.total(tree.product(scale, terms.summand(total).at(variables)) for scale, total in sums)
    rest = node("-", value, tree.bind("sum", variables, term))
    if len(variables) == 2 and variables[0].domain == variables[1].domain:
        yield variables, node("+", term, Template(variables, term).at(variables[::-1]))
    rest = knowledge.writer.plain(rest)
    deficit = knowledge.writer.plain(node("neg", rest))
    if any(part.op == "bind" for part in rest.walk()) or not knowledge.signs.positive(deficit):
        yield variables, term
    if variables[0].domain == "actions":  # the number of terms is a sum, which a quotient would not cancel
        parts = terms.cofactors(knowledge.normal(rest), knowledge.normal(tree.name("size")))
        yield from ((variables, node("+", term, share)) for share in map(knowledge.writer.written, parts))
    elif rest != ZERO:
        weights = list(unit_weights(knowledge, variables, term))
        shares = [*weights, terms.reciprocal(tree.product(*(tree.name(SIZE_OF[i.domain]) for i in variables)))]
        if len(weights) > 1:
            shares.insert(0, node("/", tree.total(weights), tree.num(len(weights))))
        for share in shares:
            yield variables, node("+", term, node("*", rest, share))


def _sums_over_pairs(
    knowledge: Knowledge, sums: list[tuple[Expr, Expr]], value: Expr
) -> Iterator[tuple[tuple[Index, ...], Expr]]:
    """A sum over one index becomes one over both, by weights over the other that sum to 1."""
    pair = terms.new_variables(next(total.indices for _, total in sums if len(total.indices) == 2), value.free)
    parts = []
    for scale, total in sums:
        own = [variable for variable in pair if variable.domain in (index.domain for index in total.indices)]
        parts.append((tree.product(scale, terms.summand(total).at(own)), tuple(v for v in pair if v not in own)))
    whole = tree.total(term for term, _ in parts)
    choices = [list(unit_weights(knowledge, missing, whole)) if missing else [ONE] for _, missing in parts]
    for weights in product(*choices):
        yield pair, tree.total(tree.product(weight, term) for weight, (term, _) in zip(weights, parts, strict=True))


def unit_weights(knowledge: Knowledge, variables: tuple[Index, ...], term: Expr) -> Iterator[Expr]:
    """The term's arrays that sum to 1 over these variables."""
    for part in dict.fromkeys(term.walk()):
        is_array = part.op == "name" and set(variables) <= set(part.free) <= set(term.free)
        if is_array and knowledge.rewriter.equal(tree.bind("sum", variables, part), ONE):
            yield part


def _additive_parts(expr: Expr, scale: Expr = ONE) -> Iterator[tuple[Expr, Expr]]:
    """Pairs of a factor and a part whose products add up to the expression. A sum is a part wherever it can be."""
    match expr.op, expr.args:
        case "+" | "-", (a, b):
            yield from _additive_parts(a, scale)
            yield from _additive_parts(b, scale if expr.op == "+" else node("neg", scale))
        case "neg", (a,):
            yield from _additive_parts(a, node("neg", scale))
        case "/", (a, b):
            yield from _additive_parts(a, node("/", scale, b))
        case "*", (a, b):
            has_sum = any(part.is_bind("sum") for _, part in _additive_parts(a))
            inner, outer = (a, b) if has_sum else (b, a)
            yield from _additive_parts(inner, tree.product(scale, outer))
        case _:
            yield scale, expr
