"""A statement as a paper would print it: the setting, the hypotheses, the conclusions and the notation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from verify.claims.statement import ANY_REGULARISER, CONTEXT, STANDING, Definition, Sentence, Statement, definitions_of
from verify.errors import InputError
from verify.evidence.records import HypothesisStatus
from verify.language import tree
from verify.language.parser import parse
from verify.language.printing import symbol
from verify.language.tree import COMPARISONS, Expr, Index
from verify.reporting.document import Block, Code, Display, Fields, Inline, Math, Strong, aside, joined, say
from verify.reporting.mathematics import equation, is_number, prose

_RULES = {
    "mwu": "MWU (multiplicative weights)",
    "omwu": "OMWU (the real two-step rule)",
    "omwu-surrogate": "the one-step surrogate of OMWU",
    ANY_REGULARISER: "FTRL with any separable regulariser",
}
_ORIGINS = {CONTEXT: "from context", STANDING: "standing"}
_FUNCTIONS = {
    "E": (r"\mathbb{E}[f]", "the mean of f under the distribution of the point in round t"),
    "next": (r"\mathrm{next}(f)", "f one round later"),
    "first": (r"\mathrm{first}(f)", "f in round 0"),
    "total": (r"\mathrm{total}(f)", "the sum of f over the rounds before this one"),
    "rate": (r"\mathrm{rate}(f)", "the derivative of f in time"),
    "everywhere": (r"(P)\ \text{everywhere}", "P holds at every point of the closed simplex"),
    "eigenvalue": (r"\mathrm{eigenvalue}(k, S)", "the eigenvalue number k of the symmetric matrix S"),
}
#: A longer definition of a built-in name would not help a reader.
MAX_DEFINITION = 70


def quantified(statement: Statement, written: Expr) -> str:
    """With "for all" after it, where it has free indices."""
    latex, names = statement.latex(written), _free(written)
    return latex + r"\quad \text{for all}\ " + ",".join(map(symbol, names)) if names else latex


def _free(expr: Expr) -> list[str]:
    return [index.name for index in expr.free if not index.fixed and index.name not in _bound(expr)]


def _bound(expr: Expr) -> set[str]:
    return {index.name for part in expr.walk() if part.op == "bind" for index in part.indices}


class Asserted(NamedTuple):
    """A comparison that a formula asserts under a premise. Both are resolved, and `written` is as in the file."""

    premise: Expr
    comparison: Expr
    written: Expr


def asserted(statement: Statement, sentence: Sentence) -> Iterator[Asserted]:
    pending = [(tree.TRUE, sentence.written, dict[str, Index]())]
    for premise, part, scope in pending:
        if part.op == "and" or part.is_call("everywhere", "always"):
            pending += [(premise, arg, scope) for arg in part.args]
        elif part.op == "implies":
            pending.append((tree.conjunction([premise, part.args[0]]), part.args[1], scope))
        elif part.is_bind("all"):
            bound = {index.name: Index(index.name, statement.reader().sets[index.domain]) for index in part.indices}
            pending.append((tree.conjunction([premise, *part.args[1:]]), part.args[0], scope | bound))
        elif part.op in COMPARISONS:
            reader = statement.reader()
            reader.free = dict(scope)
            try:
                read, comparison = reader.read(tree.node("implies", premise, part), True).args
            except InputError:
                continue  # only another part of the formula shows the set of one of its indices
            if comparison.op in COMPARISONS:
                yield Asserted(read, comparison, part)


def _floats(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return tuple(map(_floats, value))
    long = isinstance(value, Fraction) and abs(value.numerator) * value.denominator > 10**9
    return float(value) if long and 1e-300 < abs(value) < 1e300 else value


def assignment(statement: Statement, name: str, value: Any, rounded: bool = False) -> str:
    """`name` is a name or a formula of the claim, or a key of a witness or of the quantities."""
    special = {"eps_max": r"\varepsilon_{\max}", "scale": "M"}
    special |= {} if statement.claim.experiment else {"start": "p^0"}
    special |= {"eps_rescaled": r"M \varepsilon", "eps_max_rescaled": r"M \varepsilon_{\max}"}
    left = special[name] if name in special and name not in statement.own else statement.latex(name.lstrip("."))
    if left == "p^0" and isinstance(value[0], tuple | list):  # one list for each player would read as a matrix
        value = tuple(entry for part in value for entry in part)
    return equation(left, _floats(value) if rounded else value)


def assignments(statement: Statement, values: Mapping[str, Any]) -> list[Block]:
    """Numbers share a line, and each array has its own."""
    numbers = {name: value for name, value in values.items() if is_number(value)}
    arrays = [name for name, value in numbers.items() if isinstance(value, tuple | list)]
    line: list[Inline | list[Inline]] = [
        Math(assignment(statement, name, value)) if name in numbers else [Code(name), " = ", Code(str(value))]
        for name, value in values.items()
        if name not in arrays
    ]
    displays: list[Block] = [Display(assignment(statement, name, values[name])) for name in arrays]
    return displays + [say(*joined(line, ",\u2003"), ".")] * bool(line)


def definitions(statement: Statement, defined: Iterable[Definition]) -> list[Display]:
    return [Display(f"{statement.latex(head)} := {statement.latex(body)}") for head, body in defined]


def _variables(statement: Statement, heads: Sequence[str]) -> list[Inline]:
    sizes = {"rows": "n", "cols": "m", "actions": "d", "players": "m"}
    shapes = {head.name: r" \times ".join(sizes[index.name] for index in head.indices) for head in map(parse, heads)}
    return joined(
        Math(statement.latex(name) + (rf" \in \mathbb{{R}}^{{{shape}}}" if shape else ""))
        for name, shape in shapes.items()
    )


def _setting(statement: Statement) -> list[Inline]:
    claim, text = statement.claim, list[Inline]()
    if claim.game:
        name = str(statement.rule or ANY_REGULARISER)
        rule: list[Inline] = [_RULES[name]] if name in _RULES else ["the rule ", Code(name)]
        classes = " or ".join(filter(None, [", ".join(claim.game[:-1]), claim.game[-1]]))
        text += [f"Consider a {classes} game", *([" under ", *rule] if statement.names_a_rule else []), ". "]
    if statement.setting.follows_orbit:
        text += ["The point is the one that any start has reached in round ", Math("t"), ". "]
    kinds = (
        (claim.variables, " be computed by the experiment below. " if claim.experiment else " be real. "),
        (claim.sequences, " vary with the round. "),
        (claim.fields, " vary with the round and the point. "),
    )
    for heads, rest in kinds:
        text += ["Let ", *_variables(statement, heads), rest] if heads else []
    return text


def _ranges(statement: Statement) -> list[Block]:
    latex = r"\ \text{and}\ ".join(map(statement.latex, statement.ranges))
    return [Display(latex, "R", ["ranges"])] if latex else []


def hypothesis_displays(statement: Statement, statuses: Iterable[HypothesisStatus], checked: bool) -> list[Block]:
    """`checked` adds whether the given game and parameters meet each one."""
    blocks: list[Block] = []
    formulas = {sentence.text: sentence.written for sentence in statement.hypotheses}
    for number, status in enumerate(statuses, 1):
        note: list[Inline | list[Inline]] = [_ORIGINS[status.origin]] if status.origin in _ORIGINS else []
        if checked:
            note += [Strong("fails") if status.holds is False else "holds" if status.holds else "not decided"]
        if status.text in formulas:
            blocks.append(Display(quantified(statement, formulas[status.text]), f"H{number}", joined(note)))
        else:
            blocks.append(say(f"The hypothesis that {status.text}: ", *joined(note), "."))
        blocks += [aside("Here ", Code(status.note), ".")] if status.note else []
    return blocks


def statement_blocks(
    statement: Statement, statuses: Sequence[HypothesisStatus] = (), checked: bool = False
) -> list[Block]:
    claim = statement.claim
    # For a game of another class, the outcome lists that hypothesis alone.
    known = {status.text: status for status in statuses}
    own = [known.pop(h.text, HypothesisStatus(h.text, None, h.origin)) for h in statement.hypotheses]
    statuses = [*own, *known.values()]
    then = "Then" + ", for every small enough step," * claim.small_step
    assumed = [*hypothesis_displays(statement, statuses, checked), *_ranges(statement)]
    blocks: list[Block] = [say(*_setting(statement), "Assume" if assumed else then)]
    blocks += [*assumed, say(then)] if assumed else []
    several = len(statement.conclusions) > 1
    for number, conclusion in enumerate(statement.conclusions, 1):
        blocks.append(Display(quantified(statement, conclusion.written), f"C{number}" if several else "C"))
    return blocks + ([say("where"), *definitions(statement, statement.definitions)] if claim.define else [])


def hypothesis_notes(statement: Statement, checked: bool) -> list[Block]:
    origins = {hypothesis.origin for hypothesis in statement.hypotheses} | {"checked" * checked}
    meanings = {
        CONTEXT: "A hypothesis from context is not printed in the statement itself: the text around it sets it.",
        STANDING: "A standing hypothesis belongs to the setting, or to the meaning of a symbol.",
        "checked": "A hypothesis on a value that is left free is said to hold when it can be met.",
    }
    text = " ".join(meaning for origin, meaning in meanings.items() if origin in origins)
    return [aside(text)] if text else []


@lru_cache(maxsize=512)
def _meaning(about: str) -> list[Inline]:
    return prose(about, str, {})


def notation(statement: Statement) -> list[Block]:
    """The built-in names and functions that the claim and its proof write."""
    claim = statement.claim
    abbreviations = definitions_of(claim.let)
    written = [sentence.written for sentence in (*statement.hypotheses, *statement.conclusions)]
    written += [definition.body for definition in (*statement.definitions, *abbreviations)]
    for step in claim.steps:
        written += [parse(text) for text in (step.show, *step.where.values()) if text]
    parts = [part for formula in written for part in formula.walk()]
    own = {definition.head.name for definition in abbreviations} | statement.own.keys()
    rows: list[tuple[list[Inline], list[Inline]]] = []
    names = list(dict.fromkeys(part.name for part in parts if part.op == "name" and part.name not in own))
    bare = replace(statement, own={})
    for name in names:
        if not (quantity := statement.vocabulary.get(name)) or not quantity.entry.about:
            continue
        entry, meaning = quantity.entry, list(_meaning(quantity.entry.about))
        if isinstance(entry.definition, str) and len(entry.definition) <= MAX_DEFINITION and entry.definition:
            body = parse(entry.definition)
            inner = [part.name for part in body.walk() if part.op == "name"]
            known = [other for name in inner if (other := statement.vocabulary.get(name)) and other.entry.about]
            if len(known) == len(inner) and not entry.is_formula and not set(inner) & own:
                meaning += [", ", Math(bare.latex(body))]
                names += [other for other in dict.fromkeys(inner) if other not in names]
        rows += [] if entry.is_formula else [([Math(bare.latex(entry.head))], meaning)]
    for name in dict.fromkeys(part.name for part in parts if part.is_call(*_FUNCTIONS)):
        rows.append(([Math(_FUNCTIONS[name][0])], _meaning(_FUNCTIONS[name][1])))
    arithmetic = (part for part in parts if part.op in ("+", "-", "*", *COMPARISONS))
    if any(arg.op in COMPARISONS for part in arithmetic for arg in part.args):
        rows.append(([Math("[P]")], _meaning("1 when P is true, and 0 when it is false")))
    if "delta" in names:
        rows.append(([Math("S_1")], _meaning("the points at which every probability is at least delta")))
    return [Fields(rows)] if rows else []
