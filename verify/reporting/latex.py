"""Text as LaTeX text, and LaTeX as PDF."""

import os
import re
import shutil
import subprocess
import tempfile
import unicodedata
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from verify.errors import InputError, option

INSTALL = "on Debian or Ubuntu, apt install latexmk texlive-latex-recommended lmodern; elsewhere, TeX Live or MiKTeX"
#: A longer word may break anywhere.
LONG_WORD = 24

_WORDS = {
    **{"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "<": "textless", ">": "textgreater"},
    **{"|": "textbar", '"': "textquotedbl", "`": "textasciigrave", "…": "dots", "•": "textbullet", "€": "texteuro"},
}
_MATHEMATICS = {
    **{"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "−": "-", "∞": r"\infty", "∈": r"\in", "→": r"\to"},
    **{"⇒": r"\Rightarrow", "∑": r"\sum", "√": r"\surd", "∂": r"\partial", "ϵ": r"\epsilon", "ε": r"\varepsilon"},
    **{"λ": r"\lambda", "Λ": r"\Lambda", "ς": r"\varsigma"},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", (rf"\mathrm{{{letter}}}" for letter in "ABEZHIKMNOPTXo"), strict=True)),
    **{chr(0x2080 + digit): f"_{digit}" for digit in range(10)},
}
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328"
_ACCENTS = dict(zip(_MARKS, "`'^~=u.\"rHvdck", strict=True))
#: What LaTeX reads directly from UTF-8 in the font encoding T1: most of the Latin letters, and common punctuation.
_NATIVE = {*map(chr, range(0xA1, 0x17F)), *"ȘșȚț–—‘’‚“”„"} - set("ĦħĸĿŀŉŦŧ\xad")


@cache
def _character(char: str) -> str:
    if char in "#$%&_{}":
        return "\\" + char
    if char in _WORDS:
        return rf"\{_WORDS[char]}{{}}"
    if char in "[]*":
        return f"{{{char}}}"  # a command before it would take it for an option
    if " " <= char <= "~" or char in _NATIVE:
        return char
    if char in _MATHEMATICS:
        return rf"\ensuremath{{{_MATHEMATICS[char]}}}"
    if "Α" <= char <= "Ω" and char.isalpha() or "α" <= char <= "ω":
        name = unicodedata.name(char).split()[-1]
        return rf"\ensuremath{{\{name.title() if char.isupper() else name.lower()}}}"
    base, *marks = list(unicodedata.normalize("NFD", char))
    if marks and base.isascii() and base.isalpha() and set(marks) <= _ACCENTS.keys():
        for mark in marks:
            base = f"\\{_ACCENTS[mark]}{{{base}}}"
        return base
    return f"{{[U+{ord(char):04X}]}}\\allowbreak{{}}"


def escaped(text: str) -> str:
    """Any text, as itself. A character that the standard fonts lack appears as its code point."""

    def word(letters: str) -> str:
        # An empty group stops -- and ,, and '' from becoming other characters.
        parts = [
            _character(a) + "{}" * (a == b and a in "-,'") for a, b in zip(letters, letters[1:] + " ", strict=False)
        ]
        if len(letters) <= LONG_WORD:
            return "".join(parts)
        return "".join(part + "\\allowbreak%\n" * (k % 4 == 3) + "{}" * (k % 4 == 3) for k, part in enumerate(parts))

    words = re.split(r"[\s\x00-\x1f]+", unicodedata.normalize("NFC", text))
    # TeX reads a line of limited length.
    return "".join(("\n" if k % 16 == 0 else " ") * bool(k) + word(letters) for k, letters in enumerate(words))


def require_latexmk() -> None:
    if not (shutil.which("latexmk") and shutil.which("pdflatex")):
        raise _lacking("latexmk and pdflatex")


def _compile(source: Path) -> bytes:
    # With a fixed date, and the preamble's empty trailer, the same source gives the same bytes.
    environment = os.environ | {"SOURCE_DATE_EPOCH": "0", "FORCE_SOURCE_DATE": "1"}
    command = [
        "latexmk",
        "-norc",
        "-pdf",
        "-no-shell-escape",
        "-interaction=nonstopmode",
        "-halt-on-error",
        source.name,
    ]
    run = subprocess.run(
        command, cwd=source.parent, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    log = (run.stdout + run.stderr).decode(errors="replace")
    if missing := run.returncode and re.search(r"File `(\S+\.(sty|cls|def))' not found", log):
        raise _lacking(f"the LaTeX file {missing[1]}")
    if run.returncode:
        raise RuntimeError(f"latexmk failed on {source.name}:\n{log[-2000:]}")
    return source.with_suffix(".pdf").read_bytes()


def compiled(files: Mapping[str, bytes], stems: Iterable[str], workers: int) -> dict[str, bytes]:
    """The PDF of each named document among the files. What TeX leaves behind stays out of the report's folder."""
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(workers) as pool:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        runs = {f"{stem}.pdf": pool.submit(_compile, Path(folder, f"{stem}.tex")) for stem in stems}
        try:
            return {name: run.result() for name, run in runs.items()}
        finally:
            pool.shutdown(cancel_futures=True)


def _lacking(what: str) -> InputError:
    return InputError(f"{option('format', 'pdf')} needs {what}: {INSTALL}. {option('format', 'latex')} needs neither")
