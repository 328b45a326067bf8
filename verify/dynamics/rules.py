"""A learning rule: a regulariser and an update scheme."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import sympy

from verify.algebra.exact import rational
from verify.dynamics import schemes
from verify.dynamics.regularisers import REGULARISERS, Regulariser, regulariser, tsallis
from verify.errors import InputError, excerpt, suggestion

#: name -> the arguments of Rule.of
RULES: dict[str, dict[str, Any]] = {
    "mwu": {"regulariser": "entropy"},
    "omwu": {"regulariser": "entropy", "optimism": 1},
    "omwu-surrogate": {"regulariser": "entropy", "optimism": 1, "surrogate": True},
    **{name: {"regulariser": name} for name in REGULARISERS if name != "entropy"},
}


@dataclass(frozen=True)
class Rule:
    regulariser: Regulariser
    scheme: schemes.Scheme
    optimism: Fraction = Fraction(0)
    name: str = field(default="", compare=False)

    @staticmethod
    def of(regulariser: Any = "entropy", optimism: Any = 0, surrogate: bool = False) -> "Rule":
        """FTRL with a regulariser given by name, as text in u, or as a SymPy expression."""
        return _build(regulariser, optimism, surrogate)

    def __str__(self) -> str:
        return self.name


def _build(h: Any, optimism: Any, surrogate: Any) -> Rule:
    chosen, weight = regulariser(h), rational(optimism, "optimism")
    if not 0 <= weight <= 100:
        raise InputError(f"optimism must lie between 0 and 100, not {weight}")
    if not isinstance(surrogate, bool):
        raise InputError(f"surrogate must be true or false, not {excerpt(surrogate)}")
    scheme = (schemes.surrogate if surrogate else schemes.optimistic)(sympy.Rational(*weight.as_integer_ratio()))
    known = (
        name
        for name, parts in RULES.items()
        if (REGULARISERS[parts["regulariser"]], parts.get("optimism", 0), parts.get("surrogate", False))
        == (chosen, weight, surrogate and weight > 0)
    )
    own = f"ftrl with h(u) = {chosen}" + (f", {scheme.name} with weight {weight}" if weight else "")
    return Rule(chosen, scheme, weight, next(known, own))


def rule_from(source: Any) -> Rule:
    """A rule from a Rule, a table of the arguments of Rule.of, a regulariser, or a name.

    A name is a key of RULES, `tsallis:Q` or `ftrl:EXPRESSION`. It may start with `optimistic-` or `surrogate-`.
    """
    if isinstance(source, Rule):
        return source
    if isinstance(source, Mapping):
        keys = ("regulariser", "optimism", "surrogate")
        parts = {str(key).lower().replace("regularizer", "regulariser"): value for key, value in source.items()}
        for key in parts.keys() - keys:
            raise InputError(f"a rule has no key {excerpt(key)}{suggestion(key, keys)}")
        return Rule.of(**parts)
    if not isinstance(source, str):
        return Rule.of(source)
    head, colon, argument = source.partition(":")
    head = head.strip().lower().replace("_", "-")
    scheme, _, rest = head.partition("-")
    extra: dict[str, Any] = {}
    if scheme in ("optimistic", "surrogate"):
        head, extra = rest, {"optimism": 1, "surrogate": scheme == "surrogate"}
    head = head.removeprefix("ftrl-")
    if colon and head in ("ftrl", "tsallis"):
        return Rule.of(argument if head == "ftrl" else tsallis(rational(argument, "the Tsallis exponent")), **extra)
    if colon or head not in RULES.keys() | REGULARISERS.keys():
        hint = suggestion(head, RULES) or f"; use {', '.join(RULES)} or ftrl:EXPRESSION"
        raise InputError(f"unknown rule {excerpt(source)}{hint}")
    return Rule.of(**RULES.get(head, {"regulariser": head}) | extra)
