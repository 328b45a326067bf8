"""`expand` for a flow: its vector field, the Jacobian of that, and the divergence."""

import math
from dataclasses import dataclass, field
from typing import Any

import sympy

from verify.algebra.exact import Point
from verify.dynamics import compact, jacobian
from verify.dynamics.rules import Rule
from verify.errors import InputError, excerpt
from verify.games.game import Game
from verify.results import PRIVATE, Formula, Result, Summary, aligned, plain

MAX_ACTIONS, MAX_PROFILES = 12, 64
#: The Jacobian of a larger game is written out only in the full form.
SHOWN_ACTIONS = 4


@dataclass(frozen=True)
class FlowExpansion(Result):
    """SymPy expressions that hold on the simplex. `velocity` is the rate of p, and `jacobian` its derivative in p."""

    rule: Rule = field(metadata=PRIVATE)
    kind: str
    shape: tuple[int, ...]
    at: Point | None
    velocity: list[sympy.Expr]
    jacobian: list[list[sympy.Expr]]
    divergence: sympy.Expr

    def to_json(self) -> Any:
        return {"rule": str(self.rule), **plain(self.rule.texts()), **super().to_json()}

    def to_sympy(self, part: str = "divergence") -> Any:
        if part not in ("velocity", "jacobian", "divergence"):
            raise InputError(f"the parts of a flow are velocity, jacobian and divergence, not {excerpt(part)}")
        return self.divergence if part == "divergence" else sympy.Matrix(getattr(self, part))

    def _equations(self, full: bool) -> list[tuple[Formula, Formula]]:
        rows = [(Formula(f"velocity_{j}", f"v_{{{j}}}"), entry) for j, entry in enumerate(self.velocity, 1)]
        if full or sum(self.shape) <= SHOWN_ACTIONS:
            for j, row in enumerate(self.jacobian, 1):
                for k, entry in enumerate(row, 1):
                    if entry != 0:
                        rows.append((Formula(f"jacobian_{j}_{k}", f"Dv_{{{j},{k}}}"), entry))
        rows.append((Formula("divergence", r"\operatorname{div} v"), self.divergence))
        return [(name, compact.formula(entry)) for name, entry in rows]

    def summary(self, full: bool = False) -> Summary:
        title = f"The flow of {self.rule} ({self.kind}, {'x'.join(map(str, self.shape))} actions)"
        rows: list[tuple[str, Any]] = [(key, "\n".join(lines)) for key, lines in self.rule.texts().items()]
        rows += [(name.text, entry) for name, entry in self._equations(full)]
        holds = self.rule.is_smooth
        notes = () if holds else ("The formulas hold where the flow is smooth and no probability is 0.",)
        return Summary(title, rows, notes)

    def text(self, full: bool = False) -> str:
        return self.summary(full).text()

    def latex(self, full: bool = False) -> str:
        title, _, notes = self.summary()
        return aligned(self._equations(full), (title, *self.rule.flow, *notes))


def expand_flow(rule: Rule, kind: str, shape: tuple[int, ...], game: Game | None, point: Point | None) -> FlowExpansion:
    if sum(shape) > MAX_ACTIONS or math.prod(shape) > MAX_PROFILES:
        raise InputError(
            f"the expansion of a flow is limited to {MAX_ACTIONS} actions in all, and {MAX_PROFILES} profiles"
        )
    matrices = jacobian.vector_field(rule, kind, shape, game)
    if point:
        matrices = jacobian.with_strategies(rule, matrices, point)
    velocity, derivative = map(jacobian.multiplied_out, matrices)
    return FlowExpansion(rule, kind, shape, point, list(velocity), derivative.tolist(), derivative.trace())
