"""Small concrete models of a statement, in which the evaluator gives any formula a truth value. No kernel is used.

A model has a few points, a density of tiny boxes, and a horizon of rounds. `everywhere` and `always` range over those
alone, and a limit is read off the late rounds. So a model errs towards "true", and `refutes` looks further before it
believes that a formula is false. Two sides that agree to a hundred digits are equal.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations_with_replacement, product

import mpmath
import numpy as np
from flint import arb, fmpq

from verify.algebra.precision import working_precision
from verify.claims.statement import LONG_RUN, ORBIT
from verify.claims.vocabulary import MODAL
from verify.evaluation.cases import needs, read_case
from verify.evaluation.evaluator import Tensor
from verify.evaluation.exact import NAN, ZERO, Exact, each, midpoint, per_matrix, to_fmpq, to_fraction
from verify.evaluation.numbers import UnsupportedError
from verify.evaluation.primitive_values import EvaluatedCases
from verify.evaluation.sequences import followed
from verify.language import tree
from verify.language.tree import ROUNDS

TRUE, UNKNOWN, FALSE = 1, 0, -1
BITS, WIDTH, TIE = 768, fmpq(1, 10**150), arb(10) ** -100
#: The rounds that `always` sees, and those from which on a sequence is read for its limit.
HORIZON, STAGES = 5, (6, 48, 90)
#: Every period of a sequence divides this.
PERIOD = 6
#: A cumulative payoff so far behind that its action counts as unplayed.
BEHIND = -(10**9)


def tolerant_numbers():
    """An instance of Exact itself, since the choice map accepts no other type."""
    numbers = Exact()

    def is_tie(difference):
        return type(difference) is arb and difference.contains(0) and difference.rad() < TIE

    def compare(op, a, b):
        truth = Exact.compare(numbers, op, a, b)
        return truth if op == ">" else np.where(each(is_tie, a - b).astype(bool), 1.0, truth)

    def eigenvalues(rows):
        """Of a matrix of balls that is symmetric but for ties."""
        if all(type(entry) is fmpq for row in rows for entry in row):
            return list(Exact.eigenvalues(numbers, np.array(rows, dtype=object)))
        entries = np.array(rows, dtype=object)
        if (compare("==", entries, entries.T) <= 0).any():
            return [NAN] * len(rows)
        with mpmath.workprec(BITS):
            middles = mpmath.matrix([[mpmath.mpf(int(q.p)) / int(q.q) for q in map(midpoint, row)] for row in rows])
            return [arb(mpmath.nstr(value, 200)) + arb(0, TIE / 10**20) for value in sorted(mpmath.eigsy(middles)[0])]

    numbers.compare = compare
    numbers.eigenvalues = lambda matrices: per_matrix(eigenvalues, matrices.shape[-1:], matrices)
    return numbers


def array(value):
    """A batch of one."""
    return each(lambda entry: to_fmpq(Fraction(entry)), np.array(value, dtype=object)[None])


def landmarks(size):
    """The vertices of a simplex, the middles of its edges, and its centre."""
    pairs = combinations_with_replacement(range(size), 2)
    points = [tuple(Fraction(pair.count(j), 2) for j in range(size)) for pair in pairs]
    return list(dict.fromkeys([*points, (Fraction(1, size),) * size]))


def _loose(expr):
    return tuple(index for index in expr.free if not index.fixed)


def _size(value):
    return abs(midpoint(value))


def _limit(*values):
    """Of a sequence, from three periods: early, middle and late. NAN if it has none, and None if they do not tell."""
    if not all(type(value) is fmpq or value.is_finite() for value in values):
        return None
    early, middle, late = (values[k * PERIOD : (k + 1) * PERIOD] for k in range(3))
    if all(type(value) is fmpq for value in values) and middle == late:
        return late[0] if len(set(late)) == 1 else NAN
    simple = to_fmpq(to_fraction(midpoint(late[-1])).limit_denominator(20))
    far, nearer, near = (max(_size(value - simple) for value in part) for part in (early, middle, late))
    if 64 * near <= 8 * nearer <= far:
        return simple
    first, second, third = (max(map(_size, part)) for part in (early, middle, late))
    return NAN if 4 * third > 6 * second > 9 * first and third > 1 else None


class Frame(EvaluatedCases):
    """One round of a model, at one of its points."""

    def __init__(self, model, t, leaves, point=0):
        super().__init__(model.statement, tolerant_numbers(), model.n, model.m, t, leaves)
        self.model, self.point, self.sizes[ROUNDS] = model, point, model.horizon
        self.laws = {name: self.laws.get(name) for name in sequences_of(model.statement)}
        self.law_of = {}  # a law is evaluated like any other formula
        #: The frame at the model's own point, and those at its others.
        self.home, self._others = self, {}

    def anew(self, t, leaves):
        return Frame(self.model, t, leaves, self.point)

    def _compute(self, expr):
        home, indices = self.root.home, _loose(expr)
        if home is not self.root and "point" not in self.vocabulary.varies(expr):
            return home.frame(None, self.t).value(expr)
        if expr.is_call("at"):
            (round_,) = expr.indices
            indices = (round_, *(index for index in indices if index != round_))
            rounds = [self._in(t).over(expr.args[0], indices)[:, t] for t in range(self.model.horizon)]
            return Tensor(np.stack(rounds, axis=1), indices)
        if expr.is_call("before"):
            return self._in(max(self.t - 1, 0)).value(expr.args[0])
        if expr.is_bind("any") and any(index.domain == ROUNDS for index in expr.indices):
            found = super()._compute(expr)
            return Tensor(np.maximum(found.data, UNKNOWN), found.indices)
        return super()._compute(expr)

    def _in(self, t):
        return self.frame(self.box, t)

    def _compute_array(self, name):
        if name.startswith(".") and "point" in self.vocabulary[name].varies:
            place = self.point if self.box is None else self.box + 1
            return self.leaves[name][:, (place + self.t % 2) % self.leaves[name].shape[1]]
        if self.box is None and "start" not in self.leaves and name in ("p", "X") and self.has_history(tree.name(name)):
            raise UnsupportedError("this point has no history")
        values = super()._compute_array(name)
        if name in ("x", "y") and self.setting.rule.is_on_simplex and not self.setting.follows_orbit:
            return each(
                lambda entry: ZERO if type(entry) is arb and entry < arb(10) ** (BEHIND // 10) else entry, values
            )
        return values

    def over_all_rounds(self, expr, indices):
        (body,) = expr.args
        if expr.name == "always":
            rounds = range(self.model.horizon)
            if self._is_periodic(body):
                rounds = [*rounds, *range(STAGES[1], STAGES[1] + 2)]
            return np.min([self._in(t).over(body, indices) for t in rounds], axis=0)
        shape = (1, *self._shape(indices))
        if not self._is_periodic(body) and not self.model.is_settled:
            return np.broadcast_to(self.numbers.missing() if expr.name == "limit" else np.zeros(1), shape)
        # Strides of one more than the period meet every phase, and span a slow oscillation too.
        starts, stride = (STAGES, PERIOD + 1) if self._is_periodic(body) else ((PERIOD, 2 * PERIOD, 3 * PERIOD), 1)
        starts = starts[-1:] if expr.name == "infinitely_often" else starts
        values = [self._in(start + k * stride).over(body, indices) for start in starts for k in range(PERIOD)]
        if expr.name == "infinitely_often":
            return np.max(values, axis=0)
        limits = each(_limit, *values)
        if expr.name == "limit":
            return each(lambda limit: NAN if limit is None else limit, limits)
        return each(lambda limit: UNKNOWN if limit is None else FALSE if limit is NAN else TRUE, limits).astype(float)

    def _is_periodic(self, expr):
        """Whether it reads sequences, fields and the round alone, and nothing that the dynamics move. An orbit of free
        vectors is as cheap to follow as a sequence with a law, and counts as one.
        """
        if self.setting.follows_orbit and self.setting.rule.has_free_vectors:
            return True
        moving = (self.vocabulary[name].varies & {"point", "time"} for name in self._built_in_names(expr))
        return not any(moving)

    def _built_in_names(self, expr):
        return [name for name in self.vocabulary.reach(expr) if name != "t" and not name.startswith(".")]

    def everywhere(self, formula, indices):
        frames = [*self.points(), *(other.frame(None, self.t) for other in self.root.home.others(formula))]
        if "start" not in self.leaves and self.has_history(formula):
            frames = [frame for frame in frames if frame.box is not None or "start" in frame.leaves]
        return np.min([frame.over(formula, indices) for frame in frames], axis=0)

    def others(self, formula):
        """The landmarks, as strategies where these say enough, and as the starts of orbits."""
        across_rounds = any(part.op == "call" and MODAL.get(part.name) == "time" for part in formula.walk())
        as_starts = self.has_history(formula) or self.setting.follows_orbit or (across_rounds and self.setting.on_orbit)
        behind = -5 if self.setting.follows_orbit else BEHIND  # a claim along an orbit has finite starts
        if as_starts not in self._others:
            shared = {name: value for name, value in self.leaves.items() if name not in ("x", "y", "start")}
            sizes = self.shape
            self._others[as_starts] = []
            for number, point in enumerate(product(*map(landmarks, sizes)), 3):
                if len(sizes) > 1 and number % 3 and not all(max(own) == 1 for own in point):
                    continue
                strategies = [sum(point, ())] if "owns" in self.leaves else point
                place = dict(zip("xy", map(array, strategies), strict=False))
                if as_starts:
                    place = {"start": array([0 if share else behind for own in point for share in own])}
                self._others[as_starts].append(other := Frame(self.model, self.t, shared | place, number))
                other.home = self
        return self._others[as_starts]


def sequences_of(statement):
    return [name for name in statement.vocabulary.variables if statement.vocabulary[name].varies == {"time"}]


@dataclass
class Model:
    statement: object
    n: int
    m: int
    t: int
    leaves: dict
    #: Whether the density already behaves as it will in the long run.
    is_settled: bool = False
    horizon: int = HORIZON

    def __post_init__(self):
        self.horizon = max(self.horizon, min(self.t, 2 * HORIZON) + 2)
        with working_precision(BITS):
            self.frame = Frame(self, self.t, self.leaves)

    def truth(self, formula):
        with working_precision(BITS), np.errstate(all="ignore"):
            try:
                return int(self.frame.over(tree.closure(formula))[0])
            except UnsupportedError:
                return UNKNOWN

    @property
    def is_admissible(self):
        return all(self.truth(sentence.formula) == TRUE for sentence in self.statement.hypotheses)

    def refutes(self, formula):
        """Whether the hypotheses hold and the formula fails, on a longer horizon too."""
        if self.truth(formula) != FALSE or not self.is_admissible:
            return False
        longer = replace(self, horizon=3 * self.horizon + 1)
        return longer.truth(formula) == FALSE and longer.is_admissible


def random_leaves(statement, rng, n, m, players=None):
    """A value for every primitive name. Sequences have a first value, and then the period 2."""
    kind, vocabulary = statement.setting.kind, statement.vocabulary
    sizes = {"rows": n, "cols": m, "actions": n + m}
    players = players or statement.setting.game_class.shape(n, m)

    def numbers(*shape, among=(-1, "-1/2", 0, "1/3", "1/2", 1)):
        return array(np.array([rng.choice(among) for _ in range(int(np.prod(shape)))], dtype=object).reshape(shape))

    leaves = {
        "eps": array(rng.choice(["1/20", "1/10", "1/5"])),
        "delta": array(rng.choice(["1/10", "1/4", "1/3"])),
        "lam": array(rng.choice([0, "1/2", 1])),
        "period": array(2),
    }
    for name, (domains, varies) in vocabulary.variables.items():
        shape = [3] * bool(varies) + [sizes.get(domain, m) for domain in domains]
        leaves[name] = numbers(*shape, among=rng.choice([(-1, 0, "1/2", 1, 2), (0, 1), (1, 2), (0,), (1,)]))
    if kind:
        leaves |= {"A": numbers(n, m), "B": numbers(n, m), "weight": array(["1/3", "2/3"])}
        leaves |= {"centre": numbers(2, sum(players)), "half_width": np.array([[WIDTH, WIDTH]], dtype=object)}
        leaves["centre"][0, 1, 0] += 3
        if statement.setting.on_orbit:
            return leaves | {"start": numbers(sum(players))}
        strategies = []
        for size in players:
            weights = numbers(size, among=(0, 1, 2, 3, 5))
            weights[0, rng.randrange(size)] += 1
            strategies.append(weights / weights.sum())
        if vocabulary.get("owns"):  # the rows are all actions
            return leaves | {"A": numbers(n, n), "x": np.concatenate(strategies, axis=1)}
        leaves |= dict(zip("xy", strategies, strict=False))
    return leaves


def random_model(statement, rng):
    n, m = rng.randint(2, 3), rng.randint(2, 3)
    m = n if statement.setting.kind == "one-population" else m
    return Model(statement, n, m, rng.randint(0, 3), random_leaves(statement, rng, n, m))


def models_around(statement, witness, rng):
    """The witness's values, with random ones for the names that only a proof uses."""
    case = read_case(statement, witness)
    statement, given = case.statement, dict(case.leaves)
    players = EvaluatedCases(statement, Exact(), case.n, case.m, case.t, given).shape
    leaves = random_leaves(statement, rng, case.n, case.m, players)
    if given.keys() & {"x", "start"}:
        leaves = {name: value for name, value in leaves.items() if name not in ("x", "y", "start")}
    for name in set(sequences_of(statement)).intersection(given) - set(needs(statement).sequences):
        given[name] = given[name][:, None]
    for name in given.keys() & statement.vocabulary.variables.keys():
        if "point" in statement.vocabulary[name].varies:
            given[name] = given[name][:, None]
    if "eps0" in given:
        given["eps"] = given.pop("eps0") / 10**15
    given.pop("gaussian", None)
    by_formula = {name for name, law in followed(statement).items() if law and not law.order}
    leaves = {name: value for name, value in leaves.items() if name not in by_formula} | given
    if statement.setting.kind:
        leaves["half_width"] = 0 * leaves["weight"] + WIDTH
    # The example of a rule that draws its actions is a play that has settled from the start, or repeats.
    is_settled = statement.setting.rule.draws
    model = Model(statement, case.n, case.m, case.t if "t" in case.witness else 2, leaves, is_settled)
    yield model
    if statement.kind not in (LONG_RUN, ORBIT):
        return
    for t in {0, 1, 3} - {model.t}:
        yield replace(model, t=t)
    if "centre" in given:  # near a vertex, from which a density does not come back within the horizon
        far = leaves["centre"].copy()
        far[:, :, 0] += 8
        yield replace(model, t=3, leaves=leaves | {"centre": far}, is_settled=True)
