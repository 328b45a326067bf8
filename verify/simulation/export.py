"""Writes results as NPZ and CSV."""

import csv
import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from verify import paths
from verify.errors import InputError
from verify.results import Result

FORMAT = 1
SUFFIXES = (".npz", ".csv")
ROWS_AT_ONCE = 10_000


def check_format(path: str | Path) -> None:
    """Ask before a long run, so that a slip does not lose it."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} must end in {' or '.join(SUFFIXES)}")


def files_among(*sources: Any) -> tuple[Path, ...]:
    """The files that a run reads, by names that still hold after a change of directory."""
    named = [source for source in sources if isinstance(source, str | os.PathLike)]
    return tuple(Path(path).absolute() for path in map(os.path.expanduser, named) if os.path.isfile(path))


def as_json(result: Result) -> str:
    return json.dumps(result.to_json())


def save(
    path: str | Path, table: Mapping[str, np.ndarray], arrays: Callable[[], Mapping[str, Any]], inputs: Iterable[Path]
) -> None:
    """Write the table's columns to a .csv file, or the arrays to a .npz file, but never over one of the inputs."""
    paths.check_paths(inputs, [path])
    check_format(path)
    if Path(path).suffix.lower() == ".npz":
        with paths.writing(path) as archive:
            np.savez(archive, format=FORMAT, **arrays())
        return
    with paths.writing(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(table)
        for first in range(0, len(next(iter(table.values()))), ROWS_AT_ONCE):
            columns = [rows[first : first + ROWS_AT_ONCE].tolist() for rows in table.values()]
            writer.writerows(zip(*columns, strict=True))
