"""The sign of a polynomial in atoms on one piece, by removing the atoms one by one, the outermost first.

An atom y has a relation D that is 0, such as y * u - 1 for a reciprocal, or that is not negative, such as y less a
lower bound. Division gives M * F = D * Q + R, with no y in R. So the signs of M, Q and R give that of F.
"""

from functools import cache, partial, reduce

from flint import arb, fmpq_mpoly, fmpq_poly

from verify.kernel import theorems
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ZERO, Expr, node
from verify.methods.tactics import laws
from verify.methods.tactics.analysis.knowledge import Knowledge
from verify.methods.tactics.analysis.taylor.approximating import Approximator, Fineness, Relation
from verify.methods.tactics.analysis.taylor.atoms import (
    PARAMETER,
    RECIPROCAL,
    ROOT,
    VARIABLE,
    Atom,
    Atoms,
    coefficients,
    divided,
)
from verify.methods.tactics.analysis.taylor.pieces import Later, Piece

#: A longer polynomial is given up.
MAX_TERMS = 400
#: Where the first is not negative, the second is 0.
_CASES = {
    "abs": {"a": "abs(a) - a", "-a": "abs(a) + a"},
    "min": {"b - a": "min(a, b) - a", "a - b": "min(a, b) - b"},
    "max": {"a - b": "max(a, b) - a", "b - a": "max(a, b) - b"},
}


