"""A proof as one would read it: what each step establishes in the claim's own names, and why."""

from collections.abc import Collection
from typing import Protocol

from verify.claims.claim import Claim, Definition, Step
from verify.claims.statement import Statement
from verify.evidence.proof import CheckedStep, Proof
from verify.exposition.identities import MAX_TERMS, common_form
from verify.exposition.instances import cited, instance
from verify.exposition.rewriting import tidied
from verify.exposition.statements import conclusion_label
from verify.exposition.typesetting import definitions, quantified, typeset
from verify.language.printing import symbol
from verify.language.tree import Expr
from verify.methods.tactics import kinds
from verify.results.blocks import Block, Code, Display, Inline, Math, Numbered, Strong, folded, listed, say

#: The kinds of step that draw on the hypotheses and on earlier steps.
_FROM_WHAT_IS_KNOWN = ("arithmetic", "analysis")


class References(Protocol):
    """How the page around a proof shows another claim's name and its author's words."""

    def cite(self, step: Step) -> Inline: ...
    def prose(self, text: str, author: Claim) -> list[Inline]: ...


class Unlinked:
    def cite(self, step: Step) -> Inline:
        return Code(step.use)

    def prose(self, text: str, author: Claim) -> list[Inline]:
        return [text]


class _ProofText:
    def __init__(self, statement: Statement, proof: Proof, references: References) -> None:
        self.statement, self.proof, self.references = statement, proof, references
        self.steps = [step for step in proof.steps if not step.is_conclusion]
        #: Each formula so far -> the number of the step that shows it.
        self.established: dict[Expr | None, int] = {}

    def _own(self, *defined: Definition) -> set[str]:
        return {*self.statement.own, *(head.name for head, _ in defined)}

    def _shown(
        self, step: CheckedStep, formulas: Collection[Expr], where: list[Definition], own: set[str]
    ) -> list[Block]:
        each = [text.split()[0] for text in step.source.each]
        blocks: list[Block] = [
            Display(quantified(self.statement, formula, own | set(each), each)) for formula in formulas
        ]
        return [*blocks, say("where"), *definitions(self.statement, where, own)] if where else blocks

    def _grounds(self, step: CheckedStep, number: int) -> list[Inline]:
        using = step.source.using
        earlier = [str(k) for k, other in enumerate(self.steps, 1) if other.source.name in (using or ())]
        if earlier:
            return [f", from step{'s' * (len(earlier) > 1)} ", *listed(earlier)]
        if step.rule not in _FROM_WHAT_IS_KNOWN:
            return []
        known = ["the hypotheses"] if self.statement.hypotheses else []
        known += ["the steps above"] if using is None and number > 1 else []
        return [", from ", *listed(known)] if known else []

    def _reason(self, step: CheckedStep, number: int, own: set[str]) -> Block:
        statement, references = self.statement, self.references
        text: list[Inline] = [*references.prose(step.note, statement.claim), " "] if step.note else []
        if step.use:
            source = cited(step.source, statement.claim)
            text += ["By the textbook fact “" if step.rule == "fact" else "By the lemma “"]
            text += [*references.prose(source.title, source), "” (", references.cite(step.source), ")"]
        else:
            text.append(kinds.kind(step.rule).PHRASE)
            chosen = step.source.meanings
            at = [typeset(statement, head, ()) + " = " + typeset(statement, body, own) for head, body in chosen]
            text += [", ", *listed(at)] if at else []
        return say(*text, *self._grounds(step, number), ":")

    def _citation(self, step: CheckedStep, number: int, let: list[Definition]) -> list[Block]:
        """The lemma's conclusions stand in the proof, unless the step draws one of its own from them."""
        said = instance(step.source, self.statement, let)
        own = self._own(*let, *said.definitions, *said.further_definitions)
        conclusions = self._shown(step, said.conclusions, said.definitions, own)
        needs = self._shown(step, said.hypotheses, said.further_definitions, own)
        if step.formula is None:
            self.established |= dict.fromkeys(said.conclusions, number)
            return [*conclusions, *folded("Its hypotheses" + ", which hold here" * step.checked, needs)]
        whole = [say("If"), *needs, say("then"), *conclusions] if needs else conclusions
        return folded(f"What the {step.rule} says here", whole)

    def _working(self, step: CheckedStep, own: set[str]) -> list[Block]:
        if step.squares:
            return [say("The squares are"), *self._shown(step, step.squares, [], own)]
        let = {**self.proof.let, **step.let}
        found = common_form(self.statement, step, let) if step.rule == "identity" and step.checked else None
        if found is None:
            return []
        math = typeset(self.statement, tidied(found.form), own)
        places: list[list[Inline]] = [
            [Math(symbol(index)), " a row" if domain == "rows" else " a column"] for index, domain in found.sets.items()
        ]
        opening: list[Inline] = ["With ", *listed(places), ", both"] if places else ["Both"]
        if found.terms <= MAX_TERMS:
            return [say(*opening, " sides come to"), Display(math)]
        return [say(*opening, f" sides come to the same {found.terms} terms,"), Display(math + r" + \cdots")]

    def _step(self, step: CheckedStep, number: int) -> list[Block]:
        let = [*self.proof.abbreviations, *step.abbreviations]
        own = self._own(*let)
        blocks = [self._reason(step, number, own)]
        if step.formula:
            self.established[step.formula] = number
            blocks += self._shown(step, [tidied(step.formula)], step.abbreviations, own)
        blocks += self._citation(step, number, let) if step.use else self._working(step, own)
        return blocks if step.checked else [*blocks, say(Strong("Not checked: "), Code(step.open))]

    def _closing(self) -> list[Block]:
        """Each conclusion by its label, since the statement has shown it."""
        labels = {
            c.text: f"({conclusion_label(self.statement, k)})" for k, c in enumerate(self.statement.conclusions, 1)
        }
        text, following, blocks = list[Inline](), list[str](), list[Block]()
        for step in self.proof.steps[len(self.steps) :]:
            label = labels.get(step.text, "A contradiction")
            if not step.checked:
                blocks.append(say(Strong("Not checked: "), f"{label} should follow, but ", Code(step.open)))
            elif step.formula in self.established:
                text.append(f"Step {self.established[step.formula]} gives {label.replace('A c', 'a c')}. ")
            else:
                following.append(label)
        if following:
            grounds = "the steps above" if self.steps else "the hypotheses and the definitions"
            text += [*listed(following), f" follow{'s' * (len(following) == 1)} from {grounds}."]
        return [say(*text), *blocks] if text else blocks

    def blocks(self) -> list[Block]:
        statement, let = self.statement, self.proof.abbreviations
        blocks: list[Block] = []
        if let:
            blocks += [say("Write"), *definitions(statement, let, self._own(*let))]
        if self.steps:
            blocks.append(Numbered([self._step(step, number) for number, step in enumerate(self.steps, 1)]))
        return blocks + self._closing()


def proof_blocks(statement: Statement, proof: Proof | None, references: References) -> list[Block]:
    return _ProofText(statement, proof, references).blocks() if proof and proof.steps else []
