"""What a user's game and parameters determine: values, and the hypotheses that they meet."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from verify.algebra.smt import joined
from verify.claims import definedness
from verify.claims.implied import EvidentSigns
from verify.claims.statement import STANDING, Provenance, Sentence, Statement
from verify.claims.vocabulary import Quantity
from verify.errors import InputError
from verify.evaluation.judging import evaluate
from verify.evaluation.numbers import UnsupportedError
from verify.evidence.records import HypothesisStatus
from verify.evidence.value_text import equations
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import COMPARISONS, Expr
from verify.methods.sizes.polynomials import PolynomialFormulas, constant

_SMALL_STEP = Fraction(1, 10**30)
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

    def with_step(self, step: Fraction | None) -> "FixedValues":
        """None leaves the step open."""
        fixed = {name: value for name, value in self.statement.fixed.items() if name != "eps"}
        if step is not None:
            fixed["eps"] = step
        return FixedValues(replace(self.statement, fixed=fixed), self._answers, self._size)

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

    def can_hold(self, hypotheses: Sequence[Expr]) -> bool | None:
        """Whether some values of what is left free meet all these hypotheses."""
        formulas = list(map(_met, hypotheses))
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
            return FixedValues(self.statement.given(eps=_SMALL_STEP)).can_hold(hypotheses) or None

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
                found[sentence] = True if self._surely_has_value(sentence.formula) else None, ""
                continue
            if not self.free(sentence.formula) and (holds := self.value(met(sentence))) is not None:
                found[sentence] = holds, "" if holds else self._sides(sentence.formula)
                continue
            holds = self.can_hold([each.formula for each in (*kept, sentence)])
            note = self._sides(sentence.formula) or "it cannot be met together with the others"
            found[sentence] = holds, note if holds is False else ""
            kept += [sentence] if holds else []
        return tuple(self._status(sentence, *found[sentence]) for sentence in self.statement.hypotheses)

    def _surely_has_value(self, finite_mean: Expr) -> bool:
        """By its own premise, or plainly by the hypotheses that were not added for the sake of a value."""
        own = [each.formula for each in self.statement.hypotheses if each.provenance is not Provenance.VALUE]
        has_premise = any(part.op == "implies" for part in finite_mean.walk())
        return has_premise or EvidentSigns(self.vocabulary, own).plain(definedness.defined(finite_mean))

    def _status(self, sentence: Sentence, holds: bool | None, note: str) -> HypothesisStatus:
        if self.statement.misreads(sentence.formula):
            note = f"{note} {_WITHOUT_OFFSET}".lstrip()
        return HypothesisStatus(sentence, holds, note)


def _is_about_single_numbers(expr: Expr, reached: Sequence[Quantity]) -> bool:
    """Whether no size, array or index occurs in it, or in the quantities that it rests on."""
    if any(quantity.parameters or quantity.name in ("n", "m") for quantity in reached):
        return False
    bodies = [expr, *(quantity.definition.body for quantity in reached if quantity.definition)]
    return not any(part.indices for body in bodies for part in body.walk())


def met(sentence: Sentence) -> Expr:
    """That the sentence has a value and holds."""
    return _met(sentence.formula)


def _met(formula: Expr) -> Expr:
    return tree.conjunction([definedness.defined(formula), formula])


def only_narrows_density(sentence: Sentence) -> bool:
    """Bounded support, or a finite mean: a density on a small enough box meets it, whatever else is assumed."""
    formula, is_added = sentence.formula, sentence.origin == STANDING
    while formula.is_bind("all") or formula.is_call("always") or (formula.op == "implies" and is_added):
        formula = formula.args[-1 if formula.op == "implies" else 0]
    return formula == tree.name("bounded") or (is_added and formula.is_call("integrable"))


def blame_order(statement: Statement) -> list[Sentence]:
    varies = statement.vocabulary.varies
    return sorted(
        statement.hypotheses,
        key=lambda s: ("eps" in varies(s.formula) and "time" not in varies(s.formula), s.origin != STANDING),
    )


def on_small_steps(statement: Statement) -> tuple[Sentence, ...]:
    """If the claim is about small steps, the hypotheses of its file that speak of the step."""
    stated = (sentence for sentence in statement.hypotheses if sentence.origin != STANDING)
    if not statement.claim.small_step:
        return ()
    return tuple(sentence for sentence in stated if "eps" in statement.vocabulary.varies(sentence.formula))
