"""The rules of inference one by one, and that nothing else makes a theorem."""

import copy
import pickle
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

import verify
from tests.kernel.random_inferences import SIGNATURE, Caller, false_theorems
from verify.algebra.polynomials import constant
from verify.claims.elaboration import START, number_of
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.claims.vocabulary import Setting
from verify.dynamics.rules import rule_from
from verify.evidence.proof import Proof
from verify.kernel import theorems
from verify.kernel.arithmetic import Plan
from verify.kernel.normal import Normaliser
from verify.kernel.proofs import establishes, inferences, replay
from verify.kernel.signature import Refused, signature_of
from verify.kernel.substitution import are_mixed
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import FALSE, ONE, POINTS, ROUNDS, TRUE, ZERO, Expr, Index, Template, name, node
from verify.methods import proofs
from verify.methods.tactics.checking import check_proof
from verify.methods.tactics.kinds import identity

i, j, k, a = Index("i", "rows"), Index("j", "rows"), Index("k", "cols"), Index("a", "actions")
s, r, q = Index("s", ROUNDS), Index("r", ROUNDS), Index("q", POINTS)
NUMBERS = signature_of(Setting())


def positive(variable, *indices):
    return node(">", name(variable, *indices), ZERO)


def every(index, formula):
    return tree.bind("all", [index], formula)


def assumed(formula, signature=SIGNATURE):
    return theorems.assume(signature, formula)


def trivial(formula):
    return theorems.discharge(formula, assumed(formula))


P, Q = positive(".K"), positive(".L")


def test_random_calls_make_no_false_theorem():
    count = Counter()
    assert [(seed, rule) for seed, rule, _ in false_theorems(range(25), count)] == []
    assert all(count[rule, "made"] >= 10 and count[rule, "refused"] >= 10 for rule in Caller.RULES), count


@pytest.mark.parametrize(
    ("condition", "rule"),
    [
        ("the variable is not fresh", "generalise"),
        ("a case is missing", "generalise"),
        ("this is not the premise", "detach"),
        ("a part is missing", "conjunction"),
        ("this is not the step", "induction"),
        ("these are no mixed strategies", "at_strategy"),
        ("the normal form does not decide it", "normal_form"),
    ],
)
def test_random_calls_notice_a_missing_side_condition(monkeypatch, condition, rule):
    require = theorems.require
    monkeypatch.setattr(theorems, "require", lambda holds, what: require(holds or what == condition, what))
    monkeypatch.setattr(Caller, "RULES", ("discharge", "normal_form", rule))
    assert next(false_theorems(range(40), Counter()))[1] == rule


# Side conditions


def generalised(bound, variable, theorem):
    goal = every(bound, tree.rename(theorem.conclusion, {variable: bound}))
    return theorems.generalise(SIGNATURE, goal, (((variable,), theorem),))


def induced(start=START, base=START, ahead=1):
    passes = node("implies", positive(".f", s), positive(".f", s.shifted(ahead=ahead)))
    step = assumed(every(s, theorems.since(start, s, passes)))
    return theorems.induction(positive(".f", s), s, start, assumed(positive(".f", base)), step)


def at_vertex(body, share=None, signature=SIGNATURE, player="x"):
    vertex = Template((i,), tree.call("indicator", Expr("same", indices=(i, Index("1", "rows")))))
    strategies = {player: Template((i,), share) if share else vertex}
    return theorems.at_strategy(assumed(every(q, body), signature), strategies, assumed(are_mixed([vertex]), signature))


def at_vertex_with_memory(*rounds):
    body = node("and", *(positive("x", j, round_, q) for round_ in rounds))
    return at_vertex(body, signature=signature_of(Setting("bimatrix", rule_from("omwu"))))


def instance_of(formula, variable, meaning, **sets):
    return theorems.instance(SIGNATURE, trivial(formula), {variable: meaning}, sets)


def summed(binder, relation, quantifier="all", indices=(i, j)):
    return theorems.termwise(binder, assumed(tree.bind(quantifier, indices, node(relation, name(".v", i), ZERO))))


def by_arithmetic(goal, *premises):
    return theorems.arithmetic(Normaliser(SIGNATURE), goal, tuple(map(assumed, premises)), Plan())


