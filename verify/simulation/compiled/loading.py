"""A compiled loop: how it is kept on disk, and how it is called. A damaged file counts as missing."""

import ctypes
import hashlib
import os
import struct
import threading
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from verify import paths
from verify.errors import InputError
from verify.simulation.compiled.arguments import Arguments, LoopPlan

CACHE_LINE, CHECKSUM_BYTES = 64, 32
#: A file holds a checksum, then the rows of scratch and of carry, and then the machine code.
_SIZES = struct.Struct("qq")
_C_TYPES: dict[type, Any] = {int: ctypes.c_int64, float: ctypes.c_double}

_compiling = threading.Lock()


class CompiledLoop(NamedTuple):
    function: Any
    scratch_rows: int
    carry_rows: int
    engine: Any  # owns the machine code

    def __call__(self, arguments: Arguments) -> None:
        """Other threads run meanwhile."""
        self.function(*(value.ctypes.data if isinstance(value, np.ndarray) else value for value in arguments))


def compiled_loop(plan: LoopPlan) -> CompiledLoop:
    """Compiled on first use and read from disk afterwards."""
    with _compiling:
        return _loop(plan)


@lru_cache(maxsize=256)
def _loop(plan: LoopPlan) -> CompiledLoop:
    from verify.simulation.compiled import machine

    key = repr((plan.key, machine.processor(), _generator_digest()))
    file = _folder() / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.loop"
    content = _read(file)
    if content is None:
        from verify.simulation.compiled.loop import source

        text, *sizes = source(plan)
        content = _SIZES.pack(*sizes) + machine.machine_code(text, plan.tunes_loops)
        with suppress(InputError):  # with nowhere to write, the next process compiles again
            paths.write(paths.make_folder(file.parent) / file.name, hashlib.sha256(content).digest() + content)
    address, engine = machine.loaded(content[_SIZES.size :])
    kinds = get_type_hints(Arguments).values()
    signature = ctypes.CFUNCTYPE(None, *(_C_TYPES.get(kind, ctypes.c_void_p) for kind in kinds))
    scratch_rows, carry_rows = _SIZES.unpack_from(content)
    return CompiledLoop(signature(address), scratch_rows, carry_rows, engine)


def _folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("gameproof")) / "loops"


def _read(file: Path) -> bytes | None:
    try:
        stored = file.read_bytes()
    except OSError:
        return None
    checksum, content = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
    return content if hashlib.sha256(content).digest() == checksum else None


def aligned(count: int) -> np.ndarray:
    """Room for floats that starts on a cache line, so that no vector straddles two."""
    room = np.empty(count + CACHE_LINE // 8)
    return room[-room.ctypes.data % CACHE_LINE // 8 :][:count]


@cache
def _generator_digest() -> str:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
