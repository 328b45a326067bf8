"""The page that says in plain words where a rule goes in one game."""

from contextlib import suppress
from fractions import Fraction

from verify.algebra.crossings import COMPLEX_PAIR, THROUGH_MINUS_ONE, THROUGH_ONE
from verify.algebra.half_planes import NEUTRAL, STABLE, UNDECIDED, UNSTABLE
from verify.dynamics.model import Dynamics
from verify.errors import InputError
from verify.games.game import Game
from verify.methods.stability.fixed_points import fixed_points
from verify.methods.stability.periodic import LI_YORKE_NOTE, MEMORY_NOTE, cycles_of
from verify.methods.stability.records import (
    NO_VALUE,
    Cycles,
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
    joined,
    say,
    section,
    sentence,
)

TITLE = "Where play goes"
MAX_POINTS_SHOWN, MAX_CYCLES_SHOWN = 12, 2
PERIODS = (2, 3, 4)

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


def _which_steps(steps: VerdictRange) -> list[Inline]:
    which: list[Inline] = ["steps"]
    if steps.lower != 0:
        which += [" above ", _math(steps.lower), " and" if steps.upper is not None else ""]
    if steps.upper is not None:
        which += [" below ", _math(steps.upper)]
    return which if len(which) > 1 else ["every step"]


def _range_words(steps: VerdictRange) -> list[Inline]:
    endings = [_ENDINGS[how] for how in steps.how]
    return ["For ", *_which_steps(steps), " it is ", Strong(steps.verdict), f": {_MEANINGS[steps.verdict]}. ", *endings]


def _pulled_back(point: FixedPoint) -> list[Inline]:
    """The words for a point that is stable across the directions in which nothing moves, if it is."""
    words = "Apart from the directions in which nothing moves to first order, it pulls play back"
    if point.ranges_across and point.ranges_across[0].verdict == STABLE:
        return [f"{words} for ", *_which_steps(point.ranges_across[0]), ". "]
    return [f"{words}. "] if point.across == STABLE else []


def _point_words(point: FixedPoint) -> Paragraph:
    text, latex = shown_point(point.at)
    words: list[Inline] = ["The Nash equilibrium " if point.is_nash else "The fixed point ", Math(latex, text)]
    if isinstance(p := point.state.get("p"), tuple):
        text, latex = shown_point((p,))
        words += [", with the cumulative payoffs ", Math(latex, text)]
    if point.is_nash is False:
        words.append(", which is no Nash equilibrium")
    words.append(", which lies on a continuum of them. " if point.on_continuum else ". ")
    for steps in point.ranges:
        words += _range_words(steps)
    if point.verdict:
        words += ["It is ", Strong(point.verdict), f": {_MEANINGS[point.verdict]}. "]
    words += _pulled_back(point)
    if point.radius is not None:
        words += ["Its spectral radius, the factor by which a small error grows in a round at worst and in the long "]
        words += ["run, is ", _math(point.radius), ". "]
    return Paragraph([*words, sentence(point.note)] if point.note else words)


def _verdict(point: FixedPoint) -> str:
    return point.verdict or point.ranges[0].verdict


def _lead(result: Stability, cycles: list[Cycles]) -> list[Inline]:
    """Only what the verdicts show: they are local, and the list may be incomplete."""
    verdicts = list(map(_verdict, result.points))
    when: list[Inline] = ["In this game, "]
    if result.eps is not None:
        when = ["At the step ", _math(result.eps), ", "]
    elif any(point.ranges for point in result.points):
        when = ["For small enough steps, "]
    if result.rule.has_memory or any(point.state for point in result.points):
        when.append("counting the rule's memory as a part of play, ")
    words: list[Inline] = ["no fixed point is shown to attract play. "]
    if not verdicts:
        words = ["no fixed point was found. That does not show that there is none. "]
    elif verdicts == [STABLE]:
        words = ["play that starts near the fixed point converges to it. "]
        for steps in result.points[0].ranges[:1]:
            words += ["That holds for ", *_which_steps(steps), ". "]
    elif STABLE in verdicts:
        words = [f"{verdicts.count(STABLE)} of the {len(verdicts)} fixed points found will attract nearby play. "]
    elif set(verdicts) == {UNSTABLE}:
        words = ["every fixed point found is unstable: play can leave it after the smallest disturbance. "]
    elif verdicts == [NEUTRAL]:
        words += ["The one that was found is neutral. ", *_pulled_back(result.points[0])]
    attracting = [str(found.period) for found in cycles if any(cycle.verdict == STABLE for cycle in found.cycles)]
    if attracting:
        words.append(f"There is a stable cycle of period {' and one of period '.join(attracting)}, shown below.")
    return [*when, *words]


