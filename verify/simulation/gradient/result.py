"""What `verify ogda` is asked, and what it answers."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from verify.algebra.exact import Point
from verify.results import PRIVATE, Formula, Result, Summary, as_text
from verify.simulation.gradient.runs import GradientRun

_OUTCOMES = {
    "converges": "converges to a Nash equilibrium",
    "payoffs-to-infinity": "both payoffs tend to +infinity",
    "oscillates": "stays bounded and does not converge",
    "diverges": "is unbounded",
    None: "not decided",
}
_WORDS = {True: "yes", False: "no", None: "not decided"}
#: Text shows vectors up to this length, and exact entries up to this many characters; the JSON has all.
SHOWN, WIDTH = 12, 24


@dataclass(frozen=True)
class Settings:
    method: str
    eta: Fraction | None
    start: Point | None
    previous: Point | None
    steps: int | None
    title: str

    def result(self, setting: str, eta: Fraction, **fields: Any) -> Gradient:
        return Gradient(self.method, setting, float(eta), start=self.start, title=self.title, **fields)


@dataclass(frozen=True)
class Stationary:
    """A point where a polynomial game's dynamics rest, with Fractions where it is rational. None means not decided.

    `shared` says whether the other dynamics rest there too, and `saddle` whether it is a global saddle point of g.
    """

    point: tuple[tuple[Any, ...], ...]
    shared: bool | None
    saddle: bool | None


@dataclass(frozen=True)
class Gradient(Result):
    """`rate` and `converges` are the worst case over all starts; the fields from `limit` to `run` concern `start`.

    For a polynomial game the rates are those of the linearisation at `stationary`.
    """

    method: str
    setting: str
    eta: float
    rate: float | None = None
    best_eta: float | None = None
    best_rate: float | None = None
    max_eta: float | None = None
    converges: bool | None = None
    rank: int | None = None
    mu_min: float | None = None
    mu_max: float | None = None
    beta: float | None = None
    start: Point | None = None
    limit: tuple[tuple[Any, ...], ...] | None = None
    outcome: str | None = None
    payoffs_grow: bool | None = None
    start_rate: float | None = None
    run: GradientRun | None = None
    hypotheses: tuple[Any, ...] = ()
    baseline: Gradient | None = None
    payoff: Any = None
    stationary: Stationary | None = None
    auxiliary: Gradient | None = None
    equilibrium_kept: bool | None = None
    notes: tuple[str, ...] = ()
    title: str = field(default="", metadata=PRIVATE)

    @property
    def measured_rate(self) -> float | None:
        return self.run.measured_rate if self.run else None

    @property
    def theorem(self) -> dict[str, str]:
        """What this game, step and start say of the general-sum theorem, in each of its three ranges of the step."""
        conditions = [h.holds for h in self.hypotheses if not h.name.startswith("step-")]
        if self.outcome == "converges" or self.payoffs_grow:
            seen = "holds"
        else:
            seen = "applies" if self.start is None else "undecided" if self.payoffs_grow is None else "refuted"
        ranges = [h for h in self.hypotheses if h.name.startswith("step-")]
        return {h.name.removeprefix("step-"): seen if h.holds and all(conditions) else "not-applicable" for h in ranges}

    def to_json(self) -> Any:
        return {**super().to_json(), "measured_rate": self.measured_rate, "theorem": self.theorem}

    def summary(self) -> Summary:
        rows = self._rows()
        rows += [(f"hypothesis: {_WORDS[h.holds]}", h.text) for h in self.hypotheses]
        rows += [(f"theorem, {name} range", verdict) for name, verdict in self.theorem.items()]
        if self.baseline:
            rows += [("plain OGDA: step", self.baseline.eta), ("plain OGDA: rate", self.baseline.rate)]
        if self.auxiliary:
            rows += [(f"auxiliary: {label}", value) for label, value in self.auxiliary._rows() if label != "start"]
            rows.append(("equilibrium kept", _WORDS[self.equilibrium_kept]))
        notes = self.notes
        if self.start is None and self.limit is None and self.converges and self.setting != "general-sum":
            notes += ("The limit is the projection of x_0 on Ker A' and of y_0 on Ker A; give a start to compute it.",)
        if "refuted" in self.theorem.values():
            notes += ("The refutation concerns the text of Renault's slides, not the paper behind them.",)
        game = "the accelerated game (A, -(A^+)')" if self.setting == "accelerated" else f"a {self.setting} game"
        return Summary(f"{self.method.upper()} on {game}" + f": {self.title}" * bool(self.title), rows, notes)

    def _rows(self) -> list[tuple[str, Any]]:
        rows: list[tuple[str, Any]] = []
        if self.payoff is not None:
            import sympy

            rows.append(("payoff", Formula(str(self.payoff).replace("**", "^"), sympy.latex(self.payoff))))
        if self.stationary:
            rows.append(("stationary point", _shown(self.stationary.point)))
            rows.append(("saddle point of g", _WORDS[self.stationary.saddle]))
        rows += [
            ("rank", self.rank),
            ("mu_min, mu_max", None if self.mu_min is None else (self.mu_min, self.mu_max)),
            ("step", self.eta),
            ("rate", self.rate),
            ("converges from every start", _WORDS[self.converges] if self.payoff is None else None),
            ("best step", self.best_eta or ("none: no step contracts" if self.rate else None)),
            ("best rate", self.best_rate),
            ("beta", self.beta),
            ("contracts for steps below", self.max_eta),
            ("start", _shown(self.start)),
        ]
        if self.run and self.payoff is None:
            rows.append(("this orbit", _OUTCOMES[self.outcome]))
            if self.outcome == "diverges" and self.setting == "general-sum":
                rows.append(("both payoffs tend to +infinity", _WORDS[self.payoffs_grow]))
        rows += [("limit", _shown(self.limit)), ("rate from this start", self.start_rate)]
        if self.run:
            rows.append(("measured rate", self.measured_rate))
            rows.append(("distance", f"{self.run.distance:.3g} after {self.run.steps:,} steps"))
        return [(label, value) for label, value in rows if value is not None]


def _shown(point: Any) -> str | None:
    if point is None:
        return None
    parts = [
        ", ".join(as_text(c if len(str(c)) <= WIDTH else float(c)) for c in part[:SHOWN])
        + ", ..." * (len(part) > SHOWN)
        for part in point
    ]
    return f"x = ({parts[0]}), y = ({parts[1]})"
