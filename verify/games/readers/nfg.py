"""Gambit's format for games in strategic form, in its payoff and outcome layouts."""

import math
import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from verify.algebra.exact import count, rational
from verify.errors import InputError, excerpt
from verify.games.readers import Contents, position
from verify.games.tables import MAX_PLAYERS, require_size

# Commas separate nothing that white space does not.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}"]|[^\s{}",]+', re.DOTALL)


class _Tokens:
    def __init__(self, text: str) -> None:
        self.text, self.matches = text, _TOKEN.finditer(text)
        self.next = ""
        self.take()

    def take(self) -> str:
        taken, match = self.next, next(self.matches, None)
        self.next, self.offset = (match[0], match.start()) if match else ("", len(self.text))
        if self.next == '"':
            raise self.fault("this quote is never closed")
        return taken

    def fault(self, message: str) -> InputError:
        return InputError(f"{position(self.text, self.offset)}: {message}")

    def unexpected(self, wanted: str) -> InputError:
        return self.fault(f"expected {wanted} but found {excerpt(self.next) if self.next else 'the end of the file'}")

    def expect(self, *words: str) -> None:
        if self.next not in words:
            raise self.unexpected(" or ".join(map(repr, words)))
        self.take()

    @property
    def at_quote(self) -> bool:
        return self.next.startswith('"')

    def quoted(self) -> str:
        if not self.at_quote:
            raise self.unexpected("text in quotes")
        return re.sub(r'\\(["\\])', r"\1", self.take()[1:-1])

    def number(self, read: Callable[[str], Any]) -> Any:
        if not self.next:
            raise self.unexpected("a number")
        try:
            value = read(self.next)
        except InputError as error:
            raise self.fault(str(error)) from None
        self.take()
        return value

    def payoff(self) -> Fraction:
        return self.number(lambda text: rational(text, "a payoff"))

    def until(self, end: str, item: Callable[[], Any]) -> list[Any]:
        items = []
        while self.next != end:
            items.append(item())
        self.take()
        return items

    def braced(self, item: Callable[[], Any]) -> list[Any]:
        self.expect("{")
        return self.until("}", item)


def read(text: str) -> Contents:
    tokens = _Tokens(text)
    for words in (["NFG"], ["1"], ["R", "D"]):
        tokens.expect(*words)
    title, players = tokens.quoted(), len(tokens.braced(tokens.quoted))
    if not 2 <= players <= MAX_PLAYERS:
        raise InputError(f"a game needs 2 to {MAX_PLAYERS} players, not {players}")

    def strategies() -> list[str] | int:
        if tokens.next == "{":
            return tokens.braced(tokens.quoted)
        return tokens.number(lambda text: count(text, "a number of strategies"))

    listed = tokens.braced(strategies)
    shape = [own if isinstance(own, int) else len(own) for own in listed]
    if len(shape) != players or not all(shape):
        raise InputError(f"each of the {players} players needs strategies, and the header gives {excerpt(shape)}")
    require_size([players, *shape])
    if tokens.at_quote:
        tokens.quoted()
    flat = _outcomes(tokens, players, math.prod(shape)) if tokens.next == "{" else tokens.until("", tokens.payoff)
    if len(flat) != players * math.prod(shape):
        raise InputError(f"{players * math.prod(shape)} payoffs are needed, and the file has {len(flat)}")
    labels = () if any(isinstance(own, int) for own in listed) else tuple(map(tuple, listed))
    return Contents([_nested(flat[player::players], shape) for player in range(players)], title, labels)


def _outcomes(tokens: _Tokens, players: int, profiles: int) -> list[Fraction]:
    def outcome() -> list[Fraction]:
        tokens.expect("{")
        tokens.quoted()
        payoffs = [tokens.payoff() for _ in range(players)]
        tokens.expect("}")
        return payoffs

    outcomes = [[Fraction(0)] * players, *tokens.braced(outcome)]
    chosen = tokens.until(
        "", lambda: tokens.number(lambda text: count(text, "an outcome number", 0, len(outcomes) - 1))
    )
    if len(chosen) != profiles:
        raise InputError(f"{profiles} outcome numbers are needed, and the file has {len(chosen)}")
    return [payoff for number in chosen for payoff in outcomes[number]]


def _nested(flat: list[Fraction], shape: Sequence[int]) -> list[Any]:
    """The first player's strategy changes fastest."""
    return [_nested(flat[j :: shape[0]], shape[1:]) for j in range(shape[0])] if len(shape) > 1 else flat
