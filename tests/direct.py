"""The meaning of an expression by plain loops over fractions. It shares no code with the kernel or the evaluator."""

import operator
from fractions import Fraction
from itertools import permutations, product
from math import prod

from verify.language.tree import Index

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "neg": operator.neg, "not": operator.not_}
OPERATORS |= {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">=": operator.ge}
OPERATORS |= {">": operator.gt, "/": lambda a, b: a * reciprocal(b), "implies": lambda a, b: not a or b}
OPERATORS |= {"and": lambda *parts: all(parts), "or": lambda *parts: any(parts)}
OPERATORS |= {"^": lambda a, b: a ** int(b) if b >= 0 else reciprocal(a) ** int(-b)}
OPERATORS |= {"abs": abs, "min": min, "max": max, "indicator": Fraction, "reciprocal": lambda a: reciprocal(a)}


def reciprocal(a):
    return 1 / Fraction(a) if a else Fraction(0)


def determinant(entries, size):
    def sign(order):
        return (-1) ** sum(order[j] > order[i] for i in range(size) for j in range(i))

    orders = permutations(range(size))
    return sum(sign(order) * prod(entries[i * size + j] for i, j in enumerate(order)) for order in orders)


def strategy(rng, size, least=0):
    weights = [rng.randint(least, 3) for _ in range(size)]
    weights[rng.randrange(size)] += 1
    return [Fraction(weight, sum(weights)) for weight in weights]


class World:
    """Random values of every primitive name. An action is a pair such as ("rows", 0)."""

    def __init__(self, vocabulary, rng, n, m):
        self.vocabulary, self.rng = vocabulary, rng
        self.sets = {"rows": [("rows", j) for j in range(n)], "cols": [("cols", k) for k in range(m)]}
        self.sets["actions"] = self.sets["rows"] + self.sets["cols"]
        self.values = {("n",): Fraction(n), ("m",): Fraction(m), ("eps",): Fraction(rng.randint(1, 4), 2)}
        for name, domain in (("x", "rows"), ("y", "cols")):
            if (quantity := vocabulary.get(name)) and not quantity.definition:
                actions = self.sets[domain]
                self.values |= {(name, a): p for a, p in zip(actions, strategy(rng, len(actions)), strict=True)}

    def places(self, indices, place=None):
        for actions in product(*(self.sets[index.domain] for index in indices)):
            yield {**(place or {}), **dict(zip(indices, actions, strict=True))}

    def at(self, indices, place):
        """A world has one point."""
        over_sets = [index for index in indices if index.domain != "points"]
        return [(index.domain, int(index.name) - 1) if index.fixed else place[index] for index in over_sets]

    def named(self, name, actions):
        if (key := (name, *actions)) not in self.values:
            meaning = self.vocabulary[name].definition
            self.values[key] = (
                self.value(meaning.body, dict(zip(meaning.parameters, actions, strict=True)))
                if meaning
                else Fraction(self.rng.randint(-2, 2), self.rng.choice([1, 1, 2]))
            )
        return self.values[key]

    def value(self, expr, place=None):
        """As in the kernel, 1/0 is 0."""
        match expr.op:
            case "num":
                return expr.value
            case "name":
                return self.named(expr.name, self.at(expr.indices, place))
            case "same" | "before":
                return (operator.eq if expr.op == "same" else operator.lt)(*self.at(expr.indices, place))
            case "bind":
                body, *conditions = expr.args
                places = self.places(expr.indices, place)
                terms = [self.value(body, p) for p in places if all(self.value(c, p) for c in conditions)]
                if expr.name == "det":
                    return determinant(terms, len(self.sets[expr.indices[0].domain]))
                return {"sum": sum, "min": min, "max": max, "all": all, "any": any}[expr.name](terms)
        return OPERATORS[expr.name or expr.op](*(self.value(arg, place) for arg in expr.args))

    def polynomial(self, poly, normal, place):
        """The value of a normal form."""

        def factor(name, indices, place):
            actions = self.at(indices, place)
            if name in ("=", "<"):
                return (
                    actions[0] == actions[1] if name == "=" else (actions[0] < actions[1]) - (actions[0] > actions[1])
                )
            return self.value(normal.meaning(name, indices), place)

        def component(factors):
            dummies = list({index for _, indices in factors for index in indices if index.name[0] == "%"})
            return sum(prod(factor(*part, inner) for part in factors) for inner in self.places(dummies, place))

        return sum(scale * prod(map(component, monomial)) for monomial, scale in poly.items())


