"""Lines and bars in the window's look."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, QSize
from PySide6.QtGui import QColor, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from tfviz.recording.queries import Histogram
from tfviz.ui.look import follow_look, look
from tfviz.ui.widgets import column

_DOTTED_POINTS = 40
_LARGEST = 1e150  # pyqtgraph squares its ranges.


class Chart(QWidget):
    """A compact one has a fixed height, and leaves the mouse wheel to the panel around it."""

    def __init__(self, tint: str = "positive", *, compact: bool = True) -> None:
        super().__init__()
        self._tint, self._compact = tint, compact
        self._layout = column()
        self.setLayout(self._layout)
        height = QSizePolicy.Policy.Fixed if compact else QSizePolicy.Policy.Expanding
        self.setSizePolicy(QSizePolicy.Policy.Ignored, height)
        self.plot: Any = None  # Made on first use: pyqtgraph is slow to import.
        self._lines: tuple[np.ndarray, np.ndarray, Sequence[str]] | None = None
        self._bars: Histogram | None = None
        follow_look(self, self._draw)

    def sizeHint(self) -> QSize:
        return QSize(look().px(260), look().px(150))

    def draw_lines(self, xs: np.ndarray, lines: np.ndarray, names: Sequence[str] = ()) -> None:
        """One row of `lines` a line. NaN and Inf leave gaps."""
        self._lines, self._bars = (xs, lines, names), None
        self._draw()

    def draw_bars(self, histogram: Histogram) -> None:
        self._lines, self._bars = None, histogram
        self._draw()

    def clear(self) -> None:
        if self._lines or self._bars:
            self._lines = self._bars = None
            self._draw()

    def thicken(self, factor: float) -> None:
        """A pen's width is in the pixels of what it paints on, so a larger picture needs more."""
        for line in self.plot.listDataItems() if self.plot and self._lines else ():
            pen = QPen(line.curve.opts["pen"])
            pen.setWidthF(pen.widthF() * factor)
            line.curve.setPen(pen)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Wheel:
            event.ignore()
            return True
        return False

    def _draw(self) -> None:
        if not (self.plot or self._lines or self._bars):
            return
        import pyqtgraph

        from tfviz.ui.tensors.axis import OVERHANG, Axis

        if self.plot is None:
            axes = {side: Axis(side) for side in ("left", "bottom")}
            self.plot = pyqtgraph.PlotWidget(enableMenu=False, axisItems=axes)
            self.plot.setAntialiasing(True)
            self._layout.addWidget(self.plot)
            if self._compact:
                self.plot.setMouseEnabled(False, False)
                self.plot.hideButtons()
                self.plot.viewport().installEventFilter(self)
            else:
                self.plot.addLegend()
        theme = look().theme
        self.plot.clear()
        self.plot.setBackground(theme.panel)
        integers = self._lines is not None and _are_whole(self._lines[1])
        self.plot.getAxis("left").restyle(whole=bool(self._bars) or integers)
        self.plot.getAxis("bottom").restyle(whole=not self._bars)
        # A label is centred on its tick, which may be at the very end of the axis.
        self.plot.getPlotItem().layout.setContentsMargins(1, look().px(6), look().px(OVERHANG), 1)
        tint = getattr(theme, self._tint)
        if self._bars:
            edges = self._bars.edges.clip(-_LARGEST, _LARGEST)
            bars = {"x0": edges[:-1], "x1": edges[1:], "height": self._bars.counts}
            self.plot.addItem(pyqtgraph.BarGraphItem(**bars, brush=tint, pen=theme.panel))
        elif self._lines:
            self._draw_lines(*self._lines, tint)
        self.plot.enableAutoRange()

    def _draw_lines(
        self, xs: np.ndarray, lines: np.ndarray, names: Sequence[str], tint: QColor
    ) -> None:
        series = look().theme.series
        few = len(xs) <= _DOTTED_POINTS
        for number, line in enumerate(lines.astype(np.float64)):
            if not np.isfinite(line).any():
                continue
            colour = tint if len(lines) == 1 else series[number % len(series)]
            dots = {"symbol": "o", "symbolSize": 5, "symbolBrush": colour, "symbolPen": None}
            self.plot.plot(
                xs,
                np.where(np.isfinite(line), line.clip(-_LARGEST, _LARGEST), np.nan),
                pen={"color": colour, "width": 2 if few else 1},
                connect="finite",
                antialias=few,
                name=names[number] if len(names) > 1 else None,
                **(dots if few else {}),
            )


def _are_whole(lines: np.ndarray) -> bool:
    values = lines.astype(np.float64)
    return np.array_equal(values, values.round())
