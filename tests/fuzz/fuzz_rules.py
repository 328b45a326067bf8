"""Fuzzes the reader of rules: `python -m tests.fuzz.fuzz_rules -max_total_time=60`. Only InputError may come out."""

import sys

import atheris

with atheris.instrument_imports(include=["verify.dynamics", "verify.language"]):
    from tests.dynamics.garbling import garbled, use


def read(data):
    source = atheris.FuzzedDataProvider(data)
    use(garbled(lambda entries: source.PickValueInList(list(entries))))


# Each byte is one choice. By default the inputs stay a few bytes long for thousands of runs, which is hardly a rule.
atheris.Setup([*sys.argv, "-len_control=0", "-max_len=256"], read)
atheris.Fuzz()
