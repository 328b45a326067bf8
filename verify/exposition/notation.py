"""The definitions of the symbols in some blocks, closed under the symbols that those definitions use."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import sympy

from verify.claims.game_class import ACTIONS
from verify.claims.statement import Statement
from verify.claims.vocabulary import BEFORE
from verify.exposition.prose import prose
from verify.exposition.readings import WITHOUT_OPTIMISM, reading, whole_value
from verify.exposition.typesetting import INDICATOR, LETTERS, quantity, template, typeset
from verify.games.game import ONE_POPULATION
from verify.language import tree
from verify.language.tree import Index
from verify.results.blocks import Block, Fields, Inline, Math, Text, joined, parts_of, say

Row = tuple[Text, Text]

#: Function -> how it is printed, and what it means. The dot stands for its argument.
_FUNCTIONS = {
    "E()": (r"\mathbb{E}[\,\cdot\,]", "the mean over the uncertain point p in round t"),
    "next()": (r"\mathrm{next}(\,\cdot\,)", "the value one round later"),
    "before()": (r"\mathrm{before}(\,\cdot\,)", "the value one round earlier"),
    "first()": (r"\mathrm{first}(\,\cdot\,)", "the value at the start, in round 0"),
    "at()": (r"\mathrm{at}(\,\cdot\,)", "the value in the round that the index names"),
    "total()": (r"\mathrm{total}(\,\cdot\,)", "the sum over the rounds before round t"),
    "rate()": (r"\mathrm{rate}(\,\cdot\,)", "the derivative in time"),
    "limit()": (r"\lim_{t \to \infty}", "the limit as the round t grows"),
    "expected()": (r"\mathbb{E}_t[\,\cdot\,]", "the mean over the actions drawn in round t, given all earlier rounds"),
    "everywhere()": (r"\text{everywhere}", "at all mixed strategies, those with probabilities 0 included"),
    "eigenvalue()": (r"\mathrm{eigenvalue}(k, \,\cdot\,)", "the eigenvalues of a symmetric matrix, one for each index"),
    "has_value()": (r"\mathrm{has\_value}(\,\cdot\,)", "no quotient, root or logarithm in it is undefined"),
    INDICATOR: (r"[\,\cdot\,]", "1 when the formula inside is true, and 0 when it is false"),
}
#: The two regions, with their formulas for a claim that has strategies.
_REGIONS = {
    "S1": (r"= \{`p` \mid `x_min >= delta`\}", "the interior, where every probability is at least delta"),
    "S2": (r"= \{`p` \mid `x_min < delta`\}", "the boundary region, which is all that lies outside S1"),
}
#: Words for the letters that only a reading has, and for names that are not for users and have no definition.
_REMARKS = {
    "c": r"; here `\mathsf{a}` and `\mathsf{b}` add any constant to each row and each column",
    "h": r"; here `\mathsf{g}` is the density in that round",
}
_INTERNAL = "an auxiliary quantity of the proof"


@lru_cache(maxsize=1024)
def _words(about: str) -> list[Inline]:
    return prose(about, str, ())


def _head(statement: Statement, name: str) -> Math:
    parameters = statement.vocabulary[name].parameters
    written = statement.vocabulary[name.rstrip("'")].entry.written_head.indices
    indices = [*written, *(Index(letter) for letter in "efg")][: len(parameters)]
    return typeset(statement, tree.name(name, *indices), ())


def _meaning(statement: Statement, name: str) -> list[Inline]:
    entry = statement.vocabulary[name].entry
    variants = {
        BEFORE: " one round earlier, where round 0 is its own round before",
        WITHOUT_OPTIMISM: " for the plain update, which has no optimism",
        "'": ", differentiated in the cumulative payoff of the last index",
    }
    for suffix, words in variants.items():
        if name.endswith(suffix) and quantity(statement, base := name.removesuffix(suffix)):
            usual = typeset(statement, tree.name(base), ())
            if suffix == WITHOUT_OPTIMISM and entry.about:  # it has a formula of its own
                return [*_words(entry.about), words]
            return [usual, words]
    if name == "x" and statement.setting.kind == ONE_POPULATION:
        return _words(entry.about.replace("the row player", "the population"))
    remark = _REMARKS.get(name, "").split("`")
    return [*_words(entry.about or _INTERNAL), *(Math(piece) if k % 2 else piece for k, piece in enumerate(remark))]


def _regulariser(statement: Statement) -> Row:
    head, regulariser = Math(r"\mathrm{reg}(\mathsf{u})"), statement.setting.regulariser
    if regulariser is None:
        return [head], ["the regulariser: any smooth and strictly convex function of one probability"]
    formula = sympy.latex(regulariser.h, symbol_names=dict.fromkeys(regulariser.h.free_symbols, r"\mathsf{u}"))
    return _row(head, Math(f"= {formula}"), ["the regulariser, a strictly convex function of one probability"])


def _letters(statement: Statement) -> Row | None:
    game_class = statement.setting.game_class
    if not game_class.has_several_sets:
        return None
    by_set: dict[str, list[str]] = {}
    for letter, name in game_class.letters.items():
        by_set.setdefault(name, []).append(letter)
    ranges: list[list[Inline]] = [[Math(", ".join(letters)), f" over {name}"] for name, letters in by_set.items()]
    if ACTIONS in game_class.sets:
        ranges.append(["any other letter over the actions of all players"])
    return [Math(", ".join(game_class.letters))], [
        "indices; where no set is named they range thus: ",
        *joined(ranges, "; "),
    ]


def _row(head: Math, formula: Math | None, words: Text) -> Row:
    return [head], [formula, ",\u2002", *words] if formula else words


def _definition(statement: Statement, name: str) -> Row | None:
    if name in _FUNCTIONS:
        return [Math(_FUNCTIONS[name][0])], _words(_FUNCTIONS[name][1])
    if name == LETTERS:
        return _letters(statement)
    if name == "reg()":
        return _regulariser(statement)
    if name in _REGIONS:
        formula = template(statement, _REGIONS[name][0]) if quantity(statement, "x_min") else None
        return _row(Math(f"S_{{{name[1]}}}"), formula, _words(_REGIONS[name][1]))
    known = quantity(statement, name)
    if known is None:
        return None
    if known.entry.words:
        return None
    head, meaning = _head(statement, name), _meaning(statement, name)
    if constant := whole_value(statement, name):
        return [head], [*meaning, "; here it is always ", constant]
    return _row(head, reading(statement, name), meaning)


def _mentioned(blocks: object, own: Iterable[str] = (), folds: bool = True) -> list[str]:
    """In prose, a name that the claim has taken for its own is no built-in one."""
    hidden, names = set(own), list[str]()
    for part in parts_of(blocks, folds):
        if isinstance(part, Math):
            names += [name for name in part.names if not part.typed or name not in hidden]
    return names


class Notation:
    """The symbols of one page. Each is defined once, where it first occurs."""

    def __init__(self, shown: Iterable[object] = ()) -> None:
        self._shown = list(shown)

    def in_a_fold(self) -> "Notation":
        """The rest of the page cannot rely on what a fold defines."""
        return Notation(self._shown)

    def is_new(self, definition: object) -> bool:
        """True once for each."""
        if definition in self._shown:
            return False
        self._shown.append(definition)
        return True

    def of(
        self, statement: Statement, blocks: Sequence[Block], first: Sequence[str] = (), folds: bool = True
    ) -> list[Block]:
        """The new definitions, each after those that it uses. The names `first` open the list."""
        rows: list[Row] = []
        seen: set[str] = set()

        def define(name: str) -> None:
            if name in seen:
                return
            seen.add(name)
            if row := _definition(statement, name):
                for inner in _mentioned(row[1]):
                    define(inner)
                if self.is_new(row):
                    rows.append(row)

        own = [*statement.own, *(head.name for head, _ in statement.claim.abbreviations)]
        for name in (*first, *_mentioned(blocks, own, folds)):
            define(name)
        return [Fields(rows, "notation")] if rows else []

    def after(self, statement: Statement, blocks: Sequence[Block]) -> list[Block]:
        rows = self.of(statement, blocks)
        return [*blocks, say("These symbols are new here:"), *rows] if rows else list(blocks)
