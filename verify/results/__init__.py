"""What every command returns: a frozen record that shows itself as JSON, as text and in a notebook."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

from verify.results import notebook, terminal
from verify.results.blocks import Block, Fields, Inline, Section, Value, joined, say
from verify.results.values import Formula as Formula
from verify.results.values import Typeset as Typeset
from verify.results.values import aligned as aligned
from verify.results.values import as_latex as as_latex
from verify.results.values import as_text as as_text

#: Field metadata: `field(metadata=PRIVATE)` stays out of the JSON.
PRIVATE = {"json": False}

Item = TypeVar("Item")
Line = list[str | Formula | Typeset]


@dataclasses.dataclass(frozen=True)
class Lines:
    """A value of a summary row that mixes text and mathematics."""

    lines: Sequence[Line]


#: (what, done, total)
Progress = Callable[[str, int, int], None]


class Notice(str):
    """A report of progress that is to stay in view while the work goes on."""


class Summary(NamedTuple):
    """Shorthand for a section of labelled values: text, a number, a vector or matrix, a Formula, or Lines."""

    title: str
    rows: Sequence[tuple[str, Any]]
    notes: tuple[str, ...] = ()

    def section(self) -> Section:
        fields = Fields([([label], _inline(value)) for label, value in self.rows])
        return Section([self.title], [fields, *map(say, self.notes)])

    def text(self) -> str:
        return terminal.rendered([self.section()])


def _inline(value: Any) -> list[Inline]:
    if isinstance(value, Lines):
        return joined(([Value(part) for part in line] for line in value.lines), "\n")
    return [Value(value)]


class Result:
    """Base of the frozen dataclasses that commands return."""

    def __init_subclass__(cls) -> None:
        # `dataclass` adds its own repr, a dump of every field, unless the class itself has one.
        cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    def summary(self) -> Summary:
        raise NotImplementedError

    def summaries(self) -> list[Summary]:
        return [self.summary()]

    def blocks(self) -> list[Block]:
        """What a terminal shows."""
        return [summary.section() for summary in self.summaries()]

    def explanation(self) -> list[Block]:
        """What a notebook shows."""
        return self.blocks()

    @property
    def exit_status(self) -> int:
        return 0

    def to_json(self) -> Any:
        """The fields as plain data: an exact number is a string and a float is a number."""
        return _record(self)

    def __str__(self) -> str:
        return terminal.rendered(self.blocks())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return notebook.rendered(self.explanation())


@dataclasses.dataclass(frozen=True)
class Results(Result, Sequence[Item]):
    """A result that is a list, in Python and in JSON."""

    items: tuple[Item, ...]

    def __getitem__(self, position: Any) -> Any:
        return self.items[position]

    def __len__(self) -> int:
        return len(self.items)

    def to_json(self) -> Any:
        return plain(self.items)


def plain(value: Any) -> Any:
    """A value as JSON data."""
    if isinstance(value, Result):
        return value.to_json()
    if dataclasses.is_dataclass(value):
        return _record(value)
    if isinstance(value, Mapping):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, Fraction):  # Python refuses to print a very long int, but not a Decimal
        return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}".removesuffix("/1")
    return value if value is None or isinstance(value, bool | int | float) else str(value)


def _record(value: Any) -> dict[str, Any]:
    fields = [field for field in dataclasses.fields(value) if field.metadata.get("json", True)]
    return {field.name: plain(getattr(value, field.name)) for field in fields}
