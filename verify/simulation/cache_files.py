"""numba's cache on disk, with checksums: numba itself would run damaged machine code, or fail on every later run.

A damaged entry counts as missing, so it is compiled again and replaced.
"""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

CHECKSUM_BYTES = 32


class _CheckedFiles(IndexDataCacheFile):
    def _dump(self, value: Any) -> bytes:
        data = super()._dump(value)
        return data + hashlib.sha256(data).digest()  # pickle ignores what follows its own end

    def _load_data(self, name: str) -> Any:
        stored = Path(self._data_path(name)).read_bytes()
        data, checksum = stored[:-CHECKSUM_BYTES], stored[-CHECKSUM_BYTES:]
        return pickle.loads(data) if hashlib.sha256(data).digest() == checksum else None

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:  # a damaged pickle may raise anything
            return {}

    def save(self, key: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs the next run a compilation, and this one nothing
            super().save(key, data)


class CheckedCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)
