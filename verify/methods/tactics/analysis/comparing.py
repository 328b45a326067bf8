"""One goal in one round: simplified, and then combined from bounds, compared term by term, or put to the solver."""

from collections.abc import Iterator, Sequence

from verify.algebra.polynomials import combine
from verify.claims.statement import Statement
from verify.kernel import theorems
from verify.kernel.signature import SIZE_OF
from verify.kernel.theorems import Theorem
from verify.language import tree
from verify.language.tree import ONE, ZERO, Expr, Index, Template, call, node
from verify.methods.tactics.analysis import laws, terms
from verify.methods.tactics.analysis.instances import COARSE, LAYERS, MUTUAL, ORDER, TAYLOR, Cite, Instances
from verify.methods.tactics.analysis.knowledge import ORDERS, QUICK, Budget, Knowledge
from verify.methods.tactics.analysis.signs import summed
from verify.methods.tactics.goals import Context

LINEAR = QUICK._replace(nonlinear=False)
MAX_SPLITS = 3


class Comparison:
    def __init__(
        self,
        context: Context,
        local: list[Theorem],
        goal: Expr,
        library: Sequence[Statement],
        cite: Cite,
        budget: Budget,
    ) -> None:
        self.knowledge = knowledge = Knowledge(context, local, goal, budget)
        self.instances = Instances(knowledge, library, cite)
        self.signature, self.writer = knowledge.signature, knowledge.writer
        self._layers: set[int] = set()
        self._brought: list[Expr] = []
        self.instances.notice([goal])
        formulas = [goal, *(theorem.conclusion for theorem in knowledge.stated)]
        has_binder = any(part.op == "bind" for formula in formulas for part in formula.walk())
        self._has_sums = has_binder or bool(self.signature.setting.kind)

    def prove(self, goal: Expr) -> Theorem | None:
        is_about_sign = goal.op in (">", ">=", "!=") and goal.args[1] == ZERO
        if (goal.op == "==" or is_about_sign) and (theorem := self.knowledge.shown(goal)):
            return theorem
        self.knowledge.fill()
        theorem = self._formula(goal, MAX_SPLITS)
        return theorem and self.instances.justified(theorem)

    def simple(self, expr: Expr) -> Expr:
        """The expression in its simplest form. Its terms are then in play."""
        self.knowledge.fill()
        step = self.knowledge.rewriter.simplified(expr)
        plain = self.writer.plain(laws.right(step) if step else expr)
        self.instances.notice([expr, plain])
        self.knowledge.describe(plain)
        self.knowledge.describe_squares(expr)
        return plain

    def extend(self, layer: int) -> bool:
        """Adds a layer of instances. False if it has none."""
        knowledge, count = self.knowledge, len(self.knowledge.raw)
        if not self._layers:
            self.instances.notice(theorem.conclusion for theorem in knowledge.stated)
            self.instances.notice(self.writer.written(bound.poly) for bound in knowledge.bounds)
        before = len(knowledge.bounds)
        for instance in self.instances.matching(layer):
            for theorem in self.instances.theorems(instance):
                # The solver can split on a premise, and a combination of bounds cannot.
                is_for_sums = terms.variables_of(theorem.conclusion) or (layer != ORDER and self._has_sums)
                knowledge.add(knowledge.detached(theorem) if is_for_sums else [theorem])
        if layer == ORDER and layer not in self._layers:  # a lemma about sums brings logarithms that others may bound
            atoms = (
                atom
                for bound in knowledge.bounds[before:]
                for atom in self.writer.atoms(self.writer.written(bound.poly))
            )
            self._brought = [atom for atom in atoms if not terms.variables_of(atom) and _is_worth_bounding(atom)]
        self._layers.add(layer)
        return len(knowledge.raw) > count

    def _formula(self, goal: Expr, splits: int) -> Theorem | None:
        if goal.op not in ORDERS:
            return self._by_solver(goal, goal)
        if goal.op != "==" and any(map(is_high_power, goal.walk())) and (by_logs := self._by_logarithms(goal, splits)):
            return by_logs
        return self._comparison(goal, splits)

    def _comparison(self, goal: Expr, splits: int) -> Theorem | None:
        gap = laws.gap(goal)
        value, simple = gap.args[0], self.simple(gap.args[0])
        self._notice_logarithms(goal)
        theorem: Theorem | None
        if goal.op == "==" and not self.knowledge.normal(simple):
            theorem = self.writer.equation(simple, ZERO)
        elif goal.op == "==":
            theorem = self._equation(simple, splits)
        else:
            theorem = self._inequality(node(gap.op, simple, ZERO), gap, splits)
        if theorem and theorem.conclusion != gap:
            same = self.knowledge.rewriter.equal(simple, value)
            theorem = same and laws.carried(theorem, same)
        return theorem and laws.from_gap(self.signature, goal, theorem)

    def _by_logarithms(self, goal: Expr, splits: int) -> Theorem | None:
        """Between positive products, where a high power becomes a multiple."""
        first, second = map(self.knowledge.signs.positive, goal.args)
        if not first or not second:
            return None
        logarithms = goal.map(lambda side: call("log", side))
        ordered = self._comparison(logarithms, splits)
        return ordered and laws.infer(self.signature, laws.LOG_REFLECTS[goal.op], first, second, ordered)

    def _notice_logarithms(self, goal: Expr) -> None:
        """Positive sides compare as their logarithms do. That helps with exponents, and with a constant's logarithm."""
        stated = [theorem.conclusion for theorem in self.knowledge.stated]
        has_exponent = any(part.is_call("power") for part in goal.walk())
        has_logarithm = any(part.is_call("log") for formula in stated for part in formula.walk())
        is_plain = not any(part.is_call("log") or part.op == "bind" for part in goal.walk())
        if (has_exponent or (has_logarithm and is_plain)) and all(map(self.knowledge.signs.positive, goal.args)):
            for side in goal.args:
                self.simple(call("log", side))

    def _equation(self, value: Expr, splits: int) -> Theorem | None:
        above = self._inequality(node(">=", value, ZERO), None, splits)
        below = above and self._inequality(node(">=", node("neg", value), ZERO), None, splits)
        return above and below and laws.infer(self.signature, "a >= 0 and -a >= 0 implies a == 0", above, below)

    def _inequality(self, goal: Expr, raw: Expr | None, splits: int) -> Theorem | None:
        """Either of the two, which are `a >= 0` or `a > 0` in the simplest form and as written."""
        knowledge = self.knowledge
        if not self._has_sums:
            return self._by_solver(goal, raw) or knowledge.combiner.prove(goal, knowledge.bounds)
        if theorem := knowledge.combiner.prove(goal, knowledge.bounds):
            return theorem
        equations = [bound for bound in knowledge.bounds if bound.relation == "==" and bound.variables]
        self.instances.notice(
            map(self.writer.written, knowledge.combiner.brought(knowledge.normal(goal.args[0]), equations))
        )
        if self.extend(ORDER) and (theorem := knowledge.combiner.prove(goal, knowledge.bounds)):
            return theorem
        if splits == MAX_SPLITS and (theorem := self._through_extreme(goal)):
            return theorem
        if self.extend(COARSE) | self.extend(TAYLOR) and (theorem := knowledge.combiner.prove(goal, knowledge.bounds)):
            return theorem
        if theorem := self._termwise(goal, raw) or (self._by_cases(goal, splits) if splits else None):
            return theorem
        self.instances.notice(self._brought)
        for layer in LAYERS[:-1]:
            if self.extend(layer) and (theorem := knowledge.combiner.prove(goal, knowledge.bounds)):
                return theorem
        return knowledge.solved(goal, self._relevant(goal, knowledge.simple))

    # The solver

    def _relevant(self, goal: Expr, known: list[Theorem]) -> list[Theorem]:
        """For a goal with no free index, what has none either."""
        if any(index.domain not in tree.MOMENTS for index in goal.free):
            return known
        return [theorem for theorem in known if not theorem.conclusion.is_bind("all")]

    def _by_solver(self, goal: Expr, raw: Expr | None) -> Theorem | None:
        """With ever more instances. Taking exp and log apart may help or hinder, so it sees both forms."""
        knowledge = self.knowledge
        added: dict[int, set[Theorem]] = {}
        for layer in LAYERS:
            before = {*knowledge.simple, *knowledge.raw}
            if not self.extend(layer) and layer != ORDER:
                continue
            added[layer] = {*knowledge.simple, *knowledge.raw} - before
            # Taylor's bounds and mutual tangents seldom serve one proof, and together they are too much for the solver.
            rival = added.get(TAYLOR if layer == MUTUAL else MUTUAL, set())
            for formula, known in ((goal, knowledge.simple), (raw, knowledge.raw)):
                if formula and (theorem := knowledge.solved(formula, [each for each in known if each not in rival])):
                    return theorem
        return knowledge.solved(goal, list(knowledge.simple)) if MUTUAL in added else None

    # Sums

    def _termwise(self, goal: Expr, raw: Expr | None) -> Theorem | None:
        """The goal as one sum, whose term is not negative."""
        knowledge = self.knowledge
        for value in dict.fromkeys(formula.args[0] for formula in (raw, goal) if formula):
            for variables, term in self._single_sums(value):
                simple = self.simple(term)
                each = self._term_by_solver(node(">=", term, ZERO), node(">=", simple, ZERO), goal.op)
                if each is None:
                    continue
                knowledge.add([summed(self.writer, variables, each)])
                if theorem := knowledge.combiner.prove(goal, knowledge.bounds):
                    return theorem
        return None

    def _term_by_solver(self, raw: Expr, simple: Expr, relation: str) -> Theorem | None:
        """From what is known of the term's own values, and of the sums in it."""
        knowledge = self.knowledge
        if relation == ">" and (theorem := knowledge.signs.positive(raw.args[0])):
            return theorem
        for layer in LAYERS[:-1]:
            if self.extend(layer) or layer == ORDER:
                sums = {atom for atom in self.writer.atoms(simple.args[0]) if atom.is_bind("sum")}
                local = [each for each in knowledge.simple if self._sums_in(each.conclusion) <= sums]
                if theorem := knowledge.solved(simple, local):
                    return theorem
        return None

    def _sums_in(self, formula: Expr) -> set[Expr]:
        formula = tree.peeled(formula.args[0] if formula.is_bind("all") else formula)[1]
        sides = formula.args if formula.op in ORDERS else ()
        return {atom for side in sides for atom in self.writer.atoms(side) if atom.is_bind("sum")}

    def _single_sums(self, value: Expr) -> Iterator[tuple[tuple[Index, ...], Expr]]:
        """What is outside the sums is left out, or shared among the terms: equally, or by weights that sum to 1."""
        sums = [part for part in _additive_parts(value) if part[1].is_bind("sum")]
        shapes = {tuple(index.domain for index in total.indices) for _, total in sums}
        if len(shapes) != 1 or "actions" in next(iter(shapes)):
            return
        variables = terms.new_variables(sums[0][1].indices, value.free)
        term = tree.total(tree.product(scale, _term_of(total, variables)) for scale, total in sums)
        rest = node("-", value, tree.bind("sum", variables, term))
        if len(variables) == 2 and variables[0].domain == variables[1].domain:
            yield variables, node("+", term, Template(variables, term).at(variables[::-1]))
        yield variables, term
        weights, rest = list(self._weights(variables, term)), self.writer.plain(rest)
        if rest != ZERO:
            shares = [*weights, terms.reciprocal(tree.product(*(tree.name(SIZE_OF[i.domain]) for i in variables)))]
            if len(weights) > 1:
                shares.insert(0, node("/", tree.total(weights), tree.num(len(weights))))
            for share in shares:
                yield variables, node("+", term, node("*", rest, share))

    def _weights(self, variables: tuple[Index, ...], term: Expr) -> Iterator[Expr]:
        for part in dict.fromkeys(term.walk()):
            is_array = part.op == "name" and set(variables) <= set(part.free) <= set(term.free)
            if is_array and self.knowledge.rewriter.equal(tree.bind("sum", variables, part), ONE):
                yield part

    def _through_extreme(self, goal: Expr) -> Theorem | None:
        """A known bound puts a maximum in place of one of the goal's terms, and the rest goes by its cases."""
        knowledge, poly = self.knowledge, self.knowledge.normal(goal.args[0])
        for bound in list(knowledge.bounds):
            shared = [monomial for monomial, scale in bound.poly.items() if poly.get(monomial, 0) * scale > 0]
            if len(bound.poly) != 2 or len(shared) != 1 or not shared[0] or bound.variables:
                continue
            rest = combine([(1, poly), (-poly[shared[0]] / bound.poly[shared[0]], bound.poly)])
            atoms = (atom for monomial in rest.keys() - poly.keys() for atom in self.writer.factors(monomial))
            has_extreme = any(atom.is_bind("min", "max") for atom in atoms)
            if has_extreme and (theorem := self._by_cases(node(goal.op, self.writer.written(rest), ZERO), MAX_SPLITS)):
                knowledge.add([theorem])
                return knowledge.combiner.prove(goal, knowledge.bounds)
        return None

    def _by_cases(self, goal: Expr, splits: int) -> Theorem | None:
        """A bound on an absolute value or a maximum is a bound on each of its cases."""
        for monomial, scale in sorted(self.knowledge.normal(goal.args[0]).items()):
            for part in monomial:
                atom = self.writer.component(part)
                if atom.op == "name" or atom.name not in (("abs", "max") if scale < 0 else ("min",)):
                    continue
                weight = self.writer.term(terms.without(monomial, (part,)), scale)
                rest = self.writer.plain(node("-", goal.args[0], node("*", weight, atom)))
                cases = []
                for value in _cases(atom):
                    case = self._formula(node(goal.op, node("+", rest, node("*", weight, value)), ZERO), splits - 1)
                    if case is None:
                        return None
                    cases.append(_for_new_variables(case, goal))
                return self.knowledge.solved(goal, cases, QUICK._replace(stages=None))
        return None


