"""A statement as a paper would print it: the setting, the hypotheses, the conclusions and what the symbols mean."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from verify.claims.statement import CONTEXT, STANDING, Sentence, Statement
from verify.errors import InputError
from verify.evidence.records import HypothesisStatus
from verify.evidence.scope import classes_text
from verify.exposition.notation import Notation
from verify.exposition.rules import rule_blocks
from verify.exposition.typesetting import definitions, quantified, quantity, template, typeset
from verify.language import tree
from verify.language.tree import COMPARISONS, Expr, Index
from verify.results.blocks import Block, Code, Display, Inline, Math, Strong, aside, joined, say

_RULES = {
    "mwu": "MWU (multiplicative weights)",
    "omwu": "OMWU (optimistic multiplicative weights, the real two-step rule)",
    "omwu-surrogate": "the one-step surrogate of OMWU (optimistic multiplicative weights)",
    "ftrl": "FTRL (follow the regularised leader) with any separable regulariser",
    "optimistic-ftrl": "optimistic FTRL (follow the regularised leader, in two steps) with any separable regulariser",
    "surrogate-ftrl": "the surrogate of optimistic FTRL (follow the regularised leader) with any separable regulariser",
}
_ORIGINS = {CONTEXT: "from context", STANDING: "standing"}
_SIZES = {"rows": "n", "cols": "m", "actions": "size", "players": "m"}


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


def _variable(statement: Statement, head: Expr) -> Math:
    name = typeset(statement, tree.name(head.name))
    if not head.indices:
        return name
    shape = r" \times ".join(f"`{_SIZES[index.name]}`" for index in head.indices)
    return name + template(statement, rf" \in \mathbb{{R}}^{{{shape}}}")


def _setting(statement: Statement) -> list[Inline]:
    claim, text = statement.claim, list[Inline]()
    if claim.game:
        name = str(statement.rule or statement.setting.rule)
        rule: list[Inline] = [_RULES[name]] if name in _RULES else ["the rule ", Code(name)]
        classes = " or ".join(filter(None, [", ".join(claim.game[:-1]), claim.game[-1]]))
        text += [f"Consider a {classes} game", *([" under ", *rule] if statement.names_a_rule else []), ". "]
    if statement.setting.follows_orbit:
        text += ["The point is the one that any start has reached in round ", template(statement, "`t`"), ". "]
    kinds = (
        (claim.written.variables, " be computed by the experiment below. " if claim.experiment else " be real. "),
        (claim.written.sequences, " vary with the round. "),
        (claim.written.fields, " vary with the round and the point. "),
    )
    for heads, rest in kinds:
        text += ["Let ", *joined(_variable(statement, head) for head in heads), rest] if heads else []
    return text


def _ranges(statement: Statement) -> list[Block]:
    """A convention that is stated in words takes a line of text, which can wrap."""
    formulas, blocks = Math(""), list[Block]()
    for written in statement.written_ranges:
        known = quantity(statement, written.name) if written.op == "name" else None
        if known and known.entry.words:
            blocks.append(say(f"By convention, {known.entry.words}."))
        else:
            formulas += Math(r"\ \text{and}\ " if formulas.latex else "") + typeset(statement, written, ())
    return [Display(formulas, "R", ["ranges"]), *blocks] if formulas.latex else blocks


def _ranges_by_class(range_classes: Mapping[str, Sequence[str]]) -> list[Block]:
    """As they are typed, since the symbols of the page are those of one class."""
    blocks: list[Block] = []
    for classes in dict.fromkeys(range_classes.values()):
        texts = (Code(text) for text, own in range_classes.items() if own == classes)
        blocks.append(aside("Assumed only ", classes_text(classes), ": ", *joined(texts), "."))
    return blocks


def sentence_math(statement: Statement, sentence: Sentence) -> Math:
    """A standing hypothesis of the setting speaks of the built-in names, whatever the claim calls its own."""
    return quantified(statement, sentence.written, None if sentence.provenance.sees_own_names else ())


def hypothesis_displays(statement: Statement, statuses: Iterable[HypothesisStatus], checked: bool) -> list[Block]:
    """`checked` adds whether the given game and parameters meet each one."""
    blocks: list[Block] = []
    for number, status in enumerate(statuses, 1):
        note: list[Inline | list[Inline]] = [_ORIGINS[status.origin]] if status.origin in _ORIGINS else []
        if checked:
            note += [Strong("fails") if status.holds is False else "holds" if status.holds else "not decided"]
        if status.classes:
            note += [classes_text(status.classes)]
        if status.classes and statement.setting.kind not in status.classes:  # the page has no symbols for that class
            blocks.append(say(f"(H{number}) ", Code(status.text), ": ", *joined(note), "."))
        elif status.sentence in statement.hypotheses:
            blocks.append(Display(sentence_math(statement, status.sentence), f"H{number}", joined(note)))
        else:
            blocks.append(say(f"The hypothesis that {status.text}: ", *joined(note), "."))
    return blocks


def conclusion_label(statement: Statement, number: int) -> str:
    return f"C{number}" if statement.conclusions[1:] else "C"


def statement_blocks(
    statement: Statement,
    statuses: Sequence[HypothesisStatus] = (),
    checked: bool = False,
    range_classes: Mapping[str, Sequence[str]] | None = None,
) -> list[Block]:
    claim = statement.claim
    # For a game of another class, the outcome lists that hypothesis alone.
    listed = {status.sentence for status in statuses}
    statuses = [*(HypothesisStatus(h) for h in statement.hypotheses if h not in listed), *statuses]
    then = "Then" + ", for every small enough step," * claim.small_step
    assumed = [
        *hypothesis_displays(statement, statuses, checked),
        *_ranges(statement),
        *_ranges_by_class(range_classes or {}),
    ]
    blocks: list[Block] = [say(*_setting(statement), "Assume" if assumed else then)]
    blocks += [*assumed, say(then)] if assumed else []
    for number, conclusion in enumerate(statement.conclusions, 1):
        blocks.append(Display(quantified(statement, conclusion.written), conclusion_label(statement, number)))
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


def symbols(statement: Statement, blocks: Sequence[Block], notation: Notation) -> list[Block]:
    """The rule, and the definition of each symbol in it and in these blocks. The game comes first."""
    rule, game_class = rule_blocks(statement), statement.setting.game_class
    payoffs = ["A", "B"] if game_class.sides[1:] else ["A"] if "cols" in game_class.sets else ["U"]
    game = [*game_class.sizes, *payoffs] if statement.setting.kind else []
    rows = notation.of(statement, [*rule, *blocks], game)
    if rule and not notation.is_new(rule):
        rule = []
    which = f", in a {statement.setting.kind} game" * bool(statement.claim.game[1:])
    return [*rule, say(f"The symbols are these{which}:"), *rows] if rows else rule
