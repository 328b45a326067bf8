"""Writing a figure to the file that a user named."""

from pathlib import Path

from matplotlib.figure import Figure

from verify.errors import InputError, excerpt


def check_path(path: str | Path) -> None:
    """Cheap enough to call before a long computation."""
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"a plot needs a .png, .svg or .pdf file, not {excerpt(path, 200)}")
    if not Path(path).parent.is_dir():
        raise InputError(f"cannot write {excerpt(path, 200)}: its directory does not exist")


def saved(figure: Figure, path: str | Path | None) -> Figure:
    if path is not None:
        check_path(path)
        try:
            figure.savefig(path, dpi=130)
        except OSError as error:
            raise InputError(f"cannot write {excerpt(path, 200)}: {error.strerror}") from error
    return figure
