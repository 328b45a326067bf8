"""What a witness of a statement must hold, and the reading of one."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from verify.algebra import exact
from verify.algebra.rationals import to_fmpq
from verify.claims.game_class import COLS, MAX_COUNT, PLAYERS, ROWS, GameClass
from verify.claims.statement import LONG_RUN, STANDING, Statement, in_setting
from verify.claims.vocabulary import MODAL
from verify.dynamics.regularisers import REGULARISERS
from verify.dynamics.regularisers import regulariser as regulariser_named
from verify.dynamics.rules import member
from verify.errors import InputError, excerpt, suggestion
from verify.evaluation.enclosed_cycles import MAX_CYCLE, enclosed_start
from verify.evaluation.evaluator import Evaluator
from verify.evaluation.exact import Exact, each
from verify.evaluation.frames import MAX_ROUNDS, history
from verify.evaluation.limit_cycles import late_strategies
from verify.evaluation.long_run import LATE
from verify.evaluation.numbers import Array, UnsupportedError
from verify.evaluation.primitive_values import EvaluatedCases
from verify.evaluation.sequences import LISTED, followed
from verify.evaluation.solved import solved_variables
from verify.games.tables import exact_array, is_list, leading_shape
from verify.language import tree
from verify.language.printing import to_text
from verify.language.tree import OVER_ALL_ROUNDS, Expr

Witness = dict[str, Any]

MAX_BOXES, MAX_POINTS, MAX_PERIOD = 2, 100, 1000
PARAMETERS = ("eps", "delta", "lam")
KEYS = ("regulariser", "n", "m", "A", "B", "x", "y", "start", "draws", "density", "period", "t", "eps0", *PARAMETERS)
#: A witness may leave these out. A claim's own variable of the same name hides them.
OPTIONAL_KEYS = ("points", "gaussian", "cycle", "limit_cycle")
_NO_ARRAYS = ("start", "draws", "density", "period", "eps0")


def _asserted(formula: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """The formula with a change to each part that it asserts, and not to those that it assumes or denies."""
    if formula.op == "implies":
        return replace(formula, args=(formula.args[0], _asserted(formula.args[1], change)))
    if formula.op in ("and", "or") or formula.is_bind("all", "any"):
        return formula.map(lambda part: _asserted(part, change))
    return change(formula)


def at_one_point(formula: Expr) -> Expr:
    """A consequence of the formula: each `everywhere` and `always` that it asserts is read at the witness's point
    and round alone.
    """
    return _asserted(formula, lambda part: at_one_point(part.args[0]) if part.is_call("everywhere", "always") else part)


@lru_cache(maxsize=256)
def as_claimed(statement: Statement) -> tuple[Expr, ...]:
    """The conclusions, in a form that makes the same claim. A claim is about every point and round anyway, so an
    `everywhere` or `always` at the top says nothing more, unless a hypothesis singles out the point or the round.
    """
    varies = statement.vocabulary.varies

    def opened(formula: Expr, singled_out: frozenset[str]) -> Expr:
        if formula.is_call("everywhere", "always") and MODAL[formula.name] not in singled_out:
            return opened(formula.args[0], singled_out)
        if formula.op == "implies":
            premise, conclusion = formula.args
            return replace(formula, args=(premise, opened(conclusion, singled_out | varies(premise))))
        if formula.op == "and" or formula.is_bind("all"):
            return formula.map(lambda part: opened(part, singled_out))
        return formula

    singled_out = frozenset().union(*(varies(sentence.formula) for sentence in statement.hypotheses))
    if statement.claim.small_step:  # one bound on the step for all points is more than one for each
        singled_out |= {"point", "time"}
    # That the rule's formulas have a value is seen in the rounds that a case runs through.
    return tuple(
        opened(sentence.formula, frozenset() if sentence.origin == STANDING else singled_out)
        for sentence in statement.conclusions
    )


@dataclass(frozen=True)
class Needs:
    #: The key in a witness -> the name in formulas, for each key that is needed.
    keys: Mapping[str, str]
    #: The sets of the indices of each needed array or number, by its name in formulas.
    domains: Mapping[str, tuple[str, ...]]
    #: The sizes that matter, among n and m.
    sizes: tuple[str, ...]
    #: The optional keys that can make a difference.
    optional: tuple[str, ...] = ()

    @property
    def sequences(self) -> list[str]:
        """Those of which a witness lists the first values."""
        return [name for name, domains in self.domains.items() if LISTED in domains]


def _refuse_unsupported(statement: Statement, parts: list[Expr]) -> None:
    vocabulary = statement.vocabulary
    if statement.kind == LONG_RUN and statement.claim.small_step:
        raise UnsupportedError("no witness covers both the long run and all small steps")
    if statement.claim.experiment:
        raise UnsupportedError("its variables are the results of an experiment")
    for part in parts:
        for name in vocabulary.reach(part) if part.is_call(*MODAL) else ():
            if name.startswith(".") and MODAL[part.name] in vocabulary[name].varies and name not in followed(statement):
                raise UnsupportedError(f"a witness gives {name[1:]} one value, and {part.name}(...) needs more")


def _with_laws(statement: Statement, formulas: list[Expr]) -> list[Expr]:
    """The formulas, and the right side of each law or solved equation that their values rest on."""
    laws, solved, found = followed(statement), solved_variables(statement), list(formulas)

    def later_rounds(expr: Expr) -> Iterator[Expr]:
        listed = expr.is_call("first") and (law := laws.get(expr.args[0].name)) and law.order
        if expr.op == "name" and (given := laws.get(expr.name) or solved.get(expr.name)):
            yield given.body
        for arg in () if listed else expr.args:
            yield from later_rounds(arg)

    for formula in found if laws or solved else ():
        found += [body for body in dict.fromkeys(later_rounds(formula)) if body not in found]
    return found


def _optional(statement: Statement) -> Iterator[str]:
    hidden = {name[1:] for name in statement.vocabulary.variables}
    claimed = [part for formula in as_claimed(statement) for part in formula.walk()]
    if any(part.is_call("everywhere") for part in claimed) and "points" not in hidden:
        yield "points"
    if "bounded" in statement.names and not assumes_bounded(statement) and "gaussian" not in hidden:
        yield "gaussian"


def follows_one_map(statement: Statement) -> bool:
    """Whether it is about the long run of an orbit on which every round applies the same map."""
    setting, rule = statement.setting, statement.setting.rule
    return statement.kind == LONG_RUN and setting.follows_orbit and rule.is_discrete and rule.is_autonomous


def longest_cycle(statement: Statement) -> int:
    """The greatest period of a cycle on which a witness may start, or 0.

    A first memory has seen no cycle. It is at rest at a fixed point if each round sets it by the same formula.
    """
    rule = statement.setting.rule
    if not follows_one_map(statement) or "cycle" in statement.own:
        return 0
    if rule.is_memoryless:
        return MAX_CYCLE
    return int(all(rule.unrolled.memory[line.target] == line.value for line in rule.first_memory))


def admits_limit_cycle(statement: Statement) -> bool:
    """Whether a witness may name the period of a cycle that its orbit tends to."""
    return follows_one_map(statement) and not statement.claim.small_step and "limit_cycle" not in statement.own


def assumes_bounded(statement: Statement) -> bool:
    return any(tree.name("bounded") in tree.conjuncts(sentence.formula) for sentence in statement.hypotheses)


def _size_keys(game: GameClass, sizes: tuple[str, ...]) -> tuple[str, ...]:
    """The keys by which a witness states these sizes. A variable of such a name has a dot before its key."""
    return tuple(game.sizes_in_witness(dict.fromkeys(sizes, 2), game.least_shape))


@lru_cache(maxsize=256)
def needs(statement: Statement, *extra: Expr) -> Needs:
    vocabulary, game, memory = statement.vocabulary, statement.setting.game_class, statement.setting.on_orbit
    formulas = _with_laws(statement, [*statement.formulas, *extra])
    names = vocabulary.reach(*formulas)
    bodies = [definition.body for name in names if (definition := vocabulary[name].definition)]
    parts = [part for formula in (*formulas, *bodies) for part in formula.walk()]
    _refuse_unsupported(statement, parts)
    density = bool({"h", "radius"} & set(names)) or any(part.is_call("E", "integrable") for part in parts)

    def at_point(expr: Expr) -> Iterator[str]:
        """The names that are read at the witness's own point."""
        if expr.op == "name" and "point" in vocabulary[expr.name].varies:
            yield from vocabulary.reach(expr)
        for arg in () if expr.is_call("E", "everywhere", "integrable") else expr.args:
            yield from at_point(arg)

    conclusions = [at_one_point(sentence.formula) for sentence in statement.conclusions]
    pointwise = {name for formula in (*formulas, *conclusions) for name in at_point(formula)}
    varies = set().union(*(vocabulary[name].varies for name in names if not name.startswith(".")))
    used = varies & set(PARAMETERS) | ({"eps"} if density else set())
    if history(statement.setting, pointwise):
        used |= {"start", "t", "eps"} if memory else {"start"}
    elif pointwise & {"x", "y"} or ("injective" in names and not density):
        used |= {side.strategy for side in game.sides}
    if "start" in used and statement.setting.rule.draws:
        used.add("draws")
    if "game" in varies or density or (memory and "start" in used):
        used |= set(game.payoffs)
    used |= {"density", "t"} if density else {"t"} & set(names)
    used |= {"t"} if any(part.is_call("total") for part in parts) else set()
    laws = {name: law for name, law in followed(statement).items() if name in names}
    used |= {"t", "period"} if laws else set()
    long_run = [*(sentence.formula for sentence in statement.hypotheses), *extra, *as_claimed(statement)]
    if density and any(part.is_call(*OVER_ALL_ROUNDS) for formula in long_run for part in formula.walk()):
        used |= {"period"}
    used = used - {"eps"} | {"eps0"} if statement.claim.small_step else used
    drawn = [name for name in names if vocabulary[name].sampler]
    keys = {game.keys.get(name, name): name for name in (*(key for key in KEYS if key in used), *sorted(drawn))}
    indexed = {index.domain for part in parts for index in part.indices}
    sizes = tuple(size for size, domain in (("n", ROWS), ("m", COLS)) if size in names or domain in indexed)
    reserved = (*sizes, *_size_keys(game, game.sizes), "regulariser", *_NO_ARRAYS)
    for name in vocabulary.variables:
        closed_form = (law := laws.get(name)) and law.is_equation and not law.order
        if (name in names or name in varies) and not closed_form:  # an orbit depends on its rule's parameters
            keys[name if name[1:] in (*keys, *reserved) else name[1:]] = name
    arrays = (name for name in keys.values() if name not in (*_NO_ARRAYS, "t"))
    domains = {name: tuple(index.domain for index in vocabulary[name].parameters) for name in arrays}
    domains |= {name: (LISTED, *domains[name]) for name in laws if name in domains}
    return Needs(keys, domains, game.sizes or sizes, tuple(_optional(statement)))