class Eliminator:
    def __init__(self, knowledge: Knowledge, atoms: Atoms, piece: Piece, fineness: Fineness) -> None:
        self.knowledge, self.atoms, self.piece = knowledge, atoms, piece
        self._infer = partial(laws.infer, knowledge.signature)
        self._approximator = Approximator(knowledge, atoms, piece, fineness, self.sign_of)
        self._found: dict[tuple[str, str], Later | None] = {}

    def sign_of(self, expr: Expr, relation: str) -> Later | None:
        """That the expression is ">" or ">=" 0."""
        later = self._sign(self.atoms.read(expr), relation)
        return later and (lambda: self._as(later(), expr))

    def _as(self, sign: Theorem, expr: Expr) -> Theorem:
        self.knowledge.spend(0.1)
        return laws.respelt(self.knowledge.normal, sign, expr)

    def _sign(self, poly: fmpq_mpoly, relation: str) -> Later | None:
        """The theorem is about some tree whose normal form is that of the polynomial."""
        key = str(poly), relation
        if key not in self._found:
            self._found[key] = None  # for as long as it is sought
            self.knowledge.spend(0.1 + len(poly) / 100)
            is_false = any(self.atoms.value(poly, point) < 0 for point in self.piece.samples[:3])
            later = None if is_false or len(poly) > MAX_TERMS else self._decided(poly, relation)
            self._found[key] = later and cache(later)
        return self._found[key]

    def _oriented(self, poly: fmpq_mpoly) -> int:
        return -1 if self.atoms.value(poly, self.piece.samples[0]) < 0 else 1

    def _decided(self, poly: fmpq_mpoly, relation: str) -> Later | None:
        present = self.atoms.present(poly)
        if present == [self.atoms.variable]:
            return self._polynomial(poly, relation)
        is_exponential = len(poly) == 1 and all(atom.kind == "exp" for atom in present)
        if is_exponential or not any(self.atoms.varies(atom) or self.atoms.is_constant(atom) for atom in present):
            theorem = self.knowledge.signs.of(self.atoms.written(poly), relation)
            return (lambda: theorem) if theorem else None
        factors = self._factors(poly)
        if len(factors) > 1:
            return self._product(factors, relation)
        return self._without(self._outermost(poly), poly, relation)

    def _polynomial(self, poly: fmpq_mpoly, relation: str) -> Later | None:
        variable = self.atoms.variable
        plain = fmpq_poly([part.leading_coefficient() for part in coefficients(poly, variable)])
        if not self.piece.has_no_root(plain, relation) or not any(
            self.atoms.value(poly, x) > 0 for x in self.piece.samples
        ):
            return None
        return lambda: self.piece.theorem(self.knowledge.signature, variable.expr, plain, relation)

    def _factors(self, poly: fmpq_mpoly) -> list[fmpq_mpoly]:
        """Each is positive at a sample. Those in the variable alone are one."""
        rest, factors = poly, []
        for factor, times in poly.factor()[1]:
            if self.atoms.present(factor) != [self.atoms.variable]:
                factors += [factor * self._oriented(factor)] * times
                rest /= factors[-1] ** times
        return [poly] if rest.is_constant() and len(factors) == 1 else [rest, *factors]

    def _product(self, factors: list[fmpq_mpoly], relation: str) -> Later | None:
        signs = []
        for factor in factors:
            if (sign := self._sign(factor, relation)) is None:
                return None
            signs.append(sign)
        law = f"a {relation} 0 and b {relation} 0 implies a * b {relation} 0"
        return lambda: reduce(partial(self._infer, law), (sign() for sign in signs))

    def _outermost(self, poly: fmpq_mpoly) -> Atom:
        """Exact relations come first and constants last, so that a factor which vanishes at an end can be split off."""

        def urgency(atom: Atom) -> tuple[int, arb]:
            if atom.kind == VARIABLE or (atom.kind == PARAMETER and atom is not self.atoms.replaced):
                return 0, arb(0)
            if atom.kind not in ("exp", "log", ROOT) or (
                atom.kind == "log" and self._approximator.needs_rescaling(atom)
            ):
                return 5, arb(0)
            if atom.kind == ROOT and poly.degrees()[atom.number] > 1:
                return 5, arb(0)
            if not self.atoms.varies(atom):
                return int(self.atoms.is_constant(atom)), arb(0)
            return (2, arb(0)) if atom.kind == ROOT else (3 + (atom.kind == "log"), self._approximator.reach(atom))

        present = self.atoms.present(poly)
        inner = set().union(*map(self.atoms.inside, present))
        return max((atom for atom in present if atom not in inner), key=urgency)

    def _without(self, atom: Atom, poly: fmpq_mpoly, relation: str) -> Later | None:
        if atom.kind in ("abs", "min", "max"):
            return self._by_cases(atom, poly, relation)
        if atom.kind == ROOT and len(coefficients(poly, atom)) == 2:
            return self._by_squares(atom, poly, relation)
        if equation := self._equation(atom):
            return self._through(equation, atom, poly, relation)
        if atom.kind not in ("exp", "log") or not (self.atoms.varies(atom) or self.atoms.is_constant(atom)):
            return None
        slope = poly.derivative(atom.number)
        signs = {-1 if value < 0 else 1 for x in self.piece.samples if (value := self.atoms.value(slope, x)) != 0}
        bounds = [self._approximator.bound(atom, poly, -sign) for sign in sorted(signs, reverse=True)]
        if not bounds or not bounds[0] or not bounds[-1]:
            return None
        return self._through(bounds[0], atom, poly, relation, bounds[1] if len(bounds) > 1 else None)

    # Exact relations

    def _equation(self, atom: Atom) -> Relation | None:
        if atom is self.atoms.replaced:
            poly = self.atoms.meaning - self.atoms.variable.poly
            return Relation(poly, "==", lambda: self.knowledge.writer.equation(self.atoms.written(poly), ZERO))
        if atom.kind == RECIPROCAL:
            turned = self._oriented(atom.arguments[0]) < 0
            sign = self.sign_of(node("neg", *atom.operands) if turned else atom.operands[0], ">")
            poly, law = atom.poly * atom.arguments[0] - 1, f"{'-a' if turned else 'a'} > 0 implies a * (1 / a) - 1 == 0"
        elif atom.kind == ROOT:
            sign = self.sign_of(atom.operands[0], ">=")
            poly, law = atom.poly**2 - atom.arguments[0], "a >= 0 implies sqrt(a) * sqrt(a) - a == 0"
        else:
            return self._approximator.rescaled(atom) if atom.kind == "log" else None
        return Relation(poly, "==", lambda: self._infer(law, sign())) if sign else None

    def _by_cases(self, atom: Atom, poly: fmpq_mpoly, relation: str) -> Later | None:
        """The one value that it has on this piece, or else both."""
        operands, cases = dict(zip("ab", atom.operands, strict=False)), _CASES[atom.kind]

        def given(margin: str, condition: Later) -> Later | None:
            equation = partial(self._infer, f"{margin} >= 0 implies {cases[margin]} == 0", **operands)
            known = Relation(self.atoms.read(laws.at(cases[margin], **operands)), "==", lambda: equation(condition()))
            return self._through(known, atom, poly, relation)

        for margin in cases:
            if condition := self.sign_of(laws.at(margin, **operands), ">="):
                return given(margin, condition)
        either = self._infer(" or ".join(f"{margin} >= 0" for margin in cases), **operands)
        assumed = (partial(theorems.assume, either.signature, condition) for condition in either.conclusion.args)
        first, second = map(given, cases, assumed)
        if first is None or second is None:
            return None
        return lambda: laws.by_cases(either, [first(), second()])

    def _by_squares(self, root: Atom, poly: fmpq_mpoly, relation: str) -> Later | None:
        """For a * root + b: both terms are not negative, or one of them is and has the greater square."""
        b, a = coefficients(poly, root)
        radicand, square = self.sign_of(root.operands[0], ">="), self._equation(root)
        if not radicand or not square:
            return None
        excess = (a * root.poly) ** 2 - b**2
        ways = [
            ("a", a, "b", partial(self._sign, b, relation)),
            ("a", a, "(a * c)^2 - b^2", partial(self._through, square, root, excess, relation)),
            ("b", b, "b^2 - (a * c)^2", partial(self._through, square, root, -excess, relation)),
        ]
        for name, term, margin, compare in ways:
            if (first := self._sign(term, ">=")) and (second := compare()):
                law = f"c >= 0 and {name} >= 0 and {margin} {relation} 0 implies a * c + b {relation} 0"
                signs = first, second
                break
        else:
            return None

        def theorem() -> Theorem:
            values = {"a": self.atoms.written(a), "b": self.atoms.written(b), "c": root.expr}
            return self._applied(
                law, values, self._infer("a >= 0 implies sqrt(a) >= 0", radicand()), *(sign() for sign in signs)
            )

        return theorem

    def _applied(self, law: str, values: dict[str, Expr], *signs: Theorem) -> Theorem:
        """A law whose premises are these comparisons with 0, up to their normal forms."""
        sides = [premise.args[0] for premise in tree.conjuncts(laws.at(law, **values).args[0])]
        return self._infer(law, *map(self._as, signs, sides), **values)

    # Division

    def _through(
        self, known: Relation, atom: Atom, poly: fmpq_mpoly, relation: str, opposite: Relation | None = None
    ) -> Later | None:
        """`opposite` is the bound on the other side, for a quotient that changes its sign."""
        parts = divided(poly, known.poly, atom)
        multiplier, quotient, rest = (part * self._oriented(parts[0]) for part in parts)
        needs = [(multiplier, ">"), (rest, relation)]
        values = {"a": known.poly, "b": quotient, "c": rest}
        law, given = f"a {known.relation} 0 and c {relation} 0", [known.theorem]
        if opposite:  # the relation is at most their weighted sum, which is free of the atom
            own, other = coefficients(known.poly, atom)[1], -coefficients(opposite.poly, atom)[1]
            needs += [
                (own, ">="),
                (other, ">"),
                ((other * known.poly + own * opposite.poly) * quotient + other * rest, relation),
            ]
            values |= {"d": own, "e": other, "g": opposite.poly}
            law = f"g >= 0 and {law} and d >= 0 and e > 0 and (e * a + d * g) * b + e * c {relation} 0"
            given.insert(0, opposite.theorem)
        elif known.relation != "==":
            needs.insert(1, (quotient, ">="))
            law = f"a >= 0 and b >= 0 and c {relation} 0"
        signs = []
        for need in needs:
            if (sign := self._sign(*need)) is None:
                return None
            signs.append(sign)

        def theorem() -> Theorem:
            positive, *premises = (later() for later in (signs[0], *given, *signs[1:]))
            written = {name: self.atoms.written(value) for name, value in values.items()}
            total = self._applied(f"{law} implies a * b + c {relation} 0", written, *premises)
            product = self._as(total, node("*", laws.left(positive), self.atoms.written(poly)))
            return self._infer(f"a > 0 and a * b {relation} 0 implies b {relation} 0", positive, product)

        return theorem
