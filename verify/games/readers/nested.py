"""Payoffs in nested lists: Python objects, JSON, and literals as Python, numpy, MATLAB and Mathematica write them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from verify.errors import InputError, excerpt
from verify.games.readers import Contents, position
from verify.games.tables import MAX_PLAYERS, is_list, leading_shape

FORMAT = 1

_CLOSING = {"[": "]", "(": ")", "{": "}"}
_TOKEN = re.compile(
    r"""(?P<skip>[ \t\xa0]+|\#[^\n]*|(?<![0-9])%[^\n]*
            |(?:np\.|numpy\.)?(?:array|[Mm]atrix)(?=\()|dtype=[\w.]+|import[ ][^\n]*)
        |(?P<dots>\.\.\.(?:[ \t]*\n)?)
        |(?P<name>[A-Za-z_]\w{0,40})[ \t]*=
        |(?P<quote>["'])(?P<quoted>[^"'\n]*)(?P=quote)
        |(?P<word>[^\s,;()\[\]{}/]+(?:[ ]?/[ ]?[^\s,;()\[\]{}/]+)?)
        |(?P<mark>.)""",
    re.VERBOSE | re.DOTALL,
)


def from_lists(value: Any) -> Contents:
    """A matrix, one table per player, or a matrix whose cells are pairs."""
    shape = leading_shape(value)
    if len(shape) == 3 and shape[2] == 2 and (shape[0] > 2 or _has_tuple_cells(value)):
        return Contents(_unpaired(value))
    return Contents(list(value) if len(shape) > 2 else [value])


def _has_tuple_cells(value: Any) -> bool:
    return isinstance(value[0], list) and isinstance(value[0][0], tuple)


def _unpaired(rows: Any) -> list[Any]:
    for j, row in enumerate(rows, 1):
        if not is_list(row) or not all(is_list(cell) and len(cell) == 2 for cell in row):
            raise InputError(f"every cell of row {j} must be a pair of payoffs, like the first")
    return [[[cell[player] for cell in row] for row in rows] for player in (0, 1)]


def from_record(record: Mapping[Any, Any]) -> Contents:
    """`payoffs`, or `A` and perhaps `B`, with an optional `kind`, `title` and `labels`."""
    fields = {str(key).strip().lower(): value for key, value in record.items()}
    if str(fields.get("format", FORMAT)) != str(FORMAT):
        raise InputError(f"this game has format {excerpt(fields['format'])}, and only format {FORMAT} is known")
    tables = sorted(key for key, value in fields.items() if len(leading_shape(value)) > 1 and key != "labels")
    if "payoffs" in fields and not {"a", "b"} & set(tables):
        payoffs = from_lists(fields["payoffs"]).payoffs
    elif len(fields) == len(record) and (tables == ["a", "b"] or (tables == ["a"] and fields.get("b") is None)):
        payoffs = [fields[key] for key in tables]
    elif len(tables) == 1 and not {"a", "b"} & fields.keys():
        payoffs = from_lists(fields[tables[0]]).payoffs
    else:
        found = excerpt(", ".join(map(str, record)))
        raise InputError(f"a game needs 'payoffs', or a matrix 'A' and perhaps 'B'; the names here are {found}")
    labels: Any = fields.get("labels")
    named = tuple(tuple(map(str, own)) for own in labels) if is_list(labels) and all(map(is_list, labels)) else ()
    title, kind = fields.get("title"), fields.get("kind")
    return Contents(payoffs, title if isinstance(title, str) else "", named, None if kind is None else str(kind))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        if key in record:
            raise InputError(f"{excerpt(key)} is given twice")
        record[key] = value
    return record


def read_json(text: str) -> Contents:
    """A JSON object. Numbers stay text, so that no digit is lost to a float."""
    try:
        return from_record(json.loads(text, parse_float=str, parse_int=str, object_pairs_hook=_without_repeats))
    except json.JSONDecodeError as error:
        raise InputError(f"{position(text, error.pos)}: this is not JSON ({error.msg})") from None
    except RecursionError:
        raise InputError("the brackets nest too deep") from None


class _Bracket:
    """The items met so far in one bracket, in the rows that ';' or a line end after a number makes."""

    def __init__(self, opening: str) -> None:
        self.opening = opening
        self.rows: list[list[Any]] = [[]]

    def value(self) -> Any:
        rows = [row for row in self.rows if row]
        items = rows if len(rows) > 1 else rows[0] if rows else []
        if self.opening != "(":
            return items
        return items[0] if len(items) == 1 and is_list(items[0]) else tuple(items)


def _continues_line(dots: re.Match[str], last: str, depth: int) -> bool:
    """MATLAB ends an unfinished line with three dots. numpy puts them between the rows, or inside a row's brackets."""
    line_start = dots.string.rfind("\n", 0, dots.start()) + 1
    follows_something = bool(dots.string[line_start : dots.start()].strip())
    return dots[0].endswith("\n") and follows_something and (depth <= 1 or last in (",", ";"))


def read_literal(text: str) -> Contents:
    """[[1, -1], [-1, 1]], [1 -1; -1 1], two such matrices, or assignments to A and B. Nothing is evaluated."""
    stack, last = [_Bracket("")], ""
    names: list[str] = []

    def fault(message: str) -> InputError:
        return InputError(f"{position(text, token.start())}: {message}")

    for token in _TOKEN.finditer(text):
        part, row = token[0], stack[-1].rows[-1]
        if token["skip"]:
            continue
        if token["dots"]:
            if not _continues_line(token, last, depth=len(stack) - 1):
                raise fault("'...' stands for payoffs that were left out in printing; save the whole with numpy.savez")
            continue
        if token["name"] and len(stack) == 1 and len(names) == len(row):
            names.append(token["name"])
        elif part in _CLOSING:
            if len(stack) > MAX_PLAYERS + 2:
                raise fault("the brackets nest too deep")
            stack.append(_Bracket(part))
        elif part == _CLOSING.get(stack[-1].opening):
            closed = stack.pop()
            stack[-1].rows[-1].append(closed.value())
        elif part == "," and last in (",", *_CLOSING):
            raise fault("a payoff is missing before this comma")
        elif part in ";\n":
            # Inside an inner bracket, numpy wraps a long row.
            ends_row = part == ";" or (len(stack) == 2 and last != ",")
            if len(stack) > 1 and ends_row and row and not isinstance(row[-1], list):
                stack[-1].rows.append([])
        elif (token["word"] or token["quoted"]) and len(stack) > 1:
            if last == "," and re.fullmatch(r"0[0-9]{2}(\.[0-9]*)?", part):
                raise fault(f"the comma before {part} looks like a thousands separator; leave it out")
            row.append(token["word"] or token["quoted"])
        elif part != "," and not part.isspace():
            raise fault(f"unexpected {excerpt(part)}")
        last = last if part == "\n" else part
    if len(stack) > 1:
        raise InputError(f"a {stack[-1].opening!r} is never closed")
    values = stack[0].rows[0]
    if names and len(names) != len(values):
        raise InputError("give each matrix one name, as in A = [1 -1; -1 1]")
    if names:
        return from_record(_without_repeats(list(zip(names, values, strict=True))))
    return from_lists(values[0] if len(values) == 1 else values)
