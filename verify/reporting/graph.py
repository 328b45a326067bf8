"""Dependency graphs, laid out in columns so that every arrow runs from a lemma rightwards to its user."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import mean
from typing import NamedTuple

#: In pixels. The labels have a font of fixed width.
LETTER, PADDING, HEIGHT, ROW, LANE, GAP, MARGIN, LINE = 7.3, 32, 24, 32, 10, 44, 4, 900
MAX_LABEL, SWEEPS = 32, 6

#: A node, or the place at which the edges from a node pass a column.
_Slot = tuple[str, int]


class Node(NamedTuple):
    label: str
    title: str
    #: Empty when this report did not find it.
    verdict: str
    page: str = ""
    anchor: str = ""
    current: bool = False


class Placed(NamedTuple):
    node: Node
    label: str
    x: int
    y: int
    width: int


class GraphLayout(NamedTuple):
    nodes: list[Placed]
    #: SVG paths.
    edges: list[str]
    width: int
    height: int


def reduced(uses: Mapping[str, Iterable[str]], shown: Sequence[str]) -> dict[str, list[str]]:
    """Which shown nodes rest on which, through hidden ones too, without the edges that others imply."""
    below: dict[str, set[str]] = {}
    pending: set[str] = set()

    def visit(name: str) -> set[str]:
        # A proof that was found for a claim may cite that claim in another setting; such a loop is not drawn.
        if name not in below:
            pending.add(name)
            lemmas = [used for used in uses.get(name, ()) if used not in pending]
            below[name] = {deeper for used in lemmas for deeper in (used, *visit(used))}
            pending.remove(name)
        return below[name]

    for name in shown:
        visit(name)
    edges = {}
    for name in shown:
        under = [other for other in shown if other in below.get(name, ())]
        edges[name] = [other for other in under if not any(other in below[between] for between in under)]
    return edges


def _components(uses: Mapping[str, Sequence[str]]) -> list[list[str]]:
    group = {name: {name} for name in uses}
    for name, used in [(user, used) for user in uses for used in uses[user]]:
        merged = group[name] | group[used]
        group |= dict.fromkeys(merged, merged)
    members = dict.fromkeys(tuple(other for other in uses if other in group[name]) for name in uses)
    return sorted(map(list, members), key=len, reverse=True)


def _columns(names: list[str], uses: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Each node stands as near to its users as they allow."""
    order = list(TopologicalSorter({name: uses[name] for name in names}).static_order())
    column: dict[str, int] = {}
    for name in order:
        column[name] = max((column[used] + 1 for used in uses[name]), default=0)
    for name in reversed(order):
        column[name] = min((column[user] - 1 for user in names if name in uses[user]), default=column[name])
    return {name: column[name] for name in names}


def _heights(column: Mapping[str, int], routes: list[list[_Slot]]) -> dict[_Slot, float]:
    """The barycentre method: each slot moves towards its neighbours, and a column's slots keep clear of each other."""
    near: dict[_Slot, list[_Slot]] = {slot: [] for slot in column.items()}
    for a, b in dict.fromkeys(link for route in routes for link in pairwise(route)):
        near.setdefault(a, []).append(b)
        near.setdefault(b, []).append(a)
    layers = [[slot for slot in near if slot[1] == k] for k in range(max(column.values()) + 1)]
    y = {slot: float(ROW * k) for layer in layers for k, slot in enumerate(layer)}
    for layer in [*layers, *reversed(layers)] * SWEEPS:
        wanted = {slot: mean([y[other] for other in near[slot]] or [y[slot]]) for slot in layer}
        layer.sort(key=wanted.__getitem__)
        sizes = [ROW if column[name] == k else LANE for name, k in layer]
        offsets = [sum(sizes[:k]) + size / 2 for k, size in enumerate(sizes)]
        runs: list[list[float]] = []  # slots that touch move together
        for slot, offset in zip(layer, offsets, strict=True):
            runs.append([wanted[slot] - offset])
            while len(runs) > 1 and mean(runs[-2]) > mean(runs[-1]):
                runs[-2:] = [runs[-2] + runs[-1]]
        shifts = [shift for run in runs for shift in [mean(run)] * len(run)]
        y |= {slot: shift + offset for slot, shift, offset in zip(layer, shifts, offsets, strict=True)}
    top = min(y.values())
    return {slot: height - top for slot, height in y.items()}


def _label(node: Node) -> str:
    return node.label if len(node.label) <= MAX_LABEL else node.label[: MAX_LABEL - 1] + "…"


def layout(nodes: Mapping[str, Node], uses: Mapping[str, Sequence[str]]) -> GraphLayout:
    """The connected parts follow each other like words on lines, the largest first."""
    placed, edges = [], []
    left = top = bottom = MARGIN
    linked = False
    for names in _components(uses):
        column = _columns(names, uses)
        routes = [
            [*((used, k) for k in range(column[used], column[name])), (name, column[name])]
            for name in names
            for used in uses[name]
        ]
        heights = _heights(column, routes)
        widths = [
            max(round(len(_label(nodes[name])) * LETTER) + PADDING for name in names if column[name] == k)
            for k in range(max(column.values()) + 1)
        ]
        whole = sum(widths) + GAP * (len(widths) - 1)
        if left > MARGIN and (left + whole > LINE or (linked and not routes)):
            left, top = MARGIN, bottom + (2 * LANE if linked else ROW - HEIGHT)
        linked = bool(routes)
        x = [left + sum(widths[:k]) + GAP * k for k in range(len(widths))]
        y = {slot: top + round(height) for slot, height in heights.items()}
        placed += [Placed(nodes[name], _label(nodes[name]), x[k], y[name, k], widths[k]) for name, k in column.items()]
        for route in routes:
            start = route[0][1]
            path = f"M{x[start] + widths[start]} {y[route[0]] + HEIGHT // 2}"
            for before, slot in pairwise(route):
                k, (y0, y1) = slot[1], (y[end] + HEIGHT // 2 for end in (before, slot))
                path += f"C{x[k] - GAP // 2} {y0} {x[k] - GAP // 2} {y1} {x[k] - 6} {y1}"
                path += f"H{x[k] + (0 if slot == route[-1] else widths[k])}"
            edges.append(path)
        left, bottom = left + whole + (GAP if linked else LANE), max(bottom, max(y.values()) + HEIGHT)
    return GraphLayout(placed, edges, max(box.x + box.width for box in placed) + MARGIN, bottom + MARGIN)
