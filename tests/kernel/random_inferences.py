"""Random calls of the kernel's rules. Each is refused, or gives a theorem that is true in small models of the logic."""

import random
from collections import Counter
from fractions import Fraction
from itertools import product
from types import SimpleNamespace

from direct import OPERATORS, determinant

from verify.claims.elaboration import START, number_of
from verify.claims.vocabulary import Setting
from verify.dynamics.rules import rule_from
from verify.kernel import theorems
from verify.kernel.arithmetic import Plan
from verify.kernel.normal import Normaliser
from verify.kernel.signature import Refused, signature_of
from verify.kernel.substitution import are_mixed
from verify.language import tree
from verify.language.tree import COMPARISONS, POINTS, ROUNDS, Expr, Index, Template, node, rename

SIGNATURE = signature_of(Setting("bimatrix", rule_from("mwu")))
#: Some indices of different sorts share a name.
INDICES = {
    "rows": [Index("i", "rows"), Index("j", "rows")],
    "cols": [Index("j", "cols")],
    "actions": [Index("i", "actions")],
    ROUNDS: [Index("s", ROUNDS), Index("j", ROUNDS)],
    POINTS: [Index("q", POINTS), Index("r", POINTS)],
}
#: The sorts of each name's indices.
NAMES = {
    ".K": (),
    ".v": ("rows",),
    ".w": ("actions",),
    ".f": (ROUNDS,),
    ".g": (ROUNDS, POINTS),
    "t": (ROUNDS,),
    "x": ("rows", POINTS),
    "is_row": ("actions",),
}


class Structure:
    """A model of the logic, evaluated by plain loops. Its sequences have the period 2 from round 1 on."""

    def __init__(self, rng):
        n, m = rng.randint(2, 3), rng.randint(2, 3)
        self.rng, self.values = rng, {("n",): n, ("m",): m}
        self.numbers = rng.choice([(0, 1), (0, 1), (-1, 0, 1, 2), (0,), (1,)])
        self.sets = {"rows": [("rows", j) for j in range(n)], "cols": [("cols", k) for k in range(m)]}
        self.sets["actions"] = self.sets["rows"] + self.sets["cols"]
        self.sets[POINTS] = [tuple(int(j == k) for j in range(n)) for k in range(n)] + [(Fraction(1, n),) * n]

    def places(self, indices, place):
        """A quantifier over the rounds looks well past every round that is named around it."""
        last = max((value for value in place.values() if type(value) is int), default=0)
        ranges = (range(last + 7) if index.domain == ROUNDS else self.sets[index.domain] for index in indices)
        return ({**place, **dict(zip(indices, members, strict=True))} for members in product(*ranges))

    def member(self, index, place):
        if index.domain == ROUNDS:
            return max((0 if index.fixed else place[index.unshifted]) - index.back, 0) + index.ahead
        return (index.domain, int(index.name) - 1) if index.fixed else place[index]

    def named(self, name, members):
        match name, members:
            case "t", [round_]:
                return round_
            case "x", [(_, row), point]:
                return point[row] if row < len(point) else 0
            case "is_row", [(player, _)]:
                return int(player == "rows")
        key = (name, *(min(member, 2 - member % 2) if type(member) is int else member for member in members))
        if key not in self.values:
            assert name.startswith("."), name
            self.values[key] = self.rng.choice(self.numbers)
        return self.values[key]

    def value(self, expr, place):
        if expr.op == "num":
            return expr.value
        if expr.op in ("name", "same"):
            members = [self.member(index, place) for index in expr.indices]
            return members[0] == members[1] if expr.op == "same" else self.named(expr.name, members)
        if expr.op != "bind":
            return OPERATORS[expr.name or expr.op](*(self.value(arg, place) for arg in expr.args))
        terms = (self.value(expr.args[0], inner) for inner in self.places(expr.indices, place))
        if expr.name == "det":
            return determinant(list(terms), len(self.sets[expr.indices[0].domain]))
        return {"sum": sum, "min": min, "max": max, "all": all, "any": any}[expr.name](terms)

    def refutes(self, theorem):
        """At one random value of each free index."""
        free = dict.fromkeys(index for formula in (theorem.conclusion, *theorem.hypotheses) for index in formula.free)
        ranges = {index: self.sets.get(index.domain, range(4)) for index in free if not index.fixed}
        place = {index: self.rng.choice(members) for index, members in ranges.items()}
        return not self.value(theorem.conclusion, place) and all(self.value(own, place) for own in theorem.hypotheses)


