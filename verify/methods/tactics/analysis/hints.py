"""What the form of a goal or a premise asks for: bounds that are worth having before the library is searched."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, permutations

from verify.algebra.polynomials import combine, constant
from verify.claims.elaboration import NOW
from verify.claims.statement import Statement
from verify.kernel.monomials import Poly
from verify.kernel.normal import over_sets
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, Template, node
from verify.methods.tactics import laws, terms
from verify.methods.tactics.analysis.instances import (
    LAYERS,
    MUTUAL,
    ORDER,
    TAYLOR,
    Instance,
    Instances,
    is_frobenius_norm,
    parts_of,
)
from verify.methods.tactics.analysis.knowledge import Knowledge
from verify.methods.tactics.citations import terms_to_match
from verify.methods.tactics.matching import factors_of

MAX_VECTORS = 4


class Hints:
    """Each method takes the quantity whose sign is sought."""

    def __init__(self, knowledge: Knowledge, instances: Instances) -> None:
        self._knowledge, self._instances, self._writer = knowledge, instances, knowledge.writer

    def stretches(self, value: Expr) -> list[Instance]:
        """A premise on the Frobenius norm of a matrix is there to bound what that does to the goal's vectors."""
        given = (part for theorem in self._knowledge.stated for part in parts_of(theorem.conclusion))
        norms = [part for part in dict.fromkeys(given) if is_frobenius_norm(part)]
        vectors = [atom for atom in self._writer.atoms(value) if norms and len(atom.indices) == 1]
        found = self._instances.among([*norms, *dict.fromkeys(vectors)], ORDER) if norms else []
        return [each for each in found if each.match.found and each.match.found[0] in norms]

    def gram_forms(self, value: Expr) -> Iterator[Theorem]:
        """A premise that writes a matrix as M M' is there for its sign on the goal's vectors and their differences."""
        given = (part for theorem in self._knowledge.stated for part in theorem.conclusion.walk())
        for gram in dict.fromkeys(filter(_is_gram_matrix, given)):
            factor = gram.args[0].args[0]
            (own,) = (index for index in over_sets(factor.free) if index not in gram.indices)
            vectors = []
            for atom in self._writer.atoms(value):
                indices = over_sets(atom.indices)
                if atom.op == "name" and [index.domain for index in indices] == [own.domain]:
                    vectors.append(tree.rename(atom, {indices[0]: own}))
            vectors = list(dict.fromkeys(vectors))[:MAX_VECTORS]
            for vector in (*vectors, *(node("-", *pair) for pair in combinations(vectors, 2))):
                square = node("^", tree.bind("sum", [own], node("*", factor, vector)), tree.num(2))
                yield from filter(None, [self._knowledge.signs.not_negative(tree.bind("sum", gram.indices, square))])

    def squared_means(self, formula: Expr) -> list[Instance]:
        """A sum of the squares of means, as a stochastic matrix makes them, lies below that of the means of squares."""
        signs, found = self._knowledge.signs, []
        for outer in (part for part in parts_of(formula) if part.is_bind("sum") and part.args[0].op == "^"):
            for mean in (part for part in parts_of(outer.args[0]) if part.is_bind("sum") and over_sets(part.free)):
                factors = factors_of(mean.args[0])
                weights = [factor for factor in factors if len(factor.indices) > 1 and signs.not_negative(factor)]
                value = tree.product(*(factor for factor in factors if factor not in weights))
                squares = tree.bind("sum", mean.indices, tree.product(*weights, node("^", value, tree.num(2))))
                found += self._instances.among([terms.standard(squares)], ORDER) if weights else []
        return found

    def mixtures(self, value: Expr) -> list[Instance]:
        """The logarithm of a sum of two weighted entries is there for its concavity."""
        sums = [logarithm for logarithm in self._logarithms_of_sums(value) if logarithm.free]
        mixtures = [logarithm for logarithm in sums if all(part.op == "*" for part in logarithm.args[0].args)]
        return [each for each in self._about(mixtures) if len(each.match.meanings) > 2]

    def softplus(self, value: Expr) -> list[Instance]:
        """Two logarithms of 1 and an exponential are there to be compared as wholes."""
        targets = [logarithm for logarithm in self._logarithms_of_sums(value) if terms.has_exponential(logarithm)]
        library = self._instances.library if targets else ()
        sources = [each for each in library if any(map(_is_softplus, terms_to_match(each)))]
        return self._about(targets, sources)

    def _logarithms_of_sums(self, value: Expr) -> list[Expr]:
        logarithms = (atom for atom in self._writer.atoms(value) if atom.is_call("log") and atom.args[0].op == "+")
        return list(dict.fromkeys(map(terms.standard, logarithms)))

    def _about(self, targets: list[Expr], sources: list[Statement] | None = None) -> list[Instance]:
        return [each for layer in LAYERS for each in self._instances.among(targets, layer, sources)] if targets else []

    def differences(self, value: Expr) -> list[Instance]:
        """Where a sum weighs one term of a vector whose absolute values are summed, it may weigh the whole vector."""
        normal = self._knowledge.normal
        sums = [atom for atom in self._writer.atoms(value) if atom.is_bind("sum") and len(atom.indices) == 1]
        found = []
        for length, other in permutations(dict.fromkeys(sums), 2):
            if not length.args[0].is_call("abs") or length.indices[0].domain != other.indices[0].domain:
                continue
            vector = Template(length.indices, length.args[0].args[0]).at(other.indices)
            for weight in terms.cofactors(normal(other.args[0]), normal(vector)) if len(normal(vector)) > 1 else ():
                inner = tree.bind("sum", other.indices, node("*", vector, self._writer.written(weight)))
                found += [each for each in self._instances.among([length, inner], ORDER) if len(each.match.found) == 2]
        return found

    def evident_terms(self, value: Expr) -> Iterator[tuple[Expr, Theorem]]:
        """Among several logarithms, the multiples of one that are not negative and take a variable with them."""
        knowledge, poly = self._knowledge, self._knowledge.normal(value)
        logarithms = [atom for atom in self._writer.atoms(value) if atom.is_call("log")]
        for logarithm in logarithms if len(logarithms) > 2 else ():
            for weight in terms.cofactors(poly, knowledge.normal(node("neg", logarithm))):
                spare = node("*", self._writer.written(weight), node("neg", logarithm))
                rest = set(self._writer.plain(node("-", value, spare)).walk())
                takes_a_variable = any(part.op == "name" and part not in rest for part in logarithm.walk())
                if takes_a_variable and (sign := knowledge.signs.not_negative(spare)):
                    yield spare, sign

    def half_slopes(self, value: Expr) -> Iterator[Theorem]:
        """Where a number v is compared with c log(v) for a variable c, half of v outweighs that but for a constant."""
        knowledge, half = self._knowledge, tree.num(Fraction(1, 2))
        premises = [bound.poly for bound in knowledge.bounds if bound.origin]
        for poly in (knowledge.normal(value), *premises):
            for number, weight in self._against_logarithms(poly):
                signs = map(knowledge.signs.positive, (number, half, weight))
                if tangent := laws.attempt(knowledge.signature, laws.LOG_CONJUGATE, *signs):
                    self._instances.notice([tree.call("log", tree.num(2))])
                    yield tangent

    def _against_logarithms(self, poly: Poly) -> Iterator[tuple[Expr, Expr]]:
        """Each v and c such that a multiple of v - c log(v) is part of the polynomial, and c is no number."""
        normal = self._knowledge.normal
        for logarithm in self._writer.atoms(self._writer.written(poly)):
            if logarithm.is_call("log") and (number := logarithm.args[0]).op == "name":
                weights, slopes = (terms.cofactors(poly, normal(each)) for each in (logarithm, number))
                if weights and slopes and slopes[0].keys() == {()} != weights[0].keys():
                    weight = self._writer.written(combine([(-1 / slopes[0][()], weights[0])]))
                    yield from [] if number in weight.walk() else [(number, weight)]

    def tangents_nearby(self, values: list[Expr]) -> tuple[list[Theorem], list[Instance]]:
        """Where log(a) meets log(a + b) for a sum or a sequence a: the tangents, and the bounds on each log(1 + c)."""
        knowledge, normal = self._knowledge, self._knowledge.normal
        factors = (factor for value in values for term in normal(value) for factor in self._writer.factors(term))
        atoms = (terms.standard(atom) for factor in factors for atom in self._at_top(factor))
        logarithms = {atom: normal(atom.args[0]) for atom in atoms if atom.is_call("log")}
        gains, found = [], []
        for (first, inner), (second, outer) in permutations(logarithms.items(), 2):
            is_part = inner.items() < outer.items() or combine([(1, outer), (-1, inner)]) == constant(1)
            if (first.args[0].is_bind("sum") or NOW in first.free) and is_part:
                found += self._instances.among([first, second], MUTUAL)
                signs = (knowledge.signs.positive(logarithm.args[0]) for logarithm in (first, second))
                gains.append(laws.attempt(knowledge.signature, laws.LOG_GAIN, *signs))
        near_one = [term for term, argument in logarithms.items() if argument.get(()) == 1]
        return list(filter(None, gains)), found and [*found, *self._instances.among(near_one, TAYLOR)]

    def _at_top(self, factor: Expr) -> list[Expr]:
        """The factor, or the factors of its term if it is a sum that changes with the round."""
        return tree.factors(factor.args[0]) if factor.is_bind("sum") and NOW in factor.free else [factor]


def _is_softplus(term: Expr) -> bool:
    return term.is_call("log") and term.args[0].op == "+" and terms.has_exponential(term)


def _is_gram_matrix(expr: Expr) -> bool:
    """Whether it is an entry of M M', for an array M."""
    if not expr.is_bind("sum") or len(expr.indices) > 1 or expr.args[0].op != "*" or len(over_sets(expr.free)) != 2:
        return False
    first, second = expr.args[0].args
    is_matrix = first.op == "name" and len(over_sets(first.indices)) == 2 and expr.indices[0] in first.indices
    outer = over_sets(expr.free)
    return is_matrix and tree.rename(first, dict(zip(outer, outer[::-1], strict=True))) == second
