"""The ways in which z3 is asked whether a script is unsatisfiable.

Limits count the solver's work and not time, so that verdicts repeat.
"""

import re
from functools import lru_cache

from verify.algebra import solver
from verify.kernel import products
from verify.kernel.encoding import smt
from verify.kernel.monomials import Algebra, Poly

LINEAR_EFFORT = 3_000_000
PRODUCT_EFFORT = 400_000
PRODUCT_ROUNDS = 3
#: nlsat does not count all of its work. This limit, far above what any finished call needs, ends those calls.
MILLISECONDS = 10_000
END = "(check-sat)\n"

_PRODUCT = re.compile(r"\(\* ([-0-9./() ]*)(r[0-9]+(?: r[0-9]+)+)\)")


def linear(script: str) -> str:
    """The question with each product of unknowns as an unknown of its own. Most steps need no more."""
    names: dict[str, None] = {}

    def named(match: re.Match[str]) -> str:
        name = "|" + match[2].replace(" ", "*") + "|"
        names[name] = None
        return f"(* {match[1]}{name})" if match[1] else name

    body = _PRODUCT.sub(named, script.partition("\n")[2])
    return "\n".join(["(set-logic QF_LRA)", *(f"(declare-const {name} Real)" for name in names), body])


@lru_cache(maxsize=4096)
def ask(script: str, effort: int = LINEAR_EFFORT, shuffle: int = 0) -> str:
    """ "sat", "unsat" or "unknown". `shuffle` seeds the order of the unknowns."""
    method = solver.Method.LINEAR if script.startswith("(set-logic QF_LRA)") else solver.Method.NLSAT
    return solver.check(script, method, solver.Limits(effort, MILLISECONDS), shuffle=shuffle).status


def _poly(polynomial: products.Polynomial) -> Poly:
    return {tuple(((name, ()),) for name in sorted(term)): value for term, value in polynomial.items()}


def _law(first: products.Polynomial, second: products.Polynomial) -> str:
    """The sign of a product, which is true whatever the two factors are."""
    p, q, both = smt(_poly(first)), smt(_poly(second)), smt(Algebra().times(_poly(first), _poly(second)))
    if p == q:
        return f"(assert (and (>= {both} 0.0) (or (= {p} 0.0) (> {both} 0.0))))\n"
    signs = (">=", ">") if len(first) == 1 else (">=",)
    return "".join(f"(assert (=> (and ({s} {p} 0.0) ({s} {q} 0.0)) ({s} {both} 0.0)))\n" for s in signs)


@lru_cache(maxsize=256)
def with_products(script: str) -> str:
    """An unsatisfiable linear script, made of this one and laws of products, or nothing."""
    atoms = products.compared(script)
    sides = [{term: sign * value for term, value in atom.items()} for atom in atoms for sign in (1, -1)]
    probes = "".join(
        f"(declare-const q{k} Bool)(assert (= q{k} (< {smt(_poly(side))} 0.0)))\n" for k, side in enumerate(sides)
    )
    laws: dict[str, None] = {}
    true: set[int] = set()
    for _ in range(PRODUCT_ROUNDS if atoms else 0):
        probed = linear(script.removesuffix(END) + "".join(laws) + probes)
        # Later rounds look only for what the products have added about signs and the script's conditions.
        unsettled = [k for k in range(len(sides)) if k not in true and k ^ 1 not in true]
        statuses = solver.check_each(probed, [f"q{k}" for k in unsettled], solver.Limits(PRODUCT_EFFORT, MILLISECONDS))
        if solver.UNKNOWN in statuses:
            return ""
        true |= {k for k, status in zip(unsettled, statuses, strict=True) if status == solver.UNSAT}
        new = dict.fromkeys(_law(*pair) for pair in products.products(atoms, [sides[k] for k in sorted(true)]))
        if new.keys() <= laws.keys():
            break
        laws |= new
        answer = ask(fuller := linear(script.removesuffix(END) + "".join(laws) + END), PRODUCT_EFFORT)
        if answer != "sat":
            return fuller if answer == "unsat" else ""
    return ""
