"""`verify bound` and `verify max-step`."""

from typing import Annotated, Any

import typer

from verify.cli.common import DeltaOption, JsonOption, KindOption, LambdaOption, RuleOption, SetOption, emit, working

OneGame = Annotated[str, typer.Option("--game", help="A game's name, a file, or a literal [[1,-1],[-1,1]].")]
Tolerance = Annotated[str, typer.Option(help="The greatest distance between the two bounds.")]
Seconds = Annotated[str, typer.Option(help="Seconds after which the bounds reached so far are returned.")]
Simplex = Annotated[bool, typer.Option("--simplex", help="The whole simplex instead of S1; the same as --delta 0.")]


def bound_command(
    game: OneGame,
    eps: Annotated[str, typer.Option(help="The step size.")],
    kind: KindOption = None,
    rule: RuleOption = "mwu",
    parameters: SetOption = None,
    delta: DeltaOption = None,
    lam: LambdaOption = None,
    maximum: Annotated[bool, typer.Option("--max", help="Enclose the maximum instead.")] = False,
    simplex: Simplex = False,
    tol: Tolerance = "1e-6",
    budget: Seconds = "60",
    certificate: Annotated[str | None, typer.Option(help="Write a certificate for `verify recheck` here.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Enclose the minimum of det J over S1 for one game."""
    from verify.commands.bound import bound

    region: dict[str, Any] = {"kind": kind, "rule": rule, "parameters": parameters, "delta": delta, "simplex": simplex}
    with working(f"Bounding det J, for up to {budget} s"):
        found = bound(game, eps=eps, lam=lam, max=maximum, tol=tol, budget=budget, certificate=certificate, **region)
    emit(found, as_json, after_interrupt=True)


def max_step_command(
    game: OneGame,
    kind: KindOption = None,
    rule: RuleOption = None,
    parameters: SetOption = None,
    claim: Annotated[str | None, typer.Option(help="A claim's id or file; its conclusion replaces det J >= 1.")] = None,
    delta: DeltaOption = None,
    lam: LambdaOption = None,
    simplex: Simplex = False,
    tol: Tolerance = "1e-6",
    budget: Seconds = "60",
    as_json: JsonOption = False,
) -> None:
    """The largest step up to which det J >= 1, or a claim, holds on S1, and up to which the map is injective."""
    from verify.commands.max_step import max_step

    region: dict[str, Any] = {"kind": kind, "rule": rule, "parameters": parameters, "delta": delta, "simplex": simplex}
    with working(f"Bounding the step, for up to {budget} s"):
        found = max_step(game, claim=claim, lam=lam, tol=tol, budget=budget, **region)
    emit(found, as_json, after_interrupt=True)
