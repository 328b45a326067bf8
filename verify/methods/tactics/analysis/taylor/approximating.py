"""A bound on one value of exp or log, for one piece: Taylor's or Pade's, about a centre that suits the piece."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from flint import arb, fmpq_mpoly

from verify.algebra.rationals import to_fmpq, to_fraction
from verify.kernel import theorems
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import Expr, call, node, num
from verify.methods.tactics import derived, laws, terms
from verify.methods.tactics.analysis.knowledge import Knowledge
from verify.methods.tactics.analysis.taylor import bounds
from verify.methods.tactics.analysis.taylor.atoms import Atom, Atoms, Unsuitable, coefficients
from verify.methods.tactics.analysis.taylor.pieces import Later, Piece

#: An exponent or a logarithm beyond this at an end counts as unbounded there.
UNBOUNDED = 12
#: exp is enclosed up to this argument.
MAX_EXPONENT = 10**4


class Fineness(NamedTuple):
    order: int
    #: Of the enclosures.
    bits: int
    #: How often to take the root of a logarithm's argument where that tends to 0 or to infinity.
    roots: int = 0
    #: Whether to take apart the logarithms that are unbounded, so that they may cancel.
    rescales: bool = False


class Relation(NamedTuple):
    """A polynomial that is ">=" or "==" 0."""

    poly: fmpq_mpoly
    relation: str
    theorem: Later


class Approximator:
    def __init__(
        self,
        knowledge: Knowledge,
        atoms: Atoms,
        piece: Piece,
        fineness: Fineness,
        sign_of: Callable[[Expr, str], Later | None],
    ) -> None:
        self.knowledge, self.atoms, self.piece, self.fineness = knowledge, atoms, piece, fineness
        self.signature, self._sign_of = knowledge.signature, sign_of
        self._infer = partial(laws.infer, knowledge.signature)

    def reach(self, atom: Atom) -> arb:
        """The greatest size of its exponent, or of the logarithm itself, at the ends of the piece."""
        return abs(self._farthest(atom)[0])

    def _farthest(self, atom: Atom) -> tuple[arb, Fraction]:
        measure = atom.arguments[0] if atom.kind == "exp" else atom.poly
        return max(((self.atoms.value(measure, x), x) for x in self.piece.extremes), key=lambda pair: abs(pair[0]))

    def _is_unbounded(self, atom: Atom) -> bool:
        inside = self.atoms.value(atom.arguments[0] if atom.kind == "exp" else atom.poly, self.piece.middle)
        may_escape = len(self.piece.ends) < 2 or any(end.is_open for end in self.piece.ends)
        return may_escape and abs(self._farthest(atom)[0] - inside) > UNBOUNDED

    def bound(self, atom: Atom, within: fmpq_mpoly, direction: int) -> Relation | None:
        """From above (1) or from below (-1), for an atom of this polynomial."""
        if atom.arguments[0].is_constant():
            value, later = self._enclosed(atom.kind, to_fraction(atom.arguments[0].leading_coefficient()), direction)
            return Relation(direction * (self.atoms.read(value) - atom.poly), ">=", lambda: laws.against_zero(later()))
        found = self._exp(atom, within, direction) if atom.kind == "exp" else self._log(atom, direction)
        return found if found and len(coefficients(found.poly, atom)) == 2 else None

    def rescaled(self, logarithm: Atom) -> Relation | None:
        """Takes a factor out of the argument: q where the variable is p / q, or else what makes it unbounded."""
        (argument,) = logarithm.operands
        scale, power = self._scale(logarithm) if self.atoms.varies(logarithm) else (tree.ONE, 0)
        if not power:
            return None
        signs = [self._sign_of(argument, ">"), self._sign_of(scale, ">")]
        if None in signs:
            return None
        law = laws.LOG_OF_QUOTIENT if power > 0 else laws.LOG_OF_PRODUCT
        poly = self.atoms.read(node("-", *laws.at(law, a=argument, b=scale).args[1].args))
        return Relation(poly, "==", lambda: laws.against_zero(self._infer(law, *(sign() for sign in signs if sign))))

    def _scale(self, logarithm: Atom) -> tuple[Expr, int]:
        """A factor, and the power of it that the argument has."""
        if self.atoms.replaced and not self._is_plain(logarithm.arguments[0]):
            slope = self.atoms.written(coefficients(self.atoms.meaning, self.atoms.replaced)[1])
            slope = self.knowledge.writer.plain(slope)
            scale = terms.denominator_of(slope) or terms.reciprocal(slope)
            if not self._is_plain(self.atoms.read(node("/", logarithm.operands[0], scale))):
                raise Unsuitable
            return scale, 1
        if not self.fineness.rescales:
            return tree.ONE, 0
        size, point = self._farthest(logarithm)
        side = 1 if point > self.piece.middle else -1
        end = self.piece.upper if side > 0 else self.piece.lower
        distance = side * (to_fmpq(end.value) - self.atoms.variable.poly) if end else side * self.atoms.variable.poly
        if (
            not self._is_unbounded(logarithm)
            or self.atoms.read(call("log", self.atoms.written(distance))) == logarithm.poly
        ):
            return tree.ONE, 0
        power = size / self.atoms.value(distance, point).log()
        return self.atoms.written(distance), round(float(power)) if 2 / 3 < abs(power) < UNBOUNDED else 0

    def needs_rescaling(self, logarithm: Atom) -> bool:
        return self.atoms.varies(logarithm) and self._scale(logarithm)[1] != 0

    def _is_plain(self, poly: fmpq_mpoly) -> bool:
        """Whether it depends on the variable alone."""
        first, second = (self.atoms.value(poly, self.piece.samples[0], sample) for sample in (0, 1))
        return bool(abs(first - second) <= abs(first) / 2**100)

    # Centres

    def _enclosed(self, function: str, argument: Fraction, direction: int) -> tuple[Expr, Later]:
        if function == "exp" and abs(argument) > MAX_EXPONENT or function == "log" and argument <= 0:
            raise Unsuitable
        if argument == (function == "log"):
            return self._exact(function, num(argument), direction)
        value = bounds.estimate(function, argument, self.fineness.bits, direction)
        general = partial(bounds.enclosure, function, argument, value, direction)
        return num(value), lambda: laws.instance(self.signature, general(), {})

    def _exact(self, function: str, argument: Expr, direction: int) -> tuple[Expr, Later]:
        value = call(function, argument)
        step = self.knowledge.rewriter.simplified(value) or self.knowledge.writer.equation(
            value, self.knowledge.writer.plain(value)
        )
        return laws.right(step), lambda: self._infer(f"a == b implies a {'<=' if direction > 0 else '>='} b", step)

    def _centre(self, atom: Atom, direction: int) -> tuple[Expr, Expr, Later]:
        """An argument, a bound on the function there, and the theorem that it is one."""
        for end in (end for end in self.piece.ends if end.is_tight):
            value = self.atoms.value(atom.arguments[0], end.value)
            if value.is_finite() and abs(value) < MAX_EXPONENT and (atom.kind == "exp" or value > 2**-100):
                simple = bounds.rounded(value, 200).limit_denominator(10**6)
                if abs(value - to_fmpq(simple)) < 2**-100:
                    return num(simple), *self._exact(atom.kind, num(simple), direction)
        ends = [end.value for end in self.piece.ends]
        value = self.atoms.value(
            atom.arguments[0], ends[0] if len(ends) == 1 and not self.piece.ends[0].is_open else self.piece.middle
        )
        if not value.is_finite() or not abs(value) < 2**4000:
            raise Unsuitable
        centre = bounds.rounded(value, self.fineness.bits // 2)
        return num(centre), *self._enclosed(atom.kind, centre, direction)

    def _rival(self, atom: Atom, within: fmpq_mpoly) -> Expr | None:
        """Far out, the greatest exponent is compared with the next, at the power that this one has."""
        size, point = self._farthest(atom)
        others = [other for other in self.atoms.present(within) if other.kind == "exp" and other is not atom]
        if not (others := [other for other in others if self._is_unbounded(other)]):
            return None
        rival = max(others, key=self.reach)
        ratio = size / self.atoms.value(rival.arguments[0], point)
        times = max((k for k in range(1, len(coefficients(within, rival))) if k < abs(ratio)), default=1)
        return node("*", num(times if ratio > 0 else -times), rival.operands[0])

    # Bounds

    def _exp(self, atom: Atom, within: fmpq_mpoly, direction: int) -> Relation | None:
        (exponent,), is_unbounded = atom.operands, self._is_unbounded(atom)
        positive = partial(self._infer, laws.EXP_POSITIVE, a=exponent)
        if is_unbounded and direction < 0 and self._farthest(atom)[0] < 0:
            return Relation(atom.poly, ">=", lambda: self._infer("a > 0 implies a >= 0", positive()))
        if is_unbounded and (centre := self._rival(atom, within)):
            value, known = self._exact("exp", centre, direction)
        else:
            centre, value, known = self._centre(atom, direction)
        a, b = (exponent, centre) if direction < 0 else (centre, exponent)
        order = self.fineness.order
        series = self.atoms.read(bounds.written(bounds.taylor(order), node("-", a, b)))

        def theorem() -> Theorem:
            tangent = laws.instance(self.signature, bounds.exp_bound(order), {".a": a, ".b": b})
            if direction > 0:
                return self._infer("a >= b * d and a <= c implies c - b * d >= 0", tangent, known())
            sign = self.knowledge.signs.not_negative(value)
            assert sign
            law = "a >= b * d and a > 0 and b >= c and c >= 0 implies a - c * d >= 0"
            return self._infer(law, tangent, positive(), known(), sign)

        there = self.atoms.read(value)
        return Relation(there - atom.poly * series if direction > 0 else atom.poly - there * series, ">=", theorem)

    def _log(self, atom: Atom, direction: int) -> Relation | None:
        """The bound on log(u / centre) is one from above, and that on log(centre / u) one from below."""
        if (positive := self._sign_of(atom.operands[0], ">")) is None:
            return None
        roots = self.fineness.roots if self._is_unbounded(atom) else 0
        if roots:
            centre, (value, known) = tree.ONE, self._exact("log", tree.ONE, direction)
        else:
            centre, value, known = self._centre(atom, direction)
        quotient = node("/", *(atom.operands[0], centre)[::direction])
        for _ in range(roots):
            quotient = node("^", quotient, num(Fraction(1, 2)))
        order = 1 if roots else self.fineness.order
        top, bottom = (self.atoms.read(bounds.written(part, quotient)) for part in bounds.pade(order))

        def theorem() -> Theorem:
            signs = (positive(), theorems.normal_form(self.knowledge.normal, node(">", centre, tree.ZERO)))[::direction]
            law = (
                "a == b - c and c <= d implies a >= b - d"
                if direction > 0
                else "a == b - c and b >= d implies a >= d - c"
            )
            least = self._infer(law, self._infer(laws.LOG_OF_QUOTIENT, *signs), known())
            sign = self._infer("a > 0 and b > 0 implies a / b > 0", *signs)
            for _ in range(roots):
                least = self._infer(
                    "a == b / 2 and b >= c implies a >= c / 2", self._infer(laws.LOG_OF_ROOT, sign), least
                )
                sign = self._infer("a > 0 implies sqrt(a) > 0", sign)
            both = theorems.detach(laws.instance(self.signature, bounds.log_bound(order), {".a": quotient}), sign)
            parts = [derived.part_of(both, part) for part in both.conclusion.args]
            return self._infer("b > 0 and c <= a / b and c >= d implies a - b * d >= 0", *parts, least)

        return Relation(top - bottom * direction * (atom.poly - self.atoms.read(value)) / 2**roots, ">=", theorem)
