"""Learning rules from names, files and tables. Each built-in rule is one file of this folder, named after the rule."""

import os
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from verify.algebra.exact import rational
from verify.dynamics import ftrl
from verify.dynamics.model import Dynamics
from verify.dynamics.parameters import values_from
from verify.dynamics.regularisers import REGULARISERS, regulariser, tsallis
from verify.dynamics.rule_files import is_file, read_table
from verify.dynamics.unrolling import names_in
from verify.errors import InputError, excerpt, suggestion
from verify.language import tree

FOLDER = Path(__file__).parent
MAX_LINES = 20
KEYS = (
    "parameters",
    "assume",
    "memory",
    "update",
    "flow",
    "regulariser",
    "choice",
    "optimism",
    "surrogate",
    "repeats_start",
)


class Rule(Dynamics):
    """A rule that was read and checked."""

    @staticmethod
    def of(regulariser: Any = "entropy", optimism: Any = 0, surrogate: bool = False) -> "Rule":
        """FTRL with a regulariser given by name, as text in u, or as a SymPy expression."""
        return rule_from({"regulariser": regulariser, "optimism": optimism, "surrogate": surrogate})


def _family(name: str, surrogate: bool) -> Dynamics:
    texts = ftrl.texts(Fraction(1), surrogate)
    return Dynamics(
        tuple(texts["update"]), memory=tuple(texts.get("memory", ())), repeats_start=not surrogate, name=name
    )


#: What `rule = "ftrl"` means in a claim: plain updates under any regulariser.
ANY_FTRL = Dynamics(update=tuple(ftrl.texts(Fraction(0), False)["update"]), name="ftrl")
#: The names that stand for one update under every regulariser.
FAMILIES = {
    "ftrl": ANY_FTRL,
    "optimistic-ftrl": _family("optimistic-ftrl", surrogate=False),
    "surrogate-ftrl": _family("surrogate-ftrl", surrogate=True),
}


def family_of(source: Any) -> Dynamics | None:
    """The update under every regulariser that `source` names, if it names one."""
    return FAMILIES.get(str(source).lower())


@cache
def member(family: Dynamics, regulariser: str) -> Rule:
    """The update of FTRL that `family` has, under this regulariser."""
    update = family.ftrl_update
    assert update
    return Rule.of(regulariser, update.optimism, surrogate=bool(update.surrogate_weight))


def rule_from(source: Any, parameters: Any = None) -> Rule:
    """A rule from a Rule, a table, a file, a regulariser, or a name.

    A name is a built-in one, `tsallis:Q` or `ftrl:EXPRESSION`. It may start with `optimistic-` or `surrogate-`.
    `parameters` gives values to some of the rule's own, in the place of any that it has.
    """
    if values := values_from(parameters):
        return _with_values(rule_from(source), values, Path(source).name if is_file(source) else "")
    if isinstance(source, Rule):
        return source
    if isinstance(source, Mapping):
        return _named(_from_table(source))
    if is_file(source):
        return _named(_from_file(Path(os.path.expanduser(source))), Path(source).name)
    return _from_name(source) if isinstance(source, str) else Rule.of(source)


def _with_values(rule: Rule, values: Mapping[str, Fraction], file_name: str) -> Rule:
    own = dict(rule.parameters)
    for name in values:
        if name not in own:
            hint = suggestion(name, own) or f"; it has {', '.join(own) or 'none'}"
            raise InputError(f"the rule {rule} has no parameter {excerpt(name)}{hint}")
    return _named(_checked(replace(rule, parameters=tuple((own | dict(values)).items()))), file_name)


def built_in() -> Mapping[str, Path]:
    return _files(FOLDER)


