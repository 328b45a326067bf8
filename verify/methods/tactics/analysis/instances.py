"""The facts and lemmas whose terms match a goal's, in the goal's own terms.

An instance is only assumed while the search goes on. A lemma is checked once a proof has been found that uses it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

from verify.algebra.polynomials import combine
from verify.claims import elaboration
from verify.claims.statement import Statement
from verify.kernel import substitution, theorems
from verify.kernel.monomials import DUMMY, Component, Monomial, Poly, indices_of
from verify.kernel.normal import blocks, over_sets
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ONE, ZERO, Expr, Index, Template, call, conjuncts
from verify.methods.tactics import laws, terms
from verify.methods.tactics.analysis.chain import Cited, Link
from verify.methods.tactics.analysis.knowledge import ORDERS, Knowledge, rounds_in
from verify.methods.tactics.citations import terms_to_match
from verify.methods.tactics.matching import Match, Matcher, factors_of

#: A fact or lemma -> the theorem that its premises imply its conclusions, if its proof is complete.
Cite = Callable[[Statement], Theorem | None]
#: For each lemma and layer.
MAX_INSTANCES = 24
_TRIVIAL = (call("log", ONE), call("exp", ZERO))
#: The instances come in layers, the cheapest first.
ORDER, COARSE, TAYLOR, MUTUAL = LAYERS = range(4)


class Instance(NamedTuple):
    source: Statement
    match: Match

    @property
    def sets(self) -> dict[str, str]:
        return {} if self.source.setting.kind else self.match.sets

    @property
    def layer(self) -> int:
        nodes = [part for sentence in self.source.conclusions for part in sentence.formula.walk()]
        is_linear = not any(part.op in ("*", "/", "^") for part in nodes)
        if self.match.domains or is_linear or not any(part.is_call("exp", "log") for part in nodes):
            return ORDER
        if len(self.match.found) == 1:
            return TAYLOR
        return COARSE if set(_TRIVIAL) & set(self.match.found) or len(self.match.found) > 2 else MUTUAL


class Instances:
    def __init__(self, knowledge: Knowledge, library: Sequence[Statement], cite: Cite) -> None:
        self.knowledge, self.library, self._cite = knowledge, library, cite
        self._targets: dict[object, Expr] = {}
        self._tried: set[Expr] = set()
        #: Several lemmas ask for the same limits on the same exponent.
        self._premises: dict[tuple[Expr, bool], Theorem | None] = {}
        self._assumed: dict[Expr, Instance] = {}
        self._names: set[tuple[str, object]] = set()

    def notice(self, formulas: Iterable[Expr]) -> None:
        """Their sums and functions become targets, as they are written and as their normal forms have them."""
        for formula in formulas:
            for part in dict.fromkeys(part for each in self._unfolded(formula) for part in parts_of(each)):
                self.knowledge.spend(0.01)
                part = terms.standard(part)
                is_given = any(index.ahead or index.fixed for index in rounds_in(part))
                if is_given and self.knowledge.rewriter.simplified(part):  # a recurrence replaces it
                    continue
                normal = self.knowledge.normal(part)
                used = {index for monomial in normal for component in monomial for index in indices_of(component)}
                if used >= set(terms.variables_of(part)):
                    self._targets.setdefault((part.name, frozenset(normal.items())), part)

    def _unfolded(self, formula: Expr) -> Iterator[Expr]:
        """The formula, and what the rule and the definitions say of its names, where that has exp or log."""
        yield formula
        signature = self.knowledge.signature
        for name in dict.fromkeys(part for part in formula.walk() if part.op == "name" and part.name[0] != "."):
            key = name.name, tuple((index.domain, index.ahead) for index in name.indices)
            if key not in self._names and (symbol := signature.symbol(name.name)):
                self._names.add(key)
                variables = terms.new_variables(over_sets(name.indices))
                for block in blocks(variables):
                    there = tree.name(name.name, *block.values(), *name.indices[len(variables) :])
                    laws_of_it = [
                        part.args[1] for part in conjuncts(signature.axioms(there)) if part.op == "==" and symbol.law
                    ]
                    for meaning in filter(None, [signature.definition(there), *laws_of_it]):
                        if len(variables) == 1:
                            yield from self._unfolded(meaning)

    def is_assumed(self, theorem: Theorem) -> bool:
        return not theorem.hypotheses.isdisjoint(self._assumed)

    def of_single_terms(self) -> list[Instance]:
        """Those of the first layer that need no second term."""
        single = [source for source in self.library if len(source.claim.match) == 1 or source.setting.kind]
        return self.among(list(self._targets.values()), ORDER, single)

    def matching(self, layer: int) -> list[Instance]:
        targets = list(self._targets.values())
        if layer >= MUTUAL:  # a tangent of exp may belong at a logarithm, and one of log at an exponential
            inverse = {"exp": "log", "log": "exp"}
            names = {target.name for target in targets}
            is_few = sum(target.name in inverse for target in targets) <= 2
            turned = [each for each in targets if inverse.get(each.name) in names and (is_few or not each.free)]
            targets += [call(inverse[each.name], each) for each in turned]
            targets += [call("log", terms.reciprocal(each)) for each in turned if each.name == "exp"]
        return self.among(targets, layer)

    def among(self, targets: Sequence[Expr], layer: int, sources: Sequence[Statement] | None = None) -> list[Instance]:
        trivial = [term for term in _TRIVIAL if any(target.name == term.name for target in targets)]
        matcher, found = Matcher(self.knowledge.normal, [*trivial, *targets]), []
        for source in self.library if sources is None else sources:
            if source.setting.kind:
                leads = call("exp", ZERO) in trivial and _gives_bounds(source)  # the lemmas on exp need its bounds
                if layer == (ORDER if leads else COARSE) and self._is_in_play(source):
                    found.append(Instance(source, Match()))
                continue
            matches = reduce(matcher.extended, terms_to_match(source), [Match()])
            own = [Instance(source, match) for match in matches if set(match.found) - set(_TRIVIAL)]
            own = [instance for instance in own if instance.layer == layer]
            if len(own) > MAX_INSTANCES:
                own.sort(key=lambda instance: not self._is_ordered(instance.match))
            found += own[:MAX_INSTANCES]
        return sorted(found, key=lambda instance: not instance.source.setting.kind)

    def in_play(self) -> list[Instance]:
        """The lemmas about games whose names are in play."""
        return [
            Instance(source, Match()) for source in self.library if source.setting.kind and self._is_in_play(source)
        ]

    def on_payoffs(self) -> list[Instance]:
        """Those of them that give bounds."""
        return [instance for instance in self.in_play() if _gives_bounds(instance.source)]

    def _is_in_play(self, source: Statement) -> bool:
        """The terms of a lemma about games are built-in names."""
        return {name for name, _ in self._names} >= {term.name for term in terms_to_match(source)}

    def _is_ordered(self, match: Match) -> bool:
        """Whether its terms are two values of a function, at arguments that a premise compares."""
        arguments = [term.args[0] for term in match.found if term.op == "call"]
        return len(arguments) == 2 and self.knowledge.signs.is_stated(tree.node("-", *arguments[::-1]))

    def notice_limits(self) -> None:
        """Where a premise puts a limit on the argument of a logarithm, the logarithm of that limit is a target too."""
        for formula in (theorem.conclusion for theorem in self.knowledge.stated):
            for side, limit in (formula.args, formula.args[::-1]) if formula.op in ("<", "<=", ">=", ">") else ():
                key = "log", frozenset(self.knowledge.normal(terms.standard(call("log", side))).items())
                if terms.variables_of(side) and key in self._targets and self.knowledge.signs.positive(limit):
                    self.notice([call("log", limit)])

    def theorems(self, instance: Instance) -> Iterator[Theorem]:
        """Its conclusions. If its premise is not shown, one about numbers keeps it, and one about sums is left out."""
        knowledge = self.knowledge
        meanings = self._completed(instance)
        match = Match(meanings, instance.match.domains)
        general = elaboration.implication(instance.source)
        (formula,) = substitution.instances([general], meanings, Instance(instance.source, match).sets)
        if formula in self._tried:
            return
        self._tried.add(formula)
        knowledge.spend(0.3)
        is_pair = sum(term.op == "bind" for term in instance.match.found) > 1
        if is_pair and not self._bears_on_goal(formula, instance.match):
            return
        variables = terms.variables_of(formula)
        assumption = tree.bind("all", variables, formula)
        self._assumed[assumption] = Instance(instance.source, match)
        theorem = theorems.assume(knowledge.signature, assumption)
        theorem = theorems.specialise(theorem, variables) if variables else theorem
        has_equation = any(part.op == "==" for part in conjuncts(formula.args[0]))
        may_split = instance.match.found and not match.domains and not has_equation
        if premise := self._met(formula.args[0], len(meanings) > len(instance.match.meanings)):
            parts = knowledge.parts(theorems.detach(theorem, premise))
        else:
            parts = _under_premise(knowledge, theorem) if may_split else iter(())
        for part in parts:
            yield knowledge.links.mark(part, Link("lemma", cites=Cited(instance.source, match, assumption)))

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
            if (part, is_limit) not in self._premises:
                self._premises[part, is_limit] = self.knowledge.shown(part, self.knowledge.bounds if is_limit else ())
            if (theorem := self._premises[part, is_limit]) is None:
                return None
            if any(inner.is_bind("sum") or inner.is_call("exp", "log") for inner in part.walk()) or is_limit:
                theorem = self.knowledge.links.mark(theorem, Link(is_side_condition=True))
            parts.append(theorem)
        return theorems.conjunction(self.knowledge.signature, premise, tuple(parts))

    def _completed(self, instance: Instance) -> dict[str, Template]:
        """A variable that no term fixes is a bound in a premise, such as `X[i] <= high`. It gets a known bound."""
        meanings = dict(instance.match.meanings)
        for premise in elaboration.hypotheses(instance.source):
            indices, premise = (premise.indices, premise.args[0]) if premise.is_bind("all") else ((), premise)
            for part in (part for part in conjuncts(premise) if part.op == "<="):
                for is_upper, (variable, value) in enumerate((part.args, part.args[::-1])):
                    is_own = variable.name.startswith(".") and variable.name not in instance.source.setting.parameters
                    if is_own and variable.name not in meanings:
                        (value,) = substitution.instances([value], meanings, instance.sets)
                        names = [index.name for index in variable.indices]
                        own = tuple(index for name in names for index in value.free if index.name == name)
                        others = tuple(index for index in indices if index.name not in names)
                        meanings[variable.name] = Template(own, self._limit(value, others, bool(is_upper)))
        return meanings

    def _limit(self, value: Expr, over: tuple[Index, ...], is_upper: bool) -> Expr:
        """A bound on the value for all these indices: term by term from the known bounds, or else its extreme."""
        knowledge, names = self.knowledge, {index.name for index in over}
        indices = [index for index in value.free if index.name in names and index.domain]
        variables = terms.new_variables(indices, value.free)
        value = Template(tuple(indices), value).at(variables)
        step = knowledge.rewriter.simplified(value)
        poly = knowledge.normal(laws.right(step) if step else value)
        # Terms with the same constant factors belong together, but may have bounds of their own.
        groups: dict[Monomial, Poly] = defaultdict(dict)
        for monomial, scale in poly.items():
            varying = tuple(part for part in monomial if not variables or set(variables) & set(indices_of(part)))
            groups[terms.without(monomial, varying)][varying] = scale
        parts = []
        for constant, group in groups.items():
            factor = knowledge.writer.term(constant)
            keeps_order = not any(group) or bool(knowledge.signs.not_negative(factor))
            whole = self._stated_limit(group, side := is_upper == keeps_order)
            limits = [whole] if whole else [self._stated_limit(dict([term]), side) for term in group.items()]
            if None in limits or not (keeps_order or knowledge.signs.not_negative(tree.node("neg", factor))):
                return tree.bind("max" if is_upper else "min", variables, value)
            parts += [tree.product(factor, limit) for limit in limits if limit]
        return tree.total(parts)

    def _stated_limit(self, poly: Poly, is_upper: bool) -> Expr | None:
        """From a bound with no other term that varies, on a multiple of the polynomial or on its absolute value."""
        knowledge, leading = self.knowledge, max(poly)
        if not leading:
            return tree.num(poly[leading])
        unit = combine([(1 / poly[leading], poly)])
        size = knowledge.normal(call("abs", knowledge.writer.written(unit)))
        is_upper = is_upper == (poly[leading] > 0)
        for own, from_above, sign in ((unit, is_upper, 1), (size, True, 1 if is_upper else -1)):
            for relation, placed in self._placed_at(max(own)):
                scale = placed[max(own)]
                if relation == "==" or (scale < 0) == from_above:
                    rest = combine([(sign * poly[leading], own), (-sign * poly[leading] / scale, placed)])
                    if not terms.variables_of(limit := knowledge.writer.written(rest)):
                        return limit
        return None

    def _placed_at(self, term: Monomial) -> Iterator[tuple[str, Poly]]:
        """The bounds that have this term, with some of its indices for their variables."""
        indices = list(dict.fromkeys(index for part in term for index in indices_of(part) if DUMMY not in index.name))
        heads = [[head for head, _ in part] for part in term]
        for bound in self.knowledge.bounds:
            if term in bound.poly:
                yield bound.relation, bound.poly
            elif bound.variables and any([[head for head, _ in part] for part in own] == heads for own in bound.poly):
                for places in product(*([i for i in indices if i.domain == v.domain] for v in bound.variables)):
                    there = dict(zip(bound.variables, places, strict=True))
                    if term in (placed := self.knowledge.normal.algebra.renamed(bound.poly, there)):
                        yield bound.relation, placed

    def justified(self, theorem: Theorem) -> Theorem | None:
        """With each instance that it assumed proved in turn. None if a lemma's own proof is not complete."""
        for assumption, instance in self._assumed.items():
            if assumption in theorem.hypotheses:
                if (general := self._cite(instance.source)) is None:
                    return None
                special = theorems.instance(theorem.signature, general, instance.match.meanings, instance.sets)
                theorem = theorems.detach(theorems.discharge(assumption, theorem), terms.closed(special))
        return theorem


