"""Any text is an expression, or is refused in one line.

pip install atheris && python tests/fuzz/fuzz_parser.py -max_total_time=60 -timeout=5
"""

import sys

import atheris

with atheris.instrument_imports(include=["verify"]):
    from verify.errors import InputError
    from verify.language.parser import KEYWORDS, parse

# A byte above 127 stands for a whole token, which chance alone would seldom spell.
TOKENS = [*(f" {word} " for word in sorted(KEYWORDS)), "sum(", "rows", "x[j]", "A[j,k]", "<=", "**", "1e9", "δ", "²"]


def one_input(data):
    try:
        parse("".join(chr(byte) if byte < 128 else TOKENS[byte % len(TOKENS)] for byte in data))
    except InputError as error:
        assert "\n" not in str(error)


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