@lru_cache(maxsize=64)
def with_regulariser(statement: Statement, regulariser: str) -> Statement:
    """A statement about every regulariser, for one of them. Its sentences mean what they did."""
    rule = member(statement.setting.rule, regulariser)
    fresh = in_setting(statement.claim, replace(statement.setting, rule=rule), rule)
    return replace(statement, vocabulary=fresh.vocabulary, rule=rule)


def specialisations(statement: Statement) -> dict[str, Statement]:
    """The statement under each built-in regulariser if it speaks of them all, and else itself under no name."""
    if statement.setting.has_any_regulariser:
        return {name: with_regulariser(statement, name) for name in REGULARISERS}
    return {"": statement}


@dataclass(frozen=True)
class Case:
    """A validated witness. Its statement has one regulariser."""

    statement: Statement
    witness: Witness
    n: int
    m: int
    t: int
    leaves: Mapping[str, Array]


def _payoffs(value: Any, shape: tuple[int, ...], what: str) -> Any:
    parts = exact.point(value, shape, what)
    return parts[0] if len(shape) == 1 else parts


def _density(value: Any, shape: tuple[int, ...]) -> tuple[dict[str, Any], ...]:
    boxes = [value] if isinstance(value, Mapping) else value
    if not is_list(boxes) or not 1 <= len(boxes) <= MAX_BOXES:
        raise InputError(f"density must be a list of 1 to {MAX_BOXES} boxes")
    for box in boxes:
        if not isinstance(box, Mapping) or box.keys() - {"weight"} != {"centre", "half_width"}:
            raise InputError("a box of the density has a centre, a half_width and, if it is not alone, a weight")
    read = tuple(
        {
            "weight": exact.positive(box.get("weight", 1), "the weight of a box"),
            "centre": _payoffs(box["centre"], shape, "the centre of a box"),
            "half_width": exact.positive(box["half_width"], "the half_width of a box"),
        }
        for box in boxes
    )
    if sum(box["weight"] for box in read) != 1:
        raise InputError("the weights of the boxes must sum to 1")
    return read


