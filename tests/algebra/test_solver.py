import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import combinations

import pytest

from verify.algebra import smt, solver
from verify.algebra.solver import SAT, UNKNOWN, UNSAT, Limits, Method

AMPLE = Limits(10**7, 60_000)


def pigeons(holes):
    """One more whole number than there are values for, all different: false, and exponentially hard."""
    names = [f"p{k}" for k in range(holes + 1)]
    placed = [smt.joined("or", (smt.comparison(p, "==", smt.number(h)) for h in range(holes))) for p in names]
    return smt.script(names, [*placed, *(smt.comparison(p, "!=", q) for p, q in combinations(names, 2))])


@pytest.mark.parametrize("method", Method)
def test_a_solution_is_exact(method):
    line = smt.comparison(smt.polynomial([(Fraction(-3, 7), ["a"]), (-2, [])]), "==")
    assert solver.check(smt.script("a", [line]), method, AMPLE, values="a") == (SAT, {"a": Fraction(-14, 3)})
    assert solver.check(smt.script("a", [line, smt.comparison("a", ">")]), method, AMPLE).status == UNSAT


def test_an_irrational_value_can_stand_in_a_further_script():
    root_two = [smt.comparison(smt.polynomial([(1, "aa"), (-2, "")]), "=="), smt.comparison("a", ">")]
    root = solver.check(smt.script("a", root_two), Method.NLSAT, AMPLE, values="a", shuffle=3).values["a"]
    assert (root.coefficients, root.position) == ((-2, 0, 1), 2) and abs(root.approximation**2 - 2) < 1e-29
    other = smt.comparison("a", "!=", solver.term(root))
    assert solver.check(smt.script("a", [*root_two, other]), Method.NLSAT, AMPLE).status == UNSAT


def test_assumptions_are_taken_one_at_a_time():
    script = "(declare-const a Real)(declare-const p Bool)(declare-const q Bool)(assert (and p (not q)))"
    assert solver.check_each(script, ["q", "p"], AMPLE) == [UNSAT, SAT]


def test_a_question_leaves_nothing_behind_for_the_next():
    positive, negative = (smt.comparison("a", relation) for relation in "><")
    questions = [
        (smt.script("a", [positive]), SAT),
        (smt.script("a", [negative]), SAT),
        (smt.script("a", [positive, negative]), UNSAT),
        ("(declare-const a Bool)\n(assert a)", SAT),
        (smt.script("a", [negative]), SAT),
        (pigeons(6), UNSAT),
        (smt.script(["p0", "p1"], [smt.comparison("p0", "==", "p1")]), SAT),
    ]
    for script, status in questions * 2:
        assert solver.check(script, Method.LINEAR, AMPLE).status == status


def test_a_limit_gives_unknown():
    assert solver.check(pigeons(14), Method.LINEAR, Limits(1000, 60_000)).status == UNKNOWN


@pytest.mark.parametrize("method", Method)
def test_an_interrupt_is_raised_and_spoils_no_later_answer(method):
    threading.Timer(0.3, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        solver.check(pigeons(14), method, Limits(0, 600_000))
    assert solver.check(pigeons(3), method, AMPLE).status == UNSAT


def test_several_threads_get_their_own_answers():
    def solve(k):
        script = smt.script("a", [smt.comparison("a", "==", smt.number(k))])
        return solver.check(script, Method.LINEAR, AMPLE, values="a").values["a"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(solve, range(200))) == list(range(200))
