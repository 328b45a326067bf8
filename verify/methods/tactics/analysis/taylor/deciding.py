"""An inequality in one variable: the choice of the variable, its interval, and the splitting of that."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, partial
from itertools import permutations, product
from math import isqrt
from typing import NamedTuple

from flint import arb

from verify.algebra.precision import working_precision
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ZERO, Expr, node, num
from verify.methods.tactics import laws, terms
from verify.methods.tactics.analysis.knowledge import Knowledge
from verify.methods.tactics.analysis.taylor import bounds
from verify.methods.tactics.analysis.taylor.approximating import Fineness
from verify.methods.tactics.analysis.taylor.atoms import PARAMETER, Atoms, Unsuitable, coefficients
from verify.methods.tactics.analysis.taylor.eliminating import Eliminator
from verify.methods.tactics.analysis.taylor.pieces import NEAR, End, Later, Piece
from verify.methods.tactics.goals import Open

BITS = 1536
MAX_DEPTH = 16
MAX_ORDER = 19
#: Where to look for equality, beside the numbers that the claim names.
_SIMPLE = {Fraction(top, bottom) for bottom in (1, 2, 3, 4) for top in range(-3 * bottom, 3 * bottom + 1)}
_PROBES = [Fraction(top, 101) for top in (31, 73, 163, -41, -173, 1103)]


class Decided(NamedTuple):
    theorem: Theorem
    #: Where the interval was split.
    cuts: list[Fraction]


def decided(knowledge: Knowledge, goals: Sequence[Expr], spare: Expr | None = None) -> Decided | None:
    """The first of these spellings of `a >= 0` or `a > 0` that has one variable.

    A multiple of `spare`, which is 0 where the variable is 1, may be added to a.
    """
    with working_precision(BITS), suppress(Unsuitable, Open), knowledge.spending_on_taylor():
        for goal in goals:
            for atoms in _readings(knowledge, goal.args[0]):
                value = _with_tangent(atoms, goal.args[0], spare) if spare else goal.args[0]
                if value and _has_one_variable(atoms, value):
                    return _Interval(knowledge, atoms, value, goal.op).decide()
    return None


def exponentiated(knowledge: Knowledge, goal: Expr) -> Decided | None:
    """For `c * log(u) + rest >= 0` with exp in u: u is compared with exp(-rest / c), which keeps the degrees low."""
    poly, infer = knowledge.normal(goal.args[0]), partial(laws.attempt, knowledge.signature)
    for monomial, scale in poly.items() if goal.op == ">=" else ():
        logarithm = knowledge.writer.term(monomial)
        if logarithm.is_call("log") and terms.has_exponential(logarithm):
            rest = knowledge.writer.written(
                {other: -value / scale for other, value in poly.items() if other != monomial}
            )
            sides = logarithm.args[0], tree.call("exp", rest)
            margin = node("-", *(sides if scale > 0 else sides[::-1]))
            step = knowledge.rewriter.simplified(margin) or laws.reflexive(knowledge.signature, margin)
            evident = knowledge.signs.not_negative(laws.right(step))
            found = Decided(evident, []) if evident else decided(knowledge, [node(">=", laws.right(step), ZERO)])
            if found is None:
                return None
            law = laws.LOG_ABOVE if scale > 0 else laws.LOG_BELOW
            gap = infer(law, laws.carried(found.theorem, laws.turned(step)), knowledge.signs.positive(sides[0]))
            scaled = infer("a >= 0 and b >= 0 implies a * b >= 0", gap, knowledge.signs.not_negative(num(abs(scale))))
            return found._replace(theorem=laws.respelt(knowledge.normal, scaled, goal.args[0])) if scaled else None
    return None


def _readings(knowledge: Knowledge, value: Expr) -> Iterator[Atoms]:
    """The variable is a parameter under exp or log, a whole argument or a term of one, or a ratio of two parameters."""
    plain = Atoms(knowledge.writer, tree.ZERO, None)
    plain.read(value)
    functions = [atom for atom in plain.all if atom.kind in ("exp", "log")]
    inner = [atom for atom in plain.all if atom.kind == PARAMETER and any(atom in plain.inside(f) for f in functions)]
    if functions and not inner:
        inner = [atom for atom in plain.all if atom.kind == PARAMETER]
        yield from [] if inner else [plain]
    if not functions or len(inner) > 3:
        return
    inner.sort(key=lambda atom: bool(knowledge.signs.not_zero(atom.expr)))  # the variable is divided by the others
    choices = [(atom.expr, atom.expr) for atom in inner if len(inner) == 1]
    for function, atom in product(functions, inner if len(inner) > 1 else ()):
        parts = coefficients(function.arguments[0], atom)
        if len(parts) == 2 and not any(atom in plain.inside(other) for other in plain.present(function.arguments[0])):
            choices.append((plain.written(parts[1] * atom.poly), atom.expr))
            choices.append((function.operands[0], atom.expr))
    outer = [atom for atom in plain.all if atom.kind == PARAMETER]
    choices += [(node("/", a.expr, b.expr), a.expr) for a, b in permutations(outer if len(outer) == 2 else inner, 2)]
    for variable, replaced in dict.fromkeys(choices):
        variable = knowledge.writer.plain(variable)
        yield Atoms(knowledge.writer, variable, replaced)


def _has_one_variable(atoms: Atoms, value: Expr) -> bool:
    """Whether the parameters only scale the value."""
    poly = atoms.read(value)
    if all(atom.kind != PARAMETER for atom in atoms.all):
        return True
    ratios = [atoms.value(poly, point, 0) / atoms.value(poly, point, 1) for point in _PROBES]
    ratios = [ratio for ratio in ratios if ratio.is_finite()]
    return len(ratios) > 1 and all(abs(ratio / ratios[0] - 1) < 2**-100 for ratio in ratios)


def _with_tangent(atoms: Atoms, value: Expr, spare: Expr) -> Expr | None:
    """With the multiple that makes its slope vanish at 1."""
    step = NEAR**4
    own, other = ([atoms.value(atoms.read(each), 1 + h) for h in (step, -step)] for each in (value, spare))
    ratio = (own[1] - own[0]) / (other[0] - other[1])
    if not abs(ratio) < 1000:
        return None
    return node("+", value, node("*", num(bounds.rounded(ratio, 100).limit_denominator(1000)), spare))


def _numbers(formulas: list[Expr]) -> set[Fraction]:
    parts = (part for formula in formulas for part in formula.walk())
    return {abs(value) for part in parts if (value := tree.constant(part)) is not None and abs(value) < 10**30} | {
        Fraction(1)
    }


class _Interval:
    def __init__(self, knowledge: Knowledge, atoms: Atoms, value: Expr, relation: str) -> None:
        self.knowledge, self.atoms, self.expr, self.relation = knowledge, atoms, value, relation
        self.poly, self.variable = atoms.read(value), atoms.variable.expr
        self.cuts: list[Fraction] = []
        self._logarithms = sum(atom.kind == "log" and atoms.varies(atom) for atom in atoms.all)

    def decide(self) -> Decided | None:
        if not any(map(self.atoms.varies, self.atoms.present(self.poly))):
            attempts = (self._on(Piece(None, None), depth) for depth in range(0, 3 * MAX_DEPTH, 4))
            later = next(filter(None, attempts), None)
            return later and Decided(later(), [])
        whole = Piece(self._end(">"), self._end("<"))
        named = _numbers([self.expr]) | self._named
        points = sorted(point for point in _SIMPLE | named | {-each for each in named} if whole.surrounds(point))
        self._refuse_if_false(points)
        later = self._between(whole, [point for point in points if self._is_tight(point) or self._is_kink(point)])
        return Decided(later(), sorted(self.cuts))

    # Its ends

    @cached_property
    def _named(self) -> set[Fraction]:
        """Numbers that the hypotheses about the variable may make an end."""
        names = {part.name for part in self.variable.walk() if part.op == "name"}
        formulas = [theorem.conclusion for theorem in self.knowledge.stated]
        formulas += [self.knowledge.signature.axioms(part) for part in self.variable.walk() if part.op == "name"]
        numbers = _numbers([f for f in formulas if any(part.op == "name" and part.name in names for part in f.walk())])
        few = sorted(numbers - {0})[:6]
        roots = {Fraction(isqrt(each.numerator), isqrt(each.denominator)) for each in few}
        return {
            Fraction(0),
            *numbers,
            *roots,
            *(end for a, b in product(few, few) for end in (a * b, a / b, a + b, abs(a - b))),
        }

    def _end(self, sign: str) -> End | None:
        def shown(relation: str, value: Fraction) -> Theorem | None:
            formula = node(relation, self.variable, num(value))
            return (self.knowledge.shown(formula) if not value else None) or self.knowledge.ask(formula, [])

        values = sorted(self._named | {-each for each in self._named}, reverse=sign == "<")
        if not shown(f"{sign}=", values[0]):
            return None
        value = values[bisect_left(values, True, key=lambda value: not shown(f"{sign}=", value)) - 1]
        theorem = shown(sign, value) or shown(f"{sign}=", value)
        assert theorem
        return End(value, theorem, self._is_tight(value))

    def _is_tight(self, point: Fraction) -> bool:
        value = self.atoms.value(self.poly, point)
        if not value.is_finite() or not abs(value) < 2**-100:
            return not value.is_finite()
        return any(abs(value) * 2**100 <= abs(self.atoms.value(self.poly, point + h)) for h in (NEAR, -NEAR))

    def _is_kink(self, point: Fraction) -> bool:
        for atom in self.atoms.all:
            if atom.kind in ("abs", "min", "max"):
                first, *second = atom.arguments
                if abs(self.atoms.value(first - sum(second), point)) < 2**-100:
                    return True
        return False

    def _refuse_if_false(self, points: list[Fraction]) -> None:
        if any(self.atoms.value(self.poly, point) < -(arb(2) ** -1000) for point in points):
            raise Unsuitable

    # Its pieces

    def _between(self, piece: Piece, points: list[Fraction], depth: int = 0) -> Later:
        """Split at these points, and then wherever the bounds are too coarse."""
        self._refuse_if_false(piece.samples[:3])
        if not points and sum(end.is_tight for end in piece.ends) < 2 and (later := self._on(piece, depth)):
            return later
        if depth > MAX_DEPTH or len(points) > MAX_DEPTH:
            raise Unsuitable
        cut, is_tight = (points[0], self._is_tight(points[0])) if points else (piece.middle, False)
        needs_gap = is_tight and (self.relation == ">" or not self.atoms.value(self.poly, cut).is_finite())
        signature, sides = self.knowledge.signature, {"a": self.variable, "b": num(cut)}
        if needs_gap:
            apart = self.knowledge.ask(node("!=", *sides.values()), [])
            either = laws.attempt(signature, "a != b implies a < b or a > b", apart)
        else:
            either = laws.infer(signature, "a <= b or a >= b", **sides)
        if either is None:
            raise Unsuitable
        self.cuts.append(cut)
        lower, upper = piece.split(signature, self.variable, cut, needs_gap, is_tight)
        depth += not points
        cases = [self._between(lower, [], depth), self._between(upper, points[1:], depth)]
        return lambda: laws.by_cases(either, [case() for case in cases])

    def _on(self, piece: Piece, depth: int) -> Later | None:
        needed = [3, *(self._multiplicity(end, piece) for end in piece.ends if end.is_tight)]
        if len(piece.ends) < 2 and any(atom.kind == "exp" and self.atoms.varies(atom) for atom in self.atoms.all):
            needed.append(min(self.poly.total_degree(), 2 * depth) + 1)
        order = min(int(max(needed)) // 2 * 2 + 1 + 2 * min((depth + 1) // 2, 3), MAX_ORDER)  # it is odd
        may_escape = len(piece.ends) < 2 or any(end.is_open and end.is_tight for end in piece.ends)
        for roots in (0, 2 + depth // 6) if may_escape and self._logarithms else (0,):
            fineness = Fineness(order, 16 + 4 * depth, roots, rescales=self._logarithms > 1)
            eliminator = Eliminator(self.knowledge, self.atoms, piece, fineness)
            if later := eliminator.sign_of(self.expr, self.relation):
                return later
        return None

    def _multiplicity(self, end: End, piece: Piece) -> int:
        """The order to which the value vanishes there."""
        step = Fraction(1 if end is piece.lower else -1, 2**20)
        ratio = self.atoms.value(self.poly, end.value + 2 * step) / self.atoms.value(self.poly, end.value + step)
        return round(float(ratio.log() / arb(2).log())) if ratio > 1 and ratio.is_finite() else 0
