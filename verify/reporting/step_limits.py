"""What the hypotheses ask of the step in one game, in the units of the game as given."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from verify.claims.claim import Definition
from verify.claims.statement import Sentence, Statement
from verify.errors import InputError
from verify.exposition.rewriting import loose_indices, substituted, worked_out
from verify.language import tree
from verify.language.tree import COMPARISONS, Expr
from verify.methods.sizes.fixed_values import FixedValues

EPS = tree.name("eps")
_BUILT_IN = ("eps", "delta", "lam")


@dataclass(frozen=True)
class StepLimits:
    """Each hypothesis on the step, or on a parameter that limits it, is in `comparisons` or among the `others`."""

    #: In numbers and free parameters alone, so that none of them can mean another game than the given one.
    comparisons: tuple[Expr, ...]
    others: tuple[Sentence, ...]

    @property
    def allows_none(self) -> bool:
        """Whether a number that is not positive bounds the step from above."""
        return any(_is_ceiling(part) and part.args[1].value <= 0 for part in self.comparisons)


def spelt_out(statement: Statement, sentence: Sentence) -> Expr:
    """Without the claim's own abbreviations."""
    written = sentence.written
    while sentence.provenance.sees_own_names and (longer := substituted(written, statement.definitions)) != written:
        written = longer
    return written


def is_closed_to_every_step(statement: Statement) -> bool:
    return any(status.holds is False for status in FixedValues(statement).with_step(None).hypotheses())


def step_limits(statement: Statement, hypotheses: tuple[Sentence, ...]) -> StepLimits:
    """Of several numbers that bound the step from above, only the least is kept."""
    open_step = FixedValues(statement).with_step(None)
    found, others = list[Expr](), list[Sentence]()
    for hypothesis in hypotheses:
        if "eps" not in statement.vocabulary.varies(hypothesis.formula):
            continue
        for part in tree.conjuncts(spelt_out(statement, hypothesis)):
            plain = _in_numbers(part, hypothesis, open_step) if part.op in COMPARISONS else None
            if plain is None:
                others.append(hypothesis)
            elif EPS in plain.walk():
                found += _for_the_given_step(plain, statement.scale or Fraction(1))
    ceilings = sorted(filter(_is_ceiling, found), key=lambda bound: (bound.args[1].value, bound.op == "<="))
    rest = (part for part in found if not _is_ceiling(part))
    others += _limiting_the_parameters(statement, [*found, *(sentence.formula for sentence in others)])
    return StepLimits((*ceilings[:1], *rest), tuple(dict.fromkeys(others)))


def _limiting_the_parameters(statement: Statement, limits: list[Expr]) -> list[Sentence]:
    """The hypotheses that say more of a parameter in the limits, which would otherwise read as free, and so on."""
    vocabulary = statement.vocabulary

    def parameters(names: Iterable[str]) -> set[str]:
        return {name for name in names if name in _BUILT_IN or name.startswith(".")} - {"eps"}

    written = [part.name for limit in limits for part in limit.walk() if part.op == "name"]
    names = parameters(f".{name}" if statement.declares_number(name) else name for name in written)
    names -= statement.fixed.keys()
    parts = [
        (hypothesis, parameters(vocabulary.reach(part)))
        for hypothesis in statement.hypotheses
        for part in tree.conjuncts(hypothesis.formula)
        if "eps" not in vocabulary.varies(part)
    ]
    while True:
        limiting = [(hypothesis, own) for hypothesis, own in parts if names & own]
        further = {name for _, own in limiting for name in own} - names - statement.fixed.keys()
        if not further:
            return [hypothesis for hypothesis, _ in limiting]
        names |= further


def _is_ceiling(part: Expr) -> bool:
    return part.op in ("<", "<=") and part.args[0] == EPS and part.args[1].op == "num"


def _in_numbers(written: Expr, hypothesis: Sentence, given: FixedValues) -> Expr | None:
    """With the game's values put in. None if more than free parameters would be left, or it divides by 0."""
    if written.op in ("name", "bind"):
        return _number_or_parameter(written, hypothesis, given)
    args = [plain for arg in written.args if (plain := _in_numbers(arg, hypothesis, given)) is not None]
    if len(args) < len(written.args) or (written.op == "/" and args[1] == tree.ZERO):
        return None
    return worked_out(replace(written, args=tuple(args)), {})


def _number_or_parameter(written: Expr, hypothesis: Sentence, given: FixedValues) -> Expr | None:
    if loose_indices(written):
        return None
    statement = given.statement
    with suppress(InputError):
        meaning = statement.reader(None if hypothesis.provenance.sees_own_names else {}).read(written, False)
        if isinstance(value := given.value(meaning), Fraction):
            return tree.num(value)
        is_built_in = written.name in _BUILT_IN and meaning == written
        if is_built_in or (meaning == tree.name(f".{written.name}") and statement.declares_number(written.name)):
            return written
    return None


def _for_the_given_step(part: Expr, scale: Fraction) -> list[Expr]:
    """The step of `part` is `scale` times the given one. A multiple of it that is bounded above is solved for."""
    small, large = part.args
    factor = worked_out(small, {"eps": Fraction(1)})
    is_multiple = tree.factors(small).count(EPS) == 1 and tree.factors(small)[:-1] in ([], [factor])
    if part.op in ("<", "<=") and is_multiple and factor.value > 0 and EPS not in large.walk():
        divisor = tree.num(factor.value * scale)
        limits = large.args if large.is_call("min") else (large,)
        return [worked_out(tree.node(part.op, EPS, tree.node("/", limit, divisor)), {}) for limit in limits]
    return [worked_out(substituted(part, [Definition(EPS, tree.product(tree.num(scale), EPS))]), {})]
