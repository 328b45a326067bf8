"""The search for a plan under which the solver confirms a step of arithmetic: the cheap ones first."""

from functools import lru_cache
from itertools import count, islice
from typing import NamedTuple

from verify.algebra import solver
from verify.algebra.effort import spend
from verify.algebra.polynomials import negative
from verify.kernel import scripts
from verify.kernel.arithmetic import Plan, Question
from verify.kernel.scripts import Assertion, Real, compared, joined, truth
from verify.language.tree import Index
from verify.methods.tactics import products

FIRST_EFFORT = 30_000
#: Further attempts at a nonlinear question: the work allowed, and a seed for the order of the unknowns.
ATTEMPTS = ((60_000, 1), (60_000, 2), (60_000, 3), (600_000, 0), (300_000, 4), (300_000, 5))
PRODUCT_EFFORT = 400_000
PRODUCT_ROUNDS = 3
#: The units of effort for asking the sign of one polynomial, and for the laws of one unknown.
PROBE_WORK, UNKNOWN_WORK = 500, 100


class Effort(NamedTuple):
    """How many of the ever fuller stages to try, and how many further attempts to make. The default is all."""

    stages: int | None = None
    attempts: int | None = None
    products: bool = True
    nonlinear: bool = True


class PlanSearch(NamedTuple):
    plan: Plan | None = None
    #: Whether the solver neither confirmed the goal nor found it wanting.
    gave_up: bool = False


def find_plan(question: Question, moments: tuple[Index, ...], effort: Effort) -> PlanSearch:
    undecided: list[Plan] = []
    seen = set()
    for number in islice(count(), effort.stages):
        assertions = _stage(question, number)
        if assertions is None:
            break
        linear = Plan(moments, number)
        if (script := question.script(linear)) in seen:
            continue
        seen.add(script)
        if _answer(question, linear) == solver.UNSAT:
            return PlanSearch(linear)
        if not effort.nonlinear or not any(assertion.products for assertion in assertions):
            continue
        nonlinear = linear._replace(linear=False, effort=FIRST_EFFORT)
        answer = _answer(question, nonlinear)
        if answer == solver.UNSAT:
            return PlanSearch(nonlinear)
        if answer == solver.UNKNOWN:
            if effort.products and not undecided and (plan := _with_products(question, linear)):
                return PlanSearch(plan)
            undecided.append(nonlinear)
    retried = undecided[:2]
    for work, shuffle in ATTEMPTS[: effort.attempts]:
        for plan in list(retried):
            harder = plan._replace(effort=work, shuffle=shuffle)
            answer = _answer(question, harder)
            if answer == solver.UNSAT:
                return PlanSearch(harder)
            if answer == solver.SAT:
                retried.remove(plan)
                undecided.remove(plan)
    return PlanSearch(gave_up=bool(undecided))


def _stage(question: Question, number: int) -> list[Assertion] | None:
    before = question.size
    assertions = question.stage(number)
    spend(UNKNOWN_WORK * (question.size - before))
    return assertions


def _answer(question: Question, plan: Plan) -> str:
    answer = question.answer(plan)
    spend(solver.work(question.script(plan), answer, plan.effort))
    return answer


def _with_products(question: Question, plan: Plan) -> Plan | None:
    """A linear plan that asserts the signs of some products."""
    plan = plan._replace(effort=PRODUCT_EFFORT)
    atoms = products.compared(question.assertions(plan))
    sides = [side for atom in atoms for side in (atom, negative(atom))]
    probes = [joined("=", truth(f"q{k}"), compared(side, "<")) for k, side in enumerate(sides)]
    pairs: dict[object, tuple[Real, Real]] = {}
    never_negative: set[int] = set()
    for _ in range(PRODUCT_ROUNDS if atoms else 0):
        # Later rounds look only for what the products have added. Sides k and k ^ 1 are each other's negatives.
        asked = [k for k in range(len(sides)) if k not in never_negative and k ^ 1 not in never_negative]
        answers = _probed(scripts.script([*question.assertions(plan), *probes], linear=True), tuple(asked))
        spend(PROBE_WORK * len(answers))
        if solver.UNKNOWN in answers:
            return None
        never_negative |= {k for k, answer in zip(asked, answers, strict=True) if answer == solver.UNSAT}
        known = len(pairs)
        for p, q in products.products(atoms, [sides[k] for k in sorted(never_negative)]):
            pairs[frozenset(p.items()), frozenset(q.items())] = p, q
        if len(pairs) == known:
            break
        plan = plan._replace(products=tuple(pairs.values()))
        if (answer := _answer(question, plan)) != solver.SAT:
            return plan if answer == solver.UNSAT else None
    return None


@lru_cache(maxsize=256)
def _probed(script: str, probes: tuple[int, ...]) -> list[str]:
    return solver.check_each(script, [f"q{k}" for k in probes], solver.Limits(PRODUCT_EFFORT, scripts.MILLISECONDS))
