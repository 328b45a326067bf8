"""The page that says in plain words where a rule goes in one game."""

from fractions import Fraction

from verify.algebra.crossings import COMPLEX_PAIR, THROUGH_MINUS_ONE, THROUGH_ONE
from verify.algebra.half_planes import NEUTRAL, STABLE, UNDECIDED, UNSTABLE
from verify.dynamics.model import Dynamics
from verify.errors import InputError
from verify.games.game import Game
from verify.methods.stability.fixed_points import fixed_points
from verify.methods.stability.records import (
    NO_VALUE,
    FixedPoint,
    Number,
    Stability,
    VerdictRange,
    shown,
    shown_point,
)
from verify.reporting.figure_files import figure_bytes
from verify.reporting.site import STABILITY
from verify.reporting.stability_plots import plot_stability, step_shown
from verify.results.blocks import (
    Block,
    Code,
    Inline,
    Math,
    Page,
    Paragraph,
    Picture,
    Pictures,
    Strong,
    aside,
    say,
    section,
    sentence,
)

TITLE = "Where play goes"
MAX_POINTS_SHOWN = 12

_MEANINGS = {
    STABLE: "play that starts near it converges to it",
    UNSTABLE: "some play that starts as near to it as you like moves away",
    NEUTRAL: "to first order it neither attracts nor repels, so play may circle it, creep in or drift away",
    UNDECIDED: "whether it attracts was not settled",
}
_ENDINGS = {
    THROUGH_MINUS_ONE: "At that step an eigenvalue reaches -1: play overshoots from side to side. ",
    THROUGH_ONE: "At that step an eigenvalue reaches 1: in one direction nothing pulls play back. ",
    COMPLEX_PAIR: "That step is critical for a pair of complex eigenvalues, which make play turn around the point. ",
    NO_VALUE: "At that step the rule ceases to have a value. ",
}


def _math(value: Number) -> Math:
    text, latex = shown(value)
    return Math(latex, text)


def _range_words(steps: VerdictRange) -> list[Inline]:
    which: list[Inline] = ["For steps"]
    if steps.lower != 0:
        which += [" above ", _math(steps.lower), " and" if steps.upper is not None else ""]
    if steps.upper is not None:
        which += [" below ", _math(steps.upper)]
    which = which if len(which) > 1 else ["For every step"]
    endings = [_ENDINGS[how] for how in steps.how]
    return [*which, " it is ", Strong(steps.verdict), f": {_MEANINGS[steps.verdict]}. ", *endings]


def _point_words(point: FixedPoint) -> Paragraph:
    text, latex = shown_point(point.at)
    words: list[Inline] = ["The Nash equilibrium " if point.is_nash else "The fixed point ", Math(latex, text)]
    words.append(", which lies on a continuum of them. " if point.on_continuum else ". ")
    for steps in point.ranges:
        words += _range_words(steps)
    if point.verdict:
        words += ["It is ", Strong(point.verdict), f": {_MEANINGS[point.verdict]}. "]
    if point.radius is not None:
        words += ["Its spectral radius, the factor by which a small error grows in a round at worst and in the long "]
        words += ["run, is ", _math(point.radius), ". "]
    return Paragraph([*words, sentence(point.note)] if point.note else words)


def _lead(result: Stability) -> list[Inline]:
    """Only what the verdicts show: they are local, and the list may be incomplete."""
    verdicts = [point.verdict or point.ranges[0].verdict for point in result.points]
    when: list[Inline] = ["In this game, "]
    if result.eps is not None:
        when = ["At the step ", _math(result.eps), ", "]
    elif any(point.ranges for point in result.points):
        when = ["For small enough steps, "]
    if result.rule.has_memory:
        when.append("counting the rule's memory as a part of play, ")
    if not verdicts:
        return [*when, "no fixed point was found. That does not show that there is none."]
    if verdicts == [STABLE]:
        return [*when, "play that starts near the fixed point converges to it."]
    if STABLE in verdicts:
        return [*when, f"{verdicts.count(STABLE)} of the {len(verdicts)} fixed points found will attract nearby play."]
    if set(verdicts) == {UNSTABLE}:
        return [*when, "every fixed point found is unstable: play can leave it after the smallest disturbance."]
    return [*when, "no fixed point is shown to attract play."]


def _blocks(result: Stability) -> list[Block]:
    blocks: list[Block] = [_point_words(point) for point in result.points[:MAX_POINTS_SHOWN]]
    if len(result.points) > MAX_POINTS_SHOWN:
        blocks.append(say(Code("verify stability"), f" lists all {len(result.points)} points."))
    scope = "Play from the interior has no other limit." if result.complete else "The list may be incomplete."
    return [*blocks, aside(" ".join([scope, *result.notes]))]


def _results(game: Game, rule: Dynamics, eps: Fraction | None) -> list[Stability]:
    """Over all steps, and at one: the user's, or a small one if the first leaves something to find."""
    if not rule.is_discrete:
        return [fixed_points(game, rule, eps)]
    every = fixed_points(game, rule, None)
    if eps is None and (every.complete and not every.exit_status or any(point.verdict for point in every.points)):
        return [every]
    at_one = fixed_points(game, rule, eps or step_shown(every))
    if not every.points:
        return [at_one]
    adds_nothing = eps is None and len(at_one.points) == len(every.points) and not every.exit_status
    return [every] if adds_nothing else [at_one, every]


def stability_page(game: Game, rule: Dynamics, eps: Fraction | None, is_drawn: bool) -> Page:
    """Its first block is the answer in one sentence."""
    try:
        results = _results(game, rule, eps)
    except InputError as error:
        return Page(STABILITY, TITLE, [TITLE], [say(f"The fixed points were not examined: {error}.")])
    opening = say(
        "The rule is ",
        Code(str(rule)),
        ". A fixed point is a choice of strategies that it leaves as they are, written as each player's probabilities."
        if rule.is_on_simplex
        else ". Its strategies are free vectors, and a fixed point is a choice of them that it leaves as they are.",
        " The step, eps, says how far it moves in one round." if rule.is_discrete else "",
        " What follows is about play that starts near such a point, and says nothing of other starts.",
    )
    blocks: list[Block] = [Paragraph(_lead(results[0]), "lead"), opening]
    for result in results:
        title = "Which steps" if any(point.ranges for point in result.points) else "The fixed points"
        blocks += section(title if result.eps is None else f"At the step {result.eps}", _blocks(result))
    if is_drawn:
        caption = "Some orbits with the fixed points, and the eigenvalues at those points, drawn in floats."
        data = figure_bytes(plot_stability(results[0]), ".png")
        blocks.append(Pictures([Picture(f"{STABILITY}-plot1", ".png", data, [caption], caption, wide=True)]))
    return Page(STABILITY, TITLE, [TITLE], blocks)
