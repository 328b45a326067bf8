"""The one adapter to z3: SMT-LIB text goes in, and plain data comes out.

z3 runs on one thread of its own, and no object of z3 leaves it. So callers may be on any thread, though a context of z3
is not safe on two. And Ctrl-C reaches the caller while it waits, as KeyboardInterrupt: z3 would turn it into `unknown`,
and its bindings into an ArgumentError or into nothing.
"""

import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from enum import Enum
from fractions import Fraction
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

import z3

from verify.algebra import smt

SAT, UNSAT, UNKNOWN = "sat", "unsat", "unknown"
#: The decimal places of an irrational value's approximation.
PLACES = 30

_DECLARATION = re.compile(r"\((set-logic|declare-const) [^()]*\)")

Found = TypeVar("Found")


class Method(Enum):
    #: The core solver alone, which is quickest on linear questions.
    LINEAR = "linear"
    #: z3's own sequence of methods for polynomials.
    POLYNOMIAL = "QF_NRA"
    #: The core solver with its lemmas on products.
    SMT = "smt"
    #: Cylindrical algebra, which is complete.
    NLSAT = "qfnra-nlsat"


class Limits(NamedTuple):
    """`effort` counts the solver's work, so that answers repeat. The clock ends the work that z3 does not count."""

    effort: int
    milliseconds: int


#: What a linear question gets from the solver that is kept, before it gets one of its own.
_QUICK = Limits(30_000, 1000)


class Root(NamedTuple):
    """An irrational number: the real root of a polynomial at this `position` from below, counting from 1."""

    coefficients: tuple[Fraction, ...]  # the constant first
    position: int
    approximation: Fraction
    text: str


class Answer(NamedTuple):
    """UNKNOWN says nothing about the question. With SAT, `values` is one solution."""

    status: str
    values: Mapping[str, Fraction | Root]


def check(script: str, method: Method, limits: Limits, *, values: Sequence[str] = (), shuffle: int = 0) -> Answer:
    """Whether the script's assertions can hold together. Division by zero is total, as SMT-LIB has it.

    `values` names the real unknowns to read from a solution. `shuffle` seeds NLSAT's order of the unknowns.
    """

    def ask(solver: z3.Solver) -> Answer:
        status = str(solver.check())
        if status != SAT or not values:
            return Answer(status, {})
        model = solver.model()
        return Answer(SAT, {name: _value(model, name) for name in values})

    if method is Method.LINEAR and not values and limits.effort >= _QUICK.effort:
        status = _thread.run_quickly(script)
        if status != UNKNOWN:
            return Answer(status, {})
    return _thread.run(ask, script, method, limits, shuffle)


def check_each(script: str, assumptions: Sequence[str], limits: Limits) -> list[str]:
    """The status of a linear script with each of its Boolean unknowns assumed in turn. UNKNOWN ends the list."""

    def ask(solver: z3.Solver) -> list[str]:
        statuses: list[str] = []
        for name in assumptions:
            statuses.append(str(solver.check(z3.Bool(name, solver.ctx))))
            if statuses[-1] == UNKNOWN:
                break
        return statuses

    return _thread.run(ask, script, Method.LINEAR, limits, 0)


def work(script: str, status: str, effort: int) -> float:
    """About the units of `verify.algebra.effort` that a question took, with the writing of its script."""
    return 250 + 0.45 * len(script) + (effort / 3 if status == UNKNOWN else 0)


def term(value: Fraction | Root) -> str:
    """A value of a solution, to stand in a further script."""
    return value.text if isinstance(value, Root) else smt.number(value)


def _value(model: z3.ModelRef, name: str) -> Fraction | Root:
    value = model.eval(z3.Real(name, model.ctx), model_completion=True)
    if not z3.is_algebraic_value(value):
        return value.as_fraction()
    coefficients = tuple(coefficient.as_fraction() for coefficient in value.poly())
    return Root(coefficients, value.index(), value.approx(PLACES).as_fraction(), value.sexpr())


