"""Derivatives of formulas, in a form that keeps their structure.

A derivative by p starts as a Kronecker delta. Sums over actions add terms of rank one, and the payoffs a dense matrix.
A sum is spread over the first two kinds, where it takes n^2 operations, so only a dense one costs a matrix product.
"""

from collections.abc import Callable, Mapping

from verify.language.operators import COMPARE
from verify.simulation.compiled.derived.graph import COLUMN, Array, Axis, FormulaGraph, LoopTerm

#: Array -> its derivative, in its own axes, where that does not follow from its formula.
SlopeRules = Mapping[Array, Callable[["Slopes"], LoopTerm]]


class Slopes:
    """`seeds` holds the derivatives of some arrays, in their own axes and the column. Other given ones are constant."""

    def __init__(self, graph: FormulaGraph, rules: SlopeRules, seeds: Mapping[Array, LoopTerm]) -> None:
        self.graph, self._rules, self._of_arrays = graph, rules, dict(seeds)
        self._seeded = set(seeds)
        self._partials: dict[LoopTerm, dict[LoopTerm, LoopTerm]] = {}
        self._of_atoms: dict[LoopTerm, LoopTerm] = {}

    def __call__(self, term: LoopTerm) -> LoopTerm:
        graph = self.graph
        return graph.sum(_compact(factor) * self._of_atom(atom) for atom, factor in self._by_atoms(term).items())

    def total(self, over: Axis, slope: LoopTerm) -> LoopTerm:
        """The sum of a derivative over an axis."""
        graph = self.graph
        if slope.op == "linear":
            return graph.linear((self.total(over, summand), weight) for summand, weight in slope.summands)
        mixed = [factor for factor in slope.factors if _is_mixed(factor, over)]
        if len(mixed) == 1 and mixed[0].op == "linear" and _is_sparse(mixed[0], over):
            rest = graph.product(*(factor for factor in slope.factors if factor is not mixed[0]))
            return graph.linear((self.total(over, rest * summand), weight) for summand, weight in mixed[0].summands)
        return graph.total(over, slope)

    def _by_atoms(self, term: LoopTerm) -> dict[LoopTerm, LoopTerm]:
        """The partial derivatives by the parts that move. They have no column, so they cost little."""
        if term not in self._partials:
            if self._is_atom(term):
                partials = {} if self._of_atom(term).is_zero else {term: self.graph.one}
            elif term.op == "entry":
                partials = self._by_atoms(self._placed(term.data.formulas[0], term))
            elif term.op == "choose":
                partials = self._of_branches(*term.args)
            else:
                partials = self._by_chain_rule(term)
            self._partials[term] = {atom: factor for atom, factor in partials.items() if not factor.is_zero}
        return self._partials[term]

    def _is_atom(self, term: LoopTerm) -> bool:
        """A partial derivative that may be infinite, or have no value, must not meet a factor of 0."""
        if term.op == "entry":
            array = term.data
            return array.kind != "stored" or len(array.formulas) > 1 or array in self._rules or array in self._seeded
        is_steep = term.op == "power" or (term.op == "^" and 0 < term.data < 1)
        return is_steep or (term.op == "choose" and any(branch.is_partial for branch in term.args[1:]))

    def _of_branches(self, truth: LoopTerm, if_true: LoopTerm, if_false: LoopTerm) -> dict[LoopTerm, LoopTerm]:
        yes, no, zero = self._by_atoms(if_true), self._by_atoms(if_false), self.graph.zero
        return {atom: self.graph.choose(truth, yes.get(atom, zero), no.get(atom, zero)) for atom in yes | no}

    def _by_chain_rule(self, term: LoopTerm) -> dict[LoopTerm, LoopTerm]:
        partials: dict[LoopTerm, LoopTerm] = {}
        for number, arg in enumerate(() if term.op in (*COMPARE, "void") else term.args):
            for atom, factor in self._by_atoms(arg).items():
                partials[atom] = partials.get(atom, self.graph.zero) + _by_argument(term, number) * factor
        return partials

    def _of_atom(self, atom: LoopTerm) -> LoopTerm:
        if atom not in self._of_atoms:
            graph = self.graph
            if atom.op == "entry":
                slope = self._placed(self._of_array(atom.data), atom)
            elif atom.op == "choose":
                yes, no = map(self, atom.args[1:])
                slope = yes if yes.is_zero and no.is_zero else graph.choose(graph.stored(atom.args[0]), yes, no)
            else:
                factors = (graph.stored(_by_argument(atom, number)) for number in range(len(atom.args)))
                chains = zip(factors, map(self, atom.args), strict=True)
                slope = graph.sum(graph.function("chain", *chain) for chain in chains)
            self._of_atoms[atom] = slope
        return self._of_atoms[atom]

    def _of_array(self, array: Array) -> LoopTerm:
        if array not in self._of_arrays:
            graph, slope = self.graph, self.graph.zero
            if array in self._rules:
                slope = self._rules[array](self)
            elif array.kind == "sum":
                assert array.inner
                slope = self.total(array.inner, self(array.formulas[0]))
            elif array.kind == "stored":
                slope = graph.choose(graph.same(*array.axes), *map(self, reversed(array.formulas)))
            self._of_arrays[array] = slope
        return self._of_arrays[array]

    def _placed(self, formula: LoopTerm, entry: LoopTerm) -> LoopTerm:
        return self.graph.replaced(formula, dict(zip(entry.data.axes, entry.at, strict=True)))


def _by_argument(term: LoopTerm, number: int) -> LoopTerm:
    graph, first = term.graph, term.args[0]
    match term.op, number:
        case "linear", _:
            return graph.number(term.data[number])
        case "product", _:
            return graph.product(*term.args[:number], *term.args[number + 1 :])
        case "/", 0:
            return graph.one / term.args[1]
        case "/", 1:
            return -graph.stored(term) * (graph.one / term.args[1])
        case "exp", _:
            return graph.stored(term)
        case "log", _:
            return graph.one / first
        case "abs", _:
            return graph.function(">", first, graph.zero) - graph.function("<", first, graph.zero)
        case "^", _:
            return graph.number(term.data) * graph.stored(graph.function("^", first, data=term.data - 1))
        case "power", 0:
            exponent = term.args[1]
            lower = graph.function("power", first, exponent - graph.one)
            return graph.choose(graph.function("==", exponent, graph.zero), graph.zero, exponent * lower)
    return graph.stored(term) * graph.function("log", first)


def _compact(factor: LoopTerm) -> LoopTerm:
    """Stored, but for its weight."""
    graph = factor.graph
    if len(factor.summands) > 1:
        return graph.stored(factor)
    return graph.linear((graph.stored(core), weight) for core, weight in factor.summands)


def _is_mixed(slope: LoopTerm, over: Axis) -> bool:
    return over in slope.free and any(axis.name == COLUMN for axis in slope.free)


def _is_sparse(slope: LoopTerm, over: Axis) -> bool:
    """Whether, as a matrix in this axis and the column, it is a diagonal plus terms of rank one."""
    if slope.op == "same" or not _is_mixed(slope, over):
        return True
    mixed = [arg for arg in slope.args if _is_mixed(arg, over)]
    is_multilinear = slope.op == "linear" or (slope.op == "product" and len(mixed) <= 1)
    return is_multilinear and all(_is_sparse(arg, over) for arg in mixed)
