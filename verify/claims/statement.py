"""A claim read in one setting: the one object that the kernel, the search and the reports share.

A statement holds when its conclusions follow from its hypotheses for every size, game, step, margin and value of its
variables, every first density of finite entropy, every round, and every point of the closed simplex. All that it
assumes is among its `hypotheses` and its `ranges`.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Any

from verify.claims import definedness, draws, implied, rule_sentences
from verify.claims.claim import Claim, Definition
from verify.claims.classes import stated_players
from verify.claims.game_class import ACTIONS, NO_GAME
from verify.claims.lettering import Lettering
from verify.claims.quantities.conventions import AFTER_A_SINGULAR_ROUND, AT_A_KINK
from verify.claims.resolving import NeedsOrbit, Reader
from verify.claims.vocabulary import BEFORE, MODAL, Setting, Vocabulary
from verify.dynamics.rules import Rule, family_of, rule_from
from verify.errors import InputError, excerpt
from verify.games.game import Game
from verify.language import tree
from verify.language.parser import parse
from verify.language.printing import to_latex, to_text
from verify.language.tree import COMPARISONS, OVER_ALL_ROUNDS, ROUNDS, Expr, Template

SCALAR, POINTWISE, ENTROPY, SMALL_STEP, LONG_RUN = "scalar", "pointwise", "entropy", "small-step", "long-run"
ORBIT = "orbit"
STATED, CONTEXT, STANDING = "stated", "context", "standing"
_PARAMETERS = ("n", "m", "eps", "delta", "lam")
#: The names through which every derivative of the choice map is taken.
_CHOICE_SLOPES = ("H", "share_gain")
_SIZE_OF = {"rows": "n", "cols": "m"}


class Provenance(Enum):
    """Where a sentence comes from. One text may mean two things, since a claim's own names hide built-in ones."""

    #: The keys `assume` and `claim`, and the key `context`.
    CLAIM = auto()
    CONTEXT = auto()
    #: The key `payoff_bound`.
    PAYOFF_BOUND = auto()
    #: The class of games, the sizes, or the meaning of a built-in name.
    SETTING = auto()
    #: What the rule assumes of its parameters or, as a conclusion, that its formulas have a value.
    RULE = auto()
    #: What another sentence needs to have a value.
    VALUE = auto()

    @property
    def sees_own_names(self) -> bool:
        """Whether the text is read with the names of the claim and its rule, and not with the built-in ones alone."""
        return self not in (Provenance.PAYOFF_BOUND, Provenance.SETTING)


@dataclass(frozen=True)
class Sentence:
    """A hypothesis or a conclusion. `formula` has "for every" in front of each index that `text` leaves free."""

    text: str
    formula: Expr
    provenance: Provenance = Provenance.CLAIM

    @property
    def origin(self) -> str:
        """The provenance as users see it. A standing sentence is one that the claim does not write."""
        return {Provenance.CLAIM: STATED, Provenance.CONTEXT: CONTEXT}.get(self.provenance, STANDING)

    @cached_property
    def written(self) -> Expr:
        """The tree of `text`, with its names and indices as they were typed."""
        return parse(self.text)

    def says_the_same(self, other: Sentence) -> bool:
        """One text has two formulas if it is read once at a point and once along an orbit."""
        return self.formula == other.formula or (self.text, self.provenance) == (other.text, other.provenance)