@cache
def _files(folder: Path) -> Mapping[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


@cache
def _built_in_rule(path: Path) -> Rule:
    return replace(_from_file(path), name=path.stem)


def _from_name(source: str) -> Rule:
    head, colon, argument = source.partition(":")
    head = head.strip().lower().replace("_", "-")
    prefix, _, rest = head.partition("-")
    optimism: dict[str, Any] = {}
    if prefix in ("optimistic", "surrogate") and head not in built_in():
        head, optimism = rest, {"optimism": 1, "surrogate": prefix == "surrogate"}
    if head not in built_in():
        head = head.removeprefix("ftrl-")
    if colon and head == "ftrl":
        return Rule.of(argument, **optimism)
    if colon and head == "tsallis":
        return Rule.of(tsallis(rational(argument, "the Tsallis exponent")), **optimism)
    if not colon and head in built_in():
        rule = _built_in_rule(built_in()[head])
        return Rule.of(rule.as_ftrl(f"the prefix {prefix}-").regulariser, **optimism) if optimism else rule
    if not colon and head in REGULARISERS:
        return Rule.of(head, **optimism)
    hint = suggestion(head, built_in()) or f"; use {', '.join(built_in())}, ftrl:EXPRESSION or a .toml file"
    raise InputError(f"unknown rule {excerpt(source)}{hint}")


def _from_file(path: Path) -> Rule:
    table = read_table(path)
    try:
        return _from_table(table)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _from_table(table: Mapping[Any, Any]) -> Rule:
    parts = {str(key).lower().replace("regularizer", "regulariser"): value for key, value in table.items()}
    for key in parts.keys() - KEYS:
        raise InputError(f"a rule has no key {excerpt(key)}{suggestion(key, KEYS)}")
    if len(parts) < len(table):
        raise InputError("a rule gives one of its keys twice")
    if {"update", "flow"} <= parts.keys() or {"regulariser", "choice"} <= parts.keys():
        raise InputError("a rule has either an update or a flow, and either a regulariser or a choice")
    has_formulas = bool(parts.keys() & {"update", "flow", "choice"})
    if not parts.keys() & {"update", "flow", "memory"}:
        parts |= _abbreviated(parts.get("optimism", 0), parts.get("surrogate", False))
    elif parts.keys() & {"optimism", "surrogate"}:
        raise InputError("optimism and surrogate abbreviate an update, so they cannot stand beside one")
    if not isinstance(parts.get("repeats_start", False), bool):
        raise InputError(f"repeats_start must be true or false, not {excerpt(parts['repeats_start'])}")
    choice = _lines(parts, "choice")
    if "choice" in parts and len(choice) != 1:
        raise InputError("a choice is one line, such as 'z[a] = p[a]'")
    rule = Rule(
        update=_lines(parts, "update"),
        flow=_lines(parts, "flow"),
        memory=_lines(parts, "memory"),
        regulariser=None if choice else regulariser(parts.get("regulariser", "entropy")),
        choice="".join(choice),
        parameters=_parameters(parts),
        assume=_lines(parts, "assume"),
        repeats_start=parts.get("repeats_start", False),
    )
    _checked(rule)
    if rule.parameters and not has_formulas:
        raise InputError("this rule has parameters, but no update or flow to read them")
    return rule


def _checked(rule: Rule) -> Rule:
    rule.check()
    if rule.assume and (rule.values or not rule.parameters):
        _check_assumptions(rule)
    return rule


def _check_assumptions(rule: Rule) -> None:
    """A part that names a parameter without a value is left to be a hypothesis of claims."""
    from verify.dynamics.jacobian import surely_holds  # it loads numpy

    for text, formula in zip(rule.assume, rule.assumptions, strict=True):
        if not all(names_in(part) or surely_holds(part) for part in tree.conjuncts(formula)):
            given = ", ".join(_value_texts(rule)) or "none"
            raise InputError(
                f"the values of the parameters ({given}) do not meet the rule's assumption {excerpt(text)}"
            )


def _abbreviated(optimism: Any, surrogate: Any) -> dict[str, Any]:
    weight = rational(optimism, "optimism")
    if not 0 <= weight <= ftrl.MAX_OPTIMISM:
        raise InputError(f"optimism must lie between 0 and {ftrl.MAX_OPTIMISM}, not {weight}")
    if not isinstance(surrogate, bool):
        raise InputError(f"surrogate must be true or false, not {excerpt(surrogate)}")
    return {**ftrl.texts(weight, surrogate), "repeats_start": bool(weight) and not surrogate}


def _lines(parts: Mapping[str, Any], key: str) -> tuple[str, ...]:
    value = parts.get(key, ())
    lines = value if isinstance(value, list | tuple) else [value]
    if len(lines) > MAX_LINES or not all(isinstance(line, str) for line in lines):
        raise InputError(f"a rule's {key} is a list of up to {MAX_LINES} texts in quotes, not {excerpt(value)}")
    return tuple(" ".join(line.split()) for line in lines)


def _parameters(parts: Mapping[str, Any]) -> tuple[tuple[str, Fraction | None], ...]:
    """A list of texts such as "alpha" or "alpha = 1/10", or a table of names and values."""
    given = parts.get("parameters")
    if not isinstance(given, Mapping):
        sides = (text.partition("=") for text in _lines(parts, "parameters"))
        return tuple((name.strip(), rational(value, name.strip()) if equals else None) for name, equals, value in sides)
    names = _lines({"parameters": list(given)}, "parameters")
    return tuple((name, rational(value, name)) for name, value in zip(names, given.values(), strict=True))


def _value_texts(rule: Rule) -> list[str]:
    return [f"{name} = {value}" for name, value in rule.values.items()]


def _named(rule: Rule, file_name: str = "") -> Rule:
    """A built-in rule's name belongs to that rule alone, however it was spelt."""
    values = _value_texts(rule)
    unset = replace(rule, parameters=tuple((name, None) for name, _ in rule.parameters))
    for known in map(_built_in_rule, built_in().values()):
        if known.parameters == unset.parameters and known == (unset if values else rule):
            return replace(rule, name=", ".join([known.name, *values])) if values else known
    if rule.ftrl and not rule.parameters:
        correction = f", {rule.ftrl.adjective} with weight {rule.ftrl.optimism}" if rule.ftrl.optimism else ""
        if rule.has_memory and not rule.repeats_start:
            correction += ", with an update in round 0"
        return replace(rule, name=f"ftrl with h(u) = {rule.regulariser}{correction}")
    if file_name:
        return replace(rule, name=", ".join([file_name, *values]))
    chosen = rule.choice or ("" if rule.is_softmax else f"h(u) = {rule.regulariser}")
    first = (f"at first {line}" for line in rule.memory)
    start = "rounds 0 and 1 share the start" if rule.repeats_start else ""
    return replace(rule, name="; ".join(filter(None, (*rule.update, *rule.flow, *first, start, chosen, *values))))
