"""One question in real arithmetic, put to z3.

Leaving out an assertion is always sound, so the choice of what to show the solver needs no audit. Limits count the
solver's work and not time, so that verdicts repeat.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import z3

from verify.language.tree import Expr, Index, node
from verify.proving.kernel.encoding import Encoding
from verify.proving.kernel.normal import Normaliser

LINEAR_EFFORT = 2_000_000
#: For a nonlinear question: the tactic, the work allowed, and a seed for the order of the unknowns.
ATTEMPTS = (
    ("qfnra-nlsat", 30_000, 0),
    *(("qfnra-nlsat", 60_000, seed) for seed in (1, 2, 3)),
    ("qfnra-nlsat", 600_000, 0),
    *(("qfnra-nlsat", 300_000, seed) for seed in (4, 5)),
)
#: nlsat does not count all of its work. This limit, far above what any finished call needs, ends those calls.
MILLISECONDS = 10_000

_PRODUCT = re.compile(r"\(\* ([-0-9./() ]*)(r[0-9]+(?: r[0-9]+)+)\)")
_UNKNOWN = re.compile(r"\b[rbi][0-9]+\b")


def _grown(encoding: Encoding, assertions: list[str], linked: bool) -> tuple[list[str], list[str]]:
    """These assertions with the laws of their unknowns, and all the unknowns."""
    found, names = list(assertions), {}
    for assertion in found:
        for name in _UNKNOWN.findall(assertion):
            if name not in names:
                names[name] = None
                found += encoding.laws[name]
                if linked and name in encoding.links:
                    found.append(encoding.links[name]())
    return [text for text in dict.fromkeys(found) if text != "true"], list(names)


def _script(encoding: Encoding, core: list[str], instances: list[str], reach: int, linked: bool) -> str:
    """Reach 0 takes the instances that bring no new indexed value, 1 those that share one, and 2 all."""

    def indexed(assertions: list[str]) -> set[str]:
        return {name for name in _grown(encoding, assertions, linked)[1] if encoding.values.get(name, (0, ()))[1]}

    present = indexed(core)
    near = [(text, indexed([text])) for text in instances]
    kept = [text for text, own in near if own <= present or (reach and own & present) or reach > 1]
    assertions, names = _grown(encoding, core + kept, linked)
    if linked or reach or any(name[0] == "i" for name in names):
        assertions, names = _grown(encoding, assertions + encoding.congruences(names), linked)
    lines = [f"(declare-const {name} {'Bool' if name[0] == 'b' else 'Real'})" for name in names]
    return "\n".join(["(set-logic QF_NRA)", *lines, *(f"(assert {text})" for text in assertions), "(check-sat)\n"])


def _scripts(normal: Normaliser, known: Sequence[Expr], goal: Expr) -> Iterator[str]:
    """Ever fuller questions."""
    encoding = Encoding(normal)
    encoding.use([index for formula in (goal, *known) for index in formula.free])
    calls = {part.name for part in goal.walk() if part.op == "call"}
    encoding.shifts = [shift for shift in ("next", "first") if shift in calls]
    sets = dict.fromkeys(map(normal.vocabulary.setting.domain, ("rows", "cols")))
    core = [encoding.formula(node("not", goal))]
    wanted = [name for name in _grown(encoding, core, False)[1] if name in encoding.extremes]
    core += map(encoding.formula, known)
    instances = encoding.instances()
    for reach, linked in ((0, False), (0, True), (1, False), (1, True)):
        yield _script(encoding, core, instances, reach, linked)
    others = [name for name in _grown(encoding, core, False)[1] if name in encoding.extremes and name not in wanted]
    for extremes in (wanted, others):
        core += map(encoding.attained, extremes)
        instances += encoding.instances()
        yield _script(encoding, core, instances, 1, False)
    # No index set is empty.
    encoding.use([Index("1", domain) for domain in sets if domain not in (index.domain for index in encoding.indices)])
    yield _script(encoding, core, instances + encoding.instances(), 2, True)


def _linear(script: str) -> str:
    """The question with each product of unknowns as an unknown of its own. Most steps need no more."""
    products: dict[str, None] = {}

    def named(match: re.Match[str]) -> str:
        name = "|" + match[2].replace(" ", "*") + "|"
        products[name] = None
        return f"(* {match[1]}{name})" if match[1] else name

    body = _PRODUCT.sub(named, script.partition("\n")[2])
    return "\n".join(["(set-logic QF_LRA)", *(f"(declare-const {name} Real)" for name in products), body])


@lru_cache(maxsize=4096)
def _ask(script: str, tactic: str, effort: int, shuffle: int = 0) -> str:
    # What a context has seen steers nlsat, so a question that may stay undecided gets a new one.
    method = z3.Tactic(tactic, z3.main_ctx() if "QF_LRA" in script else z3.Context())
    solver = (z3.With(method, shuffle_vars=True, seed=shuffle) if shuffle else method).solver()
    solver.set(rlimit=effort, timeout=MILLISECONDS)
    solver.from_string(script)
    return str(solver.check())


class Answer(NamedTuple):
    #: An unsatisfiable script that shows the goal, or nothing.
    script: str = ""
    gave_up: bool = False


def entailed(normal: Normaliser, known: Sequence[Expr], goal: Expr, attempts: int = len(ATTEMPTS)) -> Answer:
    undecided, seen = [], set()
    for script in _scripts(normal, known, goal):
        if script not in seen:
            seen.add(script)
            if _ask(linear := _linear(script), "smt", LINEAR_EFFORT) == "unsat":
                return Answer(linear)
            answer = _ask(script, *ATTEMPTS[0]) if "|" in linear else "sat"
            if answer == "unsat":
                return Answer(script)
            undecided += [script] * (answer == "unknown")
    for attempt in ATTEMPTS[1:attempts]:
        for script in undecided[:2]:
            if _ask(script, *attempt) == "unsat":
                return Answer(script)
    return Answer(gave_up=bool(undecided))
