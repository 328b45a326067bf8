"""What a user's game and parameters determine: values, the hypotheses that they meet, and the greatest step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from flint import arb, fmpq_poly

from verify.algebra.smt import joined
from verify.claims import definedness
from verify.claims.statement import STANDING, Sentence, Statement
from verify.claims.vocabulary import Quantity
from verify.errors import InputError
from verify.evaluation.judging import evaluate, plain
from verify.evaluation.numbers import UnsupportedError
from verify.evidence.records import GivenValues, HypothesisStatus
from verify.evidence.value_text import equations
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import COMPARISONS, Expr
from verify.methods.sizes.polynomials import PolynomialFormulas, constant

_ALWAYS_SHOWN = ("n", "m", "a_max", "c", "gap_min", "gap_max", "s", "eps", "delta", "lam")
_EPS, _SMALL_STEP = tree.name("eps"), Fraction(1, 10**30)
_WITHOUT_OFFSET = "in the zero-sum game (A, -A)"
#: Formulas in SMT-LIB -> whether they can hold together.
Answers = dict[tuple[str, ...], bool | None]


class FixedValues:
    """Several claims about one game ask the solver much the same, and may share its `answers`."""

    def __init__(self, statement: Statement, answers: Answers | None = None, size: tuple[int, int] = (2, 2)) -> None:
        """Without a game, values are computed at this size. A decision about one size takes none from another."""
        self.statement, self.vocabulary, self._size = statement, statement.vocabulary, size
        self._answers = {} if answers is None else answers
        self._values: dict[Expr, Any] = {}

    def free(self, expr: Expr) -> set[str]:
        """What the value depends on and the user left open."""
        statement, names = self.statement, self.vocabulary.reach(expr)
        quantities = [self.vocabulary[name] for name in names]
        free = set(self.vocabulary.varies(expr)) - statement.fixed.keys()
        if self.vocabulary.sees_the_open_regulariser(names):
            free.add("rule")
        if "bounded" in names:  # true of every witness, but not of every density
            free.add("density")
        if any(quantity.is_a_choice for quantity in quantities):
            free.add("choice")
        if statement.game:
            return free - {"game"}
        return free if _is_about_single_numbers(expr, quantities) else free | {"size"}

    def value(self, expr: Expr) -> Any:
        """The exact value or truth, or None if it is left open, has none, or is out of reach."""
        if expr not in self._values:
            game_class = self.statement.setting.game_class
            sizes = dict(zip("nm", self._size, strict=True))
            any_size = {} if self.statement.game else game_class.sizes_in_witness(sizes, game_class.least_shape)
            try:
                self._values[expr] = None if self.free(expr) else evaluate(self.statement, any_size, expr)
            except InputError:
                self._values[expr] = None
        return self._values[expr]

    def written_out(self) -> PolynomialFormulas:
        game = self.statement.game
        n, m = (game.shape[0], game.shape[-1]) if game else self._size
        return PolynomialFormulas(self.statement, n, m, self.value)

    # Hypotheses

    def _sides(self, formula: Expr) -> str:
        """The values that show why a formula fails."""
        sides = [side for part in tree.conjuncts(formula) if part.op in COMPARISONS for side in part.args]
        known = {to_text(side): self.value(side) for side in sides if tree.constant(side) is None}
        return "; ".join(equations({text: value for text, value in known.items() if value is not None}))

    def _can_hold(self, sentences: Sequence[Sentence]) -> bool | None:
        """Whether some values of what is left free meet all these hypotheses."""
        formulas = [met(sentence) for sentence in sentences]
        if any(self.free(formula) & {"game", "size"} for formula in formulas) and not self.statement.game:
            return None
        problem = self.written_out()
        try:
            self._summarise(problem, formulas)
            written = [problem.formula(formula, {}) for formula in formulas]
            question = (*problem.laws, *written)
            if question not in self._answers:
                self._answers[question] = problem.solve(*written)[0]
            return self._answers[question]
        except UnsupportedError:
            # What is no polynomial, such as `injective`, may still hold at one small step.
            if not any("eps" in self.free(formula) for formula in formulas):
                return None
            return FixedValues(self.statement.given(eps=_SMALL_STEP))._can_hold(sentences) or None

    def _summarise(self, problem: PolynomialFormulas, formulas: list[Expr]) -> None:
        """The point and the density need not be written out where only x_min and mass speak of them."""
        written = {part.name for formula in formulas for part in formula.walk() if part.op == "name"}
        pointwise = {name for name in written if "point" in self.vocabulary[name].varies}
        centre, zero = constant(Fraction(1, max(problem.shape))), constant(0)
        for name in sorted(written & {"mass", "t"} | (pointwise if pointwise == {"x_min"} else set())):
            new = problem.entries[name, ()] = problem.unknown()
            problem.laws.append(problem.formula(self.vocabulary[name].axioms.body, {}))
            if name == "x_min" and self.statement.setting.rule.is_on_simplex:
                problem.laws.append(problem.compare("<=", new, centre))
            rule = self.statement.rule
            if name == "mass" and rule and rule.is_proper and self.statement.game:  # a single point has probability 0
                has_volume = problem.compare("<", problem.number(tree.name("delta"), {}), centre)
                problem.laws.append(joined("or", [has_volume, problem.compare("==", new, zero)]))

    def hypotheses(self) -> tuple[HypothesisStatus, ...]:
        """Each is tried beside those before it that hold. The step comes last, so that its limit takes the blame."""
        found: dict[Sentence, tuple[bool | None, str]] = {}
        kept: list[Sentence] = []
        for sentence in blame_order(self.statement):
            if only_narrows_density(sentence):
                found[sentence] = True, ""
                continue
            if not self.free(sentence.formula) and (holds := self.value(met(sentence))) is not None:
                found[sentence] = holds, "" if holds else self._sides(sentence.formula)
                continue
            holds = self._can_hold([*kept, sentence])
            note = self._sides(sentence.formula) or "it cannot be met together with the others"
            found[sentence] = holds, note if holds is False else ""
            kept += [sentence] if holds else []
        return tuple(self._status(sentence, *found[sentence]) for sentence in self.statement.hypotheses)

    def _status(self, sentence: Sentence, holds: bool | None, note: str) -> HypothesisStatus:
        if self.statement.misreads(sentence.formula):
            note = f"{note} {_WITHOUT_OFFSET}".lstrip()
        return HypothesisStatus(sentence, holds, note)

    # Quantities

    def _step_limits(self, part: Expr) -> Iterator[Any]:
        """The step at which a comparison in eps alone stops holding, if it holds below it and nowhere above."""
        if "eps" not in self.free(part) or self.free(part) & {"point", "time"}:
            return
        if part.op not in ("<", "<=", ">", ">="):
            raise UnsupportedError("the limit is not a comparison")
        small, large = part.args if "<" in part.op else part.args[::-1]
        if small == _EPS and not self.free(large):
            yield self.value(large)
        elif small == _EPS and large.is_call("min"):
            for arg in large.args:
                yield from self._step_limits(tree.node("<=", small, arg))
        elif self.free(part) == {"eps"}:
            problem = self.written_out()
            step = problem.number(_EPS, {}).top
            top, bottom = problem.sub(problem.number(large, {}), problem.number(small, {}))
            terms = {int(sum(powers)): scale for powers, scale in top.terms()}
            if bottom != 1 or top != sum(scale * step**power for power, scale in terms.items()):
                raise UnsupportedError("the limit is not a polynomial in eps")
            slack = fmpq_poly([terms.get(power, 0) for power in range(max(terms, default=0) + 1)])
            if slack.leading_coefficient() < 0:
                balls: Any = slack.complex_roots()
                real = [root for root, _ in slack.roots()] + [z.real for z, _ in balls if z.imag == 0]
                last = max(real, key=lambda root: arb(root).mid(), default=0)
                yield next((plain(root) for root in real if arb(root).overlaps(arb(last))), Fraction(0))
        else:
            raise UnsupportedError("the limit depends on what is left free")

    def eps_max(self) -> Any:
        """The supremum of the steps that the hypotheses allow, where the game and the other parameters fix it."""
        fixed = {name: value for name, value in self.statement.fixed.items() if name != "eps"}
        open_step = FixedValues(replace(self.statement, fixed=fixed))
        parts = [part for sentence in self.statement.hypotheses for part in tree.conjuncts(sentence.formula)]
        try:
            limits = [limit for part in parts for limit in open_step._step_limits(part)]
        except UnsupportedError:
            return None
        return None if None in limits else min(limits, key=lambda limit: getattr(limit, "lower", limit), default=None)

    def _bound(self) -> Any:
        """The fixed side of the first conclusion that compares something free with something fixed."""
        for sentence in self.statement.conclusions:
            body = sentence.formula.args[0] if sentence.formula.is_bind("all") else sentence.formula
            for part in tree.conjuncts(tree.peeled(body)[1]):
                fixed = [side for side in part.args if not self.free(side) and not side.free]
                if part.op in COMPARISONS and len(fixed) == 1 and tree.constant(fixed[0]) is None:
                    return self.value(fixed[0])
        return None

    def quantities(self) -> dict[str, Any]:
        statement = self.statement
        if not statement.game and not statement.fixed:
            return {}
        written = (part.name for formula in statement.formulas for part in formula.walk() if part.op == "name")
        builtin = [name for name in (*_ALWAYS_SHOWN, *written) if name[0] != "." and self.vocabulary.get(name)]
        meanings = {name: tree.name(name) for name in builtin if not self.vocabulary[name].parameters}
        meanings |= {name: meaning.body for name, meaning in statement.own.items() if not meaning.parameters}
        values = {name: self.value(expr) for name, expr in meanings.items() if not statement.misreads(expr)}
        values = statement.beside_own(values | {"eps_max": self.eps_max(), "bound": self._bound()}, values)
        return {name: value for name, value in values.items() if value is not None and not isinstance(value, bool)}


def _is_about_single_numbers(expr: Expr, reached: Sequence[Quantity]) -> bool:
    """Whether no size, array or index occurs in it, or in the quantities that it rests on."""
    if any(quantity.parameters or quantity.name in ("n", "m") for quantity in reached):
        return False
    bodies = [expr, *(quantity.definition.body for quantity in reached if quantity.definition)]
    return not any(part.indices for body in bodies for part in body.walk())


def met(sentence: Sentence) -> Expr:
    """That the sentence has a value and holds."""
    return tree.conjunction([definedness.defined(sentence.formula), sentence.formula])


def only_narrows_density(sentence: Sentence) -> bool:
    """Bounded support, or a finite mean: a density on a small enough box meets it, whatever else is assumed."""
    formula = sentence.formula
    while formula.is_bind("all") or formula.is_call("always"):
        formula = formula.args[0]
    return formula == tree.name("bounded") or (sentence.origin == STANDING and formula.is_call("integrable"))


def blame_order(statement: Statement) -> list[Sentence]:
    varies = statement.vocabulary.varies
    return sorted(
        statement.hypotheses,
        key=lambda s: ("eps" in varies(s.formula) and "time" not in varies(s.formula), s.origin != STANDING),
    )


def limits_small_steps(statement: Statement) -> bool:
    """Whether the claim is about small steps, and a hypothesis of its file speaks of the step."""
    stated = (sentence for sentence in statement.hypotheses if sentence.origin != STANDING)
    return statement.claim.small_step and any("eps" in statement.vocabulary.varies(s.formula) for s in stated)


def given_values(statement: Statement) -> GivenValues:
    given = FixedValues(statement)
    statuses = (
        given.hypotheses() if statement.game or statement.fixed else tuple(map(HypothesisStatus, statement.hypotheses))
    )
    left_open = (status.sentence for status in statuses if status.holds is None)
    undetermined = [sentence for sentence in left_open if statement.game and not given.free(sentence.formula)]
    return GivenValues(statuses, given.quantities(), tuple(undetermined), limits_small_steps(statement))
