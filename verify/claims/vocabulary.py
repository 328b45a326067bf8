"""What each name means in one setting: a class of games and a learning rule."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property

from verify.claims import calculus, classes, draws, orbit_quantities, quantities, resolving, rule_quantities
from verify.claims.entry import Entry, Offsets, Primitive, ValueSampler
from verify.claims.game_class import ACTIONS, NO_GAME, GameClass
from verify.claims.game_class import COLS as COLS
from verify.claims.game_class import ROWS as ROWS
from verify.dynamics.model import PROPERTIES, Dynamics
from verify.dynamics.regularisers import Regulariser
from verify.dynamics.rules import ANY_FTRL
from verify.errors import InputError
from verify.language import tree
from verify.language.printing import symbol, to_text
from verify.language.tree import OVER_ALL_ROUNDS, Expr, Index, Template

BEFORE, MAX_BEFORE = "_before", 4

#: The fields of an entry that say the same of its quantity one round earlier.
_OF_EVERY_ROUND = (
    *("margin", "is_profile", "is_partition", "sealed", "never_negative", "is_formula", "is_derivative", "is_partial"),
    *("standing", "needs_simplex", "rests_on", "offsets"),
)

#: Operator -> the dimension that it ranges over, and so hides from what stands around it.
MODAL = dict.fromkeys(("everywhere", "E", "integrable"), "point")
MODAL |= dict.fromkeys((*OVER_ALL_ROUNDS, "first", "next", "before", "at", "total"), "time")


@dataclass(frozen=True)
class Setting:
    """A class of games and a rule. A rule with no regulariser stands for any regulariser."""

    kind: str = NO_GAME
    rule: Dynamics = ANY_FTRL
    #: Whether a claim reads the point in several rounds. Starts are then finite, and the rounds are tied by the rule.
    follows_orbit: bool = False
    #: For a class that needs the number of its players.
    players: int = 0

    def __post_init__(self) -> None:
        rule_quantities.require_support(self.rule)
        if self.players > 2 and self.rule.reads("U"):
            raise InputError(f"a rule takes U as fixed, but for {self.players} players it moves with the strategies")
        if self.rule.names_a_side and not self.game_class.has_rows:
            raise InputError(f"{self.kind} games have no rows and columns, so a rule for them must range over actions")
        if self.rule.draws and not self.game_class.has_rows:
            raise InputError("a claim about a rule that draws its actions is limited to two players or one population")
        if self.rule.own_memory or self.rule.draws:  # these have no value but along an orbit
            object.__setattr__(self, "follows_orbit", True)

    @property
    def on_orbit(self) -> bool:
        """Whether the point is the one that a start has reached in round t, and not just any."""
        return self.follows_orbit or self.rule.has_memory

    @property
    def has_any_regulariser(self) -> bool:
        return bool(self.kind) and self.regulariser is None and self.rule.is_on_simplex

    @property
    def is_interior(self) -> bool:
        """Whether every probability is positive, as it is for a finite p under a steep regulariser."""
        return self.follows_orbit and self.regulariser is not None and self.regulariser.is_steep

    @property
    def parameters(self) -> list[str]:
        """The rule's parameters that have no value. They are variables of every claim, which no lemma replaces."""
        return [f".{name}" for name, value in self.rule.parameters if value is None]

    @property
    def game_class(self) -> GameClass:
        return classes.game_class(self.kind, self.players)

    @property
    def regulariser(self) -> Regulariser | None:
        return self.rule.regulariser

    def domain(self, name: str) -> str:
        return self.game_class.sets.get(name, name)


