"""The families of regularisers, densities and sequences that samples come from, and what they leave out."""

from collections.abc import Iterator

from verify.claims import implied
from verify.claims.statement import POINTWISE, STANDING, Statement
from verify.evaluation.cases import as_claimed, assumes_bounded, needs
from verify.evaluation.sequences import followed
from verify.language.tree import Expr
from verify.methods.search.space import BatchPlan, Space, looks_to_infinity

#: Beside the built-in ones: very weak and very strong ones, other exponents, sums, and weights that fall or peak.
MORE_REGULARISERS = (
    "u^2/4",
    "u*log(u)/10^30",
    "10^30*u*log(u)",
    "-u^(1/10)",
    "-u^(9/10)",
    "u^(3/2)",
    "u*log(u) + 10*u^4",
    "(u - 1/2)^4 + u^2/100",
)
NO_SAMPLE = "no finite run can confirm a claim about the long run"


def sees_regulariser(statement: Statement) -> bool:
    is_beyond_a_point = statement.kind != POINTWISE or statement.setting.on_orbit
    if statement.setting.has_any_regulariser and is_beyond_a_point:
        return True
    return statement.vocabulary.sees_the_open_regulariser(statement.names)


def densities(space: Space, plan: BatchPlan) -> tuple[str, ...]:
    boxes = "density" in space.unknowns
    if plan.gaussian:
        return ("boxes mixed with a Gaussian" if boxes else "a Gaussian",)
    if boxes:
        return ("one uniform box" if plan.boxes == 1 else "two uniform boxes",)
    return ("bounded densities",) if "gaussian" in space.needs.optional else ()


def sequences(space: Space) -> tuple[str, ...]:
    words = []
    for law in space.laws.values():
        if law is None:
            words.append("eventually periodic sequences")
        elif law.is_equation:
            words.append("sequences that the hypotheses define")
        else:
            words.append("sequences that end on their bounds")
    return tuple(dict.fromkeys(words))


def _of_the_density(expr: Expr, laws: set[Expr]) -> bool:
    """Whether the expression follows the density, other than to define a sequence."""
    if expr in laws or expr.is_call("first"):
        return False
    if expr.is_call("E") or (expr.op == "name" and expr.name in ("mass", "dh", "h", "radius")):
        return True
    return any(_of_the_density(part, laws) for part in expr.args)


def _allows_infinite_mean(hypothesis: Expr) -> bool:
    """Whether it speaks of a finite mean other than to assert it."""
    if hypothesis.op == "and" or hypothesis.is_bind("all") or hypothesis.is_call("always", "first", "next"):
        return any(map(_allows_infinite_mean, hypothesis.args))
    return not hypothesis.is_call("integrable") and implied.speaks_of_finite_mean(hypothesis)


def gaps(statement: Statement) -> Iterator[str]:
    """What the claim depends on, and no sample can be drawn from or judged in."""
    formulas = [*(sentence.formula for sentence in statement.hypotheses), *as_claimed(statement)]
    wanted = needs(statement)
    laws = {law.comparison for law in followed(statement).values() if law}
    for_ever = [part for formula in formulas for part in formula.walk() if part.is_call("always")]
    varies = statement.vocabulary.varies
    of_an_orbit = statement.setting.follows_orbit and any({"point", "time"} <= varies(f.args[0]) for f in for_ever)
    if any(map(looks_to_infinity, formulas)) or of_an_orbit or any(_of_the_density(part, laws) for part in for_ever):
        yield NO_SAMPLE
    samplers = {statement.vocabulary[name].sampler for name in statement.names}
    for sampler in filter(None, samplers):
        yield from sampler.gaps(statement.setting.game_class, statement.game) if statement.game else ()
    if chosen := [name for name in statement.names if statement.vocabulary[name].is_a_choice]:
        yield f"a game allows several values of {chosen[0]}, and a sample has only one"
    stated = [sentence.formula for sentence in statement.hypotheses if sentence.origin != STANDING]
    conclusions = [sentence.formula for sentence in statement.conclusions]
    if any(map(implied.speaks_of_finite_mean, conclusions)) or any(map(_allows_infinite_mean, stated)):
        yield "a mean may be infinite, near a pole or in a heavy tail, and no sample can show that"
    has_mean = any(part.is_call("E", "integrable") for formula in formulas for part in formula.walk())
    if has_mean and "bounded" in statement.vocabulary.reach(*stated, *conclusions) and not assumes_bounded(statement):
        yield "a mean under a density of unbounded support is not computed"
    if "radius" in statement.names and not assumes_bounded(statement):
        yield "radius has no value for a density of unbounded support, which the hypotheses allow"
    elif "gaussian" in wanted.optional and "h" in statement.names:
        yield "the entropy of a density of unbounded support is not computed"
