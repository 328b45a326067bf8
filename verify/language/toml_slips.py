"""What to tell someone whose file is not valid TOML."""

#: What pasting from a page or a word processor brings into a file.
_SLIPS = {
    "“”‘’": 'use plain quotes (") around text',
    "`": "remove the lines of backticks",
    "\N{NO-BREAK SPACE}": "replace the no-break spaces by plain ones",
    "\\": "write formulas without backslashes, such as eps and delta",
}


def explained(file_name: str, text: str, error: Exception) -> str:
    hint = next((f"; {advice}" for marks, advice in _SLIPS.items() if any(mark in text for mark in marks)), "")
    return f"{file_name} is not valid TOML: {error}{hint}"