@dataclass(frozen=True, eq=False)
class Quantity:
    name: str
    parameters: tuple[Index, ...]
    entry: Entry
    home: Vocabulary

    def _resolved(self, source: str | Expr, formula: bool) -> Expr:
        reader = resolving.Reader(self.home, {index.name: index for index in self.parameters}, internal=True)
        return reader.read(source, formula)

    @cached_property
    def definition(self) -> Template | None:
        if not self.entry.definition:
            return None
        if self.name.endswith("'"):
            return calculus.derivative(self.home, self.home[self.name[:-1]], self.parameters)
        return Template(self.parameters, self._resolved(self.entry.definition, self.entry.is_formula))

    @cached_property
    def axioms(self) -> Template:
        return Template(self.parameters, tree.conjunction(self._resolved(text, True) for text in self.entry.axioms))

    def _template(self, source: str | Expr, formula: bool) -> Template | None:
        return Template(self.parameters, self._resolved(source, formula)) if source else None

    @cached_property
    def initial(self) -> Template | None:
        return self._template(self.entry.initial, False)

    @cached_property
    def successor(self) -> Template | None:
        return self._template(self.entry.successor, False)

    @cached_property
    def law(self) -> Template | None:
        return self._template(self.entry.law, True)

    @cached_property
    def is_derivative(self) -> bool:
        parts = (self.entry.written_definition or tree.ZERO).walk()
        return self.entry.is_derivative or self.name.endswith("'") or any(part.is_call("diff") for part in parts)

    @cached_property
    def varies(self) -> frozenset[str]:
        inherited = self.home.varies(self.definition.body) if self.definition else frozenset()
        inherited = inherited.union(*(self.home[name].varies for name in self.reads))
        own = frozenset([*self.entry.varies.split(), *([self.sampler.name] if self.sampler else [])])
        return inherited | own | (self.home.of_the_dynamics if {"game", "eps"} <= own else frozenset())

    @cached_property
    def is_blind_to_offsets(self) -> bool:
        if self.entry.offsets != Offsets.DERIVED:
            return self.entry.offsets == Offsets.BLIND
        if self.name.endswith("'"):
            base = self.home[self.name[:-1]]
            return base.entry.offsets == Offsets.SHIFTED or base.is_blind_to_offsets
        if self.definition:
            return self.home.is_blind_to_offsets(self.definition.body)
        return self.varies <= {"eps", "delta", "lam"}

    @property
    def reads(self) -> tuple[str, ...]:
        return self.entry.reads if isinstance(self.entry, Primitive) else ()

    @cached_property
    def uses(self) -> tuple[str, ...]:
        """The names in its definition, and those that its value reads."""
        parts = self.definition.body.walk() if self.definition else ()
        return tuple(dict.fromkeys([*(part.name for part in parts if part.op == "name"), *self.reads]))

    @property
    def is_a_choice(self) -> bool:
        return isinstance(self.entry, Primitive) and self.entry.is_a_choice

    @property
    def sampler(self) -> ValueSampler | None:
        return self.entry.sampler if isinstance(self.entry, Primitive) else None

    @cached_property
    def laws(self) -> list[Expr]:
        """All that the kernel takes for granted of it, as closed formulas."""
        entry, term = self.entry, tree.name(self.name, *self.parameters)
        found = tree.conjuncts(self.axioms.body)
        if entry.never_negative:
            found.append(tree.node(">=", term, tree.ZERO))
        if entry.margin is not None:
            found += [tree.node("==", tree.bind("sum", [i], term), tree.num(entry.margin)) for i in self.parameters]
        if entry.is_profile:
            found.append(self._resolved(f"sum(owns[i,b] * {self.name}[b] for b in actions) == 1", True))
        return list(map(tree.closure, found))


class Earlier(Quantity):
    """For a rule with memory, a quantity one round earlier on the same orbit. In round 0 a primitive repeats itself."""

    def _moved(self, template: Template) -> Template:
        return Template(template.parameters, self.home.earlier(template.body))

    @cached_property
    def definition(self) -> Template | None:
        later = self.home[self.name.removesuffix(BEFORE)].definition
        return later and self._moved(later)

    @cached_property
    def axioms(self) -> Template:
        return self._moved(self.home[self.name.removesuffix(BEFORE)].axioms)

    @cached_property
    def is_blind_to_offsets(self) -> bool:
        return self.home[self.name.removesuffix(BEFORE)].is_blind_to_offsets


def _in_the_round_before(later: Quantity) -> Entry:
    """Only what holds in every round carries over: nothing that ties a value to this round's p or the next round."""
    entry = later.entry
    kept = {name: getattr(entry, name) for name in ("head", "about", "definition", "axioms", *_OF_EVERY_ROUND)}
    if isinstance(entry, Primitive):
        kept |= {name: getattr(entry, name) for name in ("value", "is_a_choice", "reads", "sampler")}
    latex = f"{{{entry.printed or symbol(later.name)}}}^-"
    return type(entry)(**kept, latex=latex, varies="point time game eps", is_earlier=True)


