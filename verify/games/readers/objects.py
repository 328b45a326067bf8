"""Games held by other libraries, recognised by their attributes so that none of them is imported."""

from collections.abc import Mapping
from typing import Any

from verify.errors import InputError
from verify.games.readers import Contents, grid, nested
from verify.games.readers.cells import is_numeric
from verify.games.tables import is_list


def read(source: Any) -> Contents:
    if isinstance(source, Mapping):
        return nested.from_record(source)
    if hasattr(source, "payoff_matrices"):
        return _nashpy(source)
    if hasattr(source, "to_arrays") and hasattr(source, "players"):
        return Contents(list(source.to_arrays()), source.title)
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _frame(source)
    if not is_list(source) and not hasattr(source, "__array__"):
        raise InputError(f"a game is a name, a file, a matrix or a pair of matrices, not {type(source).__name__}")
    return nested.from_lists(source)


def _nashpy(game: Any) -> Contents:
    A, B = game.payoff_matrices
    # Nashpy negates A in its own type, which turns an unsigned 3 into 253.
    return Contents([A], kind="zero-sum") if getattr(game, "zero_sum", False) else Contents([A, B])


def _frame(frame: Any) -> Contents:
    """A pandas frame. Its index and column names are labels, and so is a first column of text."""
    names = [name for name in frame.columns if isinstance(name, str)]
    if len(names) > 1 and all(map(is_numeric, names)) and list(frame.index) == list(range(len(frame))):
        raise InputError("the frame's column names may be its first row of payoffs; read the file with header=None")
    if names[:1] == ["Unnamed: 0"]:
        frame = frame.set_index(names[0])
    # Column by column, so that each keeps its type and a float32 0.1 stays 0.1.
    columns = [frame.iloc[:, k].to_numpy() for k in range(len(frame.columns))]
    if all(column.dtype.kind in "iuf" for column in columns):
        labels = tuple(map(str, frame.index)), tuple(map(str, frame.columns))
        return Contents([list(zip(*columns, strict=True))], labels=labels)
    return grid.read(
        grid.Row(j, [str(cell).strip() for cell in row]) for j, row in enumerate(zip(*columns, strict=True), 1)
    )
