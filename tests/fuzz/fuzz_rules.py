"""Fuzzes the reader of rules: `python -m tests.fuzz.fuzz_rules -max_total_time=60`. Only InputError may come out."""

import sys

import atheris

with atheris.instrument_imports(include=["verify.dynamics", "verify.language"]):
    from tests.dynamics.garbling import garbled, use


def read(data):
    source = atheris.FuzzedDataProvider(data)
    use(garbled(lambda entries: source.PickValueInList(list(entries))))


atheris.Setup(sys.argv, read)
atheris.Fuzz()
