"""The search for a counterexample to a statement, under each regulariser that it speaks of."""

from contextlib import suppress
from dataclasses import replace

from verify.algebra.effort import allowance, left, scale
from verify.algebra.exact import count
from verify.claims.statement import LONG_RUN, Statement
from verify.errors import InputError
from verify.evaluation.cases import as_claimed, needs, specialisations, with_regulariser
from verify.evaluation.judging import (
    VIOLATES,
    Judgement,
    judge,
)
from verify.evaluation.numbers import UnsupportedError
from verify.methods.search import families
from verify.methods.search.record import Search
from verify.methods.search.run import BRIEF, SAMPLES, search_once
from verify.methods.search.space import looks_to_infinity
from verify.methods.search.traps import confirmed, stand_ins
from verify.methods.search.trends import LAST_ROUND
from verify.results import Progress

MAX_SAMPLES, MAX_EFFORT = 1_000_000, 50
QUICK_EFFORT, QUICK_SAMPLES = 0.08, 20
#: A search that confirms less than this share of its samples has hardly seen the claim, and gets a second, longer run.
SCARCE, SECOND_EFFORT = 0.25, 2.5
#: The effort on each regulariser beyond the built-in ones, and the rounds that are run under any but the first.
MORE_EFFORT, FEWER_ROUNDS = 0.04, 160


def _labelled(found: Search, regulariser: str) -> Search:
    cases = {role: getattr(found, role) for role in ("counterexample", "undefined", "tightest", "example")}
    changed = {role: replace(j, witness={"regulariser": regulariser, **j.witness}) for role, j in cases.items() if j}
    return replace(found, **changed, regularisers=(regulariser,) * bool(found.confirmed)) if regulariser else found


def stored_example(statement: Statement) -> Judgement | None:
    """The first of the claim's examples that surely meets the hypotheses."""
    for witness in statement.claim.example:
        with suppress(InputError):  # it belongs to another class, game, rule or parameter
            if (case := judge(statement, witness)).admissible:
                return case
    return None


def _trapped(statement: Statement, seed: int, effort: float, progress: Progress | None) -> Search:
    """Only a counterexample counts: densities that are trapped are no fair sample."""
    drawn = 0
    for stand_in, lift in stand_ins(statement):
        found = _sampled(stand_in, seed, 0, effort, False, progress)
        drawn += found.drawn
        if found.counterexample and (case := confirmed(statement, lift(found.counterexample.witness))):
            return Search(case, example=case, drawn=drawn)
    return Search(drawn=drawn)


def _sampled(
    statement: Statement, seed: int, wanted: int, effort: float, may_repeat: bool, progress: Progress | None
) -> Search:
    """Under each regulariser in turn, if the statement is about them all."""
    versions, total = specialisations(statement), Search()
    varied = families.sees_regulariser(statement)
    if not varied:
        versions = dict([next(iter(versions.items()))])
    efforts = dict.fromkeys(versions, effort / len(versions))
    if varied and wanted and effort > BRIEF:
        efforts |= dict.fromkeys(families.MORE_REGULARISERS, MORE_EFFORT * effort)
    for done, (regulariser, share) in enumerate(efforts.items()):

        def report(part: float, done: int = done) -> None:
            if progress:
                progress("Searching for a counterexample", int(100 * (done + part) / len(efforts)), 100)

        version = versions.get(regulariser) or with_regulariser(statement, regulariser)
        # A later regulariser makes up for samples that an earlier one could not confirm.
        missing = (wanted or QUICK_SAMPLES) - total.confirmed
        own = max(1, -(-missing // (len(versions) - done))) if regulariser in versions else QUICK_SAMPLES
        with allowance(left() * share / sum(list(efforts.values())[done:])):
            found = search_once(version, seed, share, own, report, FEWER_ROUNDS if done else LAST_ROUND)
        scarce = found.drawn and not found.counterexample and found.confirmed < SCARCE * own
        if may_repeat and scarce and regulariser in versions:
            again = search_once(version, seed + 2**32, SECOND_EFFORT * share, own, report, FEWER_ROUNDS)
            found = again.joined(found) if again.confirmed > found.confirmed else found.joined(again)
        total = total.joined(_labelled(found, regulariser))
        if found.counterexample:
            break
    return total if varied else replace(total, regularisers=())


def search(
    statement: Statement,
    *,
    seed: int = 0,
    samples: int | None = None,
    effort: float | None = None,
    progress: Progress | None = None,
) -> Search:
    """Look for a case that breaks the statement, and confirm `samples` cases that do not.

    `samples=0` is a quick look, for a claim that is proved. `effort` scales the hunt, and by default grows with
    `samples`; without it, a search that confirms few samples is repeated once.
    `progress` is called with a label, the work done and the whole.
    """
    wanted = SAMPLES if samples is None else count(samples, "the number of samples", 0, MAX_SAMPLES)
    may_repeat = wanted > 0 and not effort
    effort = effort or (min(max(scale(), wanted / SAMPLES / 4), MAX_EFFORT) if wanted else QUICK_EFFORT)
    try:
        needs(statement)
    except UnsupportedError as error:
        return Search(unsupported=str(error))
    example = stored_example(statement)
    found = Search(example=example, gaps=tuple(families.gaps(statement)))
    if example and example.status == VIOLATES:
        return replace(found, counterexample=example)
    if statement.kind == LONG_RUN and "density" in needs(statement).keys:
        found = found.joined(_trapped(statement, seed, effort, progress))
    # A quick look at a long-run claim is mostly for a case that meets the hypotheses.
    if found.counterexample or (statement.kind == LONG_RUN and example and not wanted):
        return found
    if all(map(looks_to_infinity, as_claimed(statement))) and "density" in needs(statement).keys:
        wanted, effort = 0, min(effort, QUICK_EFFORT)
    may_repeat = may_repeat and families.NO_SAMPLE not in found.gaps
    return _sampled(statement, seed, wanted, effort, may_repeat, progress).joined(found)
