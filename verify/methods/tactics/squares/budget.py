"""A limit on the work of one search. It counts operations and not time, so that answers repeat."""

from verify.algebra import effort

#: In units that each take about a microsecond on the machine of docs/benchmarks.md.
DEFAULT = 3_000_000


class Spent(Exception):
    """The budget is used up."""


class SquaresBudget:
    def __init__(self, units: float = DEFAULT) -> None:
        self.left = units * effort.scale()

    def spend(self, units: float) -> None:
        self.left -= units
        if self.left < 0:
            raise Spent
        effort.spend(units)