def _blocks(result: Stability, said: set[str]) -> list[Block]:
    """`said` holds the notes that the page has already, and gains these."""
    blocks: list[Block] = [_point_words(point) for point in result.points[:MAX_POINTS_SHOWN]]
    if len(result.points) > MAX_POINTS_SHOWN:
        blocks.append(say(Code("verify stability"), f" lists all {len(result.points)} points."))
    scope = "Play from the interior has no other limit." if result.complete else "The list may be incomplete."
    notes = [note for note in result.notes if note not in said]
    said.update(notes)
    return [*blocks, aside(" ".join([scope, *notes]))]


def _cycles(result: Stability) -> list[Cycles]:
    """The short cycles at a step that leaves some fixed point unstable, for each period. Empty if there is none."""
    found: list[Cycles] = []
    if result.eps is not None and result.rule.is_discrete and UNSTABLE in map(_verdict, result.points):
        with suppress(InputError):  # the longer periods may pass the limit
            for period in PERIODS:
                found.append(cycles_of(result.game, result.rule, result.eps, period))
    return found if any(each.cycles for each in found) else []


def _cycle_blocks(results: list[Cycles]) -> list[Block]:
    blocks: list[Block] = [say("On a cycle, play repeats itself for ever. Each of these is proved to exist.")]
    for result in results:
        shown_first = sorted(result.cycles, key=lambda cycle: cycle.verdict != STABLE)
        for cycle in shown_first[:MAX_CYCLES_SHOWN]:
            points = joined((Math(latex, text) for text, latex in map(shown_point, cycle.points)), ", then ")
            verdict: list[Inline] = [". It is ", Strong(cycle.verdict), f": {_MEANINGS[cycle.verdict]}."]
            blocks.append(say(f"A cycle of period {result.period} visits ", *points, *verdict))
        if len(result.cycles) > MAX_CYCLES_SHOWN:
            blocks.append(say(Code("verify cycles"), f" lists {len(result.cycles)} of period {result.period}."))
        if result.li_yorke:
            blocks.append(say(LI_YORKE_NOTE))
    notes = [f"Periods up to {results[-1].period} were searched, and a search may miss cycles."]
    return [*blocks, aside(" ".join([*notes, MEMORY_NOTE] if results[0].rule.has_memory else notes))]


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
    """Its first block is the answer in short."""
    try:
        results = _results(game, rule, eps)
    except InputError as error:
        return Page(STABILITY, TITLE, [TITLE], [say(f"The fixed points were not examined: {error}.")])
    opening = say(
        "The rule is ",
        Code(str(rule)),
        ". Its strategies are free vectors, and a fixed point is a choice of them that it leaves as they are."
        if rule.has_free_vectors
        else ". A fixed point is a choice of strategies that it leaves as they are, written as each player's "
        "probabilities.",
        " The step, eps, says how far it moves in one round." if rule.is_discrete else "",
        " What follows is about play that starts near such a point, and says nothing of other starts.",
    )
    cycles = _cycles(results[0]) if eps else []
    blocks: list[Block] = [Paragraph(_lead(results[0], cycles), "lead"), opening]
    said: set[str] = set()
    for result in results:
        title = "Which steps" if any(point.ranges for point in result.points) else "The fixed points"
        blocks += section(title if result.eps is None else f"At the step {result.eps}", _blocks(result, said))
        if cycles and result is results[0]:
            blocks += section("Cycles at that step", _cycle_blocks(cycles))
    if is_drawn:
        caption = "Some orbits with the fixed points, and the eigenvalues at those points, drawn in floats."
        data = figure_bytes(plot_stability(results[0]), ".png")
        blocks.append(Pictures([Picture(f"{STABILITY}-plot1", ".png", data, [caption], caption, wide=True)]))
    return Page(STABILITY, TITLE, [TITLE], blocks)
