"""Formulas as quantifier-free SMT-LIB over the reals.

Every assertion made here is true when each unknown has its intended value, so if they contradict the negated goal,
the goal holds. A quantifier gives only instances at the indices in play, or one new index as its witness.
"""

from collections.abc import Callable, Hashable
from itertools import combinations, product

from verify.algebra.smt import applied, polynomial
from verify.claims import definedness
from verify.claims.resolving import is_formula
from verify.claims.vocabulary import ACTIONS, MODAL
from verify.kernel.monomials import (
    DELTA,
    DUMMY,
    SIGN,
    Algebra,
    Component,
    Poly,
    TooLarge,
    combine,
    constant,
    indices_of,
    symbol,
)
from verify.kernel.normal import Normaliser, blocks
from verify.language import tree
from verify.language.tree import COMPARISONS, Expr, Index, node, rename

MAX_INSTANCES = 1500
MAX_INDICES = 8


def smt(poly: Poly) -> str:
    return polynomial((scale, [part[0][0] for part in monomial]) for monomial, scale in sorted(poly.items()))


class Encoding:
    """Unknowns are named r (a real), b (a truth value) or i (the position of an index), and a number."""

    def __init__(self, normal: Normaliser) -> None:
        self.normal, self.vocabulary, self.algebra = normal, normal.vocabulary, Algebra()
        #: Unknown -> what is known of it.
        self.laws: dict[str, list[str]] = {}
        #: An unknown that stands for a whole polynomial -> the equation that says so.
        self.links: dict[str, Callable[[], str]] = {}
        #: Unknown -> the function that it is a value of, and the indices.
        self.values: dict[str, tuple[Hashable, tuple[Index, ...]]] = {}
        #: Each minimum or maximum in play.
        self.extremes: dict[str, Expr] = {}
        self.indices: list[Index] = []
        #: "next" or "first", where a formula looks at another round.
        self.shifts: list[str] = []
        self._universal: list[tuple[str, Expr, Expr, set[tuple[Index, ...]]]] = []
        self._names: dict[Hashable, str] = {}
        self._basis: list[tuple[Poly, Poly]] = []
        self._terms: dict[Expr, Poly] = {}
        self._arguments: dict[str, tuple[str, str]] = {}
        self._closed = False

    def _unknown(self, sort: str, key: Hashable = None) -> tuple[str, bool]:
        """The unknown for a key, and whether it is new. No key gives a new one."""
        if key is not None and key in self._names:
            return self._names[key], False
        name = self._names[key] = f"{sort}{len(self.laws)}"
        self.laws[name] = []
        return name, True

    def _position(self, index: Index) -> str:
        return f"{index.name}.0" if index.fixed else self._unknown("i", index)[0]

    def _witnesses(self, binder: Expr) -> list[dict[Index, Index]]:
        """New indices for a binder; for an index over two players' actions, one for each player."""
        mark = self._unknown("b")[0]
        found = [
            {old: Index(f"{new.name}!{mark}", new.domain) for old, new in block.items()}
            for block in blocks(binder.indices)
        ]
        if not self._closed:
            self.use([index for block in found for index in block.values()])
        return found

    def use(self, indices: list[Index] | tuple[Index, ...]) -> None:
        self.indices = list(dict.fromkeys([*self.indices, *indices]))[:MAX_INDICES]

    def formula(self, expr: Expr, sign: int = 1) -> str:
        """With sign 1 the text follows from the formula, with -1 it implies it, and with 0 they are equivalent."""
        match expr.op, expr.args:
            case op, (a, b) if op in COMPARISONS:
                relation = {"==": "=", "!=": "distinct"}.get(op, op)
                return f"({relation} {smt(combine([(1, self.term(a)), (-1, self.term(b))]))} 0.0)"
            case "and" | "or", _:
                return applied(expr.op, [self.formula(arg, sign) for arg in expr.args], str(expr.op == "and").lower())
            case "not", (a,):
                return f"(not {self.formula(a, -sign)})"
            case "implies", (a, b):
                return f"(=> {self.formula(a, -sign)} {self.formula(b, sign)})"
            case "same" | "before", _:
                i, j = expr.indices
                relation = "=" if expr.op == "same" else "<"
                return f"({relation} {self._position(i)} {self._position(j)})" if i.domain == j.domain else "false"
            case "bind", (body,) if expr.name == "any":
                return f"(not {self.formula(tree.bind('all', expr.indices, node('not', body)), -sign)})"
            case "bind", (body,):
                name, _ = self._unknown("b")
                if sign >= 0:
                    self._universal.append((name, expr, body, set()))
                if sign <= 0:
                    cases = [self.formula(rename(body, block), -1) for block in self._witnesses(expr)]
                    self.laws[name].append(f"(=> {applied('and', cases, '')} {name})")
                return name
            case "name", _ if definition := self.vocabulary[expr.name].definition:
                return self.formula(definition.at(expr.indices), sign)
            case "call", (a,) if expr.name in ("everywhere", "always") and MODAL[
                expr.name
            ] not in self.vocabulary.varies(a):
                return self.formula(a, sign)
        name, _ = self._unknown("b", tuple(self.normal(expr)))
        if expr.is_call("everywhere", "always") and sign >= 0 and self._unknown("b", (name, "instances"))[1]:
            shifts = self.shifts if expr.name == "always" else []
            for here in [expr.args[0], *(self.vocabulary.shifted(shift, expr.args[0]) for shift in shifts)]:
                self.laws[name].append(f"(=> {name} {self.formula(here)})")
        return name

    def term(self, expr: Expr) -> Poly:
        if expr not in self._terms:
            self._terms[expr] = self._term(expr)
            if (
                expr.op == "name"
                and self.vocabulary[expr.name].definition
                and not self.vocabulary[expr.name].entry.sealed
            ):
                axioms = self.formula(self.vocabulary[expr.name].axioms.at(expr.indices))
                for monomial in self._terms[expr]:
                    for part in monomial:
                        self.laws[part[0][0]].append(axioms)
        return self._terms[expr]

    def _term(self, expr: Expr) -> Poly:
        match expr.op, expr.args:
            case "+" | "-", (a, b):
                return combine([(1, self.term(a)), (1 if expr.op == "+" else -1, self.term(b))])
            case "neg", (a,):
                return combine([(-1, self.term(a))])
            case "*", (a, b):
                return self.algebra.times(self.term(a), self.term(b))
            case "/", (a, b):
                return self.algebra.times(self.term(a), self._polynomial(self.normal.reciprocal(b)))
            case "^", (a, b) if b.value.denominator == 1 and b.value >= 0:
                return self.algebra.times(*[self.term(a)] * int(b.value))
        return self._polynomial(self.normal(expr))

    def _polynomial(self, poly: Poly) -> Poly:
        """Plain numbers such as eps stay factors. What multiplies them is one unknown, unless it is simple."""
        groups: dict[tuple[Component, ...], Poly] = {}
        for monomial, scale in sorted(poly.items()):
            plain = tuple(part for part in monomial if not indices_of(part))
            groups.setdefault(plain, {})[tuple(part for part in monomial if indices_of(part))] = scale
        terms = []
        for plain, rest in groups.items():
            summed = any(DUMMY in index.name for monomial in rest for part in monomial for index in indices_of(part))
            simple = not summed and (len(rest) == 1 or all(len(monomial) <= 1 for monomial in rest))
            value = self._spelt_out(rest) if simple else self._whole(rest)
            terms.append((1, self.algebra.times(value, *map(self._component, plain))))
        return combine(terms)

    def _spelt_out(self, poly: Poly) -> Poly:
        return combine(
            (scale, self.algebra.times(*map(self._component, monomial))) for monomial, scale in sorted(poly.items())
        )

    def _whole(self, poly: Poly) -> Poly:
        """Gaussian elimination, so that every linear relation between such polynomials holds of their unknowns."""
        rest, value = poly, constant(0)
        for vector, meaning in self._basis:
            if scale := rest.get(max(vector), 0) / vector[max(vector)]:
                rest, value = combine([(1, rest), (-scale, vector)]), combine([(1, value), (scale, meaning)])
        if not rest:
            return value
        name, _ = self._unknown("r")
        self._basis.append((rest, combine([(1, symbol(name)), (-1, value)])))
        self.links[name] = lambda: f"(= {name} {smt(self._spelt_out(poly))})"
        free = {
            index for monomial in poly for part in monomial for index in indices_of(part) if DUMMY not in index.name
        }
        self.values[name] = name, tuple(sorted(free))
        return symbol(name)

    def _component(self, component: Component) -> Poly:
        name, new = self._unknown("r", component)
        if not new:
            return symbol(name)
        head, slots = component[0]
        free = [index for index in indices_of(component) if DUMMY not in index.name]
        shape = tuple((part, tuple(i if DUMMY in i.name else i.domain for i in indices)) for part, indices in component)
        self.values[name] = shape, tuple(free)
        if len(free) < len(indices_of(component)):
            return symbol(name)
        if head in (DELTA, SIGN):
            i, j = map(self._position, slots)
            cases = (
                f"(ite (= {i} {j}) 1.0 0.0)"
                if head == DELTA
                else f"(ite (< {i} {j}) 1.0 (ite (= {i} {j}) 0.0 (- 1.0)))"
            )
            self.laws[name].append(f"(= {name} {cases})")
            del self.values[name]
        elif head in self.normal.meanings:
            self.laws[name] += self._meaning(name, self.normal.meanings[head].at(slots))
        elif self.vocabulary[head].entry.is_formula:
            self.laws[name] += self._meaning(name, tree.name(head))
        else:
            self.laws[name].append(self.formula(self.vocabulary[head].axioms.at(slots)))
        return symbol(name)

    def _meaning(self, name: str, expr: Expr) -> list[str]:
        if is_formula(expr, self.vocabulary):
            laws = [f"(= {name} (ite {self.formula(expr, 0)} 1.0 0.0))"]
        elif expr.is_bind("min", "max"):
            self.extremes[name] = expr
            bound = node("<=" if expr.name == "min" else ">=", expr, expr.args[0])
            self._terms[expr] = symbol(name)
            # The binder stands inside its own bound, so the bound's indices must be new ones.
            apart = {index: Index(f"{index.name}!{name}", index.domain) for index in expr.indices}
            body = tree.implication(tree.conjunction(expr.args[1:]), bound)
            self._universal.append(("true", tree.bind("all", apart.values(), body), rename(body, apart), set()))
            return []
        elif expr.is_call("E") and expr.args[0].is_call("indicator"):
            return [f"(<= 0.0 {name})", f"(<= {name} 1.0)"]
        elif expr.is_call("next", "first") and expr.args[0].op == "name":
            axioms = self.vocabulary[expr.args[0].name].axioms.at(expr.args[0].indices)
            return [self.formula(self.vocabulary.shifted(expr.name, axioms))]
        elif expr.is_call("abs", "min", "max", "reciprocal", "root"):
            a, *others = (smt(self.term(arg)) for arg in expr.args)
            if expr.name == "abs":
                laws = [f"(>= {name} {a})", f"(>= {name} (- {a}))", f"(or (= {name} {a}) (= {name} (- {a})))"]
            elif expr.name == "reciprocal":
                one = smt(self.algebra.times(symbol(name), self.term(expr.args[0])))
                laws = [f"(or (= {a} 0.0) (= {one} 1.0))", f"(=> (> {a} 0.0) (> {name} 0.0))"]
            elif expr.name == "root":
                power = smt(self.algebra.times(*[symbol(name)] * int(expr.args[1].value)))
                laws = [f"(=> (>= {a} 0.0) (and (>= {name} 0.0) (= {power} {a})))"]
            else:
                laws = [f"({'<=' if expr.name == 'min' else '>='} {name} {arg})" for arg in (a, *others)]
                laws.append(applied("or", [f"(= {name} {arg})" for arg in (a, *others)], ""))
        else:
            if expr.is_call("log", "exp"):
                self._arguments[name] = expr.name, smt(self.term(expr.args[0]))
            return []
        del self.values[name]  # its laws fix it
        return laws

    def attained(self, name: str) -> str:
        """That a minimum or maximum over a set that is not empty is one of its terms."""
        expr = self.extremes[name]
        body = tree.conjunction([*expr.args[1:], node("==", expr, expr.args[0])])
        cases = [self.formula(rename(body, block)) for block in self._witnesses(expr)]
        return f"(=> {self.formula(definedness.inhabited(expr), -1)} {applied('or', cases, '')})"

    def instances(self) -> list[str]:
        """Each "for every" at the indices in play. Witnesses that these bring are not instantiated in turn."""
        found: list[str] = []
        self._closed = True
        for guard, binder, body, done in self._universal:
            choices = [[i for i in self.indices if bound.domain in (i.domain, ACTIONS)] for bound in binder.indices]
            for chosen in product(*choices):
                if len(found) > MAX_INSTANCES:
                    raise TooLarge
                if chosen not in done:
                    done.add(chosen)
                    found.append(
                        f"(=> {guard} {self.formula(rename(body, dict(zip(binder.indices, chosen, strict=True))))})"
                    )
        self._closed = False
        return found

    def congruences(self, names: list[str]) -> list[str]:
        """Equal arguments give equal values, and so do equal indices, where any index is compared."""
        laws = []
        for a, b in combinations([name for name in names if name in self._arguments], 2):
            if self._arguments[a][0] == self._arguments[b][0]:
                laws.append(f"(=> (= {self._arguments[a][1]} {self._arguments[b][1]}) (= {a} {b}))")
        if not any(name[0] == "i" for name in names):
            return laws
        for a, b in combinations([name for name in names if name in self.values], 2):
            (f, left), (g, right) = self.values[a], self.values[b]
            if f == g:
                same = [
                    f"(= {self._position(i)} {self._position(j)})" for i, j in zip(left, right, strict=True) if i != j
                ]
                laws.append(f"(=> {applied('and', same, 'true')} (= {a} {b}))")
        return laws
