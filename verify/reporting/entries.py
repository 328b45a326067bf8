"""One checked claim, with what its page needs beyond the outcome."""

import json
import re
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from verify.certificates.files import distance_certificate
from verify.certificates.outcomes import certificate_of
from verify.claims.claim import Claim
from verify.evidence.scope import classes_text
from verify.games.game import Game
from verify.reporting.bound_plots import bound_plots
from verify.reporting.curves import INK, Plot
from verify.reporting.figure_files import figure_bytes
from verify.reporting.orbit_plots import orbit_plots
from verify.results.blocks import Download, Picture
from verify.verdicts.outcome import Outcome


@dataclass(frozen=True)
class Request:
    claim: Claim
    #: The stem of its files.
    name: str
    #: Its folder in the catalogue; empty for a user's file.
    group: str
    #: The claim on a command line, such as ("theorem", "4.7"), and then the options.
    command: tuple[str, ...]
    options: dict[str, Any]
    #: What the command reads that only existed in Python.
    inputs: tuple[Download, ...] = ()
    #: The name of the user's folder, if the claim came with one.
    paper: str = ""


@dataclass(frozen=True)
class ReportedClaim:
    request: Request
    outcome: Outcome
    pictures: tuple[Picture, ...] = ()
    certificates: tuple[Download, ...] = ()


def _inline_svg(data: bytes, name: str) -> bytes:
    """Fit to stand in a page beside other figures, in the page's own ink."""
    svg = data.decode()
    svg = svg[svg.index("<svg") :].replace(INK, "currentColor")
    svg = re.sub(
        r'<metadata>.*?</metadata>|<style.*?</style>|<!--.*?-->| xmlns(:\w+)?="[^"]*"', "", svg, flags=re.DOTALL
    )
    svg = re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{name}-", re.sub(r'<g id="[^"]*"', "<g", svg))
    return re.sub(r"\s+", " ", svg).encode()


def _experiment_figure(outcome: Outcome) -> Figure | None:
    from verify.reporting.experiment_plots import plot_experiment  # it loads the compiled simulators

    return plot_experiment(outcome.details) if outcome.details else None


def plots_of(outcome: Outcome) -> list[Plot]:
    """If the claim says nothing of a given game, those of the rescaled game, or with fewer hypotheses."""
    choices = (
        ("", outcome),
        ("For the rescaled game. ", outcome.rescaled),
        ("Without the hypotheses that fail. ", outcome.anyway),
    )
    for label, part in choices:
        if part and (plots := orbit_plots(part) if part.statement.setting.follows_orbit else bound_plots(part)):
            reading = [f"As it reads {classes_text(part.own_classes)}. "] if part.own_classes else []
            return [plots[0]._replace(caption=[label, *reading, *plots[0].caption]), *plots[1:]]
    return []


def _pictures(request: Request, outcome: Outcome, plots: list[Plot], suffix: str) -> list[Picture]:
    pictures = []
    for k, (figure, caption, description, _) in enumerate(plots, 1):
        data = figure_bytes(figure, suffix)
        data = _inline_svg(data, f"plot{k}") if suffix == ".svg" else data
        pictures.append(Picture(f"{request.name}-plot{k}", suffix, data, caption, description))
    if outcome.statement.claim.experiment and (drawn := _experiment_figure(outcome)):
        shown = "The witness" if outcome.witness else "The first sample that met the hypotheses"
        data = figure_bytes(drawn, ".png")  # as vectors, its many dots would take megabytes
        pictures.append(Picture(f"{request.name}-plot1", ".png", data, [f"{shown}, run anew."], shown, wide=True))
    return pictures


def _certificates(request: Request, outcome: Outcome) -> list[Download]:
    parts = {"certificate": outcome, "rescaled-certificate": outcome.rescaled, "anyway-certificate": outcome.anyway}
    found = {label: certificate_of(part) for label, part in parts.items() if part}
    statement, witness = outcome.statement, outcome.witness or {}
    if "c" in statement.names and (statement.game or "A" in witness):
        found["distance"] = distance_certificate(statement.game or Game.zero_sum(witness["A"]))
    texts = {label: json.dumps(data) + "\n" for label, data in found.items() if data}
    return [Download(f"{request.name}-{label}.json", text.encode()) for label, text in texts.items()]


def entry_with(request: Request, outcome: Outcome, plots: list[Plot], suffix: str) -> ReportedClaim:
    pictures = _pictures(request, outcome, plots, suffix)
    return ReportedClaim(request, outcome, tuple(pictures), tuple(_certificates(request, outcome)))


def entry_of(request: Request, outcome: Outcome, suffix: str) -> ReportedClaim:
    """`suffix` is that of the figures, and empty for none."""
    if not suffix:
        return ReportedClaim(request, outcome)
    with matplotlib.style.context("default"):  # a user's own settings would change the bytes
        return entry_with(request, outcome, plots_of(outcome), suffix)