#: For each rule, a call that it answers, and calls that break one of its conditions.
CALLS = {
    "assume": (
        lambda: assumed(positive("x", i, q)),
        lambda: assumed(name(".K")),
        lambda: assumed(positive("x", i)),
        lambda: assumed(positive("x", k, q)),
        lambda: assumed(positive("nothing")),
        lambda: assumed(positive(".f", Index("s", ROUNDS, back=-1))),
        lambda: assumed(node(">", tree.bind("sum", [s], ONE), ZERO)),
        lambda: theorems.assume(signature=SIGNATURE, formula=P),
    ),
    "discharge": (lambda: trivial(P), lambda: theorems.discharge(ONE, assumed(P))),
    "detach": (
        lambda: theorems.detach(trivial(P), assumed(P)),
        lambda: theorems.detach(trivial(P), assumed(Q)),
        lambda: theorems.detach(assumed(node("or", P, Q)), assumed(P)),
        lambda: theorems.detach(trivial(P), assumed(P, NUMBERS)),
        lambda: theorems.detach(trivial(P), SimpleNamespace(signature=SIGNATURE, hypotheses=set(), conclusion=P)),
    ),
    "conjunction": (
        lambda: theorems.conjunction(SIGNATURE, Q, (assumed(node("and", P, FALSE)),)),
        lambda: theorems.conjunction(SIGNATURE, node("and", P, Q), (assumed(P),)),
        lambda: theorems.conjunction(SIGNATURE, P, (assumed(node("or", P, Q)),)),
        lambda: theorems.conjunction(SIGNATURE, P, iter([assumed(P)])),
    ),
    "specialise": (
        lambda: theorems.specialise(assumed(every(a, positive(".w", a))), (k,)),
        lambda: theorems.specialise(assumed(every(i, positive(".w", i))), (a,)),
        lambda: theorems.specialise(assumed(every(i, positive(".w", i))), (i, j)),
        lambda: theorems.specialise(assumed(tree.bind("any", [i], positive(".w", i))), (j,)),
    ),
    "generalise": (
        lambda: generalised(j, i, trivial(positive(".w", i))),
        lambda: generalised(j, i, assumed(positive(".w", i))),
        lambda: generalised(s, s, assumed(positive(".f", s.shifted(back=1)))),
        lambda: generalised(a, i, trivial(positive(".w", i))),
        lambda: generalised(i, Index("1", "rows"), trivial(positive(".w", Index("1", "rows")))),
        lambda: theorems.generalise(SIGNATURE, every(i, P), ()),
    ),
    "induction": (
        lambda: (induced(), induced(r, r)),
        lambda: induced(base=START.shifted(ahead=1)),
        lambda: induced(ahead=2),
        lambda: induced(s, s),
    ),
    "at_strategy": (
        lambda: (at_vertex(positive("x", j, q)), at_vertex_with_memory(s, s)),
        lambda: at_vertex(positive("x", j, q), share=ONE),
        lambda: at_vertex(positive(".g", q)),
        lambda: at_vertex(positive("y", k, q)),
        lambda: at_vertex(positive("p", j, q), player="p"),
        lambda: at_vertex_with_memory(s, s.shifted(back=1)),
    ),
    "fact": (
        lambda: theorems.fact(SIGNATURE, "hadamard"),
        lambda: theorems.fact(NUMBERS, "hadamard"),
        lambda: theorems.fact(SIGNATURE, "determinant-coefficients"),
    ),
    "instance": (
        lambda: instance_of(P, ".K", Template((), number_of(s))),
        lambda: instance_of(positive("eps"), "eps", Template((), ONE)),
        lambda: instance_of(P, ".K", Template((), TRUE)),
        lambda: instance_of(P, ".K", Template((i,), ONE)),
        lambda: instance_of(P, ".K", Template((), ONE), rows="cols", cols="rows"),
        lambda: theorems.instance(NUMBERS, trivial(P), {}, {}),
    ),
    "termwise": (
        lambda: (summed("sum", "<"), summed("det", "==")),
        lambda: summed("sum", "!="),
        lambda: summed("det", "<="),
        lambda: summed("sum", "<", "any"),
        lambda: summed("sum", "<", indices=[s]),
    ),
    "normal_form": (
        lambda: theorems.normal_form(Normaliser(SIGNATURE), node("==", name(".K"), name(".K"))),
        lambda: theorems.normal_form(Normaliser(SIGNATURE), P),
        lambda: theorems.normal_form(Normaliser(SIGNATURE), ONE),
        lambda: theorems.normal_form(Credulous(SIGNATURE), P),
    ),
    "arithmetic": (
        lambda: by_arithmetic(node(">=", name(".K"), ZERO), P),
        lambda: by_arithmetic(P, node(">=", name(".K"), ZERO)),
        lambda: by_arithmetic(positive(".f", r), positive(".f", s)),
        lambda: theorems.arithmetic(Credulous(SIGNATURE), P, (), Plan()),
    ),
}


class Credulous(Normaliser):
    def __call__(self, expr):
        return constant(1)


@pytest.mark.parametrize("rule", CALLS)
def test_a_rule_checks_its_side_conditions(rule):
    right, *wrong = CALLS[rule]
    assert right()
    for call in wrong:
        with pytest.raises(Refused):
            call()


def test_a_substitution_captures_no_index():
    instance = instance_of(every(s, P), ".K", Template((), number_of(s)))
    assert s in instance.conclusion.free
    nested = every(i, tree.bind("any", [j], node("<", name(".v", i), name(".v", j))))
    assert j in theorems.specialise(assumed(nested), (j,)).conclusion.free


