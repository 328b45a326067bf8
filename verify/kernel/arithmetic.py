"""One question in real arithmetic.

Leaving out an assertion is always sound, so the choice of what to show the solver needs no audit.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from verify.kernel.encoding import Encoding
from verify.kernel.normal import Normaliser
from verify.kernel.solver import END, ask, linear, with_products
from verify.language.tree import Expr, Index, node

FIRST_EFFORT = 30_000
#: Further attempts at a nonlinear question: the work allowed, and a seed for the order of the unknowns.
ATTEMPTS = ((60_000, 1), (60_000, 2), (60_000, 3), (600_000, 0), (300_000, 4), (300_000, 5))

_UNKNOWN = re.compile(r"\b[rbi][0-9]+\b")


def _grown(encoding: Encoding, assertions: list[str], linked: bool) -> tuple[list[str], list[str]]:
    """These assertions with the laws of their unknowns, and all the unknowns."""
    found = list(assertions)
    names: dict[str, None] = {}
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
    return "\n".join(["(set-logic QF_NRA)", *lines, *(f"(assert {text})" for text in assertions), END])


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


class Effort(NamedTuple):
    """How many of the ever fuller questions to ask, and how many further attempts to make. The default is all."""

    scripts: int | None = None
    attempts: int | None = None
    products: bool = True


class Answer(NamedTuple):
    #: An unsatisfiable script that shows the goal, or nothing.
    script: str = ""
    gave_up: bool = False


def entailed(normal: Normaliser, known: Sequence[Expr], goal: Expr, effort: Effort) -> Answer:
    undecided: list[str] = []
    seen = set()
    for script in islice(_scripts(normal, known, goal), effort.scripts):
        if script not in seen:
            seen.add(script)
            if ask(plain := linear(script)) == "unsat":
                return Answer(plain)
            answer = ask(script, FIRST_EFFORT) if "|" in plain else "sat"
            if answer == "unsat":
                return Answer(script)
            if answer == "unknown":
                if effort.products and not undecided and (fuller := with_products(script)):
                    return Answer(fuller)
                undecided.append(script)
    for attempt in ATTEMPTS[: effort.attempts]:
        for script in undecided[:2]:
            if ask(script, *attempt) == "unsat":
                return Answer(script)
    return Answer(gave_up=bool(undecided))
