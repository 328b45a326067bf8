"""Games saved by Excel, numpy and MATLAB. Each library is imported only for its own files."""

import datetime
import math
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BytesIO
from typing import Any

from verify.errors import InputError, excerpt
from verify.games.readers import Contents, grid, nested
from verify.games.readers.cells import is_payoff
from verify.games.readers.grid import Row
from verify.games.tables import MAX_PAYOFFS, require_size

MAX_UNPACKED_BYTES = 200_000_000


@contextmanager
def _reading(what: str) -> Iterator[None]:
    """These libraries document no exception for a damaged file, and raise many kinds."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"it cannot be read as {what}: {excerpt(error, 100)}") from None


def _archive(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
    return archive


def _array(data: bytes) -> Any:
    from numpy.lib import format

    stream = BytesIO(data)
    header = format.read_array_header_1_0 if format.read_magic(stream) == (1, 0) else format.read_array_header_2_0
    shape, _, dtype = header(stream)
    require_size(shape)
    if math.prod(shape) * dtype.itemsize > len(data):
        raise InputError("it holds less than its header announces")
    return format.read_array(BytesIO(data), allow_pickle=False)


def read_npy(data: bytes) -> Contents:
    with _reading("a numpy array"):
        array = _array(data)
    return nested.from_lists(array)


def read_npz(data: bytes) -> Contents:
    with _reading("a numpy archive"), _archive(data) as archive:
        arrays = {name.removesuffix(".npy"): _array(archive.read(name)) for name in archive.namelist()}
    unnamed = {"arr_0": "A", "arr_1": "B"} if len(arrays) == 2 else {}
    return nested.from_record({unnamed.get(name, name): array for name, array in arrays.items()})


def read_mat(data: bytes) -> Contents:
    from scipy.io import loadmat, whosmat

    with _reading("a MATLAB file of version 7 or earlier"):
        require_size([sum(math.prod(shape) for _, shape, _ in whosmat(BytesIO(data)))])
        variables = {name: value for name, value in loadmat(BytesIO(data)).items() if not name.startswith("__")}
    dense = {name: value.toarray() if hasattr(value, "toarray") else value for name, value in variables.items()}
    # MATLAB keeps a scalar as a 1x1 matrix.
    return nested.from_record({name: value for name, value in dense.items() if value.size > 1})


def read_xlsx(data: bytes) -> Contents:
    """One sheet with payoffs, or two whose names say whose they are."""
    from openpyxl import load_workbook

    with (
        _reading("an Excel workbook"),
        _archive(data),
        closing(load_workbook(BytesIO(data), read_only=True, data_only=True)) as values,
        closing(load_workbook(BytesIO(data), read_only=True)) as formulas,
    ):
        sheets = {sheet.title: list(_sheet_rows(sheet, formulas[sheet.title])) for sheet in values.worksheets}
    filled = {name: rows for name, rows in sheets.items() if any(is_payoff(cell) for row in rows for cell in row.cells)}
    if len(filled) < 2:
        return grid.read(next(iter(filled.values()), []))
    owners = {grid.owner(name): rows for name, rows in filled.items()}
    if len(filled) > 2 or owners.keys() != {0, 1}:
        raise InputError(f"the sheets {excerpt(', '.join(filled))} all hold numbers; keep one, or two named A and B")
    return grid.read_together(owners[0], owners[1])


def _sheet_rows(values: Any, formulas: Any) -> Iterator[Row]:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # the stated ones may be wrong, and would then hide cells
    seen = width = 0
    for line, rows in enumerate(zip(values.values, formulas.values, strict=True), 1):
        width = max(width, len(rows[0]))
        seen += (width if rows[0] else 0) + 1
        if seen > 2 * MAX_PAYOFFS:
            raise InputError(f"a sheet may span at most {2 * MAX_PAYOFFS:,} cells")
        beside_numbers = any(isinstance(value, int | float) for value in rows[0])
        cells = []
        for column, (value, formula) in enumerate(zip(*rows, strict=True), 1):
            if value is None and formula is not None:
                raise InputError(f"line {line}, column {column}: a formula has no saved value; open and save the file")
            if isinstance(value, datetime.date) and beside_numbers:
                raise InputError(f"line {line}, column {column} is a date; type a fraction as =1/2 or as '1/2")
            cells.append("" if value is None else str(value).strip())
        yield Row(line, cells + [""] * (width - len(cells)) if cells else [])
