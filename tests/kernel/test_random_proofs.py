"""What the kernel accepts of random proofs is true, and the same test finds the holes that a kernel once had."""

from collections import Counter

from tests.kernel.random_proofs import KINDS_OF_STEP, false_steps
from verify.claims.elaboration import NOW, number_of
from verify.kernel import substitution, theorems
from verify.language import tree
from verify.methods.tactics.kinds import orbit

SEEDS = range(300)


def test_no_model_refutes_an_accepted_step():
    confirmed = Counter()
    assert list(false_steps(SEEDS, confirmed)) == []
    checked_kinds = {"arithmetic", "identity", "termwise", "induction", "orbit", "point", "small"}
    assert checked_kinds <= set(KINDS_OF_STEP)
    assert all(confirmed[kind] >= 3 for kind in (*checked_kinds, "fact", "lemma", "conclusion")), confirmed
    assert confirmed.total() > 150 and not confirmed["prose"]


def test_it_finds_an_induction_hypothesis_that_counts_in_every_round(monkeypatch):
    @theorems._rule
    def forget(hypothesis, theorem):
        return theorems.Sequent(theorem.signature, theorem.hypotheses - {hypothesis}, theorem.conclusion)

    def apply(context, step):
        later, earlier = tree.node(">=", number_of(NOW), tree.ONE), tree.rename(step.goal, {NOW: NOW.shifted(back=1)})
        held = tree.bind("all", [NOW], tree.node("implies", later, earlier))
        context = context.apart_from(NOW)
        context.rounds = (NOW.shifted(ahead=1),)
        return forget(held, context.prove(step.goal, [theorems.assume(context.signature, held)]))

    monkeypatch.setattr(orbit, "apply", apply)
    _, kind, _ = next(false_steps(range(2000), Counter()))
    assert kind == "orbit"


def test_it_finds_a_margin_that_a_lemma_s_quantifier_captures(monkeypatch):
    sound = substitution.instances

    def instances(formulas, meanings, sets):
        def captured(expr):
            return meanings["delta"].body if expr == tree.name("delta") and "delta" in meanings else expr.map(captured)

        others = {name: meaning for name, meaning in meanings.items() if name != "delta"}
        return list(map(captured, sound(formulas, others, sets)))

    monkeypatch.setattr(substitution, "instances", instances)
    _, kind, table = next(false_steps(range(2000), Counter()))
    assert kind == "lemma" and any("delta" in step.get("where", {}) for step in table["step"])
