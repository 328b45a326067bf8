"""The substitutions that the rules `instance` and `at_strategy` make."""

from collections.abc import Iterable, Mapping, Sequence

from verify.kernel.signature import NUMBER, SIZE_OF, Refused, Signature, fits, require
from verify.language import tree
from verify.language.tree import ROUNDS, Expr, Index, Template, node


def instances(formulas: Sequence[Expr], meanings: Mapping[str, Template], sets: Mapping[str, str]) -> list[Expr]:
    """The formulas over other sets, and with meanings in place of variables."""
    sizes = {SIZE_OF[old]: Template((), tree.name(SIZE_OF[new])) for old, new in sets.items()}
    moved = _over_sets(formulas, sets)
    for part in (part for formula in moved for part in formula.walk()):
        if part.op == "name" and part.name in meanings:
            sorts = [parameter.domain for parameter in meanings[part.name].parameters]
            require(len(sorts) == len(part.indices), f"{part.name} takes other indices")
            require(all(map(fits, part.indices, sorts)), f"{part.name} takes other indices")
    return [tree.substitute(formula, {**meanings, **sizes}) for formula in moved]


def _over_sets(formulas: Sequence[Expr], sets: Mapping[str, str]) -> Sequence[Expr]:
    """Where two sets become one, indices that shared a name are kept apart."""
    if all(old == new for old, new in sets.items()):
        return formulas
    images: dict[Index, Index] = {}

    def image(index: Index) -> Index:
        if index.domain not in sets:
            return index
        if index not in images:
            moved = Index(index.name, sets[index.domain])
            images[index] = tree.fresh(moved) if moved in images.values() and not index.fixed else moved
        return images[index]

    def visit(expr: Expr) -> Expr:
        return Expr(expr.op, tuple(map(visit, expr.args)), expr.name, tuple(map(image, expr.indices)), expr.value)

    return [visit(formula) for formula in formulas]


def are_mixed(strategies: Iterable[Template]) -> Expr:
    """No probability is negative, and each player's sum to 1."""
    parts = []
    for parameters, probability in strategies:
        parts.append(tree.bind("all", parameters, node(">=", probability, tree.ZERO)))
        parts.append(node("==", tree.bind("sum", parameters, probability), tree.ONE))
    return node("and", *parts)


def with_strategies(signature: Signature, formula: Expr, point: Index, strategies: Mapping[str, Template]) -> Expr:
    """The formula at a point with these strategies. It may read nothing else of the point, and only in one round."""
    for name, strategy in strategies.items():
        symbol = signature.symbol(name) if name in ("x", "y") else None
        if symbol is None or symbol.definition or symbol.entry.margin != 1:
            raise Refused(f"{name} is no player's mixed strategy")
        require([index.domain for index in strategy.parameters] == [symbol.parameters[0].domain], "a set is wrong")
        signature.check(strategy.body, NUMBER)
    occasions: set[tuple[Index, ...]] = set()

    def marked(expr: Expr) -> Expr:
        """The definitions unfolded, and a mark that no variable has on each strategy at the point."""
        if point not in expr.free:
            return expr
        if expr.op != "name":
            require(expr.op != "bind" or expr.indices[0].domain != ROUNDS, "a point has its strategy in one round")
            return expr.map(marked)
        if expr.name in strategies:
            occasions.add(expr.indices[1:])
            return tree.name(f"!{expr.name}", expr.indices[0])
        definition = signature.definition(expr)
        if definition is None:
            raise Refused(f"{expr.name.lstrip('.')} has no value at the given point")
        return marked(definition)

    unfolded = marked(formula)
    require(len(occasions) <= 1, "a point has its strategy in one round")
    return tree.substitute(unfolded, {f"!{name}": strategy for name, strategy in strategies.items()})
