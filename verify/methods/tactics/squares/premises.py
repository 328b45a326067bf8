"""What a search may use: the comparisons among the hypotheses, and the laws of the functions in play."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from verify.algebra.polynomials import combine
from verify.claims.elaboration import HERE, NOW
from verify.kernel.monomials import DELTA, SIGN, SIZES, Poly, indices_of
from verify.kernel.normal import blocks
from verify.kernel.signature import Signature
from verify.language import tree
from verify.language.tree import MOMENTS, POINTS, ROUNDS, ZERO, Expr, Index, node, rename
from verify.methods.tactics.signs import as_sign
from verify.methods.tactics.squares.forms import Forms, content, symbols

MAX_PREMISES = 60
#: Whether a comparison follows from what is known, by its form and linear arithmetic.
Evident = Callable[[Expr], bool]


@dataclass(frozen=True, eq=False)
class Premise:
    """For all `parameters`, the quantity compares so with 0."""

    parameters: tuple[Index, ...]
    quantity: Expr
    #: ">=", ">" or "==".
    relation: str
    poly: Poly
    #: The symbol whose law it is, if it is one.
    law_of: str = ""

    def at(self, forms: Forms, places: dict[Index, Index]) -> "Premise":
        if not places:
            return self
        poly = forms.algebra.renamed(self.poly, places)
        return replace(self, parameters=(), quantity=rename(self.quantity, places), poly=poly)


def premises(forms: Forms, goal: Expr, known: Sequence[Expr], evident: Evident, by_cases: bool) -> list[Premise]:
    """Those that share a symbol with the goal, or with another of them. `goal` is the quantity whose sign is sought.

    `by_cases` gives each absolute value, and each greater or less of two, an indicator of the term that it equals.
    """
    reader = _Reader(forms, goal, evident, by_cases)
    waiting = [premise for formula in known for premise in reader.read(formula, ())]
    found: dict[object, Premise] = {}
    reached: set[str] = set()
    new = symbols(forms.of(goal))
    while new and len(found) < MAX_PREMISES:
        reached |= new
        joining = [premise for premise in waiting if _is_near(symbols(premise.poly), reached)]
        waiting = [premise for premise in waiting if premise not in joining]
        for name in sorted(new - {DELTA, SIGN}):
            joining += reader.laws(name, [forms.of(goal), *(premise.poly for premise in [*found.values(), *joining])])
        for premise in joining:
            if premise.poly.keys() - {()} or premise.poly.get((), 0) < 0:
                unit = combine([(1 / content(premise.poly), premise.poly)])
                key = frozenset(unit.items()), premise.relation == "=="
                if key not in found or premise.relation == ">":
                    found[key] = premise
        new = symbols(monomial for premise in found.values() for monomial in premise.poly) - reached
    return list(found.values())[:MAX_PREMISES]


def _is_near(own: set[str], reached: set[str]) -> bool:
    """A size is in so many formulas that sharing it means nothing."""
    return bool((own - set(SIZES.values()) or own) & reached)


class _Reader:
    def __init__(self, forms: Forms, goal: Expr, evident: Evident, by_cases: bool) -> None:
        self.by_cases = by_cases
        self.forms, self.evident, self.signature = forms, evident, forms.normal.signature
        self.in_goal = symbols(forms.of(goal))
        self.moments: dict[str, list[Index]] = {POINTS: [HERE], ROUNDS: [NOW]}
        for index in dict.fromkeys(index for part in goal.walk() for index in part.indices):
            if index.domain in MOMENTS and index.unshifted in goal.free:
                self.moments[index.domain] += [index._replace(ahead=ahead) for ahead in range(index.ahead + 1)]

    def read(self, formula: Expr, parameters: tuple[Index, ...]) -> Iterator[Premise]:
        if formula.op == "and":
            for part in formula.args:
                yield from self.read(part, parameters)
        elif formula.is_bind("all") and formula.indices[0].domain in MOMENTS:
            for moment in dict.fromkeys(self.moments[formula.indices[0].domain]):
                yield from self.read(rename(formula.args[0], {formula.indices[0]: moment}), parameters)
        elif formula.is_bind("all"):
            for block in blocks(formula.indices):
                slots = _slots(block.values(), len(parameters))
                yield from self.read(rename(formula.args[0], dict(zip(block, slots, strict=True))), parameters + slots)
        elif formula.op == "implies":
            if not parameters and all(map(self.evident, tree.conjuncts(formula.args[0]))):
                yield from self.read(formula.args[1], parameters)
        elif sign := as_sign(formula):
            bounds = spelt_out(self.signature, formula) or _where_selected(self.signature, formula)
            if bounds is not None:
                yield from self.read(bounds, parameters)
            poly = self.forms.of(sign[0])
            if bounds is None or symbols(poly) <= self.in_goal:
                yield Premise(tuple(index for index in parameters if index in sign[0].free), *sign, poly)

    def laws(self, name: str, polys: Iterable[Poly]) -> list[Premise]:
        """`polys` show the indices that the symbol takes."""
        factors = (factor for poly in polys for monomial in poly for part in monomial for factor in part)
        slots = _slots(indices_of((next(factor for factor in factors if factor[0] == name),)), 0)
        value = self.forms.meaning(name, slots)
        found: list[Premise] = []
        for law in self._laws(value, slots):
            if sign := as_sign(law):
                found.append(Premise(slots, *sign, self.forms.of(sign[0]), name))
            elif law.is_bind("all"):  # the bound that an extreme puts on its terms
                for block in blocks(law.indices):
                    inner = _slots(block.values(), len(slots))
                    quantity = rename(law.args[0].args[0], dict(zip(block, inner, strict=True)))
                    found.append(Premise(slots + inner, quantity, ">=", self.forms.of(quantity), name))
        return found

    def _laws(self, value: Expr, slots: tuple[Index, ...]) -> list[Expr]:
        def holds(relation: str, quantity: Expr) -> bool:
            return self.evident(tree.bind("all", slots, node(relation, quantity, ZERO)))

        def excess(term: Expr) -> Expr:
            larger, smaller = (term, value) if value.name == "min" else (value, term)
            return larger if smaller == ZERO else node("-", larger, smaller)

        if value.op == "name":
            return tree.conjuncts(self.signature.axioms(value))
        if value.is_call("abs", "min", "max"):
            gaps = [excess(term) for term in value.args]
            gaps += [node("+", value, value.args[0])] if value.name == "abs" else []
            laws = [node(">=", gap, ZERO) for gap in gaps]
            if len(gaps) != 2:
                return laws
            if not self.by_cases:
                return [*laws, node("==", node("*", *gaps), ZERO)]
            terms = [*value.args, ZERO][:2]
            first = node(">=", *(terms[::-1] if value.name == "min" else terms))
            equal = zip((first, node("not", first)), gaps, strict=True)
            return [*laws, *(node("==", node("*", tree.call("indicator", case), gap), ZERO) for case, gap in equal)]
        if value.is_bind("min", "max") and len(value.args) == 1:
            apart = {index: tree.fresh(index) for index in value.indices}
            bound = tree.bind("all", apart.values(), node(">=", excess(rename(value.args[0], apart)), ZERO))
            return [bound, node(">=", value, ZERO)] if holds(">=", value) else [bound]
        if value.op == "/":
            inverse = node("==", node("*", value, value.args[1]), tree.ONE)
            if holds(">", value.args[1]):
                return [inverse, node(">", value, ZERO)]
            return [inverse] if holds("!=", value.args[1]) else []
        if value.op == "^" and holds(">=", value.args[0]):
            power = node("^", value, tree.num(1 / value.args[1].value))
            return [node(">=", value, ZERO), node("==", power, value.args[0])]
        if value.is_call("indicator"):
            cases = [value, tree.call("indicator", node("not", value.args[0]))]
            signs = [(case, sign[0]) for case in cases if (sign := as_sign(case.args[0]))]
            return [node(">=", quantity, ZERO) for quantity in (*cases, *(node("*", *pair) for pair in signs))]
        return []


def spelt_out(signature: Signature, formula: Expr) -> Expr | None:
    """An upper bound on a maximum or an absolute value, or a lower one on a minimum, as bounds on its terms."""
    if formula.op not in ("<", "<=", ">=", ">"):
        return None
    small, large = formula.args if formula.op[0] == "<" else formula.args[::-1]
    relation = formula.op.replace(">", "<")
    for side, extreme in ((small, "max"), (large, "min")):
        while side.op == "name" and (definition := signature.definition(side)):
            side = definition
        indices: tuple[Index, ...] = ()
        if extreme == "max" and side.is_call("abs"):
            terms = [side.args[0], node("neg", side.args[0])]
        elif side.is_call(extreme):
            terms = list(side.args)
        elif side.is_bind(extreme) and len(side.args) == 1:
            indices = tuple(map(tree.fresh, side.indices))
            terms = [rename(side.args[0], dict(zip(side.indices, indices, strict=True)))]
        else:
            continue
        pairs = [(term, large) if extreme == "max" else (small, term) for term in terms]
        return tree.bind("all", indices, node("and", *(node(relation, *pair) for pair in pairs)))
    return None


def _where_selected(signature: Signature, formula: Expr) -> Expr | None:
    """A lower bound on a minimum over some indices only, as a bound on each term times its condition."""
    if formula.op not in ("<=", ">="):
        return None
    small, large = formula.args if formula.op == "<=" else formula.args[::-1]
    while large.op == "name" and (definition := signature.definition(large)):
        large = definition
    if not large.is_bind("min") or len(large.args) != 2:
        return None
    apart = {index: tree.fresh(index) for index in large.indices}
    term, condition = (rename(arg, apart) for arg in large.args)
    selected = node("*", tree.call("indicator", condition), node("-", term, small))
    return tree.bind("all", apart.values(), node(">=", selected, ZERO))


def _slots(indices: Iterable[Index], start: int) -> tuple[Index, ...]:
    """Names that no formula has free, and the same ones for premises that differ in the names of their indices."""
    return tuple(Index(f"i#{number}", index.domain) for number, index in enumerate(indices, start))
