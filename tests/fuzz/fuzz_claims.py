"""Fuzzes the reader of claims: `python tests/fuzz/fuzz_claims.py -max_total_time=60`. Only InputError may come out.

Random bytes are rarely a formula, so they choose words to put into a built-in claim's formulas.
"""

import contextlib
import re
import sys
from dataclasses import replace

import atheris

with atheris.instrument_imports(include=["verify.claims", "verify.language"]):
    from verify.claims import definedness
    from verify.claims.catalogue import builtin_claim, paths
    from verify.claims.statement import statements
    from verify.errors import InputError

CLAIMS = [claim for claim in map(builtin_claim, paths()) if not claim.experiment]
_WORD = re.compile(r"\w+|[<>=!]=|\S")
WORDS = sorted({word for claim in CLAIMS for step in claim.steps for word in _WORD.findall(step.show)})


def read(data):
    source = atheris.FuzzedDataProvider(data)
    claim = source.PickValueInList(CLAIMS)
    words = _WORD.findall(source.PickValueInList([*claim.claim, *claim.assume]))
    while source.remaining_bytes():
        at = source.ConsumeIntInRange(0, len(words))
        words[at : at + source.ConsumeIntInRange(0, 2)] = [source.PickValueInList(WORDS)]
    with contextlib.suppress(InputError):
        for statement in statements(replace(claim, claim=(" ".join(words),))):
            definedness.defined(statement.conclusions[0].formula)
            statement.latex(statement.conclusions[0].text)


atheris.Setup(sys.argv, read)
atheris.Fuzz()
