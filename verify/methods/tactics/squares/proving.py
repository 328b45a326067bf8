"""One comparison by squares: directly, or through simpler comparisons that give it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from verify.algebra.polynomials import difference
from verify.kernel import theorems
from verify.kernel.monomials import TooLarge
from verify.kernel.normal import Normaliser, over_sets
from verify.kernel.signature import Refused
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, Template, node
from verify.methods.tactics import derived, signs, symmetry
from verify.methods.tactics.display import shown
from verify.methods.tactics.goals import Context, GaveUp, Open
from verify.methods.tactics.squares.budget import Spent, SquaresBudget
from verify.methods.tactics.squares.forms import Forms, new_indices
from verify.methods.tactics.squares.premises import spelt_out
from verify.methods.tactics.squares.problem import Problem, problem
from verify.methods.tactics.squares.rewriting import Rewriting

if TYPE_CHECKING:
    from verify.methods.tactics.squares.search import FoundIdentity

MAX_SQUARINGS = 2
MAX_EXTREMES = 2
#: So many of the smallest programs come before any other attempt.
FEW = 2


class Shown(NamedTuple):
    """A formula, the kind of step that shows it, and the identity from which it does."""

    formula: Expr
    by: str
    identity: Expr | None = None


def posed(context: Context, quantity: Expr, local: list[Theorem], forms: Forms, by_cases: bool = False) -> Problem:
    known = [theorem.conclusion for theorem in (*local, *context.known, *context.hypotheses, *context.ranges)]
    return problem(forms, quantity, known, lambda formula: signs.is_evident(context, formula, local), by_cases)


class SquaresProver:
    def __init__(self, budget: SquaresBudget, is_draft: bool = False) -> None:
        """The steps of a draft are checked later, so it takes on trust what is not in doubt."""
        self.budget, self.is_draft = budget, is_draft
        #: The steps so far, each after those that it needs.
        self.record: list[Shown] = []
        self._squarings, self._has_witness = 0, False

    def prove(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
        if signs.as_sign(goal) is None or goal.op == "not":
            return context.arithmetic(goal, local)
        start = len(self.record)
        methods = (self._by_bounds, self._by_squaring, self._by_witness, self._directly)
        try:
            for method in (*methods, self._by_both_directions, self._by_its_square):
                with suppress(Open, Refused):
                    if theorem := method(context, goal, local):
                        return theorem
                del self.record[start:]
        except (Spent, TooLarge):
            raise GaveUp(f"{shown(goal)} (the search for squares used up its work)") from None
        raise Open(f"no sum of squares was found for {shown(goal)}")

    def _note(self, goal: Expr, local: list[Theorem], by: str, identity: Expr | None = None) -> None:
        formula = tree.implication(tree.conjunction(theorem.conclusion for theorem in local), goal)
        self.record.append(Shown(derived.closed(formula), by, identity and derived.closed(identity)))

    def _directly(self, context: Context, goal: Expr, local: list[Theorem], most: int | None = None) -> Theorem | None:
        """`most` limits the number of programs."""
        for identity, is_part in filter(None, islice(self._identities(context, goal, local), most)):
            with suppress(Open):
                if not is_part:
                    return self._by_signs(context, goal, local, identity)
                part = self._by_signs(context, node(">=", identity.args[0], tree.ZERO), local, identity)
                self._note(goal, local, "symmetry")
                if self.is_draft:
                    return theorems.assume(context.signature, goal)
                return symmetry.prove(context.knowing([part]), goal, local)
        return None

    def _by_signs(self, context: Context, goal: Expr, local: list[Theorem], identity: Expr) -> Theorem:
        if self.is_draft and _is_sure(goal, identity):
            theorem = theorems.assume(context.signature, goal)
        else:
            # A normaliser of its own leaves the limit on work to the other steps.
            equation = theorems.normal_form(Normaliser(context.signature), identity)
            theorem = signs.prove(context.knowing([*context.known, equation]), goal, local)
        self._note(goal, local, "signs", identity)
        return theorem

    def _identities(self, context: Context, goal: Expr, local: list[Theorem]) -> Iterator["FoundIdentity | None"]:
        """Programs without and with a split of abs, min and max into their cases take turns."""
        from verify.methods.tactics.squares.search import identities  # it loads the solver

        quantity, relation = signs.as_sign(goal) or (goal, "")
        forms = Forms(context.signature, self.budget)
        plain = posed(context, quantity, local, forms)
        may_average = relation == ">=" and not local and _is_plain(goal)
        searches = [identities(plain, quantity, relation, may_average)]
        yield from islice(searches[0], FEW)
        if self._has_witness:  # that is one attempt among several, so it stays small
            return
        meanings = [forms.normal.glossary.parts.get(law.law_of) for law in plain.equations]
        if any(meaning.body.is_call("abs", "min", "max") for meaning in filter(None, meanings)):
            by_cases = posed(context, quantity, local, forms, by_cases=True)
            searches.insert(0, identities(by_cases, quantity, relation, may_average=False))
        smaller = posed(freer, quantity, local, forms) if (freer := _without_payoff_bound(context)) else plain
        if len(smaller.polys) < len(plain.polys):
            searches.append(identities(smaller, quantity, relation, may_average))
        while searches:
            search = searches.pop(0)
            for identity in islice(search, 1):
                yield identity
                searches.append(search)

    def _through(self, context: Context, goal: Expr, local: list[Theorem], stronger: Expr) -> Theorem:
        theorem = context.follows(goal, [context.prove(stronger, local, self.prove)])
        self._note(goal, local, "arithmetic")
        return theorem

    def _by_bounds(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """A maximum or an absolute value is small if each of its terms is."""
        bounds = spelt_out(context.signature, goal)
        return self._through(context, goal, local, bounds) if bounds else None

    def _by_witness(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """A maximum or a minimum is one of its terms."""
        extremes = [part for part in goal.walk() if part.is_bind("min", "max") and len(part.args) == 1]
        extremes = [part for part in dict.fromkeys(extremes) if not over_sets(part.free)]
        if self._has_witness or not extremes:
            return None
        if theorem := self._directly(context, goal, local, FEW):
            return theorem
        self._has_witness = True
        try:
            for extreme in extremes[:MAX_EXTREMES]:
                taken = [index for formula in (goal, *(own.conclusion for own in local)) for index in formula.free]
                place = new_indices((index.domain for index in extreme.indices), taken)
                attained = node("==", extreme, Template(extreme.indices, extreme.args[0]).at(place))
                with suppress(Open):
                    return self._through(context, goal, local, tree.bind("all", place, node("implies", attained, goal)))
        finally:
            self._has_witness = False
        return None

    def _by_its_square(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """An entry vanishes if a sum of squares does."""
        if goal.op != "==" or not over_sets(goal.free):
            return None
        return self._through(context, goal, local, node("<=", node("^", node("-", *goal.args), tree.num(2)), tree.ZERO))

    def _by_both_directions(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        if goal.op != "==":
            return None
        return self._through(context, goal, local, node("and", node("<=", *goal.args), node(">=", *goal.args)))

    def _by_squaring(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """Square roots that stand on one side go when both sides are squared."""
        quantity, relation = signs.as_sign(goal) or (goal, "")
        if relation == "==" or self._squarings >= MAX_SQUARINGS or not any(map(_is_root, quantity.walk())):
            return None
        forms = Forms(context.signature, self.budget)
        own = posed(context, quantity, local, forms)
        roots = [law for law in own.equations if law.law_of and not law.parameters]
        roots = [law for law in roots if _is_root(forms.meaning(law.law_of, ()))]
        powers = Rewriting(forms, own.outer)
        powers.rules = [((((law.law_of, ()),),) * 2, law) for law in roots]
        gap, heads = powers.reduced(forms.of(quantity))[0], {head[0] for head, _ in powers.rules}
        greater = {term: scale for term, scale in gap.items() if scale > 0 and heads.intersection(term)}
        greater = greater or {term: scale for term, scale in gap.items() if heads.isdisjoint(term)}
        sides = forms.expression(greater), forms.expression(difference(greater, gap))
        if greater in ({}, gap) or not signs.is_evident(context, node(">=", sides[0], tree.ZERO), local):
            return None
        self._squarings += 1
        try:
            squares = self.prove(context, node(relation, *(node("^", side, tree.num(2)) for side in sides)), local)
        finally:
            self._squarings -= 1
        compared = signs.prove(context.knowing([*context.known, squares]), node(relation, *sides), local)
        self._note(compared.conclusion, local, "signs")
        return self._directly(context.knowing([*context.known, compared]), goal, local)


def _without_payoff_bound(context: Context) -> Context | None:
    """Few polynomial claims need that standing hypothesis, and it makes every program much larger."""
    freer = context.knowing(context.known)
    freer.hypotheses = [each for each in context.hypotheses if all(p.name != "a_max" for p in each.conclusion.walk())]
    return freer if len(freer.hypotheses) < len(context.hypotheses) else None


def _is_sure(goal: Expr, identity: Expr) -> bool:
    """Whether the signs of its terms give the goal at sight: a weak bound on a plain polynomial, with no factor."""
    return _is_plain(identity) and signs.as_sign(goal) == (identity.args[0], ">=")


def _is_plain(formula: Expr) -> bool:
    return not any(part.indices or part.op == "call" or _is_root(part) for part in formula.walk())


def _is_root(expr: Expr) -> bool:
    return expr.op == "^" and expr.args[1].value.denominator == 2
