"""Putting a report's files into a folder: all of them or none, and never over a file that someone else wrote."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from verify.errors import InputError, excerpt, option
from verify.paths import Folder, check_paths

#: One for each format, with the checksum and name of each file that it wrote, as `sha256sum` prints them.
MANIFEST = ".gameproof-{}.sha256"


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _listed(manifests: Iterable[Path]) -> set[tuple[str, str]]:
    lines = (line for path in manifests for line in path.read_text("utf-8", errors="replace").splitlines())
    return {(name, checksum) for checksum, _, name in (line.partition("  ") for line in lines)}


def _owned(folder: Path, names: Iterable[str]) -> dict[str, bool]:
    """For each name that is taken, whether the file is one that a report wrote and nobody has changed."""
    listed = _listed(folder.glob(MANIFEST.format("*")))
    taken = [folder / name for name in names if os.path.lexists(folder / name)]
    return {
        path.name: path.is_file() and not path.is_symlink() and (path.name, _checksum(path.read_bytes())) in listed
        for path in taken
    }


def _pattern(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, names))


def earlier_report(path: Any, format: str, names: str) -> Folder:
    """For `check_paths`: the folder, with those files of an earlier report in this format that match `names`."""
    manifest, listed = MANIFEST.format(format), set()
    with suppress(OSError, ValueError):  # the check itself says what is wrong with the folder
        listed = _listed(Path(path).expanduser().glob(manifest))
    return Folder(path, _pattern([manifest, *(name for name, _ in listed if re.fullmatch(names, name))]))


def publish(folder: Path, files: Mapping[str, bytes], format: str, reads: Iterable[Any] = ()) -> None:
    try:
        owned = _owned(folder, files)
        foreign = [name for name, ours in owned.items() if not ours]
        for name in foreign:
            if not (folder / name).is_file() or (folder / name).read_bytes() != files[name]:
                raise InputError(
                    f"{excerpt(folder / name, 200)} was not written by a report, or was changed since; "
                    f"move it, or choose another {option('out')}"
                )
        new = {name: data for name, data in files.items() if name not in foreign}
        manifest = MANIFEST.format(format)
        checksums = dict(sorted(_listed(folder.glob(manifest)))) | {name: _checksum(data) for name, data in new.items()}
        new[manifest] = "".join(f"{checksums[name]}  {name}\n" for name in sorted(checksums)).encode()
        check_paths(reads, folders=[Folder(folder, _pattern(new))])
        folder.mkdir(parents=True, exist_ok=True)
        _swap_in(folder, new)
    except OSError as error:
        raise InputError(f"cannot write a report to {excerpt(folder, 200)}: {error.strerror}") from None


def _swap_in(folder: Path, files: Mapping[str, bytes]) -> None:
    """Everything is on disk before the first old file moves, and the old files return if anything then fails."""
    with tempfile.TemporaryDirectory(prefix=".staging-", dir=folder) as name:
        new, old = Path(name, "new"), Path(name, "old")
        new.mkdir()
        old.mkdir()
        for file, data in files.items():
            (new / file).write_bytes(data)
        try:
            for file in files:
                if os.path.lexists(folder / file):
                    os.replace(folder / file, old / file)
                os.replace(new / file, folder / file)
        except BaseException:
            for file in files:
                if os.path.lexists(old / file):
                    os.replace(old / file, folder / file)
                elif not (new / file).exists():
                    (folder / file).unlink()
            raise
