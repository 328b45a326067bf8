"""What a rule brings to a claim about it: its names, its assumptions, and the formulas that must have a value."""

from collections.abc import Iterator

from verify.claims import definedness
from verify.claims.orbit_quantities import MEMORY, in_claims, moved_choice
from verify.claims.resolving import Reader
from verify.claims.vocabulary import Vocabulary
from verify.dynamics.assignments import ACTION
from verify.dynamics.unrolling import staged
from verify.language import tree
from verify.language.tree import Expr, Index, Template


def names(vocabulary: Vocabulary) -> dict[str, Template]:
    """The rule's parameters and memory. Like a claim's own names, they hide built-in ones."""
    rule, found = vocabulary.setting.rule, {}
    for name, value in rule.parameters:
        found[name] = Template((), tree.name(f".{name}") if value is None else tree.num(value))
    for line in rule.first_memory:
        if quantity := vocabulary.get(MEMORY + line.target):
            found[line.target] = Template(quantity.parameters, tree.name(quantity.name, *quantity.parameters))
    return found


def _resolved(vocabulary: Vocabulary, expr: Expr, formula: bool) -> Expr:
    action = Index(ACTION.name, vocabulary.setting.domain(ACTION.domain))
    return Reader(vocabulary, {action.name: action}, internal=True).read(
        in_claims(vocabulary.setting.rule, expr), formula
    )


def assumptions(vocabulary: Vocabulary) -> Iterator[tuple[str, Expr]]:
    """Those on parameters that all have values were checked when the rule was read."""
    rule = vocabulary.setting.rule
    for text, formula in () if rule.has_values else zip(rule.assume, rule.assumptions, strict=True):
        yield text, _resolved(vocabulary, formula, True)


def partial_formulas(vocabulary: Vocabulary, differentiated: bool) -> list[Expr]:
    """The rule's formulas, unless their form shows that they always have a value. A root has no derivative at 0."""
    rule = vocabulary.setting.rule
    if rule.is_always_defined:
        return []
    written = [line.value for line in rule.first_memory]
    if rule.is_discrete:  # a part of an update needs a value even where it cancels from the move
        written += [atom for atom in rule.unrolled.atoms.values() if atom.op != "name"]
        written += rule.unrolled.memory.values()
    else:
        written += [line.value for line in rule.lines]
    if rule.choice_formula:
        stages = range(1, len(rule.unrolled.shifts) + 1) if rule.is_discrete else ()
        written += [rule.choice_formula, *(moved_choice(rule, staged("shift", stage)) for stage in stages)]
    formulas = [_resolved(vocabulary, expr, False) for expr in dict.fromkeys(written)]
    return [_without_zero_roots(vocabulary, formula) for formula in formulas] if differentiated else formulas


def _by_logarithm(base: Expr, exponent: Expr) -> Expr:
    return tree.call("exp", tree.product(exponent, tree.call("log", base)))


def _without_zero_roots(vocabulary: Vocabulary, expr: Expr) -> Expr:
    if "point" not in vocabulary.varies(expr):  # a constant, whose derivative is 0
        return expr
    expr = expr.map(lambda part: _without_zero_roots(vocabulary, part))
    if expr.op == "^" and expr.args[1].value.denominator > 1:
        return _by_logarithm(*expr.args)
    if expr.is_call("power") and definedness.whole(expr.args[1]) != tree.TRUE:
        return _by_logarithm(*expr.args)
    return expr
