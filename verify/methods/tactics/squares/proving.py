"""One comparison by squares: directly, or through simpler comparisons that give it."""

from contextlib import suppress
from typing import NamedTuple

from verify.algebra.polynomials import difference
from verify.kernel import theorems
from verify.kernel.monomials import TooLarge
from verify.kernel.normal import Normaliser
from verify.kernel.signature import Refused
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, node
from verify.methods.tactics import derived, signs
from verify.methods.tactics.display import shown
from verify.methods.tactics.goals import Context, GaveUp, Open
from verify.methods.tactics.squares.budget import Budget, Spent
from verify.methods.tactics.squares.forms import Forms
from verify.methods.tactics.squares.premises import spelt_out
from verify.methods.tactics.squares.problem import Problem, problem
from verify.methods.tactics.squares.rewriting import Rewriting

MAX_SQUARINGS = 2


class Shown(NamedTuple):
    """A formula, the kind of step that shows it, and the identity from which it does."""

    formula: Expr
    by: str
    identity: Expr | None = None


def posed(context: Context, quantity: Expr, local: list[Theorem], forms: Forms) -> Problem:
    known = [theorem.conclusion for theorem in (*local, *context.known, *context.hypotheses, *context.ranges)]
    return problem(forms, quantity, known, lambda formula: signs.is_evident(context, formula, local))


class Prover:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        #: The steps so far, each after those that it needs.
        self.record: list[Shown] = []
        self._squarings = 0

    def prove(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem:
        if signs.as_sign(goal) is None or goal.op == "not":
            return context.arithmetic(goal, local)
        start = len(self.record)
        try:
            for method in (self._by_bounds, self._by_squaring, self._directly, self._by_both_directions):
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

    def _directly(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        from verify.methods.tactics.squares.search import identities  # it loads the solver

        quantity, relation = signs.as_sign(goal) or (goal, "")
        own = posed(context, quantity, local, Forms(context.signature, self.budget))
        for identity in identities(own, quantity, relation):
            with suppress(Open):
                # A normaliser of its own leaves the limit on work to the other steps.
                equation = theorems.normal_form(Normaliser(context.signature), identity)
                theorem = signs.prove(context.knowing([*context.known, equation]), goal, local)
                self._note(goal, local, "signs", identity)
                return theorem
        return None

    def _through(self, context: Context, goal: Expr, local: list[Theorem], stronger: Expr) -> Theorem:
        theorem = context.follows(goal, [context.prove(stronger, local, self.prove)])
        self._note(goal, local, "arithmetic")
        return theorem

    def _by_bounds(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """A maximum or an absolute value is small if each of its terms is."""
        bounds = spelt_out(context.signature, goal)
        return self._through(context, goal, local, bounds) if bounds else None

    def _by_both_directions(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        if goal.op != "==":
            return None
        return self._through(context, goal, local, node("and", node("<=", *goal.args), node(">=", *goal.args)))

    def _by_squaring(self, context: Context, goal: Expr, local: list[Theorem]) -> Theorem | None:
        """Square roots that stand on the greater side go when both sides are squared."""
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
        sides = forms.expression(greater), forms.expression(difference(greater, gap))
        if not greater or not signs.is_evident(context, node(">=", sides[0], tree.ZERO), local):
            return None
        self._squarings += 1
        try:
            squares = self.prove(context, node(relation, *(node("^", side, tree.num(2)) for side in sides)), local)
        finally:
            self._squarings -= 1
        compared = signs.prove(context.knowing([*context.known, squares]), node(relation, *sides), local)
        self._note(compared.conclusion, local, "signs")
        return self._directly(context.knowing([*context.known, compared]), goal, local)


def _is_root(expr: Expr) -> bool:
    return expr.op == "^" and expr.args[1].value.denominator == 2
