"""`verify max-step --claim`: the largest step up to which a claim's conclusion holds for one game."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from verify.algebra.exact import probability
from verify.claims.catalogue import find_claim
from verify.claims.claim import Claim
from verify.claims.statement import ENTROPY, POINTWISE, Provenance, Statement
from verify.commands.narrowing import for_game, game_for, read_statements, with_rule
from verify.dynamics.rules import family_of, member
from verify.errors import InputError
from verify.evaluation.judging import UNDEFINED, VIOLATES, Judgement, judge
from verify.games.game import Game
from verify.methods.bounds.budget import TimeBudget
from verify.methods.bounds.problem import FtrlProblem
from verify.methods.bounds.rounding import floor_to
from verify.methods.bounds.thresholds import Threshold, close_in
from verify.methods.one_game.certifying import certify_for_game
from verify.methods.search import search
from verify.methods.sizes.fixed_values import FixedValues

#: Steps below this share of the tolerance are not told from 0.
FINEST = Fraction(1, 10**6)


def read_inputs(source: Any, game: Any, kind: str | None, rule: Any) -> tuple[Claim, Game, Any]:
    """The claim, from a file or by its id, and the game and the rule, for which the claim gives the defaults.

    A claim about every regulariser gives its own update under entropy.
    """
    claim = find_claim(source)
    if rule is None:
        family = family_of(claim.rule)
        rule = member(family, "entropy") if family else claim.rule
    return claim, game_for(claim, game, kind), rule


def question(claim: Claim, problem: FtrlProblem, lam: Any) -> tuple[Statement, list[str]]:
    """The claim for this game and region without its limits on the step, and notes on how it was read."""
    fitting = for_game(read_statements(with_rule(claim, problem.dynamics)), problem.game) if claim.game else []
    if not fitting:
        raise InputError(f"{claim.id} is not about {problem.game.kind} games with two or more actions")
    if len(fitting) > 1:
        classes = " and ".join(statement.setting.kind for statement in fitting)
        raise InputError(f"{claim.id} reads this game as {classes}, and a largest step belongs to one; list that alone")
    (read,) = fitting
    varies = read.vocabulary.varies
    if read.kind not in (POINTWISE, ENTROPY) or not any("eps" in varies(part.formula) for part in read.conclusions):
        raise InputError(f"{claim.id} has no largest step: its conclusion must depend on eps, and be about one round")
    mentioned, notes = set().union(*map(varies, read.formulas)), []
    # These are the built-in names, whatever the claim calls its own.
    fixed = {"delta": problem.delta} if problem.delta else {}
    if lam is not None and "lam" in mentioned:
        fixed["lam"] = probability(lam, "lambda")
    if problem.delta and "delta" not in mentioned:
        share = 1 if lam is None else probability(lam, "lambda")
        added = read.sentence(f"mass >= {share}" if "dh" in read.names else "x_min >= delta", Provenance.SETTING)
        read = replace(read, hypotheses=(*read.hypotheses, added))
        notes.append(f"The claim does not name delta, so it is read where {added.text}.")
    elif lam is not None and "lam" not in mentioned:
        notes.append("The claim does not depend on lambda, so its value plays no part.")
    # A hypothesis about the point or the density, such as det > 1, says where the conclusion is claimed.
    limits = [h for h in read.hypotheses if "eps" in varies(h.formula) and not varies(h.formula) & {"point", "time"}]
    read = replace(read.leaving_out(limits), fixed=fixed)
    failed = [status.sentence for status in FixedValues(read).hypotheses() if status.holds is False]
    for reason, left_out in (("they limit the step", limits), ("they fail here", failed)):
        if left_out:
            notes.append(f"Hypotheses left out, since {reason}: {'; '.join(h.text for h in left_out)}.")
    read = read.leaving_out(failed)
    if read.assumed_instead:
        notes.append(f"Assumed instead: {'; '.join(read.assumed_instead)}.")
    return read, notes


class ClaimThreshold:
    """`found.lower` is certified, and `witness` fails at the step `found.upper`."""

    def __init__(self, statement: Statement, tol: Fraction) -> None:
        self.statement, self.tol, self.found = statement, tol, Threshold()
        self.witness: dict[str, Any] | None = None
        self.searched = False

    def narrow(self, budget: TimeBudget) -> None:
        close_in(self.found, self._trial, self.tol, budget, self.tol * FINEST)

    def _trial(self, step: Fraction | None, budget: TimeBudget, boxes: bool) -> bool | None:
        statement = self.statement
        if step is not None:
            statement = replace(statement, hypotheses=(*statement.hypotheses, statement.sentence(f"eps < {step}")))
        answer = certify_for_game(statement, budget, boxes)
        if answer.holds:
            self.found.lower = step
            return True
        case = answer.judgement
        if boxes and not case:
            budget.stop(answer.stopped)
            if not self.searched:
                self.searched, case = True, search(statement, samples=0).counterexample
        if case:
            self._first_failure(case)
        return False if case else None

    def _first_failure(self, case: Judgement) -> None:
        """Bisect the step of one counterexample, with all else held."""
        low, high, witness = self.found.lower or Fraction(0), case.witness["eps"], case.witness
        step = max(low, self.tol * FINEST)
        while step < high and high - low > min(self.tol, high / 1000) / 10:
            other = judge(self.statement, {**witness, "eps": step})
            if other.status in (VIOLATES, UNDEFINED):
                high, witness = step, other.witness
                if high <= self.tol * FINEST:
                    break
            else:
                low = step
            step = floor_to((low + high) / 2, (high - low) / 8)
        self.found.upper, self.witness = high, witness
