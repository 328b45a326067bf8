"""The step that cites a textbook fact or a lemma."""

from contextlib import suppress
from dataclasses import dataclass, field

from verify.claims import elaboration
from verify.claims.game_class import ACTIONS
from verify.claims.statement import Statement
from verify.errors import InputError
from verify.evidence.proof import Proof
from verify.kernel import theorems
from verify.kernel.facts import facts
from verify.kernel.predictable import is_almost_sure
from verify.kernel.signature import signature_of
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr
from verify.methods.tactics import derived
from verify.methods.tactics.citations import Citation, citation, own_premises, restated
from verify.methods.tactics.goals import Context, Open
from verify.methods.tactics.steps import Lemmas, ReadStep


@dataclass
class Sources:
    """What one proof has cited so far, at any depth."""

    library: Lemmas
    facts: list[str] = field(default_factory=list)
    lemmas: list[str] = field(default_factory=list)
    unproved: list[str] = field(default_factory=list)
    cited: list[tuple[str, Proof]] = field(default_factory=list)

    def law(self, context: Context, step: ReadStep) -> tuple[str, Theorem]:
        """Whether it is a "fact" or a "lemma", and the theorem that its premises imply its conclusions."""
        name = step.written.use
        is_fact, user = name in facts(), step.statement.claim
        source = restated(facts()[name] if is_fact else self.library.claim(name, user), step.statement)
        general = (
            self._fact(source) if is_fact else self._lemma(source, name if name in user.cited else source.claim.id)
        )
        cited = citation(source, step)
        if general is None:
            return "lemma", _admitted(context, cited)
        instance = theorems.instance(context.signature, general, cited.meanings, cited.sets)
        return "fact" if is_fact else "lemma", _for_all_processes(instance)

    def general(self, source: Statement) -> Theorem | None:
        """That the premises of a built-in claim imply its conclusions. None for a lemma whose proof is not complete."""
        return self._fact(source) if source.claim.id in facts() else self._lemma(source, source.claim.id)

    def _fact(self, source: Statement) -> Theorem:
        if source.claim.game and not source.setting.game_class.is_within(*source.claim.game):
            raise InputError(f"the fact {source.claim.id} is not about {source.setting.kind} games")
        self.facts.append(source.claim.id)
        return theorems.fact(signature_of(source.setting), source.claim.id)

    def _lemma(self, source: Statement, name: str) -> Theorem | None:
        proof = self.library.lemma(source)
        self.cited += [(name, proof), *proof.cited]
        self.facts += proof.facts
        self.lemmas += [name, *proof.lemmas]
        self.unproved += [*proof.unproved, *([] if proof.follows else [name])]
        if not proof.complete or proof.theorem is None:
            return None
        premise, conclusion = elaboration.implication(source).args
        return theorems.discharge(premise, derived.part_of(proof.theorem, conclusion))


def _for_all_processes(theorem: Theorem) -> Theorem:
    """What a lemma assumed of a process is assumed for all the indices that its meaning brought, to leave them free."""
    for hypothesis in theorem.hypotheses:
        if is_almost_sure(theorem.signature, hypothesis) and derived.loose(hypothesis):
            theorem = theorems.detach(
                theorems.discharge(hypothesis, theorem), derived.for_any(theorem.signature, hypothesis)
            )
    return theorem


def _admitted(context: Context, cited: Citation) -> Theorem:
    return derived.opened(context.admitted(derived.closed(cited.implication)), cited.implication)


def conclusion_of(context: Context, law: Theorem, supposed: Expr = tree.TRUE) -> Theorem:
    """The premises are obligations, which may use what is supposed. The conclusions then hold under it."""
    obligation = tree.implication(supposed, law.conclusion.args[0])
    met = derived.opened(context.prove(derived.closed(obligation)), obligation)
    if obligation != law.conclusion.args[0]:
        met = theorems.detach(met, theorems.assume(context.signature, supposed))
    return derived.close(derived.supposing(supposed, theorems.detach(law, met)))


def reaching(context: Context, law: Theorem, goal: Expr) -> Theorem:
    """Arithmetic with "premises imply conclusions". The premises are settled first where they can be: it is cheaper."""
    try:
        useful = conclusion_of(context, law, own_premises(goal))
    except Open:
        return _under_premises(context, law, goal)
    return context.knowing([*context.known, useful]).prove(goal)


def _under_premises(context: Context, law: Theorem, goal: Expr) -> Theorem:
    """Where arithmetic cannot settle the law's premises, they are obligations under those of each part of the goal."""

    def close(context: Context, part: Expr, local: list[Theorem]) -> Theorem:
        return context.arithmetic(part, [*local, theorems.detach(law, context.prove(law.conclusion.args[0], local))])

    try:
        return context.knowing([*context.known, derived.close(law)]).prove(goal)
    except Open:
        if any(index.domain == ACTIONS for index in derived.loose(law.conclusion)):
            raise
        with suppress(Open):
            return context.prove(goal, close=close)
        raise