@dataclass(frozen=True, eq=False)
class Statement:
    claim: Claim
    vocabulary: Vocabulary
    #: None for a claim about numbers alone, or about every regulariser.
    rule: Rule | None
    #: The claim's variables and definitions. A variable K is the name ".K" in formulas.
    own: Mapping[str, Template]
    hypotheses: tuple[Sentence, ...] = ()
    conclusions: tuple[Sentence, ...] = ()
    #: What the user fixed: one game, and values of eps, delta, lam or variables (".K").
    game: Game | None = None
    fixed: Mapping[str, Fraction] = field(default_factory=dict)
    #: What the user's payoffs were divided by to give `game`, and its step, if it has one, multiplied by.
    scale: Fraction | None = None
    #: For a statement that came from another by leaving hypotheses out: all that it assumes and the rest of that one
    #: did not. Only with an empty tuple does it show that they are idle.
    assumed_instead: tuple[str, ...] | None = None

    @property
    def setting(self) -> Setting:
        return self.vocabulary.setting

    @property
    def formulas(self) -> list[Expr]:
        return [sentence.formula for sentence in (*self.hypotheses, *self.conclusions)]

    @property
    def definitions(self) -> list[Definition]:
        return self.claim.definitions

    @cached_property
    def names(self) -> list[str]:
        """Every name that the statement rests on, through definitions too."""
        return self.vocabulary.reach(*self.formulas)

    @cached_property
    def kind(self) -> str:
        parts = [part for formula in self.formulas for part in formula.walk()]
        if any(part.is_call(*OVER_ALL_ROUNDS) for part in parts):
            return LONG_RUN
        if self.claim.small_step:
            return SMALL_STEP
        if {"h", "mass", "radius"} & set(self.names) or any(part.is_call("E", "integrable") for part in parts):
            return ENTROPY
        if self.setting.follows_orbit:
            return ORBIT
        return POINTWISE if self.setting.kind else SCALAR

    @cached_property
    def has_step(self) -> bool:
        """Whether it speaks of the step of a rule. A variable that the claim calls eps is no such step."""
        depends = any("eps" in self.vocabulary.varies(formula) for formula in self.formulas)
        return depends or self.claim.small_step or "eps" in self.fixed

    @cached_property
    def names_a_rule(self) -> bool:
        """False if the statement speaks only of the game and of its own variables, whose rounds are its own too.

        A name that the rule defines or that is a derivative belongs to the rule, even where that makes it a constant.
        """
        if self.setting.follows_orbit or "velocity" in self.names:
            return True
        texts = (*(sentence.text for sentence in (*self.hypotheses, *self.conclusions)), *self.claim.define.values())
        written = [part for text in texts for part in parse(text).walk()]
        names = {part.name for part in written if part.op == "name"} - {"t"}
        if any(map(self.setting.rule.has_name, names)) or any(part.is_call("E") for part in written):
            return True
        known = [tree.name(name) for name in names - self.own.keys() if self.vocabulary.get(name)]
        for quantity in (self.vocabulary[part.name] for part in known):
            if quantity.varies & {"point", "time"} or quantity.entry.is_formula or quantity.is_derivative:
                return True
        return any(map(self.vocabulary.comes_from_the_rule, self.vocabulary.reach(*known)))

    @cached_property
    def ranges(self) -> tuple[str, ...]:
        """What always holds of the sizes and parameters that the statement uses, and how it reads derivatives."""
        used = set(self.names)
        for formula in self.formulas:
            used |= self.vocabulary.varies(formula)
            used |= {_SIZE_OF.get(index.domain, "") for part in formula.walk() for index in part.indices}
        if self.setting.kind:
            used |= {"n", "m"}
        if self.claim.small_step:
            used.add("eps")
        texts = [text for name in _PARAMETERS if name in used for text in self.vocabulary[name].entry.axioms]
        if self.setting.is_interior:
            texts.append("x_min > 0")
        if "h" in used:
            texts.append("finite_entropy")
        return (*texts, *self._conventions())

    @cached_property
    def written_ranges(self) -> list[Expr]:
        return list(map(parse, self.ranges))

    @cached_property
    def second_meanings(self) -> list[str]:
        """The claim's own names that the ranges or the standing hypotheses show with their built-in meaning."""
        unwritten = (Provenance.PAYOFF_BOUND, Provenance.SETTING, Provenance.RULE)
        standing = [each.formula for each in self.hypotheses if each.provenance in unwritten]
        return self.hidden_names(*standing, *self.written_ranges)

    def hidden_names(self, *formulas: Expr) -> list[str]:
        """The built-in names in these formulas to which the claim or its rule gives another meaning."""
        shown = [part.name for formula in formulas for part in formula.walk()]
        hiding = (name for name in dict.fromkeys(shown) if name in self.own and self.vocabulary.get(name))
        return [name for name in hiding if self.own[name].body != tree.name(name, *self.own[name].parameters)]

    @cached_property
    def letters_for_both_players(self) -> list[str]:
        """The free indices that range over both players' actions, though their letters suggest one player's."""
        found = []
        for sentence in (*self.hypotheses, *self.conclusions):
            for index in sentence.formula.indices if sentence.formula.is_bind("all") else ():
                is_suggestive = index.domain == ACTIONS and index.name in ("j", "k") and sentence.origin == STATED
                if is_suggestive and index.name in (free.name for free in sentence.written.free):
                    found.append(index.name)
        return list(dict.fromkeys(found))

    def _conventions(self) -> Iterable[str]:
        """A derivative with no formula is carried along the orbit, through the memory and every earlier choice."""
        quantities = [self.vocabulary[name] for name in self.names]
        is_carried = any(quantity.is_derivative and not quantity.definition for quantity in quantities)
        reads_choice_slope = is_carried or any(name.replace(BEFORE, "") in _CHOICE_SLOPES for name in self.names)
        assumes_steep = any(sentence.formula == tree.name("steep") for sentence in self.hypotheses)
        if reads_choice_slope and self.setting.rule.choice_may_have_kinks and not assumes_steep:
            yield AT_A_KINK
        if is_carried:
            yield AFTER_A_SINGULAR_ROUND

    def reader(self, own: Mapping[str, Template] | None = None, internal: bool = False) -> Reader:
        least = self.claim.sizes[0] if self.claim.sizes else 2
        reader = Reader(self.vocabulary, own=self.own if own is None else own, internal=internal, least_size=least)
        if self.claim.is_fact:
            reader.binder_sets = {**reader.sets, ROUNDS: ROUNDS}
        return reader

    def sentence(self, text: str, provenance: Provenance = Provenance.CLAIM) -> Sentence:
        reader = self.reader(None if provenance.sees_own_names else {})
        return Sentence(text, tree.closure(reader.read(text, True)), provenance)

    @cached_property
    def lettering(self) -> Lettering:
        own = {head.name: bool(head.indices) for head, _ in self.claim.abbreviations if head.name not in self.own}
        own |= {name: bool(each.parameters) for name, each in self.own.items() if each.body.name != name}
        return Lettering(self.vocabulary, own)

    def latex(self, written: Expr | str, own: Collection[str] | None = None) -> str:
        """A formula or definition of this claim, typeset as it was written. `own` hide built-in names: by default,
        those of the claim.
        """
        parsed = parse(written) if isinstance(written, str) else written
        names = {part.name for part in parsed.walk() if part.op == "name"}.difference(self.own if own is None else own)
        built_in = (name for name in names if name[0] != "." and self.vocabulary.get(name.rstrip("'")))
        symbols = self.lettering.own | {name: self.lettering.built_in(name) for name in built_in}
        return to_latex(parsed, symbols, self.setting.game_class.sets_to_print)

    def folded(self, expr: Expr) -> Expr:
        """For reading: the claim's own names in place of what they stand for."""
        free = [index for index in expr.free if not index.fixed]
        for name, (parameters, body) in self.own.items():
            places = [index for index in body.free if not index.fixed]
            fits = body.args and len(parameters) == len(places) == len(free)
            if fits and tree.rename(body, dict(zip(places, free, strict=True))) == expr:
                return tree.name(name, *(free[places.index(index)] for index in parameters))
        return expr.map(self.folded)

    @cached_property
    def expansions(self) -> dict[Expr, Expr]:
        """What the reader wrote for each rate(f) and expected(f) of the claim -> that call."""
        found = {}
        trees = [sentence.written for sentence in (*self.hypotheses, *self.conclusions)]
        for written in (*trees, *(body for _, body in self.definitions)):
            for call in (part for part in written.walk() if part.is_call("rate", "expected")):
                with suppress(InputError):  # it reads an index whose set only its surroundings tell
                    whole, inner = (self.reader().read(part, False) for part in (call, *call.args))
                    found[whole] = tree.call(call.name, inner)
        return found

    def abbreviated(self, expr: Expr) -> Expr:
        """For reading: with the calls and the built-in names that were written out as they were read."""

        def with_calls(part: Expr) -> Expr:
            calls = (call for whole, call in self.expansions.items() if tree.alike(whole, part))
            return next(calls, part).map(with_calls)

        return self.vocabulary.abbreviated(with_calls(expr))

    def speaks_of(self, game: Game) -> bool:
        """A class may stand for games that differ from its own by a constant, if the statement cannot see that."""
        game_class = self.setting.game_class
        if not game_class.holds(game):
            return False
        if not game_class.offset(game):
            return True
        stated = [each.formula for each in (*self.hypotheses, *self.conclusions) if each.origin != STANDING]
        return self.setting.rule.ftrl_update is not None and all(map(self.vocabulary.is_blind_to_offsets, stated))

    @property
    def has_offset(self) -> bool:
        """Whether the given game differs by a constant from the game of the class as which it is read."""
        if self.game is None or not self.setting.game_class.holds(self.game):
            return False
        return self.setting.game_class.offset(self.game) != 0

    def misreads(self, expr: Expr) -> bool:
        """Whether its value here is not that in the given game."""
        return self.has_offset and not self.vocabulary.is_blind_to_offsets(expr)

    def beside_own(self, added: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
        """What is added to these values, but under a name of the claim only that name's own value."""
        own = {name: value for name, value in values.items() if name in self.own}
        return {name: value for name, value in added.items() if name in own or name not in self.own} | own

    def given(self, game: Game | None = None, /, **values: Fraction) -> Statement:
        """A value for a number that the claim declares belongs to that variable, and not to the built-in name."""
        own = {f".{name}" if self.declares_number(name) else name: value for name, value in values.items()}
        return replace(self, game=game or self.game, fixed={**self.fixed, **own})

    def declares_number(self, name: str) -> bool:
        """Whether it is a variable that one number fixes: it has no index, and varies with nothing."""
        return self.vocabulary.variables.get(f".{name}") == ((), "")

    def with_values_assumed(self) -> Statement:
        """With each fixed value as a further hypothesis."""
        equations = [tree.node("==", tree.name(name), tree.num(value)) for name, value in self.fixed.items()]
        return replace(self, hypotheses=(*self.hypotheses, *(Sentence(to_text(each), each) for each in equations)))

    def without(self, hypothesis: Sentence) -> Statement:
        """The claim is read anew, since a hypothesis brings others with it, and may make it one about an orbit.

        The payoff bound goes too if it says the same. The other standing hypotheses say what the claim is about.
        """
        claim = self.claim
        gone = None if hypothesis.origin == STANDING else hypothesis.text
        assume, context = (tuple(text for text in texts if text != gone) for texts in (claim.assume, claim.context))
        weaker = replace(claim, assume=assume, context=context)
        (read,) = statements(weaker.for_classes([self.setting.kind]))
        kept = tuple(
            each
            for each in read.hypotheses
            if each.provenance is not Provenance.PAYOFF_BOUND or each.formula != hypothesis.formula
        )
        read = replace(read, claim=weaker, hypotheses=kept, game=self.game, fixed=self.fixed, scale=self.scale)
        return self._weakened_to(read, [hypothesis])

    def leaving_out(self, gone: Collection[Sentence]) -> Statement:
        """Without just these hypotheses, standing ones too. What they brought with them stays."""
        kept = tuple(sentence for sentence in self.hypotheses if sentence not in gone)
        return self._weakened_to(replace(self, hypotheses=kept), gone)

    def _weakened_to(self, weaker: Statement, gone: Collection[Sentence]) -> Statement:
        """Standing hypotheses, ranges and the setting follow from what is written, so writing less can add some."""
        rest = [sentence for sentence in self.hypotheses if sentence not in gone]
        added = [sentence.text for sentence in weaker.hypotheses if not any(map(sentence.says_the_same, rest))]
        added += [text for text in weaker.ranges if text not in self.ranges]
        if weaker.setting.follows_orbit and not self.setting.follows_orbit:
            added.append("the point is on the orbit of a start")
        return replace(weaker, assumed_instead=(*(self.assumed_instead or ()), *added))

    def with_definitions(self, definitions: Mapping[str, str], internal: bool = False) -> Statement:
        """Definitions may come in any order, and a name that is not yet defined has its built-in meaning."""
        own = dict(self.own)
        heads = {(head := _head(text)).name: (head, body) for text, body in definitions.items()}
        for name in heads.keys() & own.keys() if len(heads) == len(definitions) else heads:
            raise InputError(f"{name} is defined twice")

        def define(name: str, pending: tuple[str, ...]) -> None:
            head, body = heads[name]
            if name in pending or len(pending) > 50:
                raise InputError(f"the definition of {name} depends on itself")
            for part in parse(body).walk():
                if part.op == "name" and part.name in heads and part.name not in own:
                    define(part.name, (*pending, name))
            own[name] = template(self.reader(own, internal), head, body)

        for name in heads:
            if name not in own:
                define(name, ())
        return replace(self, own=own)


def _head(text: str) -> Expr:
    head = parse(text)
    if head.op != "name":
        raise InputError(f"{excerpt(text)} is not a name such as K or a[j]")
    return head


def template(reader: Reader, head: Expr, body: str) -> Template:
    """The meaning of `head`. An index of the head takes its set from the slots that it fills in the body."""
    names = [index.name for index in head.indices]
    if len(set(names)) < len(names) or any(index.fixed for index in head.indices):
        raise InputError(f"the indices of {head.name} must be different names")
    meaning = reader.read(body, None, names)
    for name in reader.free.keys() - set(names):
        raise InputError(f"the definition of {head.name} leaves the index {name} free; write {head.name}[{name}]")
    return Template(tuple(reader.free[name] for name in names), meaning)


def declared(claim: Claim, sets: Mapping[str, str]) -> dict[str, tuple[tuple[str, ...], str]]:
    """The sets of each variable's indices, and what it may vary with."""
    found = {}
    of_a_field = "point time" if claim.game else "time"  # without a game there is no point
    for texts, varies in ((claim.variables, ""), (claim.fields, of_a_field), (claim.sequences, "time")):
        for head in map(_head, texts):
            if "." + head.name in found or any(index.name not in sets for index in head.indices):
                raise InputError(f"declare {head.name} once, with indices among {', '.join(sets)}, such as a[rows]")
            found["." + head.name] = tuple(sets[index.name] for index in head.indices), varies
    return found


def _partial_names(statement: Statement, typed: Iterable[Expr]) -> list[str]:
    """The built-in names that were written out as these trees, and the definitions that they use, were read."""
    definitions = {head.name: body for head, body in statement.definitions}
    trees = list(typed)
    found = []
    for written in trees:
        for name in (part.name for part in written.walk() if part.op == "name"):
            if name in definitions:
                trees.append(definitions.pop(name))
            elif name not in statement.own and (known := statement.vocabulary.get(name)) and known.entry.is_partial:
                found.append(name)
    return found


def column_payoffs(statement: Statement) -> Expr:
    """The equation that the key of this name gives for B. As a standing hypothesis, it has only built-in names."""
    equation = tree.node("==", parse("B[j,k]"), parse(statement.claim.column_payoffs))
    if own := {part.name for part in equation.walk() if part.op == "name"} & statement.own.keys():
        raise InputError(f"column_payoffs takes built-in names, and the claim has its own {min(own)}")
    value = statement.reader({}).read(equation, True).args[1]
    vocabulary = statement.vocabulary
    is_open = any(name == "B" or vocabulary[name].is_a_choice for name in vocabulary.reach(value))
    is_of_A = vocabulary.varies(value) <= {"game"} and not is_open
    if not is_of_A or any(not index.fixed and index.name not in ("j", "k") for index in value.free):
        raise InputError("column_payoffs must be a formula in A alone, for the row j and the column k")
    return equation


def _standing(statement: Statement) -> Iterable[Sentence]:
    """Those that the claim does not write itself."""
    bound = statement.claim.payoff_bound_text
    found = [statement.sentence(bound, Provenance.PAYOFF_BOUND)] if bound else []
    found += [statement.sentence(text, Provenance.SETTING) for text in dict.fromkeys(_of_the_setting(statement))]
    written = {sentence.formula for sentence in statement.hypotheses}
    yield from (sentence for sentence in found if sentence.formula not in written)
    for text, formula in rule_sentences.assumptions(statement.vocabulary):
        yield Sentence(text, formula, Provenance.RULE)


def _of_the_setting(statement: Statement) -> Iterable[str]:
    claim, names = statement.claim, statement.names
    if claim.column_payoffs:
        yield to_text(column_payoffs(statement))
    sizes = statement.setting.game_class.action_counts
    yield from statement.setting.game_class.axioms
    texts = (*claim.claim, *claim.define.values())
    asked = (part for text in texts for part in parse(text).walk() if part.is_call("has_value"))
    in_doubt = _partial_names(statement, asked)
    typed = [sentence.written for sentence in (*statement.hypotheses, *statement.conclusions)]
    for name in (*names, *_partial_names(statement, typed)):
        if name not in in_doubt:  # what gives a name a value is not assumed where that is claimed
            yield from statement.vocabulary[name].entry.standing
    if "dh" in names and "lam" in names and statement.kind != LONG_RUN:
        yield "mass >= lam"
    if "mass" in names or ("dh" in names and {"delta", "lam"} & set(names)):
        yield from (f"delta <= 1/{size}" for size in sizes)
    if finite := statement.vocabulary.finite_payoffs(*statement.formulas):
        yield finite
    if claim.sizes:
        yield from (f"{claim.sizes[0]} <= {size} <= {claim.sizes[1]}" for size in sizes)


def _for_values(statement: Statement) -> list[Sentence]:
    """A hypothesis is taken to have a value, and a mean in a conclusion to be finite.

    If a conclusion itself says which means are finite, none is assumed to be: another spelling could be the same mean.
    """
    signs = implied.EvidentSigns(statement.vocabulary, [sentence.formula for sentence in statement.hypotheses])
    needs = [implied.value_conditions(sentence.formula, signs) for sentence in statement.hypotheses]
    conclusions = [sentence.formula for sentence in statement.conclusions]
    if not any(map(implied.speaks_of_finite_mean, conclusions)):
        needs += [list(map(signs.without_plain_premise, implied.finite_means(each))) for each in conclusions]
    found: dict[Expr, Sentence] = {}
    for condition in chain.from_iterable(needs):
        if condition not in signs.known:
            text = _as_typed(statement, _with_diff(statement.folded(condition)))
            found.setdefault(condition, Sentence(text, condition, Provenance.VALUE))
    return list(found.values())


def _as_typed(statement: Statement, resolved: Expr) -> str:
    """With each index set under the name that the class gives it, which need not be that of its sort."""
    game_class = statement.setting.game_class

    def named(expr: Expr) -> Expr:
        indices = tuple(index._replace(domain=game_class.set_name(index.domain)) for index in expr.indices)
        return replace(expr.map(named), indices=indices)

    return to_text(named(resolved))


def _with_diff(expr: Expr) -> Expr:
    """As a claim writes a derivative, whose own name ends in a prime."""
    if expr.op == "name" and expr.name.endswith("'"):
        base = _with_diff(tree.name(expr.name[:-1], *expr.indices[:-1]))
        return tree.call("diff", base, tree.name("p", expr.indices[-1]))
    return expr.map(_with_diff)


def _rule_has_values(statement: Statement) -> Iterable[Sentence]:
    """A claim about a rule claims too that the rule's formulas have a value wherever it takes them."""
    differentiated = any(statement.vocabulary[name].is_derivative for name in statement.names)
    other_rounds = any(
        part.op == "call" and MODAL.get(part.name) == "time" for each in statement.formulas for part in each.walk()
    )
    for expr in rule_sentences.partial_formulas(statement.vocabulary, differentiated):
        if definedness.defined(expr) != tree.TRUE:
            text = f"has_value({_as_typed(statement, expr)})"
            formula = tree.closure(definedness.has_value(expr))
            if statement.setting.follows_orbit or other_rounds:
                text, formula = f"always({text})", tree.call("always", formula)
            yield Sentence(text, formula, Provenance.RULE)


def _refuse_second_meanings(statement: Statement) -> None:
    """A claim's own name is a fresh one. Where the built-in one is at work too, a reader would take them for one."""
    at_work = set(statement.names).union(*map(statement.vocabulary.varies, statement.formulas))
    if statement.claim.small_step:
        at_work.add("eps")
    for name in _PARAMETERS:
        meaning = statement.own.get(name)
        if meaning and meaning.body != tree.name(name) and name in at_work:
            about = statement.vocabulary[name].entry.about
            raise InputError(
                f"{name} is {about}, one number on which this claim rests, so it cannot be declared or defined; "
                f"leave it out to mean that number, or choose another name"
            )


def _refuse_random_variables(statement: Statement) -> None:
    """Variables and sequences are fixed before the play, and `expected` and the facts of probability take them so. A
    premise that defines one by the draws would be read as a process, and would mean an event of probability 0.
    """
    vocabulary = statement.vocabulary
    claimed = (part for sentence in statement.conclusions for part in sentence.formula.walk())
    premises = [sentence.formula for sentence in statement.hypotheses]
    premises += [part.args[0] for part in claimed if part.op == "implies"]
    for comparison in (part for premise in premises for part in premise.walk() if part.op in COMPARISONS):
        if draws.latest_draw(vocabulary, comparison) == -math.inf:
            continue
        for name in sorted(
            vocabulary.varies(comparison) & vocabulary.variables.keys() - {*statement.setting.parameters}
        ):
            varies = vocabulary[name].varies
            if "point" not in varies and ("time" in varies or comparison.op == "=="):
                raise InputError(
                    f"{name[1:]} is fixed before the play, so {excerpt(to_text(statement.folded(comparison)))} cannot "
                    "tie it to the draws; write it under [define], with total(...), or as the rule's memory"
                )


def _rule_of(claim: Claim) -> Rule | None:
    return None if family_of(claim.rule) else rule_from(claim.rule)


def in_setting(claim: Claim, setting: Setting, rule: Rule | None = None) -> Statement:
    """`rule` is given for the user's own claim. A fact or a lemma sees only what its own rule shares with this one."""
    variables = declared(claim, Reader(Vocabulary(setting, {})).sets)
    vocabulary = Vocabulary(setting, variables)
    own, written_for = rule_sentences.names(vocabulary), rule
    if rule is None and (own or not setting.rule.is_always_defined):
        written_for = _rule_of(claim)
        own = {name: meaning for name, meaning in own.items() if written_for and written_for.has_name(name)}
    for name in variables:
        if name[1:] in own:
            raise InputError(f"{name[1:]} belongs to the rule, and cannot be declared again")
        parameters = vocabulary[name].parameters
        own[name[1:]] = Template(parameters, tree.name(name, *parameters))
    bare = Statement(claim, vocabulary, rule, own).with_definitions(claim.define)
    stated = [*map(bare.sentence, claim.assume), *(bare.sentence(text, Provenance.CONTEXT) for text in claim.context)]
    read = replace(bare, hypotheses=tuple(stated), conclusions=tuple(map(bare.sentence, claim.claim)))
    if "dh" in read.names:
        for sentence in (*read.hypotheses, *read.conclusions):
            if "point" in vocabulary.varies(sentence.formula):
                raise InputError(f"{excerpt(sentence.text)} speaks of one point, but dh belongs to a whole density")
    for sentence in read.hypotheses if claim.small_step else ():
        for varies in (vocabulary.varies(part) for part in sentence.formula.walk() if part.op == "=="):
            if "eps" in varies and varies & variables.keys():
                raise InputError(
                    f"{excerpt(sentence.text)} ties a variable to the step, but a small-step claim keeps its variables "
                    "fixed as the step shrinks; write it under [define]"
                )
    read = replace(read, hypotheses=(*stated, *_standing(read)))
    if written_for == setting.rule and read.names_a_rule:
        read = replace(read, conclusions=(*read.conclusions, *_rule_has_values(read)))
    _refuse_second_meanings(read)
    if setting.rule.draws:
        _refuse_random_variables(read)
    return replace(read, hypotheses=(*read.hypotheses, *_for_values(read)))


def statements(claim: Claim) -> list[Statement]:
    """The claim in each of its classes of games. It holds when all of these do."""
    if not claim.game:
        return [in_setting(claim, Setting(NO_GAME))]
    rule = _rule_of(claim)
    dynamics = rule or family_of(claim.rule)
    assert dynamics
    settings = [Setting(kind, dynamics, players=stated_players(kind, claim.players)) for kind in claim.game]
    with suppress(NeedsOrbit):
        read = [in_setting(claim, setting, rule) for setting in settings]
        if not any(map(_reads_an_earlier_p, read)):
            return read
    return [in_setting(claim, replace(setting, follows_orbit=True), rule) for setting in settings]


def _reads_an_earlier_p(statement: Statement) -> bool:
    """At one point alone. Its start is then finite, so the claim is about an orbit, where the rule ties the two p."""
    parts = (part for formula in statement.formulas for part in formula.walk())
    return "p" + BEFORE in statement.names and not any(MODAL.get(part.name) == "point" for part in parts)
