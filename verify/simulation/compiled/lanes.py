"""A small language for vector code: a value holds one float per particle, and arithmetic on it emits LLVM.

A compiler vectorises a loop only when it can prove that safe, and never around exp. Written this way every
operation is a vector instruction, and one definition yields straight-line code for small games and loops for large.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from llvmlite import ir

DOUBLE, INTEGER = ir.DoubleType(), ir.IntType(64)
#: A Python int, or an Index known only when the compiled code runs.
Position = Any


def _binary(instruction: str, swap: bool = False, **options: Any) -> Callable[[Any, Any], Any]:
    def emit(self: Any, other: Any) -> Any:
        operands = (self.ir, self.like(other).ir)
        result = getattr(self.code.builder, instruction)(*operands[:: -1 if swap else 1], **options)
        return type(self)(self.code, result)

    return emit


@dataclass(frozen=True, eq=False)
class SharedInteger:
    """One integer, the same for every lane."""

    code: FunctionWriter
    ir: Any

    def like(self, other: Position) -> SharedInteger:
        return other if isinstance(other, SharedInteger) else SharedInteger(self.code, INTEGER(other))

    __add__ = __radd__ = _binary("add", flags=["nsw"])
    __mul__ = __rmul__ = _binary("mul", flags=["nsw"])
    __sub__, __rsub__ = _binary("sub", flags=["nsw"]), _binary("sub", swap=True, flags=["nsw"])
    __floordiv__, __mod__ = _binary("udiv"), _binary("urem")

    def test(self, relation: str, other: Position) -> Mask:
        return Mask(self.code, self.code.builder.icmp_signed(relation, self.ir, self.like(other).ir))

    def at_most(self, other: Position) -> SharedInteger:
        return self.test("<", other).choose(self, other)


@dataclass(frozen=True, eq=False)
class Mask:
    """A truth value per lane, or one for all lanes. A comparison with NaN is false."""

    code: FunctionWriter
    ir: Any

    def like(self, other: Mask) -> Mask:
        return other

    __and__, __or__ = _binary("and_"), _binary("or_")

    def __invert__(self) -> Mask:
        ones = ir.Constant(self.ir.type, [1] * self.code.width if isinstance(self.ir.type, ir.VectorType) else 1)
        return Mask(self.code, self.code.builder.xor(self.ir, ones))

    def all(self) -> Mask:
        bits = self.code.builder.bitcast(self.ir, ir.IntType(self.code.width))
        return Mask(self.code, self.code.builder.icmp_signed("==", bits, bits.type(-1)))

    def choose(self, yes: Any, no: Any) -> Any:
        first = yes if isinstance(yes, SharedInteger) else self.code.lanes(yes)
        return type(first)(self.code, self.code.builder.select(self.ir, first.ir, first.like(no).ir))


@dataclass(frozen=True, eq=False)
class Lanes:
    """One float per particle. A product and a sum may fuse; nothing is reordered."""

    code: FunctionWriter
    ir: Any

    def like(self, other: Lanes | float) -> Lanes:
        return self.code.lanes(other)

    __add__ = __radd__ = _binary("fadd", flags=["contract"])
    __mul__ = __rmul__ = _binary("fmul", flags=["contract"])
    __sub__, __rsub__ = _binary("fsub", flags=["contract"]), _binary("fsub", swap=True, flags=["contract"])
    __truediv__, __rtruediv__ = _binary("fdiv"), _binary("fdiv", swap=True)

    def __neg__(self) -> Lanes:
        return Lanes(self.code, self.code.builder.fneg(self.ir, flags=["contract"]))

    def __abs__(self) -> Lanes:
        return self._intrinsic("fabs")

    def floor(self) -> Lanes:
        return self._intrinsic("floor")

    def equals(self, other: Lanes | float) -> Mask:
        return self._compare("==", other)

    def sqrt(self) -> Lanes:
        return self._intrinsic("sqrt")

    def __lt__(self, other: Lanes | float) -> Mask:
        return self._compare("<", other)

    def __le__(self, other: Lanes | float) -> Mask:
        return self._compare("<=", other)

    def __gt__(self, other: Lanes | float) -> Mask:
        return self._compare(">", other)

    def __ge__(self, other: Lanes | float) -> Mask:
        return self._compare(">=", other)

    def at_least(self, other: Lanes | float) -> Lanes:
        return (self > other).choose(self, other)

    def at_most(self, other: Lanes | float) -> Lanes:
        return (self < other).choose(self, other)

    def bits(self, *operations: tuple[str, int]) -> Lanes:
        """Apply integer instructions, each with a constant, to the bit pattern."""
        builder, whole = self.code.builder, ir.VectorType(INTEGER, self.code.width)
        pattern = builder.bitcast(self.ir, whole)
        for instruction, constant in operations:
            pattern = getattr(builder, instruction)(pattern, ir.Constant(whole, [constant] * self.code.width))
        return Lanes(self.code, builder.bitcast(pattern, self.ir.type))

    def _compare(self, relation: str, other: Lanes | float) -> Mask:
        return Mask(self.code, self.code.builder.fcmp_ordered(relation, self.ir, self.like(other).ir))

    def _intrinsic(self, name: str) -> Lanes:
        builder, signature = self.code.builder, ir.FunctionType(self.ir.type, [self.ir.type])
        function = builder.module.declare_intrinsic(f"llvm.{name}.v{self.code.width}f64", fnty=signature)
        return Lanes(self.code, builder.call(function, [self.ir]))


class Cell:
    """A variable, which keeps its value across the turns of a loop and the end of a branch."""

    def __init__(self, first: Lanes | SharedInteger) -> None:
        self._like = first
        with first.code.builder.goto_entry_block():
            self._slot = first.code.builder.alloca(first.ir.type)
        self.value = first

    @property
    def value(self) -> Any:
        return type(self._like)(self._like.code, self._like.code.builder.load(self._slot))

    @value.setter
    def value(self, new: Any) -> None:
        self._like.code.builder.store(self._like.like(new).ir, self._slot)


@dataclass(frozen=True)
class Memory:
    """An array of plain numbers. Reading a float gives it to every lane."""

    code: FunctionWriter
    pointer: Any

    def address(self, at: Position) -> Any:
        return self.code.builder.gep(self.pointer, [self.code.index(at).ir], inbounds=True)

    def after(self, at: Position) -> Memory:
        return Memory(self.code, self.address(at))

    def __getitem__(self, at: Position) -> Any:
        return self.code.wrap(self.code.builder.load(self.address(at)))

    def copy(self, at: Position, source: Memory, origin: Position) -> None:
        self.code.builder.store(self.code.builder.load(source.address(origin)), self.address(at))


@dataclass(frozen=True)
class Rows:
    """An array of Lanes."""

    memory: Memory

    def _address(self, at: Position) -> Any:
        code = self.memory.code
        return code.builder.bitcast(self.memory.address(at * code.width), code.vector.as_pointer())

    def after(self, at: Position) -> Rows:
        return Rows(self.memory.after(at * self.memory.code.width))

    def __getitem__(self, at: Position) -> Lanes:
        return Lanes(self.memory.code, self.memory.code.builder.load(self._address(at), align=8))

    def __setitem__(self, at: Position, value: Lanes | float) -> None:
        self.memory.code.builder.store(self.memory.code.lanes(value).ir, self._address(at), align=8)


@dataclass(frozen=True)
class Matrix:
    """A view of Rows or Memory in two dimensions."""

    entries: Any
    down: Position
    across: Position = 1

    def __call__(self, i: Position, j: Position) -> Lanes:
        return self.entries[i * self.down + j * self.across]

    def __setitem__(self, at: tuple[Position, Position], value: Lanes | float) -> None:
        self.entries[at[0] * self.down + at[1] * self.across] = value

    @property
    def T(self) -> Matrix:
        return Matrix(self.entries, self.across, self.down)

    def corner(self, i: Position, j: Position) -> Matrix:
        return Matrix(self.entries.after(i * self.down + j * self.across), self.down, self.across)

    def mirrored(self, columns: int) -> Matrix:
        """The columns in reverse order."""
        return Matrix(self.corner(0, columns - 1).entries, self.down, -self.across)


class Tile(NamedTuple):
    start: Position
    size: int

    @property
    def positions(self) -> list[Position]:
        return [self.start + k for k in range(self.size)]


class FunctionWriter:
    """The function being written. `unrolled` spells out every loop of known length and keeps arrays in registers."""

    def __init__(self, builder: Any, width: int, unrolled: bool, scratch: Any) -> None:
        self.builder, self.width, self.unrolled = builder, width, unrolled
        #: Of a matrix. Its running sums and a row of factors fit the 16 vector registers of AVX2, of 4 lanes each.
        self.tile_size = 3 if width == 4 else 2
        self.vector = ir.VectorType(DOUBLE, width)
        # Only an over-aligned variable makes LLVM align the stack. Otherwise spilled vectors straddle cache lines.
        with builder.goto_entry_block():
            anchor = builder.alloca(INTEGER)
            anchor.align = 64
            builder.asm(ir.FunctionType(ir.VoidType(), [anchor.type]), "", "r", [anchor], side_effect=True)
        self._scratch = Rows(Memory(self, scratch))
        self.scratch_rows = 0
        #: (rows, how many) that start at 0 and last from one call of the loop to the next.
        self.carried: list[tuple[Rows, int]] = []

    def lanes(self, value: Lanes | float) -> Lanes:
        return value if isinstance(value, Lanes) else Lanes(self, ir.Constant(self.vector, [float(value)] * self.width))

    def index(self, value: Position) -> SharedInteger:
        return value if isinstance(value, SharedInteger) else SharedInteger(self, INTEGER(value))

    def wrap(self, scalar: Any) -> Any:
        """An LLVM integer as an Index, or an LLVM float in every lane."""
        if scalar.type == INTEGER:
            return SharedInteger(self, scalar)
        single = self.builder.insert_element(ir.Constant(self.vector, ir.Undefined), scalar, INTEGER(0))
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), self.width), None)
        return Lanes(self, self.builder.shuffle_vector(single, single, zeros))

    def spread(self, value: SharedInteger) -> Lanes:
        return self.wrap(self.builder.sitofp(value.ir, DOUBLE))

    def cell(self, first: Lanes | float = 0) -> Cell:
        return Cell(self.lanes(first))

    def scratch(self, count: int) -> Rows:
        """Rows in memory, which may be indexed by lane."""
        self.scratch_rows += count
        return self._scratch.after(self.scratch_rows - count)

    def rows(self, count: int) -> Rows:
        if not self.unrolled:
            return self.scratch(count)
        with self.builder.goto_entry_block():
            slot = self.builder.alloca(ir.ArrayType(self.vector, max(count, 1)))
            return Rows(Memory(self, self.builder.bitcast(slot, DOUBLE.as_pointer())))

    def carry(self, count: int) -> Rows:
        self.carried.append((self.rows(count), count))
        return self.carried[-1][0]

    def matrix(self, rows: int, columns: int) -> Matrix:
        return Matrix(self.rows(rows * columns), columns)

    def vector_of(self, count: int, entry: Callable[[Position], Lanes | float], into: Rows | None = None) -> Rows:
        rows = into or self.rows(count)
        for j in self.loop(count):
            rows[j] = entry(j)
        return rows

    def fill(self, into: Matrix, rows: int, columns: int, entry: Callable[[Position, Position], Any]) -> Matrix:
        for i in self.loop(rows):
            for j in self.loop(columns):
                into[i, j] = entry(i, j)
        return into

    def loop(self, stop: Position, start: Position = 0, step: int = 1) -> Iterable[Position]:
        known = isinstance(start, int) and isinstance(stop, int)
        if known and (self.unrolled or stop - start <= step):
            return range(start, stop, step)
        return self.rolled(stop, start, step)

    def rolled(self, stop: Position, start: Position = 0, step: int = 1) -> Iterator[SharedInteger]:
        """A loop in the compiled code: Python runs its body once, to emit it."""
        builder, first = self.builder, self.index(start)
        before, body, end = builder.block, builder.append_basic_block(), builder.append_basic_block()
        builder.cbranch(first.test("<", stop).ir, body, end)
        builder.position_at_end(body)
        at = SharedInteger(self, builder.phi(INTEGER))
        at.ir.add_incoming(first.ir, before)
        yield at
        following = at + step
        at.ir.add_incoming(following.ir, builder.block)
        builder.cbranch(following.test("<", stop).ir, body, end)
        builder.position_at_end(end)

    def each(self, table: Sequence[Sequence[int]], spelt_out: bool) -> Iterator[Sequence[Position]]:
        """The rows of a table of integers. Unless they are `spelt_out`, one body serves them all."""
        if spelt_out:
            yield from table
            return
        entries, columns = self.integers([entry for row in table for entry in row]), len(table[0])
        for row in self.rolled(len(table)):
            yield [entries[row * columns + column] for column in range(columns)]

    def integers(self, values: list[int]) -> Memory:
        module, kind = self.builder.module, ir.ArrayType(INTEGER, len(values))
        table = ir.GlobalVariable(module, kind, module.get_unique_name("integers"))
        table.initializer, table.global_constant, table.linkage = ir.Constant(kind, values), True, "private"
        return Memory(self, self.builder.bitcast(table, INTEGER.as_pointer()))

    def tiles(self, count: int, size: int) -> Iterator[Tile]:
        """0 to count in tiles. A short one comes first, so that all after any tile are whole."""
        if count % size:
            yield Tile(0, count % size)
        for start in self.loop(count, count % size, size):
            yield Tile(start, size)

    def fold(self, count: Position, term: Callable[[Position], Lanes], join: Callable[[Lanes, Lanes], Lanes]) -> Lanes:
        """Join count >= 1 terms. Long runs use four running values, so that the steps need not wait for each other."""
        if isinstance(count, SharedInteger):
            total = Cell(term(0))
            for j in self.rolled(count, 1):
                total.value = join(total.value, term(j))
            return total.value
        if self.unrolled or count < 12:
            return reduce(join, map(term, range(count)))
        head = 4 + count % 4
        running = [Cell(reduce(join, map(term, range(k, head, 4)))) for k in range(4)]
        for start in self.loop(count, head, 4):
            for k, cell in enumerate(running):
                cell.value = join(cell.value, term(start + k))
        a, b, c, d = (cell.value for cell in running)
        return join(join(a, b), join(c, d))

    def sum(self, count: int, term: Callable[[Position], Lanes]) -> Lanes:
        return self.fold(count, term, Lanes.__add__) if count else self.lanes(0)

    def dot(self, count: int, M: Callable[[Position, Position], Lanes], i: Position, x: Rows) -> Lanes:
        """Row i of M times x."""
        return self.sum(count, lambda j: M(i, j) * x[j])

    def when(self, condition: Mask, rare: bool = True) -> Any:
        """A context for code that runs under a condition common to all lanes."""
        return self.builder.if_then(condition.ir, likely=False if rare else None)

    @contextmanager
    def repeat(self) -> Iterator[Callable[[Mask], None]]:
        """An endless loop, and the function that leaves it under a condition common to all lanes."""
        builder = self.builder
        top, end = builder.append_basic_block(), builder.append_basic_block()

        def leave(condition: Mask) -> None:
            rest = builder.append_basic_block()
            builder.cbranch(condition.ir, end, rest)
            builder.position_at_end(rest)

        builder.branch(top)
        builder.position_at_end(top)
        yield leave
        builder.branch(top)
        builder.position_at_end(end)
