"""The contracts that close the trusted code, and the manual's list of it."""

import grimp
import pytest

from tools import trusted
from tools.contracts import Closed


def test_the_manual_lists_what_the_contracts_trust():
    assert trusted.MANUAL.read_text(encoding="utf-8") == trusted.current_manual(), "run python -m tools.trusted"


def faults(*imports, **options):
    graph = grimp.ImportGraph()
    for importer, imported in imports:
        graph.add_import(importer=f"verify.{importer}", imported=f"verify.{imported}")
    contract = Closed("test", {}, {"trusted": ["kernel", "gate"], **options})
    return contract.check(graph, verbose=False).metadata["faults"]


KEPT = [("gate", "kernel"), ("gate", "tactics.steps"), ("kernel.rules", "language.tree")]
OPTIONS = {"gates": ["gate -> tactics"], "may_import": ["every"]}


def test_imports_within_the_set_and_through_a_gate_pass():
    assert faults(*KEPT, **OPTIONS) == []


@pytest.mark.parametrize("leak", [("kernel.rules", "tactics.steps"), ("gate", "reporting"), ("gate", "kernel_aids")])
def test_any_other_import_breaks_the_contract(leak):
    assert faults(*KEPT, leak, **OPTIONS) == [f"verify.{leak[0]} imports verify.{leak[1]}, which is not trusted"]


def test_a_stale_name_breaks_the_contract():
    assert len(faults(("kernel", "kernel.rules"), gates=["kernel -> tactics"])) == 2
