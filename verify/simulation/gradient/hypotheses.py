"""The hypotheses of Renault's theorem on general-sum games, decided exactly, with the catalogue's ranges of steps."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from flint import fmpq_mat

from verify.claims.catalogue import builtin_claim
from verify.dynamics.gradient_matrices import complex_roots, roots_below
from verify.language import tree
from verify.language.parser import parse


@dataclass(frozen=True)
class Hypothesis:
    """`holds` is None for a condition on the step when the spectrum is not real."""

    name: str
    text: str
    holds: bool | None


@cache
def _limit(claim: str, name: str) -> Fraction:
    """The bound that a built-in claim assumes on eta^2 times this eigenvalue, or on eta by way of its root."""
    parts = (part for text in builtin_claim(claim).assume for part in tree.conjuncts(parse(text)))
    (left, right), *_ = (part.args for part in parts if tree.name(name) in part.walk())
    ones = dict.fromkeys(("eta", name), tree.Template((), tree.ONE))

    def at_one(expr: tree.Expr) -> tree.Expr:
        return tree.ONE if expr.is_call("sqrt") else expr.map(at_one)

    factor, bound = (tree.constant(at_one(tree.substitute(side, ones))) for side in (left, right))
    assert factor and bound
    return bound**2 if left == tree.name("eta") else bound / factor


def hypotheses(A: fmpq_mat, B: fmpq_mat, eta: Fraction) -> tuple[Hypothesis, ...]:
    """The four conditions on the game, then the printed, the corrected and the sharp range of the step."""
    S = B.transpose() * A
    P, Q, least = S.charpoly(), (-S).charpoly(), S.minpoly()
    real = all(root.imag.is_zero() for root, _ in complex_roots(least))
    rank = A.rank() if A.rank() == B.rank() else None
    has_positive = any(c < 0 for c in P.coeffs())
    printed, corrected = _limit("ogda-2", "mu_max"), _limit("ogda-2-corrected", "radius")
    low, high = _limit("ogda-2-sharp", "mu_min"), _limit("ogda-2-sharp", "mu_max")
    steps = [
        ("step-printed", f"mu_max > 0 and eta < 1/({printed**-0.5:g} sqrt(mu_max)), "
         "with mu_max the largest eigenvalue of B'A",
         has_positive and roots_below(P, printed / eta**2)),
        ("step-corrected", f"eta < 1/({corrected**-0.5:g} sqrt(rho)), with rho the spectral radius of B'A",
         roots_below(P, corrected / eta**2) and roots_below(Q, corrected / eta**2)),
        ("step-sharp", f"{low} < eta^2 mu < {high} for every eigenvalue mu of B'A",
         roots_below(P, high / eta**2) and roots_below(Q, -low / eta**2)),
    ]  # fmt: skip
    return (
        Hypothesis("real", "B'A has real eigenvalues only", real),
        Hypothesis("diagonalisable", "B'A is diagonalisable", least.gcd(least.derivative()).degree() == 0),
        Hypothesis("columns", "Ker(A) + Im(B') is direct and is the whole space", (A * B.transpose()).rank() == rank),
        Hypothesis("rows", "Ker(B') + Im(A) is direct and is the whole space", S.rank() == rank),
        *(Hypothesis(name, text, holds if real else None) for name, text, holds in steps),
    )