def test_to_speak_of_a_third_row_is_to_assume_it():
    third = theorems.specialise(assumed(every(i, positive(".v", i))), (Index("3", "rows"),))
    assert node("<=", tree.num(3), name("n")) in third.hypotheses


# Nothing else makes a theorem


@pytest.mark.parametrize(
    "attempt",
    [
        lambda theorem: Theorem(),
        lambda theorem: Theorem(SIGNATURE, frozenset(), FALSE),
        lambda theorem: type("Forged", (Theorem,), {}),
        lambda theorem: setattr(theorem, "conclusion", FALSE),
        lambda theorem: setattr(Theorem.__new__(Theorem), "conclusion", FALSE),
        lambda theorem: delattr(theorem, "hypotheses"),
        lambda theorem: theorem.__init__(SIGNATURE, frozenset(), FALSE),
        lambda theorem: vars(theorem),
        copy.copy,
        copy.deepcopy,
        pickle.dumps,
    ],
)
def test_a_theorem_is_not_made_changed_or_copied(attempt):
    theorem = assumed(P)
    with pytest.raises(TypeError):
        attempt(theorem)
    assert (theorem.hypotheses, theorem.conclusion) == ({P}, P)


TRUE_CLAIM = {"variables": ["K"], "assume": "K > 1", "claim": "K > 0"}
#: The search does not find its counterexample, so only the kernel stands between a faulty tactic and `proved`.
FALSE_CLAIM = {"variables": ["K"], "claim": "K^3 != 2", "step": [{"show": "K^3 != 2", "by": "identity"}]}


def proof_of(table):
    (statement,) = statements(from_table(table))
    return statement, check_proof(statement, statement.claim.steps)


def test_a_pickled_proof_has_no_theorem_and_proves_nothing():
    statement, proof = proof_of(TRUE_CLAIM)
    assert proofs.confirmed(proof, statement).complete
    assert not proofs.confirmed(pickle.loads(pickle.dumps(proof)), statement).complete


@pytest.mark.parametrize("part", ["conclusion", "hypotheses", "arguments"])
def test_a_tampered_tree_does_not_replay(part):
    statement, proof = proof_of(TRUE_CLAIM)
    assert len(list(replay(proof.theorem))) == len(inferences(proof.theorem))
    step = next(step for step in inferences(proof.theorem) if step.rule is theorems.arithmetic)
    symbols, goal, _, plan = step.arguments
    forged = {"conclusion": FALSE, "hypotheses": frozenset(), "arguments": (symbols, goal, (), plan)}
    object.__setattr__(step, part, forged[part])
    with pytest.raises(Refused):
        list(replay(proof.theorem))


def test_a_theorem_establishes_no_other_statement():
    _, proof = proof_of(TRUE_CLAIM)
    for change in ({"assume": "K > -1"}, {"claim": "K > 2"}, {"claim": ["K > 0", "K > 2"]}, {"game": "zero-sum"}):
        assert not establishes(proof.theorem, statements(from_table(TRUE_CLAIM | change))[0])


FAULTY_TACTICS = {
    "assumes its goal": lambda context, step: theorems.assume(context.signature, step.goal),
    "assumes falsehood": lambda context, step: theorems.assume(context.signature, FALSE),
    "shows something else": lambda context, step: theorems.conjunction(context.signature, TRUE, ()),
    "works in another setting": lambda context, step: assumed(step.goal),
    "forges": lambda context, step: SimpleNamespace(signature=context.signature, hypotheses=set(), conclusion=FALSE),
    "passes a generator": lambda context, step: theorems.conjunction(
        context.signature, step.goal, iter([theorems.assume(context.signature, step.goal)])
    ),
}


@pytest.mark.parametrize("fault", FAULTY_TACTICS)
def test_a_faulty_tactic_proves_nothing(monkeypatch, fault):
    monkeypatch.setattr(identity, "apply", FAULTY_TACTICS[fault])
    (statement,) = statements(from_table(FALSE_CLAIM))
    try:
        complete = proofs.written_proof(statement, as_filed=False).complete
    except Refused:
        complete = False
    assert not complete


@pytest.mark.parametrize("theorem", ["none", "of another claim", "with the claim as a hypothesis"])
def test_a_proof_that_calls_itself_complete_proves_nothing(monkeypatch, theorem):
    (statement,) = statements(from_table(FALSE_CLAIM))
    offered = {
        "none": Proof(()),
        "of another claim": proof_of(TRUE_CLAIM)[1],
        "with the claim as a hypothesis": proof_of(FALSE_CLAIM)[1],
    }
    boast = replace(offered[theorem], steps=(), complete=True)
    monkeypatch.setattr(proofs, "find_proof", lambda *_, **__: boast)
    monkeypatch.setattr(proofs.LIBRARY, "proof", lambda _: boast)
    assert verify.check(FALSE_CLAIM).verdict != "proved"
