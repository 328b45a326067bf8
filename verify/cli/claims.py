"""`verify list`, `theorem`, `check`, `all` and `show`."""

import sys
from typing import Annotated, Any

import typer

from verify.cli.common import (
    DeltaOption,
    EpsOption,
    GameOption,
    JsonOption,
    KindOption,
    LambdaOption,
    ProcessesOption,
    RuleOption,
    SeedOption,
    SetOption,
    emit,
    progress,
)

Id = Annotated[str, typer.Argument(metavar="ID", help="A claim that `verify list` shows, such as 4.7.")]
Samples = Annotated[int | None, typer.Option(help="How many samples to confirm; `tested` needs 1000.")]
EffortOption = Annotated[int, typer.Option(metavar="N", help="Give every method N times its usual budget of work.")]
Require = Annotated[str | None, typer.Option(help="proved or certified: a weaker verdict gives exit status 3.")]
Rescale = Annotated[
    bool, typer.Option("--rescale", help="Divide the payoffs by M, to meet their bound, and multiply the step by M.")
]
BestOption = Annotated[str | None, typer.Option(metavar="K", help="Find the best value of this variable.")]
Find = Annotated[str | None, typer.Option(metavar="K1,K2", help="Find values of these variables that give a proof.")]
SaveProof = Annotated[str | None, typer.Option(metavar="FILE", help="Write the claim with its proof's steps here.")]
DropEach = Annotated[bool, typer.Option("--drop-each", help="Show which hypotheses are needed, with witnesses.")]
Certificate = Annotated[str | None, typer.Option(help="Write a certificate for `verify recheck` here.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask cluster, for several claims or the --samples.")
]
Checkpoint = Annotated[str | None, typer.Option(metavar="DIR", help="Save finished --samples here, and resume.")]
Smtlib = Annotated[str | None, typer.Option(metavar="DIR", help="Write the proof's arithmetic here, as SMT-LIB.")]


def list_command(as_json: JsonOption = False) -> None:
    """List the built-in claims."""
    from verify.commands import listing

    emit(listing.list(), as_json)


def show_command(
    id: Id,
    toml: Annotated[bool, typer.Option("--toml", help="As a claim file, without proof or witness.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Print the statement of a claim."""
    from verify.commands.listing import show

    emit(show(id, toml), as_json)


def theorem_command(
    id: Id,
    game: GameOption = None,
    kind: KindOption = None,
    rule: RuleOption = None,
    parameters: SetOption = None,
    delta: DeltaOption = None,
    eps: EpsOption = None,
    lam: LambdaOption = None,
    samples: Samples = None,
    seed: SeedOption = 0,
    effort: EffortOption = 1,
    require: Require = None,
    rescale: Rescale = False,
    best: BestOption = None,
    find: Find = None,
    drop_each: DropEach = False,
    save_proof: SaveProof = None,
    certificate: Certificate = None,
    smtlib: Smtlib = None,
    processes: ProcessesOption = None,
    scheduler: Scheduler = None,
    checkpoint: Checkpoint = None,
    as_json: JsonOption = False,
) -> None:
    """Check a built-in claim; with --game, for that game."""
    options = dict(locals())
    from verify.commands.theorem import theorem

    _answer(theorem, **options)


def check_command(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Claim files, or folders of them.")],
    game: GameOption = None,
    kind: KindOption = None,
    rule: RuleOption = None,
    parameters: SetOption = None,
    delta: DeltaOption = None,
    eps: EpsOption = None,
    lam: LambdaOption = None,
    samples: Samples = None,
    seed: SeedOption = 0,
    effort: EffortOption = 1,
    require: Require = None,
    rescale: Rescale = False,
    best: BestOption = None,
    find: Find = None,
    drop_each: DropEach = False,
    save_proof: SaveProof = None,
    certificate: Certificate = None,
    smtlib: Smtlib = None,
    processes: ProcessesOption = None,
    scheduler: Scheduler = None,
    checkpoint: Checkpoint = None,
    as_json: JsonOption = False,
) -> None:
    """Prove, refute or test the claims in your own files."""
    options = {name: value for name, value in locals().items() if name != "files"}
    from verify.commands.check import check

    _answer(check, file=files[0] if len(files) == 1 else files, **options)


def _answer(function: Any, as_json: bool, **options: Any) -> None:
    with progress() as report:
        result = function(progress=report, **options)
    emit(result, as_json)


def all_command(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Only these claims.")] = None,
    samples: Samples = None,
    seed: SeedOption = 0,
    effort: EffortOption = 1,
    require: Require = None,
    processes: ProcessesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check every built-in claim, and compare each verdict with the one that its file expects."""
    from verify.commands.all import all as check_all

    def report(what: str, done: int, total: int) -> None:
        live = sys.stderr.isatty()
        line = f"[{done}/{total}] {what}"
        print(
            "\r\033[K" + line * (done < total) if live else line, end="" if live else "\n", file=sys.stderr, flush=True
        )

    options = {"samples": samples, "seed": seed, "effort": effort, "require": require}
    emit(check_all(ids, processes=processes, progress=report, **options), as_json)
