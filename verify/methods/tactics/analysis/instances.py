"""The facts and lemmas whose terms match a goal's, in the goal's own terms.

An instance is only assumed while the search goes on. A lemma is checked once a proof has been found that uses it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from verify.claims import elaboration
from verify.claims.statement import Statement
from verify.kernel import substitution, theorems
from verify.kernel.monomials import Component, Monomial
from verify.kernel.normal import blocks
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ONE, ZERO, Expr, Template, call, conjuncts
from verify.methods.tactics.analysis import laws, terms
from verify.methods.tactics.analysis.knowledge import ORDERS, Knowledge, rounds_in
from verify.methods.tactics.analysis.matching import MAX_MATCHES, Match, Matcher

#: A fact or lemma -> the theorem that its premises imply its conclusions, if its proof is complete.
Cite = Callable[[Statement], Theorem | None]
_TRIVIAL = (call("log", ONE), call("exp", ZERO))
#: The instances come in layers, the cheapest first. The last brings in new values, by equations.
ORDER, COARSE, TAYLOR, MUTUAL, FINE = LAYERS = range(5)


class Instance(NamedTuple):
    source: Statement
    match: Match

    @property
    def layer(self) -> int:
        nodes = [part for sentence in self.source.conclusions for part in sentence.formula.walk()]
        is_linear = not any(part.op in ("*", "/", "^") for part in nodes)
        if self.match.domain or is_linear or not any(part.is_call("exp", "log") for part in nodes):
            return ORDER
        if len(self.match.found) == 1:
            return FINE if any(part.op == "==" for part in nodes) else TAYLOR
        return COARSE if set(_TRIVIAL) & set(self.match.found) else MUTUAL


class Instances:
    def __init__(self, knowledge: Knowledge, library: Sequence[Statement], cite: Cite) -> None:
        self.knowledge, self.library, self._cite = knowledge, library, cite
        self._targets: dict[object, Expr] = {}
        self._tried: set[Expr] = set()
        self._assumed: dict[Expr, Instance] = {}

    def notice(self, formulas: Iterable[Expr]) -> None:
        """Their sums and functions become targets, as they are written and as their normal forms have them."""
        for formula in formulas:
            for part in _parts(formula):
                part = terms.standard(part)
                is_given = any(index.ahead or index.fixed for index in rounds_in(part))
                if is_given and self.knowledge.rewriter.simplified(part):  # a recurrence replaces it
                    continue
                normal = self.knowledge.normal(part)
                self._targets.setdefault((part.name, frozenset(normal.items())), part)

    def matching(self, layer: int) -> list[Instance]:
        targets = list(self._targets.values())
        if layer >= MUTUAL:  # a tangent of exp may belong at a logarithm, and one of log at an exponential
            inverse = {"exp": "log", "log": "exp"}
            names = {target.name for target in targets}
            targets += [call(inverse[t.name], t) for t in targets if inverse.get(t.name) in names and not t.free]
        trivial = [term for term in _TRIVIAL if any(target.name == term.name for target in targets)]
        matcher, found = Matcher(self.knowledge.normal, [*trivial, *targets]), []
        for source in self.library:
            own = [Instance(source, match) for match in matcher.matches(source) if set(match.found) - set(_TRIVIAL)]
            found += [instance for instance in own if instance.layer == layer][:MAX_MATCHES]
        return found

    def theorems(self, instance: Instance) -> Iterator[Theorem]:
        """Its conclusions. If its premise is not shown, one about numbers keeps it, and one about sums is left out."""
        knowledge = self.knowledge
        meanings = self._completed(instance)
        match = Match(meanings, instance.match.domain)
        general = elaboration.implication(instance.source)
        (formula,) = substitution.instances([general], meanings, match.sets)
        if formula in self._tried:
            return
        self._tried.add(formula)
        knowledge.spend(0.3)
        if match.domain and len(instance.match.found) > 1 and not self._bears_on_goal(formula, instance.match):
            return
        variables = terms.variables_of(formula)
        assumption = tree.bind("all", variables, formula)
        self._assumed[assumption] = Instance(instance.source, match)
        theorem = theorems.assume(knowledge.signature, assumption)
        theorem = theorems.specialise(theorem, variables) if variables else theorem
        if premise := self._met(formula.args[0], len(meanings) > len(instance.match.meanings)):
            yield from knowledge.parts(theorems.detach(theorem, premise))
        elif not match.domain:
            yield from _under_premise(knowledge, theorem)

    def _bears_on_goal(self, implication: Expr, match: Match) -> bool:
        """Pairs of sums are many. If the conclusions have other sums, one of those must be in play too."""
        sides = (side for part in conjuncts(implication.args[1]) if part.op in ORDERS for side in part.args)
        others = self._sums(side for side in sides if set(side.free) <= set(implication.free)) - self._sums(match.found)
        return not others or not others.isdisjoint(self._sums(self._targets.values()))

    def _sums(self, exprs: Iterable[Expr]) -> set[Component]:
        return {
            part
            for expr in exprs
            for monomial in self.knowledge.normal(expr)
            for part in monomial
            if terms.is_sum(part)
        }

    def _met(self, premise: Expr, has_limits: bool) -> Theorem | None:
        """Only a premise that puts a limit on a term is worth a combination of bounds."""
        parts = []
        for part in conjuncts(premise):
            is_limit = has_limits and any(inner.op == "<=" for inner in part.walk())
            if (theorem := self.knowledge.shown(part, self.knowledge.bounds if is_limit else ())) is None:
                return None
            parts.append(theorem)
        return theorems.conjunction(self.knowledge.signature, premise, tuple(parts))

    def _completed(self, instance: Instance) -> dict[str, Template]:
        """A variable that no term fixes is a bound in a premise, such as `X[i] <= high`. It gets a known bound."""
        meanings = dict(instance.match.meanings)
        for premise in elaboration.hypotheses(instance.source):
            premise = premise.args[0] if premise.is_bind("all") else premise
            for part in (part for part in conjuncts(premise) if part.op == "<="):
                for is_upper, (variable, value) in enumerate((part.args, part.args[::-1])):
                    if variable.op == "name" and variable.name not in meanings and not variable.indices:
                        (value,) = substitution.instances([value], meanings, instance.match.sets)
                        meanings[variable.name] = Template((), self._limit(value, bool(is_upper)))
        return meanings

    def _limit(self, value: Expr, is_upper: bool) -> Expr:
        """A bound on the value for all its indices: term by term from the known bounds, or else its extreme."""
        knowledge, indices = self.knowledge, [index for index in value.free if index.name == "i" and index.domain]
        variables = terms.new_variables(indices, value.free)
        value = Template(tuple(indices), value).at(variables)
        step = knowledge.rewriter.simplified(value)
        parts = []
        for monomial, scale in knowledge.normal(laws.right(step) if step else value).items():
            varying = tuple(part for part in monomial if set(variables) & set(knowledge.writer.component(part).free))
            rest = knowledge.writer.term(terms.without(monomial, varying))
            limit = self._stated_limit(varying, is_upper == (scale > 0)) if varying else ONE
            if limit is None or (varying and not knowledge.signs.not_negative(rest)):
                return tree.bind("max" if is_upper else "min", variables, value)
            parts.append(tree.product(tree.num(scale), rest, limit))
        return tree.total(parts)

    def _stated_limit(self, monomial: Monomial, is_upper: bool) -> Expr | None:
        """From a bound with no other term that varies, on the term or on its absolute value."""
        knowledge = self.knowledge
        size = next(iter(knowledge.normal(call("abs", knowledge.writer.term(monomial)))))
        for term, from_above, sign in ((monomial, is_upper, 1), (size, True, 1 if is_upper else -1)):
            for bound in knowledge.bounds:
                scale = bound.poly.get(term)
                if scale and (bound.relation == "==" or (scale < 0) == from_above):
                    rest = {other: -sign * value / scale for other, value in bound.poly.items() if other != term}
                    if not terms.variables_of(limit := knowledge.writer.written(rest)):
                        return limit
        return None

    def justified(self, theorem: Theorem) -> Theorem | None:
        """With each instance that it assumed proved in turn. None if a lemma's own proof is not complete."""
        for assumption, (source, match) in self._assumed.items():
            if assumption in theorem.hypotheses:
                if (general := self._cite(source)) is None:
                    return None
                special = theorems.instance(theorem.signature, general, match.meanings, match.sets)
                theorem = theorems.detach(theorems.discharge(assumption, theorem), terms.closed(special))
        return theorem


def _under_premise(knowledge: Knowledge, law: Theorem) -> Iterator[Theorem]:
    premise = law.conclusion.args[0]
    for part in knowledge.parts(theorems.detach(law, theorems.assume(knowledge.signature, premise))):
        yield theorems.discharge(premise, part)


def _parts(expr: Expr) -> Iterator[Expr]:
    """The sums, extremes and values of functions in it, with variables for the indices bound around them."""
    if expr.op == "bind":
        if expr.name not in ("sum", "min", "max", "all") or expr.indices[0].domain in tree.MOMENTS:
            return
        for block in blocks(expr.indices):
            variables = terms.new_variables(block.values(), expr.free)
            body = Template(expr.indices, expr.args[0]).at(variables)
            if len(variables) == len(expr.args) == 1 and expr.name != "all":
                yield tree.bind(expr.name, variables, body)
            yield from _parts(body)
    elif not expr.is_call("E", "integrable", "eigenvalue"):
        yield from [expr] if expr.is_call(*terms.FUNCTIONS) else []
        for arg in expr.args:
            yield from _parts(arg)
