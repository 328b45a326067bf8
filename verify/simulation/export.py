"""Writes results as NPZ and CSV."""

import csv
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from verify.errors import InputError
from verify.results import Result

FORMAT = 1
SUFFIXES = (".npz", ".csv")
ROWS_AT_ONCE = 10_000


def target(path: str | Path) -> Path:
    """A path that can be written. Ask before a long run, so that a slip does not lose it."""
    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} must end in {' or '.join(SUFFIXES)}")
    if os.path.isdir(path) or not os.path.isdir(path.parent) or not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: it must be a file in a writable directory")
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file that takes the place of `path` once it is complete."""
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def as_json(result: Result) -> str:
    return json.dumps(result.to_json())


def save(path: str | Path, table: Mapping[str, np.ndarray], arrays: Callable[[], Mapping[str, Any]]) -> None:
    """Write the table's columns to a .csv file, or the arrays to a .npz file."""
    with replacing(target(path)) as partial:
        if partial.suffix.lower() == ".npz":
            with partial.open("wb") as archive:
                np.savez(archive, format=FORMAT, **arrays())
            return
        with partial.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(table)
            for first in range(0, len(next(iter(table.values()))), ROWS_AT_ONCE):
                writer.writerows(
                    zip(*(rows[first : first + ROWS_AT_ONCE].tolist() for rows in table.values()), strict=True)
                )
