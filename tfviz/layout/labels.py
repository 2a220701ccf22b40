"""Finds a free place for the shape that is written where a line begins."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tfviz.layout.blocks import Frame, Point
from tfviz.layout.items import LinkKind
from tfviz.layout.wiring import BORDER, Wire

_WIDTH, _TOP, _BOTTOM = 84, 4, 21  # Of a label, from where its line begins.
_ALONG = np.linspace(0, 1, 32)
_ACROSS = _ALONG**2 * (3 - 2 * _ALONG)


def label_sides(frame: Frame) -> dict[Wire, int]:
    """For one line of each source: the side, -1 or 1, on which no line runs through its label."""
    starts = [
        (wire, points[0])
        for wire, points in frame.lines
        if BORDER not in (wire.tail, wire.head) and wire.bundles[0].kind is LinkKind.DATA
    ]
    if not starts:
        return {}
    xs, ys = _sampled([points for _, points in frame.lines])
    sides: dict[Wire, int] = {}
    labelled: set[str] = set()
    for side in (1, -1):
        for wire, (x, y) in starts:
            if wire.source not in labelled:
                beside = (xs[(ys > y + _TOP) & (ys < y + _BOTTOM)] - x) * side
                if not ((beside > 5) & (beside < _WIDTH)).any():
                    labelled.add(wire.source)
                    sides[wire] = side
    return sides


def _sampled(lines: Sequence[Sequence[Point]]) -> tuple[np.ndarray, np.ndarray]:
    x1, y1, x2, y2 = np.array([(*a, *b) for line in lines for a, b in pairwise(line)]).T[..., None]
    return (x1 + (x2 - x1) * _ACROSS).ravel(), (y1 + (y2 - y1) * _ALONG).ravel()
