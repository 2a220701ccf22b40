"""Asks dot where the boxes of one scope go."""

from collections.abc import Callable, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

_POINTS = 72  # To an inch.
_RANK_HEIGHT = 48  # Every box is this high to dot. Real heights are applied afterwards.
_GAP = 22


class Cell(NamedTuple):
    width: float
    rank: str = ""  # "source" or "sink", to pin it to the top or the bottom.
    in_row: bool = False  # All such cells stand side by side, in order unless that tangles.


class Tie(NamedTuple):
    """An edge between two cells, each end measured from its cell's left side."""

    tail: int
    tail_x: float
    head: int
    head_x: float
    weight: int = 1


class Placement(NamedTuple):
    lefts: list[float]
    ranks: list[int]
    lanes: list[list[float]]  # For each tie: where it passes each rank between its ends.


Place = Callable[[tuple[Cell, ...], tuple[Tie, ...]], Placement]


def place(run_dot: Callable[[str], str], cells: Sequence[Cell], ties: Sequence[Tie]) -> Placement:
    if len(cells) <= 1:
        return Placement([0.0] * len(cells), [0] * len(cells), [[] for _ in ties])
    declarations = _declarations(cells, ties)
    ordered = _read(run_dot(_source(cells, *declarations, ordered=True)), cells, ties)
    if not any(cell.in_row for cell in cells) or _crossings(ordered, ties) <= 1:
        return ordered
    free = _read(run_dot(_source(cells, *declarations, ordered=False)), cells, ties)
    return free if _crossings(free, ties) + 1 < _crossings(ordered, ties) else ordered


def _crossings(placement: Placement, ties: Sequence[Tie]) -> int:
    lefts, ranks, lanes = placement
    spans = [
        (rank, start, end)
        for tie, lane in zip(ties, lanes, strict=True)
        for rank, (start, end) in enumerate(
            pairwise([lefts[tie.tail] + tie.tail_x, *lane, lefts[tie.head] + tie.head_x]),
            ranks[tie.tail],
        )
    ]
    return sum(
        a[0] == b[0] and (a[1] - b[1]) * (a[2] - b[2]) < 0 for a, b in combinations(spans, 2)
    )


def _read(answer: str, cells: Sequence[Cell], ties: Sequence[Tie]) -> Placement:
    centres = np.zeros((len(cells), 2))
    curves: dict[int, np.ndarray] = {}
    for line in answer.splitlines():
        words = line.split()
        if words[0] == "node":
            centres[int(words[1])] = float(words[2]), float(words[3])
        elif words[0] == "edge" and words[-2] != "invis":
            curves[int(words[-1][1:], 16)] = np.array(words[4 : 4 + 2 * int(words[3])], float)
    heights = sorted(set(centres[:, 1].round(2)), reverse=True)
    ranks = [heights.index(y) for y in centres[:, 1].round(2)]
    lefts = [float(x) * _POINTS - c.width / 2 for x, c in zip(centres[:, 0], cells, strict=True)]
    lanes = []
    for index, tie in enumerate(ties):
        between = heights[ranks[tie.tail] + 1 : ranks[tie.head]]
        if between and index in curves:
            xs, ys = _sampled(curves[index].reshape(-1, 2)).T
            order = np.argsort(ys)
            lanes.append((np.interp(between, ys[order], xs[order]) * _POINTS).tolist())
        else:
            lanes.append([lefts[tie.tail] + tie.tail_x] * len(between))
    return Placement(lefts, ranks, lanes)


def _sampled(controls: np.ndarray) -> np.ndarray:
    t = np.linspace(0, 1, 9)[:, None]
    basis = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([basis @ controls[i : i + 4] for i in range(0, len(controls) - 1, 3)])


def _source(cells: Sequence[Cell], nodes: list[str], edges: list[str], ordered: bool) -> str:
    """It holds only numbers: no name of the user's."""
    lines = [
        f"digraph{{nodesep={_GAP / _POINTS:.3f};ranksep=0.6;splines=polyline;",
        'node[shape=box,label=""];edge[arrowhead=none];',
        *nodes,
    ]
    for rank in ("source", "sink"):
        if pinned := [str(index) for index, cell in enumerate(cells) if cell.rank == rank]:
            lines.append(f"{{rank={rank};{';'.join(pinned)}}}")
    if len(row := [str(index) for index, cell in enumerate(cells) if cell.in_row]) > 1:
        statement = "->".join(row) + "[style=invis]" if ordered else ";".join(row)
        lines.append(f"{{rank=same;{statement}}}")
    return "\n".join([*lines, *edges, "}"])


def _declarations(cells: Sequence[Cell], ties: Sequence[Tie]) -> tuple[list[str], list[str]]:
    ports: list[set[int]] = [set() for _ in cells]
    for tie in ties:
        ports[tie.tail].add(_port(tie.tail_x))
        ports[tie.head].add(_port(tie.head_x))
    plain = [all(abs(x - c.width / 2) <= 2 for x in xs) for c, xs in zip(cells, ports, strict=True)]
    nodes, edges = [], []
    for index, cell in enumerate(cells):
        if plain[index]:
            size = f"width={cell.width / _POINTS:.3f},height={_RANK_HEIGHT / _POINTS:.3f}"
            nodes.append(f"{index}[fixedsize=true,{size}];")
        else:
            nodes.append(f"{index}[shape=plain,label=<{_table(cell.width, ports[index])}>];")
    for index, tie in enumerate(ties):
        tail = "" if plain[tie.tail] else f":p{_port(tie.tail_x)}:s"
        head = "" if plain[tie.head] else f":p{_port(tie.head_x)}:n"
        # The colour is the one attribute that comes back, so it carries the tie's number.
        style = f'weight={tie.weight},color="#{index:06x}"'
        edges.append(f"{tie.tail}{tail}->{tie.head}{head}[{style}];")
    return nodes, edges


def _port(x: float) -> int:
    return 4 * max(1, round(x / 4))


def _table(width: float, ports: set[int]) -> str:
    """A row of empty cells is how dot is told where on a box its edges end."""
    row = ""
    for before, x in pairwise([-1, *sorted(ports)]):
        row += f'{_spacer(x - before - 2)}<td port="p{x}" width="2" height="{_RANK_HEIGHT}"></td>'
    row += _spacer(round(width) - max(ports) - 1)
    return f'<table border="0" cellspacing="0" cellpadding="0"><tr>{row}</tr></table>'


def _spacer(width: int) -> str:
    widest = 60_000  # dot keeps a cell's width in 16 bits.
    return "".join(
        f'<td width="{min(widest, width - start)}"></td>' for start in range(0, width, widest)
    )
