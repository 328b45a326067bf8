"""Games in text. The content says which format it is, whatever the file is called."""

import csv
import re
from collections.abc import Iterator

from verify.errors import InputError
from verify.games.readers import Contents, grid, headed, nested, nfg
from verify.games.readers.cells import MISSING, is_numeric, is_payoff
from verify.games.readers.grid import Row

#: The first wins a tie. Markdown has the bar, and LaTeX the ampersand.
DELIMITERS = "\t;,|& "
_SAMPLE_LINES, _SAMPLE_WIDTH = 40, 2000

_COMMENT = re.compile(r"[#%]|//")
_LITERAL = re.compile(r"import |(?:\w{1,40}\s*=\s*)?(?:[\[{]|\(\s*[\[(]|(?:np\.|numpy\.)?(?:array|[Mm]atrix)\()")
_RULE = re.compile(r"(?=.*(--|==))[-=|:+ ]+|\\hline|sep=.")
_FENCE = re.compile(r"^[ \t]*```\w*[ \t]*$", re.MULTILINE)
_HEADING = re.compile(r"(?i)\D*\b(player|game|table|figure|example|matrix)\s*[0-9]+\b\D*|.*[:=]")
# Inside round brackets, what could divide cells is swapped for a private character until the line is split.
_HIDE, _SHOW = str.maketrans(",; ", "\ue000\ue001\ue002"), str.maketrans("\ue000\ue001\ue002", ",; ")


def read(text: str) -> Contents:
    if "\0" in text:
        raise InputError("this is not UTF-8 text; save it as CSV UTF-8, .xlsx or .npy")
    text = _FENCE.sub("", re.sub(r"\r\n?", "\n", text))
    lines = list(enumerate(text.split("\n"), 1))
    filled = [line.strip() for _, line in lines if line.strip() and not _is_comment(line)]
    first = filled[0] if filled else ""
    if first.startswith("EFG "):
        raise InputError("this is a game in extensive form; export it from Gambit as .nfg")
    if re.match(r"NFG(\s+[0-9]|$)", first):
        return nfg.read(text)
    beginning = " ".join(filled[:2])
    if re.match(r'\{\s*["}]', beginning):
        return nested.read_json(text)
    if _LITERAL.match(beginning):
        return nested.read_literal(text)
    below_titles = next((line for line in filled if headed.OPENING.match(line) or not headed.is_text(line)), "")
    if headed.OPENING.match(below_titles):
        return headed.read(["" if _is_comment(line) else line for _, line in lines])
    if len(filled) == 1 and ";" in first.rstrip(";"):
        if re.fullmatch(r"([-+]?[0-9]+,[0-9]+(;|$))+", first):
            raise InputError("this may be one row with decimal commas or several rows; put each row on a line")
        return nested.read_literal(f"[{first}]")
    sample = [(number, line[:_SAMPLE_WIDTH]) for number, line in lines if line.strip() and not _is_comment(line)][
        :_SAMPLE_LINES
    ]
    delimiter = max(DELIMITERS, key=lambda candidate: _fit(sample, candidate))
    return grid.read(_rows(lines, delimiter), semicolons=delimiter == ";")


def _is_comment(line: str) -> bool:
    """A spreadsheet's #N/A or #DIV/0! at the start of a line is a damaged payoff."""
    line = line.strip()
    return bool(_COMMENT.match(line)) and not (MISSING.match(line) and re.match(r"#(N/A|[A-Z/0]+[!?])", line))


def _fit(lines: list[tuple[int, str]], delimiter: str) -> tuple[int, int]:
    """How many digits a delimiter puts in numeric cells, and in how many rows."""
    digits = rows = 0
    try:
        for row in _rows(lines, delimiter):
            if len(row.texts) > 1:
                numeric = [cell for cell in row.texts if is_numeric(cell) and not _is_torn(cell)]
                digits += sum(map(str.isdigit, "".join(numeric)))
                rows += bool(numeric)
    except InputError:
        return -1, 0
    return digits, rows


def _is_torn(cell: str) -> bool:
    """Whether a cell is a piece of a row that was split in the wrong place."""
    return not cell.startswith("(") and (
        cell[0] in ",;" or cell[-1] in ",;" or bool(re.search(r"[0-9]\s+[-+.0-9]", cell))
    )


def _rows(lines: list[tuple[int, str]], delimiter: str) -> Iterator[Row]:
    for number, line in lines:
        if _is_comment(line) and grid.owner(line) is not None:
            yield Row(number, [line.strip()])
        if _is_comment(line) or _RULE.fullmatch(line.strip()):
            continue
        has_brackets = "(" in line
        if has_brackets:
            line = re.sub(r"\([^()]*\)", lambda pair: pair[0].translate(_HIDE), line)
        if delimiter != ";":
            line = line.rstrip().rstrip(";\\")
        if delimiter == " ":
            line = f'"{line.replace(chr(34), "")}"' if _HEADING.fullmatch(line.strip()) else " ".join(line.split())
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"line {number}: {error}") from None
        cells = [(cell.translate(_SHOW) if has_brackets else cell).strip() for cell in cells]
        yield Row(number, _aligned(cells) if delimiter == " " else cells)


def _aligned(cells: list[str]) -> list[str]:
    """Spaces leave no empty cells, so give every row one place for a label, of however many words."""
    words = next((place for place, cell in enumerate(cells) if is_payoff(cell)), 0)
    return [" ".join(cells[:words]), *cells[words:]]