def _draws(value: Any, shape: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
    is_table = is_list(value) and all(is_list(profile) and len(profile) == len(shape) for profile in value)
    if not is_table or not 1 <= len(value) <= MAX_ROUNDS:
        raise InputError(f"draws must list each player's action in each round, such as {[[1] * len(shape)] * 2}")
    return tuple(
        tuple(exact.count(action, "an action in draws", 1, size) for action, size in zip(profile, shape, strict=True))
        for profile in value
    )


def held(statement: Statement) -> Witness:
    """What the user fixed, by its names in formulas."""
    game, game_class = statement.game, statement.setting.game_class
    if game is None or not game_class.name:
        return dict(statement.fixed)
    if not game_class.holds(game):
        raise InputError(f"the claim is about {game_class.name} games, and the game is {game.kind}")
    return {**statement.fixed, **game_class.values_of(game)}


def _read(name: str, key: str, value: Any, wanted: Needs, statement: Statement, players: tuple[int, ...]) -> Any:
    game = statement.setting.game_class
    n, m = game.counts(players)
    if name == "density":
        return _density(value, players)
    if name == "start":
        return _payoffs(value, players, key)
    if name == "draws":
        return _draws(value, players)
    if name == "eps0":
        return exact.positive(value, key)
    if name == "period":
        return exact.count(value, key, 1, MAX_PERIOD)
    if name == "t":
        return exact.count(value, key, 0, MAX_COUNT)
    if statement.vocabulary[name].entry.is_profile:
        return exact.strategies(value, players, key)
    if name == "A":
        return game.read_payoffs(value, players)
    lengths = {ROWS: n, COLS: m, PLAYERS: m}
    if name in wanted.sequences:
        if not is_list(value) or not 1 <= len(value) <= MAX_ROUNDS:
            raise InputError(f"{key} must list its values in the first rounds, such as [0, 1], not {excerpt(value)}")
        lengths[LISTED] = len(value)
    shape = tuple(lengths.get(domain, n + m) for domain in wanted.domains[name])
    read = exact_array(value, shape, key)
    if statement.vocabulary[name].entry.margin == 1:
        exact.strategies([read], shape, key)
    elif name in PARAMETERS:
        (exact.probability if name == "lam" else exact.positive)(read, key)
    return read


def _points(value: Any, shape: tuple[int, ...]) -> tuple[Any, ...]:
    if not is_list(value) or not 1 <= len(value) <= MAX_POINTS:
        raise InputError(f"points must be a list of 1 to {MAX_POINTS} points")
    points = (exact.strategies(point, shape, f"point {k}") for k, point in enumerate(value, 1))
    return tuple(point[0] if len(shape) == 1 else point for point in points)


def _optional_values(given: Witness, statement: Statement, shape: tuple[int, ...]) -> Witness:
    values: Witness = {}
    if "points" in given and statement.setting.kind:
        values["points"] = _points(given["points"], shape)
    if "gaussian" in given and (share := exact.probability(given["gaussian"], "gaussian")):
        values["gaussian"] = share
    return values


def _check_listed(statement: Statement, wanted: Needs, values: Witness) -> None:
    for name in wanted.sequences:
        law, listed = followed(statement)[name], len(values[name])
        if law and listed < law.order:
            raise InputError(f"the recurrence of {name[1:]} needs its first {law.order} values")
        if not law and 1 < listed < values["period"]:
            raise InputError(f"{name[1:]} must list one value, or at least a whole period of {values['period']}")


def read_case(statement: Statement, case: Mapping[str, Any], *extra: Expr) -> Case:
    """Keys that a witness may have and this statement does not use are dropped."""
    witness: Witness = {}
    if statement.setting.has_any_regulariser:
        witness["regulariser"] = str(case.get("regulariser", "entropy"))
        statement = with_regulariser(statement, witness["regulariser"])
    elif "regulariser" in case and statement.setting.regulariser != regulariser_named(str(case["regulariser"])):
        raise InputError("the witness has another regulariser than the claim")
    point = statement.setting.game_class.keys.get("x", "x")
    if statement.setting.kind and "start" in case and point not in case and point in needs(statement, *extra).keys:
        extra = (*extra, statement.reader({}).read("p[a]", False))  # the point is given by its cumulative payoffs
    wanted, game, fixed = needs(statement, *extra), statement.setting.game_class, held(statement)
    names = {
        **{key: key for key in (*KEYS, *OPTIONAL_KEYS)},
        **{game.keys.get(name, name): name for name in (*game.keys, *statement.vocabulary.drawn())},
        **{name[1:]: name for name in statement.vocabulary.variables},
    }
    names |= {key: key for key in (*wanted.sizes, *_size_keys(game, wanted.sizes), *witness)}
    names |= wanted.keys
    for key in case.keys() - names.keys():
        hint = suggestion(str(key), names) or f"; this one holds {', '.join(wanted.keys) or 'sizes alone'}"
        raise InputError(f"a witness has no key {excerpt(key)}{hint}")
    given = {**fixed, **{names[key]: value for key, value in case.items()}}
    if wanted.keys.keys() & {"density", "period"} and "t" not in statement.names:
        given.setdefault("t", 0)
    given.setdefault("period", 1)
    if "x" not in given and "x" not in statement.vocabulary.reach(*statement.formulas, *extra):
        # A point could only disprove `injective`.
        wanted = replace(wanted, keys={key: name for key, name in wanted.keys.items() if name not in ("x", "y")})
    left_out = solved_variables(statement).keys() - given.keys()
    wanted = replace(
        wanted,
        keys={key: name for key, name in wanted.keys.items() if name not in left_out},
        domains={name: domains for name, domains in wanted.domains.items() if name not in left_out},
    )
    for key, name in wanted.keys.items():
        if name not in given:
            raise InputError(f"the witness needs a value of {key}")
    for name in wanted.sequences:
        if len(leading_shape(given[name])) < len(wanted.domains[name]):
            given[name] = [given[name]]  # the first value alone
    players = game.shape_in(given, wanted.sizes, wanted.domains)
    if players != fixed.get("actions", players):
        raise InputError("the witness differs from the given game")
    sizes = dict(zip("nm", game.counts(players), strict=True))
    shown = {domain for domains in wanted.domains.values() for domain in domains}
    unshown = {size: sizes[size] for size in wanted.sizes if (ROWS if size == "n" else COLS) not in shown}
    witness |= game.sizes_in_witness(unshown, players)
    n, m = sizes.values()
    values = {name: _read(name, key, given[name], wanted, statement, players) for key, name in wanted.keys.items()}
    witness |= {key: values[name] for key, name in wanted.keys.items()}
    for name, value in fixed.items():
        if {**sizes, **values}.get(name, value) != value and (name in values or name in wanted.sizes):
            raise InputError(f"the witness differs from the given {'game' if name in (*'ABnm',) else name.lstrip('.')}")
    _refuse_derived(given, values, game)
    _check_listed(statement, wanted, values)
    optional = _optional_values(given, statement, players)
    leaves = leaves_of(game.in_one_set(values | optional, players))
    for name in filter(lambda name: name in values, statement.vocabulary.drawn()):
        evaluator = Evaluator(statement.vocabulary, Exact(), n, m, leaves)
        for law in statement.vocabulary[name].laws:
            if evaluator.over(law)[0] <= 0:
                raise InputError(f"the witness does not show that {to_text(law)}")
    if "cycle" in given and longest_cycle(statement) and "start" in values and "density" not in values:
        period = witness["cycle"] = exact.count(given["cycle"], "cycle", 1, longest_cycle(statement))
        start = enclosed_start(EvaluatedCases(statement, Exact(), n, m, 0, leaves), period)
        leaves = leaves | leaves_of({"cycle": period}) | {"start": start}
    elif "limit_cycle" in given and admits_limit_cycle(statement) and "start" in values and "density" not in values:
        period = witness["limit_cycle"] = exact.count(given["limit_cycle"], "limit_cycle", 1, MAX_CYCLE)
        if values.get("period", period) % period:
            raise InputError("the period of a witness must be a multiple of its limit_cycle")
        late = late_strategies(EvaluatedCases(statement, Exact(), n, m, 0, leaves), period)
        leaves = leaves_of({"period": period}) | leaves | {LATE: late}
    return Case(statement, witness | optional, n, m, values.get("t", 0), leaves)


def _refuse_derived(given: Witness, values: Witness, game: GameClass) -> None:
    """A key that follows from the others must not say anything else."""
    if "start" in values and given.keys() & {"x", "y"}:
        raise InputError("here x and y follow from start, the cumulative payoffs; leave them out")
    if "B" in given and "A" in values and "B" not in game.payoffs:
        B = game.game_of(values).B
        if exact_array(given["B"], (len(B), len(B[0])), "B") != B:
            raise InputError(f"with this B the game is not {game.name}")
    if (
        len(game.sides) == 1
        and "y" in given
        and "x" in values
        and exact_array(given["y"], (len(values["x"]),), "y") != values["x"]
    ):
        raise InputError("one population has y = x")


def leaves_of(values: Witness) -> dict[str, Array]:
    """A batch of one, from values by their names in formulas."""

    def flat(payoffs: Any) -> list[Fraction]:
        return [entry for part in payoffs for entry in (part if is_list(part) else [part])]

    plain: Witness = {name: flat(value) if name == "start" else value for name, value in values.items() if name != "t"}
    for key in ("weight", "centre", "half_width") if "density" in plain else ():
        plain[key] = [flat(box[key]) if key == "centre" else box[key] for box in plain["density"]]
    if points := plain.pop("points", None):
        two_players = is_list(points[0][0])
        for player, name in enumerate(("more_x", "more_y") if two_players else ("more_x",)):
            plain[name] = [point[player] if two_players else point for point in points]
    return {name: each(to_fmpq, np.array([value], dtype=object)) for name, value in plain.items() if name != "density"}
