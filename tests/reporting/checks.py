"""What must hold of any page and of any plot. Symbols are read from the LaTeX that is shown, not from the trees."""

import re

import numpy as np

from verify.language.printing import GREEK
from verify.methods.search import Enclosure, evaluate
from verify.results.blocks import Display, Fields, Folded, Math, Paragraph, Section, parts_of

BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*\}"
WORDS = re.compile(rf"\\(?:text|operatorname|begin|end|mathsf){BRACED}|\\mathbb\{{R\}}|\\mathrm\{{d\}}")
SYMBOL = re.compile(
    rf"(?P<letter>\\(?:dot|tilde|mathbb) ?(?:{BRACED}|\w)|\\mathrm{BRACED}|\\Delta [hp](?!\w)|\\[A-Za-z]+|[A-Za-z])"
    rf"(?P<marks>(?:\}}*(?:_(?:{BRACED}|\w)|\^(?:[*+-]|\{{\\mathrm\{{\w+\}}\}})))*)"
)
LETTERS = {f"\\{name}" for name in GREEK.values()}
#: As a share of a plot's height.
PIXEL = 1e-3
INDICES = set("ijklabefg")
#: A paragraph with these words introduces the symbols in it.
INTRODUCING = re.compile("Let |Its parameter|identity matrix|fails for every step")


def quantified(latex):
    without_sets = re.sub(r" \\in \\text\{\w+\}|(?<=,)\\,", "", latex)
    return set(",".join(re.findall(r"for (?:all|some)\}\\ ([\w,]+)", without_sets)).split(","))


def symbols(latex):
    """Each without its indices. An index that stands alone is no symbol."""
    found, indices = set(), INDICES | quantified(latex)
    for letter, marks in SYMBOL.findall(WORDS.sub(" ", latex)):
        indices |= set(re.findall(r"\\?[A-Za-z]+", marks))
        if re.fullmatch(r"\\[A-Za-z]+", letter) and letter not in LETTERS:
            continue
        named = re.findall(r"\\m(?:in|ax)|\\mathrm\{\w+\}|\^[*+-]", marks)
        number = re.findall(r"^_\{?([0-9]+)\}?(?!,)", marks) if letter in "dS" else []
        found.add(re.sub("[{} ]", "", "".join([letter, *number, *named])))
    return found - indices


def introduced(part):
    if isinstance(part, Fields) and part.style == "notation":
        yield from (head.latex for label, _ in part.rows for head in label)
    elif isinstance(part, Paragraph) and INTRODUCING.search("".join(t for t in part.text if isinstance(t, str))):
        yield from (inner.latex for inner in part.text if isinstance(inner, Math))
    elif isinstance(part, Math):
        yield from re.findall(r"^(.*?)(?::=|\\leftarrow)", part.latex)
    elif isinstance(part, Folded) and part.title == ["Derivation of the Jacobian"]:
        yield from (inner.math.latex.partition("=")[0] for inner in part.blocks if isinstance(inner, Display))


def must_be_defined(math, statement):
    """A word of prose counts if it names a region, or something built in."""
    if not math.typed or math.typed in ("S1", "S2"):
        return True
    return statement and math.typed not in statement.own and statement.vocabulary.get(math.typed.rstrip("'"))


def undefined_symbols(page, statement=None):
    """A fact or an erratum must stand alone. Titles in a table are explained on their own pages."""
    sections = [part for part in parts_of(page) if isinstance(part, Section)]
    undefined = set()
    for unit in [part for part in sections if part.anchor.startswith(("fact-", "erratum-"))] or [page]:
        parts = list(parts_of(unit))
        shown = [part for part in parts if isinstance(part, Math) and not (part.typed and page.name == "index")]
        used = {symbol for math in shown if must_be_defined(math, statement) for symbol in symbols(math.latex)}
        rounds = {"s"} & {index for math in shown for index in quantified(math.latex)}  # a step's index of a round
        undefined |= (
            used - rounds - {symbol for part in parts for latex in introduced(part) for symbol in symbols(latex)}
        )
    return undefined


def assert_agrees_with_the_evaluator(plot, outcome):
    """At three places of each curve, of which one is where the claim is tightest."""
    (axes,), (statement, sides, case_at, sign) = plot.figure.axes, plot.plotted
    assert axes.get_xlabel() and axes.get_ylabel(), outcome.id
    places, curves = axes.lines[0].get_xdata(), np.array([line.get_ydata() for line in axes.lines[: len(sides)]])
    (said,) = np.nonzero(np.isfinite(curves).all(axis=0))
    height = np.abs(curves[:, said]).max()
    assert len(said) > 1 and height > 0, outcome.id
    apart = curves[0, said] - curves[-1, said]
    slack = sign * apart if sign else -abs(apart)
    assert not outcome.holds or slack.min() >= -1e-6 * height, outcome.id
    for k in {said[0], said[len(said) // 3], said[np.argmin(slack)]}:
        for side, drawn in zip(sides, curves[:, k], strict=True):
            exact = evaluate(statement, case_at(places[k]), side)
            low, high = (exact.lower, exact.upper) if isinstance(exact, Enclosure) else (exact, exact)
            assert low - PIXEL * height <= drawn <= high + PIXEL * height, (outcome.id, places[k])
