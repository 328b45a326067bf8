"""cvc5, in a process of its own: its cylindrical algebra heeds no limit, and must be ended from outside."""

import json
import signal
import subprocess
import sys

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
    return answer.split()[0]


class SecondSolver:
    def __init__(self):
        self.process = None

    def ask(self, script, seconds=10, options=None):
        """The answer is sat, unsat or unknown."""
        pipe = subprocess.PIPE
        self.process = self.process or subprocess.Popen([sys.executable, __file__], stdin=pipe, stdout=pipe, text=True)
        print(json.dumps([script, seconds, options or {}]), file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline().strip()):
            self.close()
        return answer or "unknown"

    def close(self):
        if self.process:
            self.process.communicate()
        self.process = None


if __name__ == "__main__":
    for line in sys.stdin:
        print(_answer(*json.loads(line)), flush=True)