def _solver(context: z3.Context, method: Method, shuffle: int) -> z3.Solver:
    if method is Method.LINEAR:
        return z3.SimpleSolver(context)
    if method is Method.POLYNOMIAL:
        return z3.SolverFor(method.value, context)
    tactic = z3.Tactic(method.value, context)
    if shuffle:
        tactic = z3.With(tactic, shuffle_vars=True, seed=shuffle, ctx=context)
    return tactic.solver()


class _KeptSolver:
    """For small linear questions, which take less time than a new solver needs to start.

    What it has seen may change its work, but not whether a question is satisfiable.
    """

    def __init__(self, context: z3.Context) -> None:
        self._solver = z3.SimpleSolver(context)
        self._solver.set(rlimit=_QUICK.effort, timeout=_QUICK.milliseconds, ctrl_c=False)
        #: Its parser remembers these lines, and would refuse them a second time.
        self._declarations: set[str] = set()

    def status(self, script: str) -> str:
        if len(self._solver.assertions()):
            raise RuntimeError("the solver still holds assertions of an earlier question")
        lines = [line for line in script.splitlines() if line not in self._declarations]
        self._declarations.update(filter(_DECLARATION.fullmatch, lines))
        self._solver.push()
        self._solver.from_string("\n".join(lines))
        status = str(self._solver.check())
        self._solver.pop()
        return status


class _SolverThread:
    """Not an executor, which refuses work once the main thread has ended, though a caller's thread may go on."""

    def __init__(self) -> None:
        self._shared: z3.Context | None = None
        self._kept: _KeptSolver | None = None
        self.forget()

    def forget(self) -> None:
        """The next question starts a thread."""
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
        self._unstarted = [threading.Thread(target=self._serve, name="z3", daemon=True)]

    def _serve(self) -> None:
        while True:
            work, future = self._jobs.get()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)

    def _context(self, method: Method) -> z3.Context:
        """A new context costs more than most linear questions, but what a context has seen steers the tactics."""
        if method in (Method.SMT, Method.NLSAT):
            return z3.Context()
        self._shared = self._shared or z3.Context()
        return self._shared

    def run(
        self, ask: Callable[[z3.Solver], Found], script: str, method: Method, limits: Limits, shuffle: int
    ) -> Found:
        at_work: list[z3.Solver] = []

        def work() -> Found:
            solver = _solver(self._context(method), method, shuffle)
            solver.set(rlimit=limits.effort, timeout=limits.milliseconds, ctrl_c=False)
            solver.from_string(script)
            at_work.append(solver)
            try:
                return ask(solver)
            finally:
                at_work.clear()

        return self._awaited(work, at_work)

    def run_quickly(self, script: str) -> str:
        def work() -> str:
            # It is kept again only after an answer, so no failure leaves anything behind for the next question.
            kept, self._kept = self._kept or _KeptSolver(self._context(Method.LINEAR)), None
            try:
                status = kept.status(script)
            except z3.Z3Exception:  # such as a name that an earlier script gave another sort
                return UNKNOWN
            self._kept = None if status == UNKNOWN else kept
            return status

        return self._awaited(work, [])

    def _awaited(self, work: Callable[[], Found], at_work: list[z3.Solver]) -> Found:
        with suppress(IndexError):  # popping is atomic, so one caller alone starts it
            self._unstarted.pop().start()
        future: Future[Found] = Future()
        try:
            self._jobs.put((work, future))
            return future.result()
        except KeyboardInterrupt:
            # z3 heeds an interrupt only within a check, which may not have begun. After half a second, leave it be.
            for _ in range(50):
                if future.cancel() or wait([future], 0.01).done:
                    break
                for solver in at_work:
                    solver.interrupt()
            raise


_thread = _SolverThread()
if hasattr(os, "register_at_fork"):  # a forked process has none of its parent's threads
    os.register_at_fork(after_in_child=_thread.forget)
