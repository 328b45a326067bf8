"""The one place that decides whether a command may write where it was told to, and that writes a file safely."""

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import combinations
from pathlib import Path
from typing import IO, Any, NamedTuple

from verify.errors import InputError, excerpt

#: How the name of an unfinished file or folder begins.
DRAFT = ".unfinished-"
STANDARD_INPUT, STANDARD_OUTPUT = 0, 1


class FileName(str):
    """The name of a file, where it stands in for a title."""


class Folder(NamedTuple):
    """A folder for output, made if it is missing. The command may replace the entries whose names match `names`."""

    path: Any
    names: str


def check_paths(reads: Iterable[Any] = (), writes: Iterable[Any] = (), folders: Iterable[Folder] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or that would destroy an input or another output.

    `reads` are arguments as the user gave them: what names no file, such as a matrix or a game's name, is passed over.
    An output of None was not asked for.
    """
    files = [path for path in writes if path is not None]
    asked = [folder for folder in folders if folder.path is not None]
    if not files and not asked:
        return
    for path in files:
        with _refusing(path):
            _check_file(path)
    for folder in asked:
        with _refusing(folder.path):
            _check_folder(folder.path)
    _check_apart(files, asked)
    replaced = list(files)
    for folder in asked:
        with _refusing(folder.path):
            replaced += _entries(folder)
    _check_unread(replaced, reads)


@contextmanager
def writing(path: Any, mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    """An open file that takes the place of `path` only once it is complete. A link stays, and so do permissions."""
    with _refusing(path):
        _check_file(path)
        if _is_stream(path):
            with suppress(BrokenPipeError), open(os.path.expanduser(path), mode, **options) as stream:
                yield stream
            return
        target = _resolved(path)
        draft = target.with_name(DRAFT + os.urandom(8).hex())
        try:
            with open(draft, mode, **options) as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write(path: Any, data: bytes) -> None:
    with writing(path) as file:
        file.write(data)


def make_folder(path: Any) -> Path:
    with _refusing(path):
        folder = Path(os.path.expanduser(path))
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def _shown(path: Any) -> str:
    return excerpt(path, 200)


@contextmanager
def _refusing(path: Any) -> Iterator[None]:
    """The system's refusal as one line."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"cannot write {_shown(path)}: it is not a path")
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {_shown(path)}: {error.strerror or error}") from None


def _resolved(path: Any) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _status(path: Any) -> os.stat_result | None:
    try:
        return os.stat(os.path.expanduser(path))
    except FileNotFoundError:
        return None


def _is_stream(path: Any) -> bool:
    """A device or a pipe, such as /dev/stdout, holds nothing to lose and must never be replaced."""
    status = _status(path)
    return status is not None and not stat.S_ISREG(status.st_mode) and not stat.S_ISDIR(status.st_mode)


def _is_protected(path: Path) -> bool:
    """The mode counts too, since the system lets root write anything."""
    return not path.stat().st_mode & stat.S_IWUSR or not os.access(path, os.W_OK)


def _check_file(path: Any) -> None:
    if _is_stream(path):
        return
    target = _resolved(path)
    if target.is_dir() or os.path.basename(path) in ("", ".", ".."):
        raise InputError(f"cannot write {_shown(path)}: it is a folder, where a file is meant")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {_shown(path)}: its directory does not exist")
    if target.exists() and _is_protected(target):
        raise InputError(f"cannot write {_shown(path)}: it is write-protected")
    _check_room(target.parent, path)


def _check_folder(path: Any) -> None:
    _status(path)  # the system refuses a loop of links, too long a name, and a file among the parents
    given = Path(os.path.expanduser(path)).absolute()
    nearest = next(place for place in (given, *given.parents) if os.path.lexists(place))
    if not nearest.is_dir():
        raise InputError(f"cannot write {_shown(path)}: it must be a writable folder")
    _check_room(nearest, path)


def _check_room(folder: Path, path: Any) -> None:
    if _is_protected(folder):
        raise InputError(f"cannot write {_shown(path)}: the folder {_shown(folder)} is write-protected")
    tempfile.TemporaryFile(dir=folder, prefix=DRAFT).close()  # some file systems refuse only when asked


def _identity(path: Any) -> object:
    """The same for all the names of one file, whether or not it exists yet."""
    status = _status(path)
    return (status.st_dev, status.st_ino) if status else os.path.normcase(_resolved(path))


def _check_apart(files: list[Any], folders: list[Folder]) -> None:
    files = [path for path in files if not _is_stream(path)]
    taken: dict[object, str] = {}
    with suppress(OSError):
        status = os.fstat(STANDARD_OUTPUT)
        taken[status.st_dev, status.st_ino] = "standard output"
    for path in [*files, *(folder.path for folder in folders)]:
        identity = _identity(path)
        if identity in taken:
            raise InputError(f"two outputs would share one name: {taken[identity]} and {_shown(path)}")
        taken[identity] = _shown(path)
    for folder in folders:
        for path in files:
            if _resolved(path) in _resolved(folder.path).parents or _takes(folder, path):
                raise InputError(
                    f"two outputs would share one name: {_shown(path)} and the folder {_shown(folder.path)}"
                )
    for one, other in combinations(folders, 2):
        if _takes(one, other.path) or _takes(other, one.path):
            raise InputError(f"two outputs would share one name: {_shown(one.path)} and {_shown(other.path)}")


def _takes(folder: Folder, path: Any) -> bool:
    """Whether the path is, or lies under, a name that the folder's own files may get."""
    inner, outer = _resolved(path), _resolved(folder.path)
    return outer in inner.parents and bool(re.fullmatch(folder.names, inner.relative_to(outer).parts[0]))


def _entries(folder: Folder) -> list[Path]:
    """The files that are there already and may be replaced."""
    place = Path(os.path.expanduser(folder.path))
    entries = list(place.iterdir()) if place.is_dir() else []
    files = [path for path in entries if re.fullmatch(folder.names, path.name) and path.is_file()]
    for path in files:
        if _is_protected(path):
            raise InputError(f"cannot write {_shown(path)}: it is write-protected")
    return files


def _check_unread(outputs: list[Any], reads: Iterable[Any]) -> None:
    by_identity = {_identity(path): path for path in outputs if not _is_stream(path)}
    for source in reads:
        if not isinstance(source, str | os.PathLike):
            continue
        try:
            status = os.fstat(STANDARD_INPUT) if source == "-" else os.stat(os.path.expanduser(source))
        except (OSError, ValueError):
            continue
        if (output := by_identity.get((status.st_dev, status.st_ino))) is not None:
            raise InputError(f"cannot write {_shown(output)}: it would replace the input {_shown(source)}")
