"""One round: the payoffs, the move that FTRL makes of them, and the determinant of that move's Jacobian.

The move is linear in the payoff, the previous payoff and the drift, so its Jacobian is the same expression of their
Jacobians. These are taken in the differences p_j - p_n, which leaves the determinant as it is.
"""

from functools import partial, reduce
from itertools import groupby, product

from verify.dynamics import symbols
from verify.dynamics.symbols import u
from verify.simulation.compiled.choice import Choice
from verify.simulation.compiled.functions import evaluate
from verify.simulation.compiled.lanes import FunctionWriter, Lanes, Mask, Matrix, Memory, Position, Rows, SharedInteger
from verify.simulation.compiled.layout import Layout, PayoffForm
from verify.simulation.compiled.linear import (
    FURTHEST_FROM_IDENTITY,
    ROUNDS_PER_DETERMINANT,
    Division,
    Entries,
    LogSum,
    less_product,
    take_determinant,
    zero,
)
from verify.simulation.compiled.profiles import PlayerPair, faced_by_all, is_crowded

NEARLY_PURE = 0.9999
#: A link (EVERYONE, j) stands for all those of j, one above the other. Many players have only such links.
EVERYONE = -1


class Update:
    """Owns what lasts from round to round: how far p has moved, the summed log det, and the update's memory."""

    def __init__(self, code: FunctionWriter, layout: Layout) -> None:
        self.code, self.layout, self.shape = code, layout, layout.shape
        self._is_crowded = is_crowded(self.shape)
        self.links = [(EVERYONE, j) for j in range(len(self.shape))] if self._is_crowded else layout.links
        size, d, remembers = layout.starts[-1], layout.dimension, layout.rule.has_memory
        self.moved, self.log_det = code.carry(size), LogSum(code)
        # The last round's payoffs. By the state at the last determinant, their derivative is G and p's is I + D.
        self.previous = code.carry(size * remembers)
        self.G, self.trace_G = Matrix(code.carry(d * d * remembers), d), code.carry(remembers)
        self.D, self.trace_D = Matrix(code.carry(d * d * remembers), d), code.carry(remembers)

    def look_at(self, choices: list[Choice], numbers: Memory) -> None:
        """The strategies and the game of the round to emit."""
        self.choices, self.numbers = choices, numbers
        self.extras = numbers.after(len(PayoffForm) * len(self.layout.links) * self.layout.link_size)

    def __call__(self, choices: list[Choice], numbers: Memory, t: SharedInteger, is_read: Mask) -> None:
        """Round t. `is_read` says that the summed log det is wanted after it."""
        code, layout, size, is_first = self.code, self.layout, self.layout.starts[-1], t.test("==", 0)
        self.look_at(choices, numbers)
        needed = list(dict(layout.links).items())  # one link gives a player's payoffs
        drift = payoff = self.applied(self.faced(links=needed), [choice.x for choice in choices])
        if layout.move.has(symbols.drift):
            velocity, bend = self._velocity(payoff)
            drift = self.applied(self.faced(), velocity)
        if layout.rule.has_memory:
            with code.when(is_first):
                code.vector_of(size, payoff.__getitem__, self.previous)
        for a in code.loop(size):
            self.moved[a] += self._move(payoff[a], self.previous, drift, a)
            if layout.rule.has_memory:
                self.previous[a] = payoff[a]

        if layout.monomials is not None:
            excess = self.closed_form(choices)
            self.log_det.multiply(excess, excess + 1)
        elif layout.dimension:
            R = self._responses()
            if layout.is_plain and len(self.shape) <= 2:
                self._plain(R)
            elif layout.rule.has_memory:
                self._with_memory(R, is_first, is_read | ((t + 1) % ROUNDS_PER_DETERMINANT).test("==", 0))
            else:
                self._general(R, self._curvature(R, velocity, bend) if drift is not payoff else None)

    def _move(self, payoff: Lanes, previous: Rows | Matrix | None, drift: Rows | Matrix | None, *at: Position) -> Lanes:
        """The update's expression, reading only those arrays that it names."""
        values = {symbols.payoff: payoff}
        for name, array in ((symbols.previous, previous), (symbols.drift, drift)):
            if array is not None and self.layout.move.has(name):
                values[name] = array(*at) if isinstance(array, Matrix) else array[at[0]]
        return evaluate(self.code, self.layout.move, values)

    def faced(
        self,
        form: PayoffForm = PayoffForm.PAYOFFS,
        velocity: list[Rows] | None = None,
        links: list[PlayerPair] | None = None,
    ) -> dict[PlayerPair, Matrix]:
        """The matrix that i faces against j while the others mix; or its rate of change as they move.

        Among three players or more, only the given `links` count.
        """
        layout = self.layout
        tables = self.numbers.after(form * len(layout.links) * layout.link_size)
        if len(self.shape) <= 2:
            return {
                (i, j): Matrix(tables.after(k * layout.link_size), self.shape[j]) for k, (i, j) in enumerate(self.links)
            }
        x, moving = self._joined([choice.x for choice in self.choices]), self._joined(velocity) if velocity else None
        is_interaction = form == PayoffForm.INTERACTION
        whole = faced_by_all(self.code, self.shape, tables, x, moving, links, is_interaction)
        if self._is_crowded:
            return {(i, j): whole.corner(0, layout.starts[j]) for i, j in self.links}
        tops = [self._differences(i).start if is_interaction else layout.starts[i] for i in range(len(self.shape))]
        return {(i, j): whole.corner(tops[i], layout.starts[j]) for i, j in links or self.links}

    def _joined(self, vectors: list[Rows]) -> Rows:
        whole = self.code.rows(self.layout.starts[-1])
        for vector, n, start in zip(vectors, self.shape, self.layout.starts, strict=False):
            self.code.vector_of(n, vector.__getitem__, whole.after(start))
        return whole

    def applied(self, faced: dict[PlayerPair, Matrix], vectors: list[Rows]) -> Rows:
        """For each player i, the sum over j of faced[i, j] times vectors[j]."""
        code, starts = self.code, self.layout.starts
        if self._is_crowded:
            joined = self._joined(vectors)
            return code.vector_of(starts[-1], lambda a: code.dot(starts[-1], faced[EVERYONE, 0], a, joined))
        result = code.rows(starts[-1])
        for i, n in enumerate(self.shape):
            for a in code.loop(n):
                parts = (code.dot(self.shape[j], M, a, vectors[j]) for (player, j), M in faced.items() if player == i)
                result[starts[i] + a] = reduce(Lanes.__add__, parts)
        return result

    def _differences(self, player: int) -> range:
        """The player's rows of a Jacobian."""
        if player == EVERYONE:
            return range(self.layout.dimension)
        return range(self.layout.starts[player] - player, self.layout.starts[player + 1] - player - 1)

    def _velocity(self, payoff: Rows) -> tuple[list[Rows], list[Rows]]:
        """As p moves along the payoffs, for each player: the rate of change of x, and that of log w."""
        code, derivative = self.code, self.layout.rule.regulariser.weight.diff(u)
        velocity, bend = [], []
        for choice, n, start in zip(self.choices, self.shape, self.layout.starts, strict=False):
            own = payoff.after(start)
            mean = code.dot(n, Matrix(own, 0), 0, choice.v)
            velocity.append(code.rows(n))
            bend.append(code.rows(n))
            for a in code.loop(n):
                slope = (choice.x[a] > 0).choose(evaluate(code, derivative, {u: choice.x[a]}), 0)
                velocity[-1][a], bend[-1][a] = choice.w[a] * (own[a] - mean), slope * (own[a] - mean)
        return velocity, bend

    def _responses(self, velocity: list[Rows] | None = None) -> dict[PlayerPair, Entries]:
        return {link: self._response(link, M) for link, M in self.faced(PayoffForm.INTERACTION, velocity).items()}

    def _response(self, link: PlayerPair, M: Matrix) -> Entries:
        """The derivative of i's payoffs, less the last action's, by j's cumulative payoffs."""
        code, choice, rows, m = self.code, self.choices[link[1]], len(self._differences(link[0])), self.shape[link[1]]
        mean, rest = code.vector_of(rows, lambda a: code.dot(m - 1, M, a, choice.v)), code.vector_of(rows, lambda a: 0)
        # Near a pure strategy an entry all but equals its row's mean. A second pass finds what rounding took off it.
        with code.when(~(code.fold(m, choice.v.__getitem__, Lanes.at_least) < NEARLY_PURE).all(), rare=False):
            code.vector_of(rows, lambda a: code.sum(m, lambda b: (M(a, b) - mean[a]) * choice.v[b]), rest)
        return lambda a, b: (M(a, b) - mean[a] - rest[a]) * choice.w[b]

    def _curvature(
        self, R: dict[PlayerPair, Entries], velocity: list[Rows], bend: list[Rows]
    ) -> dict[PlayerPair, Entries]:
        """The rate of change of each response as p moves along the payoffs."""
        code, through_others = self.code, self._responses(velocity) if len(self.shape) > 2 else {}

        def of(link: PlayerPair) -> Entries:
            (i, j), response = link, R[link]
            total = code.vector_of(len(self._differences(i)), lambda a: code.dot(self.shape[j], response, a, bend[j]))

            def own(a: Position, b: Position) -> Lanes:
                return response(a, b) * bend[j][b] - total[a] * self.choices[j].v[b]

            return (lambda a, b: own(a, b) + through_others[link](a, b)) if through_others else own

        return {link: of(link) for link in R}

    def _trace(self) -> Lanes:
        """tr R from the game's exact gaps, so that it is exactly 0 where they are."""
        if len(self.shape) > 1:
            return self.code.lanes(0)
        code, (n,), (choice,) = self.code, self.shape, self.choices
        gaps, total = Matrix(self.extras, n), code.cell()
        for k in range(1, n) if n <= 16 else code.loop(n, 1):
            total.value += code.dot(k if isinstance(k, int) else n, gaps, k, choice.v) * choice.w[k]
        return total.value

    def closed_form(self, choices: list[Choice]) -> Lanes:
        """det J - 1. diag(w) - w w'/W is W times the softmax derivative at w/W, so this serves every regulariser."""

        def horner(terms: list[tuple[list[tuple[int, int]], int]]) -> Lanes:
            """A term is its factors, each (player, action), and the place of its coefficient."""
            parts = []
            for head, group in groupby(terms, lambda term: term[0][:1]):
                tails = [(factors[1:], place) for factors, place in group]
                parts.append(horner(tails) * choices[head[0][0]].w[head[0][1]] if head else self.extras[tails[0][1]])
            return reduce(Lanes.__add__, parts)

        if not self.layout.monomials:
            return self.code.lanes(0)
        factors = ([(player, a) for player, S in enumerate(term) for a in S] for term in self.layout.monomials)
        polynomial = horner(sorted((term, place) for place, term in enumerate(factors)))
        return reduce(Lanes.__mul__, (choice.scale for choice in choices), polynomial)

    def _plain(self, R: dict[PlayerPair, Entries]) -> None:
        code = self.code
        if len(self.shape) == 1:
            take_determinant(code, self.layout.dimension, R[0, 0], self._trace(), self.log_det)
            return
        # Schur's complement, on the side of the player with fewer actions.
        i, j = sorted(range(2), key=self.shape.__getitem__)
        d, depth = self.shape[i] - 1, self.shape[j] - 1
        if d:
            there = code.fill(code.matrix(d, depth), d, depth, R[i, j])
            back = code.fill(code.matrix(depth, d), depth, d, R[j, i])
            E = less_product(code, (d, depth, d), zero, there, back)
            take_determinant(code, d, E, code.sum(d, lambda a: E(a, a)), self.log_det)

    def _assembled(self, blocks: dict[PlayerPair, Entries]) -> Matrix:
        code, d = self.code, self.layout.dimension
        whole, players = code.matrix(d, d), range(len(self.shape))
        for i, j in self.links if self._is_crowded else product(players, players):
            rows, columns = self._differences(i), self._differences(j)
            code.fill(whole.corner(rows.start, columns.start), len(rows), len(columns), blocks.get((i, j), zero))
        return whole

    def _general(self, blocks: dict[PlayerPair, Entries], curvature: dict[PlayerPair, Entries] | None) -> None:
        code, d = self.code, self.layout.dimension
        R, second, trace_second = self._assembled(blocks), None, None
        if curvature:
            second = square = less_product(code, (d, d, d), self._assembled(curvature), R, lambda a, b: -R(a, b))
            trace_second = code.vector_of(1, lambda _: code.sum(d, lambda a: square(a, a)))
        E = code.fill(code.matrix(d, d), d, d, lambda a, b: self._move(R(a, b), None, second, a, b))
        take_determinant(code, d, E, self._move(self._trace(), None, trace_second, 0), self.log_det)

    def _with_memory(self, blocks: dict[PlayerPair, Entries], is_first: Mask, is_due: Mask) -> None:
        """The chain rule, by products alone. A determinant is taken only when it is due or I + D has moved far."""
        code, d, D, G = self.code, self.layout.dimension, self.D, self.G
        R, trace_R, less = self._assembled(blocks), self._trace(), code.matrix(d, d)
        with code.when(is_first):
            code.fill(G, d, d, R)
            self.trace_G[0] = trace_R
        # Two players' R has two blocks of zeros. A strip is its first row, rows, first column and columns.
        n = self.shape[0] - 1
        for top, rows, left, depth in [(0, n, n, d - n), (n, d - n, 0, n)] if len(self.shape) == 2 else [(0, d, 0, d)]:
            less_product(code, (rows, depth, d), zero, R.corner(top, left), D.corner(left, 0), less.corner(top, 0))
        trace = trace_R - code.sum(d, lambda a: less(a, a))
        self.trace_D[0] += self._move(trace, self.trace_G, None, 0)
        self.trace_G[0] = trace

        def advance(a: Position, b: Position) -> Lanes:
            derivative = R(a, b) - less(a, b)
            D[a, b] = entry = D(a, b) + self._move(derivative, G, None, a, b)
            G[a, b] = derivative
            return entry * entry

        squares = code.cell()
        for a in code.loop(d):
            squares.value += code.sum(d, partial(advance, a))
        with code.when(is_due | ~(squares.value < FURTHEST_FROM_IDENTITY**2).all()):
            take_determinant(code, d, D, self.trace_D[0], self.log_det, Division(code.fill(less, d, d, G), G, d))
            for a in code.loop(d):  # the new G is the old one less G D
                self.trace_G[0] -= code.sum(d, partial(lambda a, b: G(a, b) * D(b, a), a))
            code.fill(D, d, d, zero)
            self.trace_D[0] = 0
