"""A pinned tensor's curve points as arrays that can be drawn."""

from collections.abc import Sequence

import numpy as np

from tfviz.recording.training import CurvePoint

_COLUMNS, _ROWS = 200, 48
_MOST_POINTS = 600


class History:
    """Converts each point once, since a live curve is drawn again and again."""

    def __init__(self) -> None:
        self._points: Sequence[CurvePoint] = ()
        self.runs = np.empty(0)
        self.lines = np.empty((0, 0))  # A row an entry.

    def catch_up(self, points: Sequence[CurvePoint]) -> bool:
        """Whether there is anything new."""
        if points is not self._points:
            self._points, self.runs = points, np.empty(0)
            self.lines = np.empty((len(points[0].values) if points else 0, 0))
        elif len(points) == len(self.runs):
            return False
        fresh, count = points[len(self.runs) :], len(self.lines)
        # A tensor whose size varies from run to run has gaps.
        values = [(*point.values, *[np.nan] * count)[:count] for point in fresh]
        self.runs = np.append(self.runs, [point.run for point in fresh])
        self.lines = np.hstack([self.lines, np.reshape(values, (len(fresh), count)).T])
        return True


def density(points: Sequence[CurvePoint]) -> tuple[np.ndarray, tuple[float, ...]] | None:
    """Histograms side by side on one scale, with the box (x, y, width, height) that they fill."""
    kept = [(point.run, point.histogram) for point in points if point.histogram]
    if not kept:
        return None
    runs = np.array([run for run, _ in kept])
    moments = np.linspace(runs[0], runs[-1], min(_COLUMNS, runs[-1] - runs[0] + 1))
    chosen = [kept[index][1] for index in np.searchsorted(runs, moments, "right") - 1]
    low = max(min(float(each.edges[0]) for each in chosen), -1e150)
    high = min(max(float(each.edges[-1]) for each in chosen), 1e150)
    edges = np.linspace(low, high, _ROWS + 1)
    shares = np.array(
        [np.diff(np.interp(edges, each.edges, [0, *each.counts.cumsum()])) for each in chosen]
    )
    shares /= np.maximum(shares.max(axis=1, keepdims=True), 1e-30)
    return shares, (runs[0] - 0.5, low, runs[-1] - runs[0] + 1, high - low)


def outline(lines: np.ndarray) -> np.ndarray:
    """The points worth drawing: the lowest and highest of each stretch, so that spikes remain."""
    count = lines.shape[1]
    stretch = count // (_MOST_POINTS // 2)
    if stretch < 2:
        return np.arange(count)
    blocks = lines[:, : count - count % stretch].reshape(len(lines), -1, stretch)
    starts = np.arange(blocks.shape[1]) * stretch
    extremes = (blocks.argmin(axis=2) + starts).ravel(), (blocks.argmax(axis=2) + starts).ravel()
    return np.unique(np.concatenate([[0, count - 1], *extremes]))
