"""Mutates proved claims and their proofs, and counts what becomes of the mutants that are false.

A mutant is false when a search with another seed and several times the default budget finds a witness, which the
judge confirms exactly. The claims are the built-in ones, or those in the given folders that expect `proved`.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from verify.algebra.effort import SECOND, allowance
from verify.claims.catalogue import builtin_claim, paths
from verify.claims.claim import PROVED, REFUTED, Claim, Step
from verify.claims.files import read_claim
from verify.claims.statement import LONG_RUN, Statement, statements
from verify.errors import InputError
from verify.methods.search import search
from verify.methods.tactics.checking import check_proof
from verify.verdicts.gathering import Options, examine

ORACLE_SEED, ORACLE_EFFORT = 1001, 8.0
#: The most work for each unit of its effort.
ORACLE_WORK = 3 * SECOND

#: Kind -> a pattern, and what takes its place. A number inside a name or a subscript is left alone.
_CONSTANT = r"(?<![\w.^\[,])\d+(?:\.\d+)?(?![\w.\]]|,\S)"
EDITS = {
    "constant": [(_CONSTANT, r"(2 * \g<0> + 1/100)"), (_CONSTANT, r"(\g<0> / 2 - 1/100)")],
    "direction": [(r"<=", ">="), (r">=", "<="), (r"([<>])=", r"\1"), (r"==", ">"), (r" \+ ", " - "), (r" - ", " + ")],
    "exponent": [(r"\^(\d+)", r"^(\1 + 1)"), (r"\^(\d+)", r"^(\1 - 1)")],
}


class Mutant(NamedTuple):
    kind: str
    change: str
    claim: Claim


class Fate(NamedTuple):
    """Of a false mutant: its verdict without the steps, and whether the kernel accepts any version of them."""

    verdict: str
    accepted: bool


def edited(text: str) -> Iterator[tuple[str, str]]:
    for kind, edits in EDITS.items():
        for pattern, new in edits:
            for match in re.finditer(pattern, text):
                yield kind, text[: match.start()] + match.expand(new) + text[match.end() :]


def _mutants(claim: Claim) -> Iterator[Mutant]:
    for key in ("claim", "assume", "context"):
        texts = getattr(claim, key)
        for k, text in enumerate(texts):
            for kind, new in edited(text):
                yield Mutant(kind, f"{key}: {new}", replace(claim, **{key: (*texts[:k], new, *texts[k + 1 :])}))
            if key != "claim":
                yield Mutant("hypothesis", f"without {text}", replace(claim, **{key: texts[:k] + texts[k + 1 :]}))
    for head, body in claim.define.items():
        for kind, new in edited(body):
            yield Mutant(kind, f"{head} = {new}", replace(claim, define={**claim.define, head: new}))
    if claim.game and claim.payoff_bound:
        yield Mutant("hypothesis", "without the payoff bound", replace(claim, payoff_bound=None))
    # A changed step is judged as a claim of its own, which the steps up to it try to prove.
    for k, step in enumerate(claim.steps):
        for _, new in edited(step.show) if step.show not in claim.claim and not step.game else ():
            parts = {"claim": (new,), "steps": (*claim.steps[:k], replace(step, show=new))}
            yield Mutant(
                "step", f"step {k + 1}: {new}", replace(claim, define={**claim.define, **claim.let}, let={}, **parts)
            )


def mutants(folders: Sequence[Path] = (), only_long_run: bool = False) -> list[Mutant]:
    files = [file for folder in folders for file in sorted(folder.glob("*.toml"))]
    claims = map(read_claim, files) if folders else map(builtin_claim, paths())
    proved = [claim for claim in claims if claim.expect == PROVED and not claim.experiment]
    if only_long_run:
        proved = [claim for claim in proved if statements(claim)[0].kind == LONG_RUN]
    return [mutant for claim in proved for mutant in _mutants(claim)]


def proofs(steps: tuple[Step, ...], rng: random.Random) -> Iterator[list[Step]]:
    """The steps as they are, with one dropped, and with two swapped."""
    yield list(steps)
    if len(steps) > 1:
        i, j = sorted(rng.sample(range(len(steps)), 2))
        yield [*steps[:i], *steps[i + 1 :]]
        yield [*steps[:i], steps[j], *steps[i + 1 : j], steps[i], *steps[j + 1 :]]


def _accepts(statement: Statement, steps: list[Step]) -> bool:
    try:
        return check_proof(statement, steps, stop_early=True).complete
    except InputError:  # a step names one that is gone
        return False


def fate(mutant: Mutant, effort: float = ORACLE_EFFORT) -> Fate | None:
    """None if the mutant is malformed, or was not shown to be false."""
    try:
        choices = statements(replace(mutant.claim, witness={}, needed=()))
    except InputError:
        return None
    rng = random.Random(mutant.change)
    statement = rng.choice(choices)
    with allowance(ORACLE_WORK * effort):
        looks = (search(statement, seed=ORACLE_SEED, samples=0, effort=own) for own in (None, effort))
        if not any(found.counterexample for found in looks):
            return None
    bare = replace(statement, claim=replace(statement.claim, steps=()))
    accepted = any(_accepts(statement, steps) for steps in proofs(mutant.claim.steps, rng))
    return Fate(examine(bare, Options()).verdict, accepted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--long-run", action="store_true", help="only the claims about the long run")
    parser.add_argument("--sample", type=int, help="how many mutants to draw; all by default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=ORACLE_EFFORT, help="the oracle's budget, in default budgets")
    options = parser.parse_args()
    everything = mutants(options.folders, options.long_run)
    chosen = random.Random(options.seed).sample(everything, len(everything))[: options.sample]
    drawn, false, refuted, accepted = (Counter[str]() for _ in range(4))
    for done, mutant in enumerate(chosen, 1):
        drawn[mutant.kind] += 1
        if found := fate(mutant, options.effort):
            false[mutant.kind] += 1
            refuted[mutant.kind] += found.verdict == REFUTED
            accepted[mutant.kind] += found.accepted or found.verdict == PROVED
            if found != Fate(REFUTED, False):
                print(f"{mutant.claim.id}, {mutant.change}: {found}", flush=True)
        if done % 5 == 0:
            print(f"{done} of {len(chosen)}: {false.total()} false, {refuted.total()} refuted", flush=True)
    print("| Mutation | Mutants | False | Refuted | Proved |\n|---|---|---|---|---|")
    for kind in sorted(drawn):
        print(f"| {kind} | {drawn[kind]} | {false[kind]} | {refuted[kind]} | {accepted[kind]} |")
    rate = refuted.total() / max(1, false.total())
    print(f"{drawn.total()} of {len(everything)} mutants were drawn, and {rate:.1%} of the false ones were refuted.")


if __name__ == "__main__":
    main()
