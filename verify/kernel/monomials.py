"""Polynomials in indexed symbols and their sums, in a form where equal-looking means equal.

A component is one factor, or a sum over dummy indices of a product that cannot be split. A monomial is a sorted
product of components. Each rewriting here preserves the value at every size.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import chain, count, groupby, islice, permutations, product

from verify.algebra.polynomials import UNIT, Polynomial, combine, constant
from verify.language.tree import Index

Factor = tuple[str, tuple[Index, ...]]
Component = tuple[Factor, ...]
Monomial = tuple[Component, ...]
Poly = Polynomial[Component]

#: Kronecker's delta, and the sign of the second index minus the first.
DELTA, SIGN = "=", "<"
DUMMY = "%"
SIZES = {"rows": "n", "cols": "m", "players": "m"}
MAX_PRODUCTS = 300_000
MAX_LABELLINGS = 5040


class TooLarge(Exception):
    """The work limit of the kernel was reached, which says nothing about the claim."""


def symbol(name: str, *indices: Index) -> Poly:
    return {(((name, indices),),): UNIT}


def indices_of(component: Component) -> list[Index]:
    return [index for _, indices in component for index in indices]


class Algebra:
    def __init__(self) -> None:
        #: Symbol -> its sum over any one index.
        self.margins: dict[str, int] = {}
        #: Symbol -> the permutations of its indices that keep its value, each with the sign that it brings.
        self.symmetries: dict[str, list[tuple[tuple[int, ...], int]]] = {SIGN: [((0, 1), 1), ((1, 0), -1)]}
        #: Symbol -> the symbol that its square equals.
        self.squares: dict[str, str] = {}
        #: The symbol of a formula -> a symbol that is 0, at the same indices, wherever the formula is true.
        self.vanishing: dict[str, str] = {}
        #: The symbol of owns[i,a], which is 1 for exactly one player i, and those that sum to 1 for each player.
        self.owns = ""
        self.profiles: set[str] = set()
        self._serial = count()
        self._labelled: dict[Component, tuple[int, Component]] = {}
        #: The products of two terms so far.
        self.work = 0

    def times(self, *polys: Poly) -> Poly:
        result = polys[0] if polys else constant(1)
        for poly in polys[1:]:
            self.work += len(result) * len(poly)
            if self.work > MAX_PRODUCTS:
                raise TooLarge
            result = combine((a * b, self._settled(p + q)) for p, a in result.items() for q, b in poly.items())
        return result

    def renamed(self, poly: Poly, mapping: Mapping[Index, Index]) -> Poly:
        return combine((scale, self._settled(monomial, mapping)) for monomial, scale in poly.items())

    def summed(self, poly: Poly, index: Index) -> Poly:
        return combine((scale, self._summed(monomial, index)) for monomial, scale in poly.items())

    def _summed(self, monomial: Monomial, index: Index) -> Poly:
        inside = [part for part in monomial if index in indices_of(part)]
        outside = tuple(part for part in monomial if index not in indices_of(part))
        if not inside:
            return self._settled((*outside, ((SIZES[index.domain], ()),)))
        holders = [factor for part in inside for factor in part for slot in factor[1] if slot == index]
        for name, indices in holders:
            if name == DELTA:
                return self._settled(monomial, {index: indices[indices[0] == index]})
        name, indices = holders[0]
        if len(holders) == 1 and name in self.margins and (len(indices) == 1 or self.margins[name] == 0):
            return combine([(self.margins[name], {outside: UNIT})])
        if (total := self._over_a_partition(holders, index)) is not None:
            factors, dummies = self._opened(inside)
            rest = self._closed([factor for factor in factors if index not in factor[1]], dummies)
            return self.times({outside: UNIT}, total, rest)

        def apart(slot: Index, part: int) -> Index:
            if slot == index:
                return Index(DUMMY, slot.domain)
            return Index(f"{slot.name}.{part}", slot.domain) if slot.name.startswith(DUMMY) else slot

        merged = [
            (name, tuple(apart(slot, k) for slot in slots)) for k, part in enumerate(inside) for name, slots in part
        ]
        sign, component = self._label(tuple(merged))
        return combine([(sign, {tuple(sorted((*outside, component))): UNIT})])

    def _settled(self, parts: Monomial, mapping: Mapping[Index, Index] | None = None) -> Poly:
        """The product of these components, after a renaming of free indices."""
        heads = {part[0][0] for part in parts}
        if not (mapping or self.vanishing or self.owns or DELTA in heads):
            has_law_of_square = SIGN in heads or not heads.isdisjoint(self.squares)
            if not has_law_of_square or len(set(parts)) == len(parts):
                return {tuple(sorted(parts)): UNIT}
        mapping = dict(mapping or {})
        pairs = [[mapping.get(slot, slot) for slot in part[0][1]] for part in parts if part[0][0] == DELTA]
        classes: list[set[Index]] = []
        for pair in pairs:
            linked = set(pair).union(*(group for group in classes if group & set(pair)))
            classes = [group for group in classes if not group & linked] + [linked]
        leaders = {slot: min(group, key=lambda i: (not i.fixed, i)) for group in classes for slot in group}
        if any(slot.fixed and slot != leader for slot, leader in leaders.items()):
            return {}
        kept: list[Component] = [((DELTA, (leader, slot)),) for slot, leader in leaders.items() if slot != leader]
        mapping = leaders | {old: leaders.get(new, new) for old, new in mapping.items()}
        total = 1
        for part in parts:
            if part[0][0] != DELTA:
                moved = (
                    tuple((name, tuple(mapping.get(i, i) for i in slots)) for name, slots in part) if mapping else part
                )
                sign, part = self._label(moved) if moved != part else (1, part)
                total *= sign
                kept.append(part)
        for (name, slots), *others in kept if self.vanishing else ():
            is_free = not others and not any(slot.name.startswith(DUMMY) for slot in slots)
            if is_free and name in self.vanishing and ((self.vanishing[name], slots),) in kept:
                return {}
        if total and self.owns and (merged := self._with_one_owner(kept)) is not None:
            return combine([(total, merged)])
        for part, times in Counter(kept).items() if len(set(kept)) < len(kept) else ():
            name, slots = part[0]
            if times > 1 and len(part) == 1 and (name in self.squares or name == SIGN):
                if any(slot.name.startswith(DUMMY) for slot in slots):
                    continue
                kept.remove(part), kept.remove(part)  # type: ignore[func-returns-value]
                if name == SIGN:
                    square = combine([(1, constant(1)), (-1, symbol(DELTA, *slots))])
                else:
                    square = symbol(self.squares[name], *slots)
                return self.times({tuple(kept): Fraction(total)}, square) if total else {}
        return {tuple(sorted(kept)): UNIT if total == 1 else Fraction(total)} if total else {}

    # Any number of players

    def _over_a_partition(self, holders: list[Factor], index: Index) -> Poly | None:
        """The sum of the product of these factors over an index that they all hold, where a law gives it."""
        names = [name for name, _ in holders]
        if index.domain == "players":  # an action has one owner
            return constant(1) if names == [self.owns] else None
        others = [name for name in names if name != self.owns]
        if len(others) != 1 or others[0] not in self.profiles or len(names) > 2:
            return None
        return constant(1) if self.owns in names else symbol(SIZES["players"])

    def _with_one_owner(self, parts: list[Component]) -> Poly | None:
        """The product after one use of owns[i,a] owns[j,a] = owns[i,a] (i == j), if that applies to a free a."""
        owned = Counter(slots[1] for part in parts for name, slots in part if name == self.owns)
        action = next((a for a, times in owned.items() if times > 1 and not a.name.startswith(DUMMY)), None)
        if action is None:
            return None
        factors, dummies = self._opened([part for part in parts if action in indices_of(part)])
        first, second, *_ = (k for k, (name, slots) in enumerate(factors) if name == self.owns and slots[1] == action)
        factors[second] = (DELTA, (factors[first][1][0], factors[second][1][0]))
        outside = tuple(sorted(part for part in parts if action not in indices_of(part)))
        return self.times(self._closed(factors, dummies), {outside: UNIT})

    def _opened(self, parts: Sequence[Component]) -> tuple[list[Factor], list[Index]]:
        """The factors under the sums, with a new free index for each dummy, and those indices."""
        factors: list[Factor] = []
        opened: list[Index] = []
        for part in parts:
            dummies = sorted({slot for slot in indices_of(part) if slot.name.startswith(DUMMY)})
            new = {dummy: Index(f"~{next(self._serial):09}", dummy.domain) for dummy in dummies}
            factors += [(name, tuple(new.get(slot, slot) for slot in slots)) for name, slots in part]
            opened += new.values()
        return factors, opened

    def _closed(self, factors: Sequence[Factor], indices: Sequence[Index]) -> Poly:
        """The sum of the product over these indices."""
        poly = self.times(*(self.factor(name, *slots) for name, slots in factors))
        for index in indices:
            poly = self.summed(poly, index)
        return poly

    def factor(self, name: str, *indices: Index) -> Poly:
        if name == DELTA:
            return self._settled((((name, indices),),))
        sign, component = self._label(((name, indices),))
        return combine([(sign, {(component,): UNIT})])

    def _label(self, factors: Component) -> tuple[int, Component]:
        """The least spelling of a component over the labellings of its dummies, and the sign that it brings."""
        if factors in self._labelled:
            return self._labelled[factors]

        def role(dummy: Index) -> tuple[str, list[tuple[str, int]]]:
            places = [(name, k) for name, slots in factors for k, slot in enumerate(slots) if slot == dummy]
            return dummy.domain, sorted((name, -1 if name in self.symmetries else k) for name, k in places)

        dummies = sorted({slot for slot in indices_of(factors) if slot.name.startswith(DUMMY)})
        alike = [
            list(islice(permutations(group), MAX_LABELLINGS)) for _, group in groupby(sorted(dummies, key=role), role)
        ]
        signs: dict[Component, set[int]] = {}
        for order in islice(product(*alike), MAX_LABELLINGS):
            labels = {old: Index(f"{DUMMY}{k}", old.domain) for k, old in enumerate(chain(*order))}
            sign, spelt = 1, []
            for name, slots in factors:
                slots = tuple(labels.get(slot, slot) for slot in slots)
                forms = sorted((tuple(slots[k] for k in turn), flip) for turn, flip in self.symmetries.get(name, []))
                slots, flip = forms[0] if forms else (slots, 1)
                sign *= 0 if (slots, -flip) in forms else flip
                spelt.append((name, slots))
            signs.setdefault(tuple(sorted(spelt)), set()).add(sign)
        least = min(signs)
        # What equals its own negative is 0.
        self._labelled[factors] = (min(signs[least]) if len(signs[least]) == 1 else 0), least
        return self._labelled[factors]
