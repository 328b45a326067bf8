"""What is known at one goal, in the forms that the methods use: formulas for the solver, and bounds to combine."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

from verify.algebra.effort import scale, spend, uncounted
from verify.claims.elaboration import HERE, NOW, START
from verify.kernel import theorems
from verify.kernel.monomials import indices_of
from verify.kernel.normal import Normaliser, blocks, over_sets
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import MOMENTS, POINTS, ROUNDS, ZERO, Expr, Index, conjuncts, node
from verify.methods.tactics import derived, laws, terms
from verify.methods.tactics.analysis import recurrences
from verify.methods.tactics.analysis.chain import Links
from verify.methods.tactics.analysis.combining import Bound, Combiner
from verify.methods.tactics.analysis.rewriting import Rewriter
from verify.methods.tactics.goals import Context, GaveUp, Open
from verify.methods.tactics.signs import Signs, as_sign
from verify.methods.tactics.solving import Effort
from verify.methods.tactics.terms import Terms

ORDERS = ("<", "<=", "==", ">=", ">")
#: A longer hypothesis plays no part in a question of sign, and a longer expression is not put to the solver.
MAX_NODES, MAX_ASKED = 40, 60
QUICK = Effort(6, 0, products=False)
#: What a question costs, in units of the budget, if the solver gives up on it. One that it answers costs 1.
GIVING_UP = 25
PRODUCTS_PER_UNIT = 500
#: The most that the inequalities in one variable may take of a goal's budget.
TAYLOR_SHARE = 200
#: A unit of the budget in those of the claim's effort, without what the solver reports itself.
UNIT = 4000


class OutOfBudget(Exception):
    pass


@dataclass
class Budget:
    """A count of work and not of time, so that verdicts repeat. A unit is about 10 ms."""

    left: float
    whole: "Budget | None" = None

    def __post_init__(self) -> None:
        self.left *= scale()

    def part(self, units: float) -> "Budget":
        return Budget(units, self)

    def spend(self, units: float) -> None:
        if self.whole:
            self.whole.spend(units)
        else:
            spend(UNIT * units)
        self.left -= units
        if self.left < 0:
            raise OutOfBudget


def rounds_in(formula: Expr) -> list[Index]:
    indices = (index for part in formula.walk() for index in part.indices)
    return [index for index in indices if index.domain == ROUNDS and index.unshifted in formula.free]


class Knowledge:
    def __init__(self, context: Context, local: list[Theorem], goal: Expr, budget: Budget, links: Links) -> None:
        self.links = links
        self.context = context.knowing([])
        self.context.normal, self.context.effort = Normaliser(context.signature), QUICK
        self.signature, self.normal, self.budget = context.signature, self.context.normal, budget
        self._for_taylor = budget.part(TAYLOR_SHARE)
        self.writer = Terms(self.normal)
        named = [
            index for formula in (goal, *(theorem.conclusion for theorem in local)) for index in rounds_in(formula)
        ]
        earlier = [index._replace(ahead=ahead) for index in named for ahead in range(index.ahead + 1)]
        self._rounds = list(dict.fromkeys(earlier if earlier and NOW not in goal.free else [NOW, *earlier]))
        self._horizon = max([1, *(index.ahead for index in named)])
        self.moments = (*self._rounds, HERE) if self.signature.setting.kind else tuple(self._rounds)

        given = [*local, *context.hypotheses]
        for theorem in context.known:
            is_general = NOW in theorem.conclusion.free and all(NOW not in each.free for each in theorem.hypotheses)
            given.append(derived.for_all((NOW,), theorem) if is_general else theorem)
        #: The premises, with no conjunction and no quantifier in front.
        self.stated = [part for theorem in given for part in self.parts(theorem)]
        self.stated += [each for theorem in self.stated for each in _at_premises(theorem, local)]
        self._short = [terms.closed(each) for each in self.stated if len(list(each.conclusion.walk())) <= MAX_NODES]
        #: Whether the solver has given up on a question.
        self.has_given_up = False
        self._asked: dict[object, Theorem | None] = {}
        gaps = [laws.against_zero(each) for each in self.stated if each.conclusion.op in ORDERS]
        self.signs = Signs(self.normal, self._ask_of_signs, gaps)
        if self.signature.setting.follows_orbit and self.signature.setting.rule.is_softmax:
            (any_action,) = terms.new_variables([Index("a", "actions" if "actions" in self.signature.sets else "rows")])
            actions = [block[any_action] for block in blocks([any_action])]
            if "players" in self.signature.sets:
                actions += [index for index in goal.free if index.domain == any_action.domain]
            for action, round_ in product(actions, self._rounds):  # the normal form of this sum does not show its sign
                is_positive = node(">", tree.name("normaliser", action, round_, HERE), ZERO)
                self.signs.learn(self.context.follows(is_positive, []))
        self.rewriter = Rewriter(self.writer, self.signs, self.ask)
        self.combiner = Combiner(self.rewriter, self.spend, links)
        self.bounds: list[Bound] = []
        #: For the solver: each formula as it came, and each in its simplest form.
        self.raw: list[Theorem] = []
        self.simple: list[Theorem] = []
        self._described: set[Expr] = set()
        self._softmaxes: list[Expr] = []
        self._held: set[object] = set()
        self._is_filled = False
        equations = [self._solved_for_next(each) for each in self.stated if each.conclusion.op == "=="]
        for equation in recurrences.explicit(equations, self.writer):
            self.rewriter.learn(equation)

    def _solved_for_next(self, equation: Theorem) -> Theorem:
        """A recurrence such as (t + 1) * next(f) == g, divided by its factor."""
        side = laws.left(equation)
        is_multiple = side.op == "*" and recurrences.is_ahead(side.args[1]) and not over_sets(side.args[0].free)
        sign = self.signs.positive(side.args[0]) if is_multiple else None
        return laws.attempt(self.signature, "a * b == c and a > 0 implies b == c / a", equation, sign) or equation

    def fill(self) -> None:
        """Works the premises into bounds, which a question of sign does without."""
        if not self._is_filled:
            self._is_filled = True
            self.stated = [part for theorem in self.stated for part in self.detached(theorem)]
            for theorem in [theorem for theorem in self.stated if _is_zero_or_one(theorem.conclusion)]:
                law = "a == 0 or a == 1 implies (a * a == a and a >= 0 and a <= 1)"
                self.stated += self.parts(laws.infer(self.signature, law, theorem))
            self.stated += [self._by_indicator(each) for each in self.stated if _is_off_the_diagonal(each.conclusion)]
            for theorem in self.stated:
                # The rewriting may remove a sum that matching brings back.
                if theorem.conclusion.op == "==" and any(side.is_bind("sum") for side in theorem.conclusion.args):
                    self._hold(laws.against_zero(theorem))
            self.add(self.stated)
            for theorem in self.stated:
                if (
                    theorem.conclusion.op == "<="
                    and laws.left(theorem).is_call("abs")
                    and laws.left(theorem).args[0].name[:1] == "."
                ):
                    square = laws.infer(self.signature, "abs(a) <= b implies a^2 <= b^2", theorem)
                    self._hold(self.simplest(square), square)

    def spend(self, units: float) -> None:
        """The products that the normal form has multiplied out count too."""
        work, self.normal.algebra.work = self.normal.algebra.work, 0
        self.budget.spend(units + work / PRODUCTS_PER_UNIT)

    @contextmanager
    def spending_on_taylor(self) -> Iterator[None]:
        """A block that ends where it is, once all such blocks have spent their share."""
        whole, self.budget = self.budget, self._for_taylor
        try:
            with suppress(OutOfBudget):
                yield
        finally:
            self.budget = whole

    def _by_indicator(self, guarded: Theorem) -> Theorem:
        """`i != j implies a == b` as an equation for all i and j, and likewise an inequality."""
        condition, comparison = guarded.conclusion.args
        gap = laws.gap(comparison)
        weighted = node("*", tree.call("indicator", condition), gap.args[0])
        return self.context.follows(node(gap.op, weighted, ZERO), [guarded])

    def parts(self, theorem: Theorem) -> Iterator[Theorem]:
        formula = theorem.conclusion
        if formula.op == "and":
            for part in conjuncts(formula):
                yield from self.parts(derived.part_of(theorem, part))
        elif not formula.is_bind("all"):
            yield theorem
        elif formula.indices[0].domain == POINTS:
            yield from self.parts(theorems.specialise(theorem, (HERE,)))
        elif formula.indices[0].domain in MOMENTS:
            for round_ in self._rounds:
                for there in self.parts(theorems.specialise(theorem, (round_,))):
                    if not round_.ahead or all(index.ahead <= self._horizon for index in rounds_in(there.conclusion)):
                        yield there
        else:
            for block in blocks(formula.indices):
                yield from self.parts(theorems.specialise(theorem, terms.new_variables(block.values(), formula.free)))

    def detached(self, theorem: Theorem) -> Iterator[Theorem]:
        """The conclusions of an implication whose premise is quickly shown."""
        formula = theorem.conclusion
        if formula.op == "implies" and (premise := self.shown(formula.args[0])):
            for part in self.parts(theorems.detach(theorem, premise)):
                yield from self.detached(part)
        else:
            yield theorem

    # Small questions

    def ask(self, goal: Expr, further: list[Theorem]) -> Theorem | None:
        """From the short hypotheses that bear on the goal. Those with sums take part only if it has one."""
        has_sum, names = _has_sum(goal), _subjects(goal)
        usable = [theorem for theorem in self._short if has_sum or not _has_sum(theorem.conclusion)]
        near: list[Theorem] = []
        while any(names & _subjects(theorem.conclusion) for theorem in usable if theorem not in near):
            near = [theorem for theorem in usable if names & _subjects(theorem.conclusion)]
            names = names.union(*(_subjects(theorem.conclusion) for theorem in near))
        key = goal, tuple(theorem.conclusion for theorem in further)
        if key not in self._asked:
            self._asked[key] = self.solved(goal, [*further, *near], QUICK._replace(nonlinear=not has_sum))
        return self._asked[key]

    def _ask_of_signs(self, goal: Expr, further: list[Theorem]) -> Theorem | None:
        """The form of an expression said nothing, and that of its normal form may. No zero is sought."""
        if goal.op not in (">", ">=", "!="):
            return None
        expr, poly = goal.args[0], self.normal(goal.args[0])
        plain = self.writer.written(poly)
        # A name that unfolds into many terms is better left to its axioms.
        is_short = goal.op != "!=" and len(poly) <= (1 if expr.op == "name" else 6)
        if plain != expr and (poly.keys() <= {()} or (is_short and self.writer.plain(plain) == plain)):
            sign = self.signs.of(plain, goal.op)
            if sign or not further:
                return sign and laws.respelt(self.normal, sign, expr)
        if len(list(expr.walk())) > MAX_ASKED or (expr.op == "*" and terms.variables_of(expr)):
            return None
        return self.ask(goal, further)

    def solved(self, goal: Expr, premises: list[Theorem], effort: Effort = QUICK) -> Theorem | None:
        self.spend(1 + len(premises) / 20)
        self.context.effort = effort
        try:
            return self.context.follows(goal, premises, self.moments)
        except GaveUp:
            self.has_given_up = True
            self.budget.spend(GIVING_UP * (1 + (effort.attempts or 0)))
        except Open:
            pass
        return None

    def sparing(self, goal: Expr, premises: list[Theorem], optional: Callable[[Theorem], bool]) -> Theorem | None:
        """The same, and then without the optional premises that the solver can do without."""
        theorem = self.solved(goal, premises)
        size = sum(map(optional, premises)) if theorem else 0
        while size:
            candidates = list(filter(optional, premises))
            for start in range(0, len(candidates), size):
                fewer = [each for each in premises if each not in candidates[start : start + size]]
                with uncounted(), suppress(Open):
                    theorem, premises = self.context.follows(goal, fewer, self.moments), fewer
            size = (size + 1) // 2 if size > 1 else 0
        return theorem

    def shown(self, formula: Expr, bounds: Iterable[Bound] = ()) -> Theorem | None:
        """A side condition: by its form, its sign or the short hypotheses, or by a combination of these bounds."""
        if formula.op == "and":
            parts = []
            for part in conjuncts(formula):
                if (theorem := self.shown(part, bounds)) is None:
                    return None
                parts.append(theorem)
            return theorems.conjunction(self.signature, formula, tuple(parts))
        if formula.is_bind("all") and all(index.domain not in (*MOMENTS, "actions") for index in formula.indices):
            variables = terms.new_variables(formula.indices, formula.free)
            each = self.shown(tree.Template(formula.indices, formula.args[0]).at(variables), bounds)
            return each and theorems.generalise(self.signature, formula, ((variables, each),))
        if formula.op == "!=" and formula.args[1] == ZERO:
            return self.signs.not_zero(formula.args[0])
        if formula.op == "==":
            return self.rewriter.equal(*formula.args) or self.ask(formula, [])
        if formula.op not in ORDERS:
            return self.ask(formula, [])
        gap = laws.gap(formula)
        value = formula.args[0] if formula.op[0] == ">" and formula.args[1] == ZERO else gap.args[0]
        sign = self.signs.positive if gap.op == ">" else self.signs.not_negative
        if theorem := sign(value):
            return theorem if value != gap.args[0] else laws.from_gap(self.signature, formula, theorem)
        step = self.rewriter.simplified(gap.args[0])
        simple = laws.right(step) if step else gap.args[0]
        theorem = sign(simple) if step else None
        if theorem is None and bounds:
            theorem = self.combiner.prove(node(gap.op, simple, ZERO), list(bounds))
        if theorem is None:
            return None
        return laws.from_gap(self.signature, formula, laws.carried(theorem, laws.turned(step)) if step else theorem)

    # Growing

    def add(self, known: Iterable[Theorem]) -> None:
        for theorem in (part for each in known for part in self.parts(each)):
            self.raw.append(terms.closed(theorem))
            simple = self.simplest(theorem)
            if simple.conclusion.op in ORDERS:
                self._hold(simple, theorem)
                self.describe(laws.left(simple))
            is_idle = simple.conclusion.op == "==" and not self.normal(laws.left(simple))
            self.simple.append(terms.closed(theorem if is_idle else simple))
            self.spend(0.2)

    def learn_sign(self, sign: Theorem) -> None:
        """One that took a search. What was left alone for want of it is looked at anew."""
        self.signs.learn(sign)
        self.signs.of.cache_clear()
        self.rewriter.forget()

    def simplest(self, theorem: Theorem) -> Theorem:
        """A comparison with one side 0 and the other simplified, under any premises."""
        formula = theorem.conclusion
        if formula.op == "implies" and tree.peeled(formula)[1].op in ORDERS:
            inner = theorems.detach(theorem, theorems.assume(self.signature, formula.args[0]))
            return theorems.discharge(formula.args[0], self.simplest(inner))
        if formula.op not in ORDERS:
            return theorem
        gap = laws.against_zero(theorem)
        step = self.rewriter.simplified(laws.left(gap))
        return laws.carried(gap, step) if step else gap

    def _hold(self, sign: Theorem, origin: Theorem | None = None) -> None:
        """A variable that its normal form lacks gets a value. `origin` is the comparison before it was simplified."""
        used = {index for monomial in self.normal(laws.left(sign)) for part in monomial for index in indices_of(part)}
        variables = terms.variables_of(node("and", sign.conclusion, (origin or sign).conclusion))
        places = {variable: Index("1", variable.domain) for variable in variables if variable not in used}
        variables = tuple(variable for variable in variables if variable in used)
        places |= dict(zip(variables, terms.new_variables(variables), strict=True))
        bound = self.combiner.bound(terms.placed(sign, places), origin and terms.placed(origin, places))
        key = frozenset(bound.poly.items()), bound.relation
        if bound.poly.keys() - {()} and key not in self._held:
            self._held.add(key)
            self.bounds.append(bound)

    def describe(self, expr: Expr) -> None:
        """Adds what the definitions of its functions say."""
        for atom in map(terms.standard, self.writer.atoms(expr)):
            if atom not in self._described:
                self._described.add(atom)
                for theorem in self._laws_of(atom):
                    self._hold(self.simplest(theorem) if theorem.conclusion.op != "==" else laws.against_zero(theorem))
                if atom.is_call("exp", "log") or atom.is_bind("sum"):
                    sign = self.signs.positive(atom) or self.signs.not_negative(atom)
                    self.simple += [terms.closed(sign)] if sign else []
                if atom.is_call("exp") and (power := self.rewriter.as_root(atom)):
                    self.add([power])

    def describe_squares(self, expr: Expr) -> None:
        """Adds the signs that show in a formula as it is written, and that its normal form hides."""
        for part in dict.fromkeys(expr.walk()):
            is_square = part.op == "^" and part.args[1].value == 2
            is_whole = (is_square or part.is_bind("sum")) and set(part.free) <= set(expr.free)
            if is_whole and len(self.normal(part)) > 1 and (sign := self.signs.not_negative(part)):
                self.add([sign])

    def _laws_of(self, atom: Expr) -> Iterator[Theorem]:
        def law(text: str, *premises: Theorem) -> Theorem:
            return laws.infer(self.signature, text, *premises, **dict(zip("ab", atom.args, strict=False)))

        denominator = terms.denominator_of(atom)
        if atom.is_call("abs"):
            yield from (law("abs(a) >= a"), law("abs(a) >= -a"))
        elif atom.is_call("min", "max") and len(atom.args) == 2:
            yield from (law(f"{atom.name}(a, b) {'>=' if atom.name == 'max' else '<='} {side}") for side in "ab")
            if ZERO in atom.args:
                other, sides = ("a", "a, 0") if atom.args[1] == ZERO else ("b", "0, b")
                yield law(f"{atom.name}({sides})^2 == {other} * {atom.name}({sides})")
                yield law(f"{atom.name}({sides})^2 <= {other}^2")
        elif atom.is_call("indicator") and not over_sets(atom.free):
            yield self.context.follows(node("<=", atom, tree.ONE), [])
            if condition := as_sign(atom.args[0]):
                with suppress(Open):
                    yield self.context.follows(node(">=", node("*", atom, condition[0]), ZERO), [])
        elif atom.is_bind("min", "max") and len(atom.args) == 1:
            for block in blocks(atom.indices):
                term = tree.Template(atom.indices, atom.args[0]).at(terms.new_variables(block.values(), atom.free))
                with suppress(Open):
                    yield self.context.follows(node(">=" if atom.name == "max" else "<=", atom, term), [])
        elif denominator and len(self.normal(denominator)) > 1 and (sign := self.signs.not_zero(denominator)):
            yield laws.infer(self.signature, "a != 0 implies a * (1 / a) == 1", sign)
        elif atom.op == "name":
            yield from self._axioms(atom)
            if atom.name in ("x", "y") and START in atom.indices and self.signature.setting.follows_orbit:
                score = tree.name("p", *atom.indices)
                if self.rewriter.simplified(score):  # its given value decides the first strategies
                    self.describe(score)

    def _axioms(self, name: Expr) -> Iterator[Theorem]:
        """Those that compare it. That the strategies are a softmax waits for `tie_scores`."""
        for part in conjuncts(self.signature.axioms(name)):
            if part.op == "==" and part.args[0].op == "*" and part.args[1] == tree.call("exp", name):
                self._softmaxes.append(part)
            elif part.op in ORDERS and name in part.walk():
                yield self.context.follows(part, [])

    def tie_scores(self) -> list[Expr]:
        """Adds that the strategies are the softmax of the scores in play, in logarithms too. Returns the former."""
        softmaxes, self._softmaxes = self._softmaxes, []
        for softmax in softmaxes:
            # The solver gets the axioms of the names that it sees, and it sees none inside exp.
            in_sight = laws.infer(self.signature, "abs(a) >= a", a=softmax.args[1].args[0])
            axiom = self.context.follows(softmax, [in_sight])
            signs = map(self.signs.positive, softmax.args[0].args)
            self.add(filter(None, [axiom, laws.attempt(self.signature, laws.LOG_OF_SHARE, axiom, *signs)]))
        return softmaxes


def _is_zero_or_one(formula: Expr) -> bool:
    if formula.op != "or" or not formula.args or not formula.args[0].args:
        return False
    return formula.args == tuple(node("==", formula.args[0].args[0], value) for value in (ZERO, tree.ONE))


def _is_off_the_diagonal(formula: Expr) -> bool:
    if formula.op != "implies" or formula.args[1].op not in ("<=", "==", ">="):
        return False
    return formula.args[0].op == "not" and formula.args[0].args[0].op == "same"


def _at_premises(theorem: Theorem, local: list[Theorem]) -> Iterator[Theorem]:
    """An implication for all indices, at those for which its premise is one of the local ones."""
    formula = theorem.conclusion
    variables = terms.variables_of(formula.args[0]) if formula.op == "implies" else ()
    for premise in (each.conclusion for each in local) if variables else ():
        places = dict(zip(variables, over_sets(premise.free), strict=False))
        has_same_sets = all(variable.domain == index.domain for variable, index in places.items())
        if has_same_sets and tree.alike(tree.rename(formula.args[0], places), premise):
            yield terms.placed(theorem, places)


@lru_cache(maxsize=4096)
def _has_sum(formula: Expr) -> bool:
    return any(part.is_bind("sum") for part in formula.walk())


@lru_cache(maxsize=4096)
def _subjects(formula: Expr) -> frozenset[str]:
    """Its variables. The built-in names count as one, since their definitions tie them together."""
    return frozenset(part.name if part.name[0] == "." else "" for part in formula.walk() if part.op == "name")
