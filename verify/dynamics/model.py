"""A learning rule as data: its texts, and the properties that follow from them.

A property is true only where it was shown. False means "not shown", so nothing may rest on a property being false.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from verify.algebra.polynomials import factors_in
from verify.dynamics import assignments, ftrl, regularity, unrolling
from verify.dynamics.assignments import (
    ACTION,
    BUILT_IN,
    COLS,
    CONSTANTS,
    OF_THE_DRAW,
    ROWS,
    SIZES,
    Assignment,
    WrittenLine,
    check_new_name,
    located,
)
from verify.dynamics.ftrl import Ftrl, FtrlUpdate
from verify.dynamics.regularisers import Regulariser
from verify.dynamics.unrolling import Unrolled, names_in
from verify.errors import InputError, excerpt, parameter_option
from verify.language import tree
from verify.language.parser import parse
from verify.language.tree import ZERO, Expr

#: What a method may require: a property of Dynamics -> the rule that has it, in words.
PROPERTIES = {
    "is_discrete": "an update in rounds, and not a flow",
    "is_deterministic": "a rule that draws no actions",
    "is_memoryless": "a rule without memory",
    "is_autonomous": "a rule that does not read t and draws no actions",
    "is_on_simplex": "strategies that a regulariser chooses",
    "is_softmax": "strategies that are the softmax of p",
    "is_always_defined": "formulas that have a value at every point",
    "has_no_kink": "formulas without abs, min, max, comparisons or drawn actions",
    "is_ftrl": "the update of FTRL, plain or with optimism",
    "is_proper": "a smooth update that is a non-zero multiple of p plus a bounded move",
    "is_polynomial_in_step": "a move that is a polynomial in eps, and reads the strategies at one p",
    "is_quadratic_in_step": "a Jacobian of the form I + eps X1 + eps^2 X2",
}


@dataclass(frozen=True, eq=False)
class Dynamics:
    """The keys of a rule's file. With neither a regulariser nor a choice, it stands for the rule under any regulariser.

    Two texts of one FTRL update are equal, unless claims can tell them apart by the name of their memory.
    """

    update: tuple[str, ...] = ()
    flow: tuple[str, ...] = ()
    memory: tuple[str, ...] = ()
    regulariser: Regulariser | None = None
    choice: str = ""
    #: Each parameter, with its value if it has one.
    parameters: tuple[tuple[str, Fraction | None], ...] = ()
    assume: tuple[str, ...] = ()
    #: Whether claims count the start twice, as rounds 0 and 1, the way that a paper writes p^1 = p^0.
    repeats_start: bool = False
    name: str = ""

    def __str__(self) -> str:
        return self.name

    @cached_property
    def _meaning(self) -> tuple[object, ...]:
        if self.ftrl_update and not self.own_memory:
            return self.ftrl_update, self.regulariser, self.parameters, self.assume, self.repeats_start
        return self.update, self.flow, self.memory, self.regulariser, self.choice, self.parameters, self.assume

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dynamics) and self._meaning == other._meaning

    def __hash__(self) -> int:
        return hash(self._meaning)

    def texts(self) -> dict[str, tuple[str, ...]]:
        """The lines that say what the rule does, by their keys."""
        parts = {"choice": (self.choice,) if self.choice else (), "memory": self.memory}
        parts |= {"update": self.update, "flow": self.flow}
        return {key: lines for key, lines in parts.items() if lines}

    def to_table(self) -> dict[str, object]:
        """As `rule_from` reads it."""
        listed = [name if value is None else f"{name} = {value}" for name, value in self.parameters]
        parameters = self.values if self.has_values else listed
        table: dict[str, object] = {"parameters": parameters, "assume": self.assume, "memory": self.memory}
        table |= {
            "update": self.update,
            "flow": self.flow,
            "choice": self.choice,
            "regulariser": str(self.regulariser or ""),
            "repeats_start": self.repeats_start,
        }
        return {key: value for key, value in table.items() if value}

    def check(self) -> None:
        """Read every text now, so that a fault in one is found before any work."""
        _ = self.assumptions, self.change
        if self.repeats_start and not (self.has_memory and self.ftrl_update):
            raise InputError("repeats_start belongs to the update of optimistic FTRL")
        if self.repeats_start and [line.target for line in self.first_memory] != ["old"]:
            # Claims cannot read this memory, so under another name they might read a built-in quantity in its place.
            raise InputError("with repeats_start, the memory must be called old")
        if self.draws and not (self.is_discrete and self.is_softmax):
            raise InputError("a rule that reads played or u_played needs an update, and entropy as its regulariser")
        if not OF_THE_DRAW.keys().isdisjoint(names_in(*(line.value for line in self.first_memory))):
            raise InputError("the memory of round 0 cannot read played or u_played, since nothing was drawn before")
        if "drift" in names_in(*self._formulas) and self.choice:
            raise InputError("the drift belongs to a regulariser, and this rule has a choice in its place")

    def require(self, user: str, *properties: str) -> None:
        """Refuse a rule that lacks one of these PROPERTIES."""
        for wanted in properties:
            if not getattr(self, wanted):
                raise InputError(f"{user} needs {PROPERTIES[wanted]}; that was not shown for the rule {self}")

    def require_values(self, user: str) -> None:
        for name, value in self.parameters:
            if value is None:
                raise InputError(
                    f"{user} needs a value for each parameter of {self}: add {parameter_option(name, 'VALUE')}"
                )

    def has_name(self, name: str) -> bool:
        """Whether it is one of the rule's parameters, or of its memory beyond that of optimism."""
        return name in self._parameter_names or any(line.target == name for line in self.own_memory)

    def reads(self, name: str) -> bool:
        return name in names_in(*self._formulas)

    def as_ftrl(self, user: str) -> Ftrl:
        self.require(user, "is_ftrl")
        assert self.ftrl
        return self.ftrl

    # The texts as trees

    @cached_property
    def written(self) -> dict[str, list[WrittenLine]]:
        """The lines of `texts`, with their names and indices as they were typed."""
        return {key: list(map(assignments.as_written, lines)) for key, lines in self.texts().items()}

    @cached_property
    def written_assumptions(self) -> list[Expr]:
        return list(map(parse, self.assume))

    @cached_property
    def values(self) -> dict[str, Fraction]:
        return {name: value for name, value in self.parameters if value is not None}

    @cached_property
    def _parameter_names(self) -> dict[str, tuple[str, ...]]:
        names: dict[str, tuple[str, ...]] = {}
        for name, _ in self.parameters:
            with located("parameters"):
                if parse(name) != Expr("name", name=name):
                    raise InputError(f"{excerpt(name)} is not a name such as alpha")
                check_new_name(name, names)
            names[name] = ()
        return names

    @cached_property
    def assumptions(self) -> list[Expr]:
        with located("assume"):
            return [assignments.read_formula(text, self._parameter_names, self.values) for text in self.assume]

    @cached_property
    def choice_formula(self) -> Expr | None:
        if not self.choice:
            return None
        with located("choice"):
            names = {**CONSTANTS, "p": BUILT_IN["p"], **self._parameter_names}
            target, indices, value = assignments.read_assignment(self.choice, names, self.values)
            if (target, indices) != ("z", (ACTION,)):
                raise InputError("it must set z[a]")
        return value

    @cached_property
    def first_memory(self) -> list[Assignment]:
        """The memory in round 0, from the start."""
        read: dict[str, Assignment] = {}
        names = {**BUILT_IN, **self._parameter_names}
        for number, text in enumerate(self.memory, 1):
            with located(f"memory, line {number}"):
                line = assignments.read_assignment(text, names, self.values)
                check_new_name(line.target, {**names, **dict.fromkeys(read, ())})
            read[line.target] = line
        return list(read.values())

    @property
    def own_memory(self) -> list[Assignment]:
        """The memory that has names in claims. That of optimism is read from the round before instead."""
        return [] if self.repeats_start else self.first_memory

    @property
    def state(self) -> list[str]:
        """The names of all that one round hands to the next, or that a flow moves."""
        return ["p", *(line.target for line in self.first_memory)]

    @cached_property
    def lines(self) -> list[Assignment]:
        """Those of the update, or the rates of the flow."""
        state = {"p": BUILT_IN["p"]} | {line.target: _sets(line) for line in self.first_memory}
        names = {**BUILT_IN, **self._parameter_names}
        read: list[Assignment] = []
        for number, text in enumerate(self.update or self.flow, 1):
            with located(f"{'flow' if self.flow else 'update'}, line {number}"):
                line = assignments.read_assignment(text, names | state, self.values, is_rate=bool(self.flow))
                if line.target not in state:
                    if self.flow:
                        raise InputError("only p and the memory have a rate")
                    check_new_name(line.target, names)
                if self.flow and any(earlier.target == line.target for earlier in read):
                    raise InputError(f"{line.target} has a rate already")
                if state.setdefault(line.target, _sets(line)) != _sets(line):
                    raise InputError(f"{line.target} takes {len(state[line.target])} indices")
            read.append(line)
        if all(line.target != "p" for line in read):
            raise InputError("no line of the rule sets p[a]")
        formulas = [line.value for line in (*self.first_memory, *read)] + [self.choice_formula or ZERO]
        for name in sorted(SIZES.keys() & state.keys()):
            if any(SIZES[name] in formula.walk() for formula in formulas):
                raise InputError(f"{name} is read before it is set, and then means a number of actions")
        return read

    @cached_property
    def unrolled(self) -> Unrolled:
        self.require("one round of a rule", "is_discrete")
        return unrolling.unroll(self.first_memory, self.lines)

    @cached_property
    def change(self) -> Unrolled:
        """One round; or for a flow, with the rate of p as its move."""
        if self.is_discrete:
            return self.unrolled
        (rate,) = (line for line in self.lines if line.target == "p")
        return unrolling.unroll([], [rate._replace(value=tree.node("+", tree.name("p", ACTION), rate.value))])

    @property
    def _formulas(self) -> list[Expr]:
        chosen = [self.choice_formula] if self.choice_formula else []
        return [*chosen, *(line.value for line in (*self.first_memory, *self.lines))]

    # Properties

    @property
    def is_discrete(self) -> bool:
        return not self.flow

    @property
    def has_memory(self) -> bool:
        return bool(self.memory)

    @property
    def is_memoryless(self) -> bool:
        return not self.memory

    @cached_property
    def draws(self) -> bool:
        """The update reads actions that the players draw from their strategies."""
        return not OF_THE_DRAW.keys().isdisjoint(names_in(*self._formulas))

    @property
    def is_deterministic(self) -> bool:
        return not self.draws

    @property
    def has_values(self) -> bool:
        return len(self.values) == len(self.parameters)

    @property
    def is_on_simplex(self) -> bool:
        return not self.choice

    @property
    def has_free_vectors(self) -> bool:
        """The choice takes each entry from its own p alone, so nothing keeps a player's entries summing to 1."""
        return self.choice_formula is not None and not any(part.op == "bind" for part in self.choice_formula.walk())

    @property
    def hides_p(self) -> bool:
        """The choice is not z[a] = p[a], so the strategies need not tell p."""
        return self.choice_formula not in (None, tree.name("p", ACTION))

    @property
    def is_softmax(self) -> bool:
        return self.regulariser is not None and self.regulariser.is_entropy

    @property
    def _is_steep(self) -> bool:
        return self.regulariser is not None and self.regulariser.is_steep

    @property
    def choice_may_have_kinks(self) -> bool:
        """Under a regulariser that is not steep, the strategies have one wherever their support changes."""
        return self.is_on_simplex and not self._is_steep

    @cached_property
    def is_autonomous(self) -> bool:
        """Every round applies the same map."""
        return self.is_deterministic and "t" not in names_in(*self._formulas)

    @property
    def is_decided_by_p(self) -> bool:
        """What happens next depends on the present p alone."""
        return self.is_memoryless and self.is_autonomous

    @cached_property
    def has_no_kink(self) -> bool:
        return self.is_deterministic and not any(map(regularity.has_kink, self._formulas))

    @cached_property
    def needs_every_sign(self) -> bool:
        """Wherever a number whose sign a round asks for is 0, the round has no value."""
        return self.has_no_kink and not any(map(regularity.may_spare_a_sign, self._formulas))

    @cached_property
    def names_a_side(self) -> bool:
        """Whether a formula ranges over the rows or the columns, as n, m, x, y, A and B do."""
        parts = (part for formula in self._formulas for part in formula.walk())
        return any(index.domain in (ROWS, COLS) for part in parts for index in part.indices)

    @cached_property
    def is_always_defined(self) -> bool:
        chosen = [Assignment("z", (ACTION,), self.choice_formula)] if self.choice_formula else []
        # A line of an update gives its sign to the later ones. A rate says nothing of the sign of what it moves.
        alone = (*self.first_memory, *(self.lines if self.flow else ()))
        groups = (chosen, *([line] for line in alone), self.lines if self.update else ())
        return all(regularity.always_defined(group, self.is_on_simplex) for group in groups)

    @cached_property
    def cancelled_parts(self) -> list[Expr]:
        """Parts of the update that may have no value, and that the move does not show."""
        if not self.is_discrete or self.is_always_defined:
            return []
        unrolled = self.unrolled
        unmoved = (atom for factor, atom in unrolled.atoms.items() if factor not in factors_in(unrolled.change))
        return [atom for atom in unmoved if atom.op != "name"]

    @cached_property
    def is_smooth(self) -> bool:
        """The update is a smooth, and even analytic, function of p."""
        return self.has_no_kink and self.is_always_defined and (bool(self.choice) or self._is_steep)

    @cached_property
    def ftrl_update(self) -> FtrlUpdate | None:
        if self.reads("U"):  # for three players it moves with the strategies, so its terms need not cancel
            return None
        if self.is_discrete and self.is_on_simplex and self.is_always_defined and self.has_no_kink:
            return ftrl.recognised(self.first_memory, self.unrolled)
        return None

    @cached_property
    def ftrl(self) -> Ftrl | None:
        """What the accelerators need."""
        if self.ftrl_update is None or self.regulariser is None:
            return None
        return Ftrl(self.ftrl_update.optimism, self.ftrl_update.has_memory, self.regulariser, self.name)

    @property
    def is_ftrl(self) -> bool:
        return self.ftrl is not None

    @cached_property
    def _growth(self) -> Fraction | None:
        """The number c for which the next p is c p plus a move that is bounded in each round."""
        if not (self.is_discrete and self.is_on_simplex and self.is_always_defined and self.has_no_kink):
            return None
        slope, others = self.unrolled.split(self.unrolled.change)
        rest = names_in(others)
        # The rest is continuous in the strategies, which are bounded. So is the drift under a steep regulariser, whose
        # weights 1/h'' tend to 0 at the boundary.
        has_drift = any(name.partition(assignments.STAGE)[0] == "drift" for name in rest)
        has_wild_memory = self.has_memory and not self.ftrl_update
        if factors_in(slope) or "p" in rest or has_wild_memory or (has_drift and not self._is_steep):
            return None
        return 1 + slope.get((), Fraction(0))

    @property
    def has_bounded_moves(self) -> bool:
        """For one game and step, no round moves any p by more than a constant."""
        return self._growth == 1 and self.is_autonomous

    @property
    def is_lipschitz(self) -> bool:
        """The move is a smooth function of the strategies alone, and these are Lipschitz in p.

        The drift reads the weights, which jump at a kink.
        """
        if not (self.has_bounded_moves and self.repeats_on_shifts) or self.reads("drift"):
            return False
        return self.regulariser is not None and self.regulariser.has_bounded_weights

    @property
    def is_proper(self) -> bool:
        """The update is analytic and onto, so it takes a density to a density; bounded sets have bounded preimages."""
        return bool(self._growth) and self.is_smooth

    @property
    def is_polynomial_in_step(self) -> bool:
        return self.is_discrete and self.unrolled.orders() is not None

    @cached_property
    def is_quadratic_in_step(self) -> bool:
        """The move is eps times a formula plus eps^2 times another, and so the rule is near the identity."""
        orders = self.unrolled.orders() if self.is_discrete and not self.has_memory else None
        choice_has_step = self.choice_formula is not None and "eps" in names_in(self.choice_formula)
        return orders is not None and len(orders) <= 3 and orders[0] == Expr("num") and not choice_has_step

    @cached_property
    def commutes_with_shifts(self) -> bool:
        """Adding a constant to one player's cumulative payoffs changes no strategy and no move."""
        if not self.is_on_simplex:
            return False
        if not self.is_discrete:
            return "p" not in names_in(*self._formulas)
        unrolled, first = self.unrolled, (line.value for line in self.first_memory)
        return "p" not in names_in(unrolled.move, *unrolled.shifts, *unrolled.memory.values(), *first)

    @property
    def repeats_on_shifts(self) -> bool:
        """An orbit that comes back to a shift of its start repeats its moves for ever."""
        return self.is_discrete and self.commutes_with_shifts and self.is_decided_by_p


def _sets(line: Assignment) -> tuple[str, ...]:
    return tuple(index.domain for index in line.indices)
