from dataclasses import replace

import verify
from verify.evaluation.judging import VIOLATES
from verify.methods import sampling


def test_a_search_that_misreports_a_case_refutes_nothing(monkeypatch, tmp_path):
    honest = sampling.search

    def misreporting(statement, **options):
        found = honest(statement, **options | {"samples": 0})
        return replace(found, counterexample=replace(found.example, status=VIOLATES))

    monkeypatch.setattr(sampling, "search", misreporting)
    (tmp_path / "true.toml").write_text('variables = ["a"]\nclaim = "a^2 >= 0"\n', encoding="utf-8")
    assert verify.check(tmp_path / "true.toml").verdict == "proved"