class Vocabulary:
    """The built-in names of a setting, and a claim's own variables, whose names start with a dot."""

    def __init__(self, setting: Setting, variables: Mapping[str, tuple[tuple[str, ...], str]] | None = None) -> None:
        self.setting = setting
        self._shared = self if variables is None else builtin(setting)
        self._quantities: dict[str, Quantity] = {}
        self._off_simplex: set[str] = set()
        self._varies: dict[Expr, frozenset[str]] = {}
        if clash := set(setting.parameters).intersection(variables or ()):
            raise InputError(f"{min(clash)[1:]} is a parameter of the rule, and cannot be declared again")
        self._declared = variables
        #: What the rule's map depends on, and so whatever the map has moved.
        self.of_the_dynamics = frozenset(["game", "eps", *setting.parameters])
        self.variables = {**dict.fromkeys(setting.parameters, ((), "")), **(variables or {})}
        for name, (domains, varies) in self.variables.items():
            parameters = tuple(Index(f"i{slot}", domain) for slot, domain in enumerate(domains))
            self._quantities[name] = Quantity(name, parameters, Entry(name, varies=varies, offsets=Offsets.BLIND), self)
        if variables is None:
            self._add_all(quantities.entries(setting.game_class))
            general = dict(self._quantities)
            self._drawn: list[str] = [name for name, quantity in self._quantities.items() if quantity.sampler]
            self._add_all(self._rule_entries())
            self._of_any_rule = {name for name, quantity in general.items() if self._quantities[name] is quantity}

    def __reduce__(self) -> tuple[object, ...]:
        """Another process looks the names up for itself: the value of a primitive is code, which does not travel."""
        return (builtin, (self.setting,)) if self._shared is self else (Vocabulary, (self.setting, self._declared))

    def _add_all(self, entries: Iterable[Entry]) -> None:
        """A later entry replaces an earlier one of its name."""
        setting = self.setting
        for entry in entries:
            if entry.needs_simplex and setting.rule.has_free_vectors:
                self._off_simplex.add(entry.written_head.name)
            elif not self.lacks(entry.head):
                self._add(
                    orbit_quantities.on_orbit(entry, setting.game_class, setting.rule)
                    if setting.follows_orbit
                    else entry
                )

    def _rule_entries(self) -> Iterator[Entry]:
        game, rule = self.setting.game_class, self.setting.rule
        if self.setting.kind:
            chosen = rule_quantities.choice_quantities(game, rule.regulariser)
            yield from chosen if rule.is_on_simplex else orbit_quantities.free_vectors(game, rule)
            yield from rule_quantities.property_quantities(rule)
            yield from rule_quantities.update_quantities(game, rule)
            yield from rule_quantities.update_quantities(game, ANY_FTRL, "_plain")
        if self.setting.follows_orbit:
            yield from orbit_quantities.orbit_quantities(rule)
        if rule.draws:
            yield from draws.entries(game)

    def _add(self, entry: Entry) -> None:
        head, letters = entry.written_head, self.setting.game_class.letters
        parameters = tuple(
            Index(index.name, self.setting.domain(letters.get(index.name, ACTIONS))) for index in head.indices
        )
        self._quantities[head.name] = Quantity(head.name, parameters, entry, self)

    def get(self, name: str) -> Quantity | None:
        if name in self._quantities or name.startswith("."):
            return self._quantities.get(name)
        if self._shared is not self:
            return self._shared.get(name)
        if name.endswith(BEFORE):
            base = self.get(name.removesuffix(BEFORE)) if name.count(BEFORE) <= MAX_BEFORE else None
            if base and self.setting.rule.repeats_start and self._may_move(base):
                self._quantities[name] = Earlier(name, base.parameters, _in_the_round_before(base), self)
        elif name.endswith("'"):  # the derivative in p of a quantity, with one more index
            base = self[name[:-1]]
            parameters = (*base.parameters, Index(f"d{len(base.parameters)}", self.setting.domain(ACTIONS)))
            # That of a rule's memory has no formula in one round. The evaluator carries it along the orbit.
            slope = Entry(name, definition="derived")
            if base.entry.initial:
                slope = Entry(name, varies=base.entry.varies)
            self._quantities[name] = Quantity(name, parameters, slope, self)
        elif self.setting.kind and (entry := rule_quantities.coefficient(name, self.setting.rule)):
            self._add(entry)
        return self._quantities.get(name)

    def _may_move(self, quantity: Quantity) -> bool:
        """Such an array as W is constant under entropy, but a claim about every regulariser may read its past."""
        return "point" in quantity.varies or (bool(quantity.parameters) and self.comes_from_the_rule(quantity.name))

    def __getitem__(self, name: str) -> Quantity:
        quantity = self.get(name)
        if quantity is None:
            raise KeyError(name)
        return quantity

    def drawn(self) -> list[str]:
        """The primitives that have a sampler."""
        return self._shared._drawn

    @cached_property
    def _written_out(self) -> dict[Expr, Expr]:
        found: dict[Expr, Expr] = {}
        for quantity in list(self._shared._quantities.values()):
            if quantity.entry.is_partial and quantity.definition and not quantity.parameters:
                body, name = quantity.definition.body, tree.name(quantity.name)
                found |= {self.shifted(operator, body): tree.call(operator, name) for operator in ("next", "first")}
                found[body] = name
        return found

    def abbreviated(self, expr: Expr) -> Expr:
        """For reading: with the names that were written out as they were read."""
        return self._written_out.get(expr) or expr.map(self.abbreviated)

    def comes_from_the_rule(self, name: str) -> bool:
        return name not in self._shared._of_any_rule

    def lacks(self, name: str) -> str:
        """What the rule would need for this name to have a meaning."""
        if name in self._shared._off_simplex:
            return PROPERTIES["is_on_simplex"]
        return rule_quantities.missing_property(self.setting.rule, name)

    def public(self) -> list[str]:
        """The built-in names that users may write."""
        names = [
            name for name, quantity in self._shared._quantities.items() if quantity.entry.about and BEFORE not in name
        ]
        return [*names, *(["d1", "d2"] if self.get("d1") else [])]

    def varies(self, expr: Expr) -> frozenset[str]:
        """What the value may change with: game, point, time, eps, delta, lam, and variables by name."""
        if expr not in self._varies:
            found = frozenset().union(*map(self.varies, expr.args))
            if expr.op == "name":
                found = self[expr.name].varies | ({expr.name} if expr.name.startswith(".") else set())
            elif expr.is_call("E", "integrable"):  # the distribution moves with the dynamics
                found = found - {"point"} | {"time"} | self.of_the_dynamics
            elif expr.is_call("total"):
                found |= {"time"}
            elif expr.is_call("predictable"):  # it speaks of all rounds of one play
                found = found - {"time"} | {"point"}
            elif expr.is_call(*MODAL) and not expr.is_call("next", "before"):
                found -= {MODAL[expr.name]}
            self._varies[expr] = found
        return self._varies[expr]

    def is_blind_to_offsets(self, expr: Expr) -> bool:
        return all(self[part.name].is_blind_to_offsets for part in expr.walk() if part.op == "name")

    def reach(self, *exprs: Expr) -> list[str]:
        """The names in these expressions and, in turn, in their definitions."""
        names = list(dict.fromkeys(part.name for expr in exprs for part in expr.walk() if part.op == "name"))
        for name in names:
            names += [new for new in self[name].uses if new not in names]
        return names

    def sees_the_open_regulariser(self, reached: Iterable[str]) -> bool:
        """Whether the setting leaves the regulariser open, and a value with this `reach` may change with it.

        At given strategies that is so of p, and of each name without a formula that the rule gives or that its map
        has moved.
        """
        if not self.setting.has_any_regulariser:
            return False
        leaves = (self[name] for name in reached if name[0] != "." and not self[name].definition)
        return any(
            leaf.name == "p" or self.comes_from_the_rule(leaf.name) or {"game", "eps"} <= leaf.varies for leaf in leaves
        )

    def finite_payoffs(self, *exprs: Expr) -> str:
        """If these read p at the point itself, the formula that p is finite there: a steep regulariser has no p for
        a point of the boundary.
        """
        setting, regulariser = self.setting, self.setting.regulariser
        if setting.follows_orbit or not setting.rule.is_on_simplex or (regulariser and regulariser.is_flat):
            return ""
        if all(name.replace(BEFORE, "") != "p" for name in self.reach(*map(_at_the_point, exprs))):
            return ""
        return "x_min > 0" if regulariser and regulariser.is_steep else "steep implies x_min > 0"

    def earlier(self, expr: Expr) -> Expr:
        """The expression one round earlier on the same orbit. Round 0 is its own round before."""
        if not self.varies(expr) & {"point", "time"}:
            return expr
        if expr == tree.name("t"):
            return tree.call("max", tree.node("-", expr, tree.ONE), tree.ZERO)
        if expr.is_call(*MODAL) or (expr.op == "name" and (expr.name[0] == "." or not self.get(expr.name + BEFORE))):
            raise InputError(f"{to_text(expr)} has no value in the round before")
        return replace(expr, name=expr.name + BEFORE) if expr.op == "name" else expr.map(self.earlier)

    def shifted(self, operator: str, expr: Expr) -> Expr:
        """next(expr) or first(expr), with the operator moved onto the names that vary with time."""
        if "time" not in self.varies(expr):
            return expr
        if expr == tree.name("t"):
            return tree.node("+", expr, tree.ONE) if operator == "next" else tree.ZERO
        if expr.op == "name" and "point" not in self.varies(expr) and (definition := self[expr.name].definition):
            return self.shifted(operator, definition.at(expr.indices))
        if expr.op == "name" or expr.is_call("next", "before", "E", "everywhere", "integrable", "total"):
            return tree.call(operator, expr)
        return expr.map(lambda part: self.shifted(operator, part))


def _at_the_point(expr: Expr) -> Expr:
    """Without the parts that range over other points."""
    return tree.ZERO if expr.op == "call" and MODAL.get(expr.name) == "point" else expr.map(_at_the_point)


@cache
def builtin(setting: Setting) -> Vocabulary:
    return Vocabulary(setting)
