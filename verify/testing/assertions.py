"""Assertions that fail with the witness. They need neither pytest nor Hypothesis."""

from collections.abc import Mapping
from typing import Any

from verify.claims.catalogue import ClaimSource, find_claim
from verify.commands.theorem import ask, check_outputs
from verify.errors import InputError
from verify.evaluation.judging import OUTSIDE, SATISFIES, UNCLEAR, UNDEFINED, VIOLATES
from verify.evidence.value_text import equations
from verify.methods.search import Judgement, judge
from verify.results import as_text
from verify.testing.reading import narrowed
from verify.verdicts.outcome import Outcome

_FAULTS = {
    VIOLATES: "is false at this case",
    OUTSIDE: "does not speak of this case, which breaks a hypothesis",
    UNDEFINED: "has no value at this case",
    UNCLEAR: "could not be decided at this case",
}


def assert_holds(claim: ClaimSource, game: Any = None, **options: Any) -> Outcome:
    """Fail unless the claim is at least `tested`, or as strong as `require`. The options are `verify.theorem`'s."""
    __tracebackhide__ = True
    check_outputs([claim], **options)
    outcome = ask(find_claim(claim), game, **options)
    if outcome.exit_status:
        raise AssertionError(f"{outcome.id} is {outcome.verdict}\n{outcome}")
    return outcome


def assert_satisfies(claim: ClaimSource, case: Mapping[str, Any], kind: str | None = None) -> Judgement:
    """Fail unless the case surely meets the claim's hypotheses and its conclusions.

    For a claim about several classes of games, a case that did not come from `cases` needs its `kind`.
    """
    __tracebackhide__ = True
    read = find_claim(claim)
    statement = getattr(case, "statement", None)
    if statement is None or statement.claim is not read or kind:
        statement, *others = narrowed(read, kind=kind or getattr(case, "kind", None))
        if others:
            raise InputError(f"{read.id} is about several classes of games; say which with kind=")
    judgement = judge(statement, case)
    if judgement.status == SATISFIES:
        return judgement
    sentence = judgement.hypothesis or judgement.conclusion
    lines = [f"{read.id} {_FAULTS[judgement.status]}: {sentence.text if sentence else judgement.reason}"]
    for heading, values in (("witness", judgement.witness), ("values there", judgement.values)):
        lines += [heading, *(f"  {line}" for line in equations(values))] if values else []
    lines += [f"slack {as_text(judgement.slack)}"] if judgement.slack is not None else []
    raise AssertionError("\n".join(lines))
