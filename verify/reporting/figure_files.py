"""Writing a figure to the file that a user named."""

import io
import re
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from verify import paths
from verify.errors import InputError, excerpt

#: Per format, the metadata that would differ from one run to the next.
_UNDATED: dict[str, dict[str, Any]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


def check_format(path: str | Path) -> None:
    """Cheap enough to call before a long computation."""
    if Path(path).suffix.lower() not in _UNDATED:
        raise InputError(f"a plot needs a .png, .svg or .pdf file, not {excerpt(path, 200)}")


def figure_bytes(figure: Figure, suffix: str) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "gameproof"}):
        figure.savefig(buffer, format=suffix[1:], dpi=130, metadata=_UNDATED[suffix])
    return buffer.getvalue()


def saved(figure: Figure, path: str | Path | None) -> Figure:
    """The figure, written to the path if there is one. The same figure gives the same bytes."""
    # Jupyter shows a figure that pyplot did not make only if it can draw itself.
    vars(figure)["_repr_png_"] = partial(figure_bytes, figure, ".png")
    if path is not None:
        check_format(path)
        paths.write(path, figure_bytes(figure, Path(path).suffix.lower()))
    return figure


def without_files(caption: str, game_title: str) -> str:
    """A caption for a figure, in which no game or rule is called by the name of its file."""
    if isinstance(game_title, paths.FileName):
        shorter = caption.removesuffix(f": {game_title}")
        caption = shorter if shorter != caption else caption.replace(game_title, "Game", 1)
    return re.sub(r"(?i): [^:]*\.toml\b", ": own rule", caption)