class Caller:
    """Gives each rule arguments that fit it, or nearly do. A method has the name of its rule."""

    RULES = (
        *("assume", "discharge", "detach", "conjunction", "specialise", "generalise", "induction", "at_strategy"),
        *("instance", "termwise", "normal_form", "arithmetic"),
    )

    def __init__(self, rng):
        self.rng, self.normal = rng, Normaliser(SIGNATURE)
        self.made = [theorems.assume(SIGNATURE, self.formula()) for _ in range(3)]

    def index(self, sort):
        rng = self.rng
        sort = rng.choice(["rows", "cols", "actions"]) if sort == "actions" else sort
        index = rng.choice(INDICES[sort])
        if sort == ROUNDS:
            return rng.choice([index, index, index, index.shifted(ahead=1), index.shifted(back=1), START])
        return Index(rng.choice("123"), sort) if sort in ("rows", "cols") and rng.random() < 0.2 else index

    def variable(self, *formulas):
        """Mostly one that is free in these."""
        free = [index for formula in formulas for index in formula.free if not index.fixed]
        return self.rng.choice(free * 8 + [index for group in INDICES.values() for index in group])

    def number(self, depth=1):
        rng, choice = self.rng, self.rng.choice("nnnnnc+S" if depth else "nnnc")
        if choice == "c":
            return tree.num(rng.randint(0, 1))
        if choice == "+":
            return node(rng.choice("+-"), self.number(0), self.number(0))
        if choice == "S":
            return tree.bind(rng.choice(["sum", "max"]), [rng.choice(INDICES["rows"])], self.number(0))
        name = rng.choice(list(NAMES))
        return tree.name(name, *map(self.index, NAMES[name]))

    def formula(self, depth=1):
        rng, choice = self.rng, self.rng.choice("cccQQL" if depth else "c")
        if choice == "Q":
            body = self.formula(depth - 1)
            return tree.bind(rng.choice(["all", "all", "any"]), [self.variable(body)], body)
        if choice == "L":
            return node(rng.choice(["and", "or", "implies"]), self.formula(0), self.formula(0))
        return node(rng.choice(COMPARISONS), self.number(), rng.choice([tree.ZERO, tree.ONE, self.number(0)]))

    def near(self, formula):
        """The same, or with one free index, one comparison or one quantifier changed."""
        rng, variable = self.rng, self.variable(formula)
        if rng.random() < 0.5:
            return formula
        if rng.random() < 0.6:
            return rename(formula, {variable: self.index(variable.domain)})
        if formula.is_bind("all", "any"):
            return tree.bind(rng.choice(["all", "any"]), [self.variable(formula.args[0])], formula.args[0])
        return node(rng.choice(COMPARISONS), *formula.args) if formula.op in COMPARISONS else formula.map(self.near)

    def assumed(self, formula):
        return theorems.assume(SIGNATURE, formula)

    def theorem(self, fits=lambda conclusion: True):
        fitting = [theorem for theorem in self.made if fits(theorem.conclusion)]
        return self.rng.choice(fitting or self.made)

    def assume(self):
        return SIGNATURE, self.formula(2)

    def discharge(self):
        theorem = self.theorem()
        known = self.rng.choice(sorted(theorem.hypotheses, key=repr) or [tree.TRUE])
        return self.rng.choice([self.near(known), node(self.rng.choice(["and", "or"]), known, self.formula())]), theorem

    def detach(self):
        implication = self.theorem(lambda formula: formula.op == "implies")
        if implication.conclusion.op != "implies":
            implication = self.assumed(node(self.rng.choice(["implies", "or"]), self.formula(), self.formula()))
        return implication, self.assumed(self.near(implication.conclusion.args[0]))

    def conjunction(self):
        premises = (self.theorem(), self.theorem())
        parts = [self.rng.choice([own.conclusion, *own.conclusion.args[:1]]) for own in premises]
        return SIGNATURE, self.near(node("and", *parts)), premises

    def specialise(self):
        theorem = self.theorem(lambda formula: formula.is_bind("all", "any"))
        sorts = [index.domain for index in theorem.conclusion.indices]
        return theorem, tuple(self.index(self.rng.choice([sort] * 3 + ["actions"])) for sort in sorts)

    def generalise(self):
        theorem = self.theorem()
        variable = self.variable(theorem.conclusion)
        bound = self.rng.choice([variable, self.index(variable.domain).unshifted, variable._replace(domain="actions")])
        goal = tree.bind("all", [bound], self.near(rename(theorem.conclusion, {variable: bound})))
        return SIGNATURE, goal, (((variable,), theorem),)

    def induction(self):
        formula, round_, start = self.formula(), self.rng.choice(INDICES[ROUNDS]), self.index(ROUNDS)
        formula = self.rng.choice([formula, node(self.rng.choice(COMPARISONS), number_of(round_), self.number(0))])
        passes = node(
            "implies", formula, rename(formula, {round_: round_.shifted(ahead=self.rng.choice([1, 1, 0, 2]))})
        )
        step = tree.bind("all", [round_], theorems.since(self.rng.choice([start, start, START]), round_, passes))
        base = rename(formula, {round_: self.rng.choice([start, start, start.shifted(ahead=1)])})
        return formula, round_, start, self.assumed(base), self.assumed(self.rng.choice([step, step, passes]))

    def at_strategy(self):
        row, point = INDICES["rows"][0], INDICES[POINTS][0]
        vertex = tree.call("indicator", Expr("same", indices=(row, self.index("rows"))))
        share = self.rng.choice([vertex, node("/", tree.ONE, tree.name("n")), tree.num(2), self.number(0)])
        strategies = {"x": Template((row,), share)}
        body = node(self.rng.choice(COMPARISONS), tree.name("x", self.index("rows"), point), self.number())
        mixed = are_mixed(strategies.values())
        general = self.assumed(tree.bind("all", [point], self.rng.choice([body, self.near(body)])))
        return general, strategies, self.assumed(self.rng.choice([mixed, mixed, mixed.args[0]]))

    def instance(self):
        theorem = self.theorem()
        used = [part.name for part in theorem.conclusion.walk() if part.name in NAMES]
        name = self.rng.choice(used or list(NAMES))
        parameters = tuple(self.rng.choice(INDICES[sort]) for sort in NAMES[name])
        return SIGNATURE, theorem, {name: Template(parameters, self.number())}, {}

    def termwise(self):
        body = self.formula(0)
        indices = self.rng.choice([[self.variable(body)], INDICES["rows"]])
        compared = tree.bind(self.rng.choice(["all", "all", "any"]), indices, body)
        return self.rng.choice(["sum", "sum", "det", "max"]), self.assumed(compared)

    def normal_form(self):
        formula = self.formula()
        a, b = self.number(), self.number()
        swapped = self.near(node("==", node("+", a, b), node("+", b, a)))
        return self.normal, self.rng.choice([node("implies", formula, self.near(formula)), swapped])

    def arithmetic(self):
        premises = (self.theorem(), self.theorem())
        goal = premises[0].conclusion
        goal = self.rng.choice([goal, *goal.args[-1:] * (goal.op not in COMPARISONS)])
        goal = self.rng.choice([goal, tree.bind(self.rng.choice(["all", "any"]), [self.variable(goal)], goal)])
        moments = tuple(self.index(sort) for sort in (ROUNDS, ROUNDS, POINTS))
        return self.normal, self.near(goal), premises, Plan(moments, stage=self.rng.randint(0, 2))

    def spoilt(self, argument):
        """Something of another type or sort in its place."""
        if type(argument) is tuple and self.rng.random() < 0.7:
            return self.rng.choice([iter(argument), list(argument), argument[1:], tuple(map(self.spoilt, argument))])
        forged = SimpleNamespace(signature=SIGNATURE, hypotheses=frozenset(), conclusion=tree.FALSE)
        odd_indices = [Index("s", ROUNDS, back=-1), Index("0", "rows"), Index("1", "actions"), Index("i", "rows", 1)]
        odd_trees = [self.number(), node("+", tree.TRUE, tree.ONE), node("not"), tree.name("x"), tree.name("t")]
        return self.rng.choice([None, "sum", 0, forged, self.theorem(), self.formula(), *odd_indices, *odd_trees])


def false_theorems(seeds, count: Counter, calls=150):
    """Each theorem that a structure refutes. `count` gets each rule with whether it answered."""
    for seed in seeds:
        rng = random.Random(seed)
        caller, structures = Caller(rng), [Structure(rng) for _ in range(12)]
        for _ in range(calls):
            name, is_spoilt = rng.choice(Caller.RULES), rng.random() < 0.2
            try:
                arguments = list(getattr(caller, name)())
            except Refused:  # a premise was ill formed
                continue
            if is_spoilt:
                position = rng.randrange(len(arguments))
                arguments[position] = caller.spoilt(arguments[position])
            refusals = (Refused, TypeError, AttributeError, ValueError) if is_spoilt else (Refused,)
            try:
                theorem = getattr(theorems, name)(*arguments)
            except refusals:
                count[name, "refused"] += 1
                continue
            count[name, "made"] += 1
            if any(structure.refutes(theorem) for structure in structures):
                yield seed, name, theorem
                break
            formulas = (theorem.conclusion, *theorem.hypotheses)
            if sum(1 for formula in formulas for _ in formula.walk()) < 30:
                caller.made.append(theorem)
