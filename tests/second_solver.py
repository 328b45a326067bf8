"""cvc5, in a process of its own: its cylindrical algebra heeds no limit, and must be ended from outside."""

import multiprocessing
import signal
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import cvc5


def _answer(script, seconds, options):
    signal.setitimer(signal.ITIMER_PROF, seconds)  # processor time; the signal ends the process
    solver = cvc5.Solver(cvc5.TermManager())
    for name, value in options.items():
        solver.setOption(name, value)
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "query")
    answer = ""
    while not (command := parser.nextCommand()).isNull():
        answer += command.invoke(solver, parser.getSymbolManager())
    signal.setitimer(signal.ITIMER_PROF, 0)
    return answer.strip()


class SecondSolver:
    def __init__(self):
        self.pool = None

    def ask(self, script, seconds=10, options=None):
        self.pool = self.pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return self.pool.submit(_answer, script, seconds, options or {}).result()
        except BrokenProcessPool:
            self.close()
            return "unknown"

    def close(self):
        if self.pool:
            self.pool.shutdown()
        self.pool = None
