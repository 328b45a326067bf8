"""cvc5 confirms each question that z3 answered for a built-in proof."""

import pytest

import verify
from tests.kernel.second_solver import SecondSolver
from verify.claims.catalogue import builtin_claim, paths
from verify.claims.statement import statements
from verify.errors import InputError
from verify.kernel import scripts
from verify.kernel.proofs import inferences, replayed_scripts
from verify.methods.tactics.checking import LIBRARY

#: Coverings alone, without the lemmas about products that cvc5 otherwise tries first.
COVERINGS = {"nl-ext": "none"}


@pytest.fixture(scope="module")
def cvc5():
    second = SecondSolver()
    yield second
    second.close()


def core(script):
    """The script with fewer assertions. z3 only picks them: if a part is unsatisfiable, so is the whole."""
    lines = script.splitlines(keepends=True)
    blocks = [[line for line in lines if line.startswith("(assert ")]]
    while blocks:  # a block that is needed is tried again in halves
        block = blocks.pop()
        fewer = [line for line in lines if line not in block]
        if scripts.ask("".join(fewer), "QF_LRA" in script, 100_000, 0) == "unsat":
            lines = fewer
        elif len(block) > 1:
            blocks += [block[: len(block) // 2], block[len(block) // 2 :]]
    return "".join(lines)


def answer(cvc5, script):
    for seconds, options in [(20, {})] if "QF_LRA" in script else [(0.25, {}), (0.5, COVERINGS)]:
        if (found := cvc5.ask(script, seconds, options)) != "unknown":
            return found
    smaller = core(script)
    answers = (cvc5.ask(smaller, seconds, options) for seconds in (1, 20) for options in (COVERINGS, {}))
    return next((found for found in answers if found != "unknown"), "unknown")


def test_every_proof_replays_and_cvc5_confirms_its_arithmetic(cvc5):
    """A lemma is checked anew in each setting that uses it, and its tree is part of the proof's."""
    claims = [claim for claim in map(builtin_claim, paths()) if claim.expect == "proved" or claim.steps]
    proofs = [(statement, LIBRARY.proof(statement)) for claim in claims for statement in statements(claim)]
    places = {}
    for statement, proof in sorted(proofs, key=lambda pair: -len(pair[1].lemmas)):
        places |= dict.fromkeys(inferences(proof.theorem), f"{statement.claim.id} {statement.setting.kind}")
    queries = {script: places[step] for step, script in replayed_scripts(*(proof.theorem for _, proof in proofs))}
    assert len(queries) > 1500
    assert [(where, found) for script, where in queries.items() if (found := answer(cvc5, script)) != "unsat"] == []


def test_a_satisfiable_query_is_not_confirmed(cvc5):
    script = (
        "(set-logic QF_NRA)\n(declare-const r0 Real)\n(assert (> (* r0 r0) 2.0))\n(assert (< r0 0.0))\n(check-sat)\n"
    )
    assert answer(cvc5, script) == "sat" and core(script) == script


def test_the_export_holds_the_queries_of_the_proof_and_its_lemmas(cvc5, tmp_path):
    outcome = verify.theorem("4.6", smtlib=tmp_path / "new")
    files = {path.name: path.read_text() for path in (tmp_path / "new").iterdir()}
    assert {script for _, script in replayed_scripts(outcome.proof.theorem)} == set(files.values())
    assert {name.partition("-step")[0] for name in files} == {"4.6", *outcome.lemmas}
    assert {answer(cvc5, script) for script in files.values()} == {"unsat"}


def test_the_export_stays_in_its_folder(tmp_path):
    (claim := tmp_path / "claim.toml").write_text('id = "../up"\nvariables = ["a"]\nclaim = "a^2 >= 0"\n')
    verify.check(claim, smtlib=tmp_path / "out")
    assert {path.parent.name for path in tmp_path.rglob("*.smt2")} == {"out"}
    with pytest.raises(InputError, match="cannot write"):
        verify.check(claim, smtlib=claim)
