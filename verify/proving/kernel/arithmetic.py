"""One question in real arithmetic, put to z3.

Leaving out an assertion is always sound, so the choice of what to show the solver needs no audit. Limits count the
solver's work and not time, so that verdicts repeat.
"""

import re
from collections.abc import Iterator, Sequence

import z3

from verify.language.tree import Expr, Index, node
from verify.proving.kernel.encoding import Encoding
from verify.proving.kernel.normal import Normaliser

#: The work allowed to one call of the solver, round by round.
EFFORTS = (30_000, 600_000)
#: nlsat does not count all of its work. This limit, far above what any finished call needs, ends those calls.
MILLISECONDS = 10_000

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


def _ask(script: str, effort: int) -> z3.CheckSatResult:
    for tactic in ("smt", "qfnra-nlsat"):
        solver = z3.Tactic(tactic, z3.Context()).solver()
        solver.set(rlimit=effort, timeout=MILLISECONDS)
        solver.from_string(script)
        if (answer := solver.check()) != z3.unknown:
            return answer
    return z3.unknown


def entailed(normal: Normaliser, known: Sequence[Expr], goal: Expr, efforts: Sequence[int] = EFFORTS) -> str | None:
    """An unsatisfiable script that shows the goal from the known formulas, or None."""
    scripts, settled = _scripts(normal, known, goal), set()
    for effort in efforts:
        undecided: dict[str, None] = {}
        for script in scripts:
            if script not in settled and script not in undecided:
                answer = _ask(script, effort)
                if answer == z3.unsat:
                    return script
                settled.add(script) if answer == z3.sat else undecided.setdefault(script)
        scripts = iter(undecided)
    return None