def _for_new_variables(case: Theorem, goal: Expr) -> Theorem:
    variables = tuple(index for index in terms.variables_of(case.conclusion) if index not in goal.free)
    whole = tree.bind("all", variables, case.conclusion)
    return theorems.generalise(case.signature, whole, ((variables, case),)) if variables else case


def is_high_power(expr: Expr) -> bool:
    return expr.op == "^" and abs(expr.args[1].value.numerator) > 8 and expr.args[0].op != "num"


def _is_worth_bounding(atom: Expr) -> bool:
    return atom.is_call("exp", "log") or (atom.is_bind("sum") and atom.args[0].is_call("abs"))


def _cases(atom: Expr) -> list[Expr]:
    if atom.op == "bind":
        variables = terms.new_variables(atom.indices, atom.free)
        return [Template(atom.indices, atom.args[0]).at(variables)]
    return [atom.args[0], node("neg", atom.args[0])] if atom.name == "abs" else list(atom.args)


def _term_of(total: Expr, variables: tuple[Index, ...]) -> Expr:
    term = tree.product(total.args[0], *(call("indicator", condition) for condition in total.args[1:]))
    return Template(total.indices, term).at(variables)


def _additive_parts(expr: Expr, scale: Expr = ONE) -> Iterator[tuple[Expr, Expr]]:
    """Pairs of a factor and a part whose products add up to the expression. A sum is a part wherever it can be."""
    match expr.op, expr.args:
        case "+" | "-", (a, b):
            yield from _additive_parts(a, scale)
            yield from _additive_parts(b, scale if expr.op == "+" else node("neg", scale))
        case "neg", (a,):
            yield from _additive_parts(a, node("neg", scale))
        case "/", (a, b):
            yield from _additive_parts(a, node("/", scale, b))
        case "*", (a, b):
            has_sum = any(part.is_bind("sum") for _, part in _additive_parts(a))
            inner, outer = (a, b) if has_sum else (b, a)
            yield from _additive_parts(inner, tree.product(scale, outer))
        case _:
            yield scale, expr