class Writer:
    """Random text in the claim language. It has few names for indices, so binders often shadow each other."""

    ARRAYS = {"x": "r", "y": "c", "A": "rc", "B": "rc", "M": "rr", "f": "r", "z": "a", "is_row": "a", "mates": "aa"}
    VARIABLES = ["M[rows,rows]", "f[rows]", "K"]
    FREE = {"i": Index("i", "rows"), "j": Index("j", "rows"), "k": Index("k", "cols")}

    def __init__(self, rng):
        self.rng = rng

    def index(self, scope, letter):
        fitting = [name for name, domain in scope.items() if letter in (domain[0], "a")]
        return self.rng.choice(fitting * 3 + ["1", "2"] * (letter != "a"))

    def bound(self, scope):
        name, domain = self.rng.choice("ijkl"), self.rng.choice(["rows", "rows", "cols", "actions"])
        return name, {**scope, name: domain}, f"for {name} in {domain}"

    def number(self, scope, depth):
        rng = self.rng
        choice = rng.choice("nAAAAd" if depth <= 0 else "A++-***SSSSCMDFP/I")
        if choice == "n" or (choice in "Ad" and not scope):
            return rng.choice(["0", "1", "2", "(-1/2)", "n", "eps", "K", "x[1]", "M[1,2]"])
        if choice == "A":
            name = rng.choice(list(self.ARRAYS))
            return f"{name}[{','.join(self.index(scope, letter) for letter in self.ARRAYS[name])}]"
        if choice == "d":
            return f"({self.relation(scope)})"
        if choice in "+-*/":
            return f"({self.number(scope, depth - 1)} {choice} {self.number(scope, depth - 1)})"
        if choice == "F":
            a, b = self.number(scope, depth - 1), self.number(scope, depth - 2)
            return rng.choice([f"abs({a})", f"min({a}, {b})", f"max({a}, {b})"])
        if choice == "P":
            return f"({self.number(scope, depth - 1)})^({rng.choice([0, 2, 2, -1, -2])})"
        if choice == "I":
            return f"({self.formula(scope, depth - 1)})"
        if choice == "D":
            return f"det({self.number({**scope, 'i': 'rows', 'l': 'rows'}, depth - 2)} for i in rows for l in rows)"
        _, inner, binder = self.bound(scope)
        condition = f" if {self.formula(inner, depth - 2)}" if choice == "C" else ""
        name = rng.choice(["min", "max"]) if choice == "M" else "sum"
        return f"{name}({self.number(inner, depth - 1)} {binder}{condition})"

    def relation(self, scope):
        name = self.rng.choice(list(scope))
        sign = self.rng.choice(["==", "!="] + ["<", ">="] * (scope[name] != "actions"))
        return f"{name} {sign} {self.index(scope, scope[name][0])}"

    def formula(self, scope, depth):
        rng = self.rng
        choice = rng.choice("ccr" if depth <= 0 else "cccLLNQQ")
        if choice == "r" and scope:
            return self.relation(scope)
        if choice in "cr":
            sign = rng.choice(["<", "<=", "==", "!=", ">=", ">"])
            return f"{self.number(scope, depth - 1)} {sign} {self.number(scope, depth - 1)}"
        if choice == "L":
            connective = rng.choice(["and", "or", "implies"])
            return f"({self.formula(scope, depth - 1)}) {connective} ({self.formula(scope, depth - 1)})"
        if choice == "N":
            return f"not ({self.formula(scope, depth - 1)})"
        _, inner, binder = self.bound(scope)
        return f"{rng.choice(['all', 'any'])}({self.formula(inner, depth - 1)} {binder})"