def _gives_bounds(source: Statement) -> bool:
    return not any(part.op == "==" for sentence in source.conclusions for part in sentence.formula.walk())


def _under_premise(knowledge: Knowledge, law: Theorem) -> Iterator[Theorem]:
    premise = law.conclusion.args[0]
    for part in knowledge.parts(theorems.detach(law, theorems.assume(knowledge.signature, premise))):
        yield theorems.discharge(premise, part)


def parts_of(expr: Expr) -> Iterator[Expr]:
    """The sums, extremes and values of functions in it, with variables for the indices bound around them.

    Sums over two indices are many, so only those of the two kinds that lemmas are about count.
    """
    if expr.op == "bind":
        if expr.name not in ("sum", "min", "max", "all") or expr.indices[0].domain in tree.MOMENTS:
            return
        for block in blocks(expr.indices):
            variables = terms.new_variables(block.values(), expr.free)
            body = Template(expr.indices, expr.args[0]).at(variables)
            if len(variables) == len(expr.args) == 1 and expr.name != "all":
                yield tree.bind(expr.name, variables, body)
            elif expr.name == "sum" and len(expr.args) == 1 and _is_divergence_over_pairs(variables, body):
                yield from (tree.bind("sum", summed, body) for summed in (variables, variables[:1], variables[1:]))
            elif is_frobenius_norm(expr):
                yield tree.bind("sum", variables, body)
            yield from parts_of(body)
    elif not expr.is_call("E", "integrable", "eigenvalue"):
        is_weighted = expr.op == "*" and any(arg.is_call("exp") for arg in expr.args) and not terms.variables_of(expr)
        yield from [expr] if expr.is_call(*terms.FUNCTIONS) or is_weighted else []
        if expr.op == "/" and _is_one_plus_exponential(expr.args[1]):
            yield terms.reciprocal(expr.args[1])
        if expr.is_call("log") and expr.args[0].op == "/":  # its parts as they are written
            yield from (call("log", part) for part in expr.args[0].args if part.op == "+")
        for arg in expr.args:
            yield from parts_of(arg)


def _is_divergence_over_pairs(variables: tuple[Index, ...], term: Expr) -> bool:
    return len(variables) == 2 and any(f.is_call("log") and set(variables) <= set(f.free) for f in factors_of(term))


def _is_one_plus_exponential(expr: Expr) -> bool:
    return expr.op == "+" and ONE in expr.args and any(arg.is_call("exp") for arg in expr.args)


def is_frobenius_norm(expr: Expr) -> bool:
    if not expr.is_bind("sum") or len(expr.indices) != 2 or len(expr.args) > 1:
        return False
    (term,) = expr.args
    return term.op == "^" and term.args[0].op == "name" and term.args[1].value == 2


def is_sum_of_exponentials(expr: Expr) -> bool:
    is_sum = expr.is_bind("sum") and len(expr.indices) == len(expr.args) == 1
    return is_sum and any(factor.is_call("exp", "power") for factor in factors_of(expr.args[0]))
