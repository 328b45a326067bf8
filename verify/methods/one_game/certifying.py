"""A claim decided for one game on its whole region, by exact bounds. docs/bounds.md says which claims it reaches."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from verify.algebra.effort import scale
from verify.algebra.rationals import to_fmpq
from verify.claims.game_class import PLAYERS
from verify.claims.statement import LONG_RUN, Statement
from verify.dynamics.model import PROPERTIES
from verify.dynamics.symbols import u
from verify.errors import InputError
from verify.evaluation.cases import needs
from verify.evaluation.judging import UNDEFINED, VIOLATES, judge
from verify.evaluation.numbers import UnsupportedError
from verify.evidence.records import GameBounds
from verify.language import tree
from verify.methods.bounds.budget import Allowance, TimeBudget
from verify.methods.bounds.extremum import Extremum, enclose
from verify.methods.bounds.problem import FtrlProblem, players
from verify.methods.bounds.rounding import shown
from verify.methods.one_game.regions import Failure, Region
from verify.methods.one_game.sign_conditions import (
    ALWAYS,
    Conditions,
    Every,
    Everywhere,
    Goal,
    SignCondition,
    Some,
    joined,
    line,
    order_of,
    used,
    value_of,
)
from verify.methods.sizes.fixed_values import met
from verify.methods.sizes.polynomials import Ratio

#: The work of one search, in the units of `Allowance`; the most polynomials examined, and the most that stay open.
WORK, MAX_ATOMS, MAX_OPEN = 3.0, 2000, 6
#: The most parts of an "or" that are tried, and the most actions for a tree of boxes.
MAX_ALTERNATIVES, MAX_ACTIONS = 4, 16
#: A claim about all small enough steps is tried on those up to this.
SMALL_STEP = Fraction(1, 10**9)
TOL = Fraction(1, 10**12)

#: The kinds of argument that have no certificate.
ON_STRATEGIES, ON_PARAMETERS = "the sign of a polynomial over the strategies", "arithmetic on the parameters"
ENTROPY = "dh as the mean of log det J, by Hadamard's theorem and a change of variables"

#: What a goal rests on: bounds on det J, and the kinds of argument above.
Grounds = list[Extremum | str]


def _holding(grounds: Grounds) -> GameBounds:
    certificates = {}
    for piece in grounds:
        if isinstance(piece, Extremum) and piece.certificate and ON_STRATEGIES not in grounds:
            certificates[_words(piece)] = piece.certificate
    words = "; ".join(dict.fromkeys(map(_words, grounds))) or "the values that the game determines"
    return GameBounds(True, words, tuple(certificates.values()))


def _words(piece: Extremum | str) -> str:
    if isinstance(piece, str):
        return piece
    assert piece.certificate
    delta, least = piece.certificate["delta"], piece.certificate["extremum"] == "minimum"
    bound = f">= {shown(piece.lower, False)}" if least else f"<= {shown(piece.upper, True)}"
    return f"det J {bound} " + ("everywhere" if delta == "0" else f"where x_min >= {delta}")


class _CaseFound(Exception):
    """Carries the judgement."""


class _Prover:
    """Each method returns the grounds for a goal under the given assumptions, or None."""

    def __init__(self, statement: Statement, judged: Statement, budget: TimeBudget, boxes: bool) -> None:
        assert statement.game and statement.rule
        self.statement, self.judged, self.budget, self.boxes = statement, judged, budget, boxes
        self.game, self.rule, self.conditions = statement.game, statement.rule, Conditions(statement)
        self.atoms = self.open = 0
        self.stopped = "a part of the claim has no bound by polynomials"

    def claim(self) -> Grounds | None:
        conditions, statement = self.conditions, self.statement
        formulas = [met(sentence) for sentence in statement.hypotheses]
        if statement.claim.small_step:
            formulas.append(tree.node("<=", tree.name("eps"), tree.num(SMALL_STEP)))
        given = [atom for formula in formulas for atom in _otherwise(conditions.goal(formula, {}, False))]
        return self.prove(joined(Every, (conditions.goal(met(part), {}) for part in statement.conclusions)), given)

    def prove(self, goal: Goal, given: Sequence[SignCondition]) -> Grounds | None:
        match goal:
            case Every(parts):
                total: Grounds = []
                for part in parts:
                    if (grounds := self.prove(part, given)) is None:
                        return None
                    total += grounds
                return total
            case Some(parts):
                for k in range(len(parts))[::-1][:MAX_ALTERNATIVES]:
                    others = _otherwise(Some(parts[:k] + parts[k + 1 :]))
                    if (grounds := self.prove(parts[k], [*given, *others])) is not None:
                        return grounds
                return None
            case Everywhere(inner):
                return self.prove(inner, [atom for atom in given if not self.conditions.is_pointwise(atom.F)])
        return self._atom(goal, given)

    def _names(self, atom: SignCondition) -> set[str]:
        return {self.conditions.names[i][0] for i in used(atom.F)}

    def _atom(self, atom: SignCondition, given: Sequence[SignCondition]) -> Grounds | None:
        self.atoms += 1
        if self.atoms > MAX_ATOMS or self.open >= MAX_OPEN or self.budget.left <= 0:
            return None
        region, names = Region(self.conditions, self.game.shape, given, atom), self._names(atom)
        if region.is_empty() or any(known.F == atom.F and known.strict >= atom.strict for known in given):
            return []
        try:
            if "dh" in names:
                return self._entropy(atom, given, region)
            if bound := self._by_bound(atom, region):
                return [bound]
            problem = (
                FtrlProblem.of(self.game, self.rule, Fraction(0))
                if "det" in names or any(map(order_of, names))
                else None
            )
            pointwise = self.conditions.is_pointwise(atom.F)
            for answer in region.signs(atom, problem, self.budget, self.boxes):
                if answer is True:
                    return [ON_STRATEGIES if pointwise else ON_PARAMETERS]
                if answer is False:
                    self.open += pointwise
                    self.stopped = "the sign of a polynomial was not decided within the limit of work"
                else:
                    self._try(answer)
        except (InputError, UnsupportedError) as cause:
            self.stopped = str(cause)
        return None

    def _enclose(self, delta: Fraction, sign: int, against: Fraction | None) -> Extremum:
        problem, eps = FtrlProblem.of(self.game, self.rule, delta), value_of(self.conditions.named("eps"))
        f = problem.step(eps)
        if sum(self.game.shape) > MAX_ACTIONS and not (sign == f.power == 1 and not f.surrogate and f.is_monotone()):
            raise UnsupportedError(f"a claim is bounded by boxes for at most {MAX_ACTIONS} actions")
        found = enclose(problem, eps, sign, TOL, self.budget, against)
        if not found.certificate:
            raise UnsupportedError("det J has too many corners for the limit of work")
        return found

    def _by_bound(self, atom: SignCondition, region: Region) -> Extremum | None:
        """det J against a number, at one step. This has a certificate, and reaches larger games than the polynomial."""
        delta, straight = region.margin(), line(atom.F, min(used(atom.F)))
        if self._names(atom) != {"det"} or delta is None or not straight or "eps" not in self.statement.fixed:
            return None
        slope, rest = map(value_of, straight)
        found = self._enclose(delta, 1 if slope > 0 else -1, -rest / slope)
        outer, inner = sorted(slope * end + rest for end in (found.lower, found.upper))
        if outer > 0 or (outer == 0 and not atom.strict):
            return found
        if inner <= 0:
            self._try(Failure([entry for x in found.at for entry in x], {}))
        return None

    # Entropy

    def _entropy(self, atom: SignCondition, given: Sequence[SignCondition], region: Region) -> Grounds | None:
        """dh is the mean of log det J. Split it into a part of S1 that has a known probability, and the rest."""
        conditions, F, log_det = self.conditions, atom.F, self.conditions.log_det
        dh, mass, lam = map(conditions.position, ("dh", "mass", "lam"))
        if dh is None or not (straight := line(F, dh)) or self.conditions.is_pointwise(atom.F):
            return None
        slope, rest = straight
        whole = slope * log_det + rest

        def sign(G: Any) -> Goal:
            return conditions.sign(Ratio(G), atom.strict)

        def split(inside: Any, outside: Goal) -> Goal:
            beyond = conditions.goal(tree.node(">=", tree.name("x_min"), tree.name("delta")), {}, False)
            return Everywhere(joined(Every, [outside, joined(Some, [beyond, sign(inside)])]))

        floors = [] if mass is None else [low.value for low in region.limits(mass, 1, region.parameters)]
        weights = [i for i in (mass, lam) if i is not None and (i == mass or F.context().gen(i) in floors)]
        present = [i for i in weights if i in used(F)]
        least = max(
            [Fraction(0), *(value_of(low.value) for i in present or weights for low in region.limits(i, 1, ()))]
        )
        ways: list[Goal] = [Everywhere(sign(whole))]
        grounds: Grounds = [ENTROPY]
        if present and present[0] not in used(slope) and line(rest, present[0]):
            # F is affine in the pair (dh, weight), so it is a mean of its values at (log det J, 1) and (log det J, 0).
            ways.append(split(whole.subs({present[0]: 1}), sign(whole.subs({present[0]: 0})) if least < 1 else ALWAYS))
        elif least == 1:
            ways.append(split(whole, ALWAYS))
        elif least and slope.is_constant() and "eps" in self.statement.fixed:
            found = self._enclose(Fraction(0), 1 if value_of(slope) > 0 else -1, None)
            if (edge := found.lower if value_of(slope) > 0 else found.upper) > 0:
                elsewhere = conditions.number(tree.call("log", tree.num(edge)), {}).top
                ways.append(split(slope * (to_fmpq(least) * log_det + to_fmpq(1 - least) * elsewhere) + rest, ALWAYS))
                grounds.append(found)
        elif least:  # the rest of the mass must at least do no harm
            ways.append(split(slope * to_fmpq(least) * log_det + rest, conditions.sign(Ratio(slope * log_det))))
        more = self.prove(joined(Every, [conditions.injective(), joined(Some, ways)]), given)
        return None if more is None else grounds + more

    # Counterexamples

    def _cases(self, failure: Failure) -> Iterator[dict[str, Any]]:
        keys, groups = needs(self.judged).keys, players(self.game.shape)
        spare = {"delta": min(failure.x), "lam": Fraction(1)} | failure.values
        values = {key: spare.get(name, 0) for key, name in keys.items() if name in spare or name[0] == "."}
        values = {key: value for key, value in values.items() if keys[key] not in self.judged.fixed}
        if "density" not in keys:
            yield values | {key: [failure.x[j] for j in own] for key, own in zip("xy", groups, strict=False)}
            return
        for pull in (Fraction(1, 10**3), Fraction(1, 10**9)):  # a box must lie inside the region, not on its rim
            x = [[failure.x[j] * (1 - pull) + pull / len(own) for j in own] for own in groups]
            slope = self.rule.as_ftrl("a bound").regulariser.slope
            centre = [[Fraction(str(slope.evalf(20, subs={u: entry}))) for entry in part] for part in x]
            box = {"density": [{"centre": centre if len(x) > 1 else centre[0], "half_width": pull**2}]}
            yield from (values | box | lam for lam in ([{"lam": 1}, {"lam": 0}] if "lam" in values else [{}]))

    def _try(self, failure: Failure) -> None:
        self.stopped = "a bound fails at a point that is no counterexample"
        if min(failure.x) < 0:
            return
        for case in self._cases(failure):
            with suppress(InputError):
                if (judgement := judge(self.judged, case)).status in (VIOLATES, UNDEFINED):
                    raise _CaseFound(judgement)


def _otherwise(goal: Goal) -> list[SignCondition]:
    """What may be assumed where the goal does not hold."""
    parts = goal.parts if isinstance(goal, Some) else (goal,)
    return [part.negated() for part in parts if isinstance(part, SignCondition)]


def certify_for_game(statement: Statement, budget: TimeBudget | None = None, boxes: bool = True) -> GameBounds:
    """Whether the conclusions follow from the hypotheses for the statement's game. By default the limits count work."""
    if statement.kind == LONG_RUN or not statement.rule or statement.setting.on_orbit:
        return GameBounds(stopped="it is not a statement about one round of one rule without memory")
    if not statement.rule.is_ftrl:
        return GameBounds(stopped=f"bounds for one game need {PROPERTIES['is_ftrl']}")
    if PLAYERS in statement.setting.game_class.sets or set(statement.vocabulary.drawn()) & set(statement.names):
        return GameBounds(stopped="bounds for one game know one population or two players, and no equilibrium")
    wider = [statement]
    if "lam" in statement.fixed and "dh" in statement.names:  # a bound that is affine in lam shows how to split dh
        wider.append(replace(statement, fixed={k: v for k, v in statement.fixed.items() if k != "lam"}))
    for attempt in wider:
        prover = _Prover(attempt, statement, budget or Allowance(int(WORK * scale())), boxes)
        try:
            grounds = prover.claim()
        except _CaseFound as found:
            return GameBounds(judgement=found.args[0])
        except UnsupportedError as cause:
            return GameBounds(stopped=str(cause))
        if grounds is not None:
            return _holding(grounds)
    return GameBounds(stopped=prover.stopped)
