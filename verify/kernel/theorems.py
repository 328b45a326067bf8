"""The rules of inference. Nothing else makes a Theorem.

A theorem says: in every model of its signature, and for all values of its variables and its free indices, the
conclusion holds if the hypotheses do. The logic is first-order natural deduction over the sorts of signature.py, with
induction on the round. A rule checks its side conditions and searches for nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from itertools import product
from typing import Any, NamedTuple, NoReturn, ParamSpec

from verify.algebra.polynomials import constant
from verify.claims.elaboration import START, is_variable, number_of
from verify.claims.game_class import ACTIONS, COLS, ROWS
from verify.kernel import facts, substitution
from verify.kernel.arithmetic import Plan, question
from verify.kernel.normal import Normaliser
from verify.kernel.signature import FORMULA, NUMBER, SIZE_OF, Signature, fits, require
from verify.language import tree
from verify.language.tree import COMPARISONS, POINTS, ROUNDS, Expr, Index, Template, alike, conjuncts, node, rename

Arguments = ParamSpec("Arguments")


class Theorem:
    """It is its own proof: `rule`, applied to `arguments`, makes it again."""

    __slots__ = ("signature", "hypotheses", "conclusion", "rule", "arguments")
    signature: Signature
    hypotheses: frozenset[Expr]
    conclusion: Expr
    rule: Callable[..., Theorem]
    arguments: tuple[Any, ...]

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError("only a rule of inference makes a theorem, and nothing changes one")

    __init__ = __setattr__ = __delattr__ = __reduce_ex__ = _refuse

    def __init_subclass__(cls) -> NoReturn:
        raise TypeError("there is one kind of theorem")


class Sequent(NamedTuple):
    signature: Signature
    hypotheses: frozenset[Expr]
    conclusion: Expr


def _rule(derive: Callable[Arguments, Sequent]) -> Callable[Arguments, Theorem]:
    """Makes the theorem, if its conclusion is well formed. To speak of row 3 is to assume that there are three."""

    @wraps(derive)
    def rule(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Theorem:
        require(not keywords, "a rule takes its arguments in order")
        signature, hypotheses, conclusion = derive(*arguments, **keywords)
        signature.check(conclusion, FORMULA)
        stored = tuple(argument.glossary if isinstance(argument, Normaliser) else argument for argument in arguments)
        theorem = object.__new__(Theorem)
        fields = (signature, hypotheses | _positions_exist(conclusion.free), conclusion, rule, stored)
        for slot, value in zip(Theorem.__slots__, fields, strict=True):
            object.__setattr__(theorem, slot, value)
        return theorem

    return rule


def _positions_exist(indices: Iterable[Index]) -> frozenset[Expr]:
    beyond = [index for index in indices if index.fixed and int(index.name) > 2]
    return frozenset(node("<=", tree.num(int(index.name)), tree.name(SIZE_OF[index.domain])) for index in beyond)


def _from(signature: Signature, premises: Iterable[Theorem], conclusion: Expr) -> Sequent:
    """The conclusion, under the hypotheses of all the premises."""
    hypotheses: frozenset[Expr] = frozenset()
    for premise in premises:
        require(type(premise) is Theorem and premise.signature is signature, "a premise belongs to another setting")
        hypotheses |= premise.hypotheses
    return Sequent(signature, hypotheses, conclusion)


# Connectives


@_rule
def assume(signature: Signature, formula: Expr) -> Sequent:
    """F gives F."""
    return Sequent(signature, frozenset([formula]), formula)


@_rule
def discharge(premise: Expr, theorem: Theorem) -> Sequent:
    """If Q follows from P, or from its conjuncts, then P implies Q."""
    signature, hypotheses, conclusion = _from(
        theorem.signature, [theorem], node("implies", premise, theorem.conclusion)
    )
    parts = {premise, *conjuncts(premise)}
    kept = (formula for formula in hypotheses - parts if not (formula.is_bind("all") and alike(formula, premise)))
    return Sequent(signature, frozenset(kept), conclusion)


@_rule
def detach(implication: Theorem, premise: Theorem) -> Sequent:
    """From P implies Q, and P, infer Q."""
    formula = implication.conclusion
    require(formula.op == "implies" and alike(formula.args[0], premise.conclusion), "this is not the premise")
    return _from(implication.signature, [implication, premise], formula.args[1])


@_rule
def conjunction(signature: Signature, goal: Expr, premises: tuple[Theorem, ...]) -> Sequent:
    """Infer any conjunction of conjuncts of the premises. From falsehood, infer anything."""
    require(type(premises) is tuple, "the premises are read twice, so they are a tuple")
    known = {part for premise in premises for part in conjuncts(premise.conclusion)}
    for part in conjuncts(goal):
        require(part in known or tree.FALSE in known or any(alike(part, other) for other in known), "a part is missing")
    return _from(signature, premises, goal)


# Quantifiers. "Some" is "not for all not", which arithmetic knows.


@_rule
def specialise(theorem: Theorem, terms: tuple[Index, ...]) -> Sequent:
    """From "for all i, F(i)" infer F(term)."""
    formula = theorem.conclusion
    require(formula.is_bind("all") and len(terms) == len(formula.indices), "these are not its indices")
    for term, index in zip(terms, formula.indices, strict=True):
        theorem.signature.check_index(term)
        require(fits(term, index.domain), f"{term.name} is of another sort")
    return _from(theorem.signature, [theorem], Template(formula.indices, formula.args[0]).at(terms))


@_rule
def generalise(signature: Signature, goal: Expr, cases: tuple[tuple[tuple[Index, ...], Theorem], ...]) -> Sequent:
    """From F(v) infer the goal "for all i, F(i)", if v is free neither in a hypothesis nor in the goal.

    Each case gives its variables v. An index over all actions may have one case for the rows and one for the columns.
    """
    require(goal.is_bind("all"), "the goal has no quantifier")
    for variables, theorem in cases:
        signature.check_variables(variables)
        require(len(variables) == len(goal.indices), "these are not its indices")
        require(alike(theorem.conclusion, Template(goal.indices, goal.args[0]).at(variables)), "this is no instance")
        for formula in (goal, *theorem.hypotheses):
            require(set(variables).isdisjoint(formula.free), "the variable is not fresh")
    for sorts in product(*((ROWS, COLS) if index.domain == ACTIONS else (index.domain,) for index in goal.indices)):
        members = [Index("", sort) for sort in sorts]
        covering = (all(map(fits, members, (variable.domain for variable in variables))) for variables, _ in cases)
        require(any(covering), "a case is missing")
    return _from(signature, [theorem for _, theorem in cases], goal)


def since(start: Index, round_: Index, formula: Expr) -> Expr:
    """The formula, if the round is not before the start."""
    return formula if start == START else node("implies", node(">=", number_of(round_), number_of(start)), formula)


@_rule
def induction(formula: Expr, round_: Index, start: Index, base: Theorem, step: Theorem) -> Sequent:
    """From F(start), and "for all t >= start, F(t) implies F(t + 1)", infer "for all t >= start, F(t)"."""
    base.signature.check_variables((round_,))
    base.signature.check_index(start)
    require(round_.domain == start.domain == ROUNDS and start.unshifted != round_, "induction runs over the rounds")
    passes = node("implies", formula, rename(formula, {round_: round_.shifted(ahead=1)}))
    require(alike(base.conclusion, rename(formula, {round_: start})), "this is not the base")
    require(alike(step.conclusion, tree.bind("all", [round_], since(start, round_, passes))), "this is not the step")
    return _from(base.signature, [base, step], tree.bind("all", [round_], since(start, round_, formula)))


@_rule
def at_strategy(theorem: Theorem, strategies: Mapping[str, Template], mixed: Theorem) -> Sequent:
    """From "at every point, F" infer F with given values for x and y, which `mixed` shows to be mixed strategies."""
    formula, signature = theorem.conclusion, theorem.signature
    require(formula.is_bind("all") and formula.indices[0].domain == POINTS, "it does not speak of every point")
    require(signature.every_strategy_is_a_point, "this rule may not reach every strategy")
    require(alike(mixed.conclusion, substitution.are_mixed(strategies.values())), "these are no mixed strategies")
    there = substitution.with_strategies(signature, formula.args[0], formula.indices[0], strategies)
    return _from(signature, [theorem, mixed], there)


# Instances


@_rule
def fact(signature: Signature, name: str) -> Sequent:
    """A textbook fact, as "its premises imply its conclusions"."""
    return Sequent(signature, frozenset(), facts.formula(signature.setting, name))


@_rule
def instance(
    signature: Signature, theorem: Theorem, meanings: Mapping[str, Template], sets: Mapping[str, str]
) -> Sequent:
    """Replace variables by expressions, throughout, and without capturing an index.

    A theorem about numbers alone holds in every setting, with any of its sets for the rows and for the columns.
    """
    require(type(theorem) is Theorem, "this is no theorem")
    if theorem.signature.setting.kind:
        require(theorem.signature is signature and not sets, "a theorem about games stays in its setting")
    else:
        require(sets.keys() == {ROWS, COLS} and set(sets.values()) <= set(signature.sets), "a set is missing")
    for name, meaning in meanings.items():
        require(
            is_variable(theorem.signature.setting, name),
            f"{name} is no variable",
        )
        signature.check_variables(meaning.parameters)
        signature.check(meaning.body, NUMBER)
    formulas = (theorem.conclusion, *theorem.hypotheses)
    conclusion, *hypotheses = substitution.instances(formulas, meanings, sets)
    for hypothesis in hypotheses:
        signature.check(hypothesis, FORMULA)
    return Sequent(signature, frozenset(hypotheses), conclusion)


# Sums and real numbers


@_rule
def termwise(binder: str, theorem: Theorem) -> Sequent:
    """From "for all i, a(i) <= b(i)" infer that the sums compare so, and likewise for <, >, >= and ==.

    From equal entries, infer equal determinants.
    """
    formula = theorem.conclusion
    require(formula.is_bind("all"), "the terms are not compared for all indices")
    relation, terms = formula.args[0].op, formula.args[0].args
    require(relation in COMPARISONS and relation != "!=", "the terms are not compared")
    require(binder == "sum" or (binder, relation) == ("det", "=="), "only sums and determinants go by their terms")
    sides = [tree.bind(binder, formula.indices, term) for term in terms]
    return _from(theorem.signature, [theorem], node(relation, *sides))


@_rule
def normal_form(normal: Normaliser, goal: Expr) -> Sequent:
    """A formula whose normal form is 1, which means true."""
    require(type(normal) is Normaliser, "there is one normal form")
    normal.signature.check(goal, FORMULA)
    require(normal(goal) == constant(1), "the normal form does not decide it")
    return Sequent(normal.signature, frozenset(), goal)


@_rule
def arithmetic(normal: Normaliser, goal: Expr, premises: tuple[Theorem, ...], plan: Plan) -> Sequent:
    """What follows from the premises in real arithmetic: z3 finds the question that the plan names unsatisfiable."""
    require(type(normal) is Normaliser, "there is one normal form")
    normal.signature.check(goal, FORMULA)
    sequent = _from(normal.signature, premises, goal)
    known = tuple(premise.conclusion for premise in premises)
    require(question(normal, known, goal, plan.moments).answer(plan) == "unsat", "the solver does not confirm it")
    return sequent
