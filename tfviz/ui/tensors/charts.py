"""The two pages of a tensor view that pyqtgraph draws: the line plot and the histogram."""

import numpy as np
from PySide6.QtCore import Signal

from tfviz.recording.queries import Answer, Distribution
from tfviz.ui.background import Latest
from tfviz.ui.tensors.chart import Chart
from tfviz.ui.tensors.shown import Shown
from tfviz.ui.tensors.slicing import Slicing, thinned

_MOST_POINTS = 4000
_MOST_LINES = 8


class _ChartPage(Chart):
    described = Signal(str)  # What the picture leaves out, if anything.
    failed = Signal(str)

    def __init__(self, tint: str, *, compact: bool) -> None:
        super().__init__(tint, compact=compact)
        self._latest = Latest(self)

    def present(self, shown: Shown | None, slicing: Slicing) -> None:
        self._latest.forget()
        self.clear()
        if shown:
            self._fetch(shown, slicing)

    def _fetch(self, shown: Shown, slicing: Slicing) -> None:
        raise NotImplementedError


class LinePlot(_ChartPage):
    def _fetch(self, shown: Shown, slicing: Slicing) -> None:
        if slicing.width == 1 and slicing.rows is not None:  # A column is one line, not many dots.
            slicing = slicing.with_role("columns", slicing.rows)
        points = thinned(slicing.width, _MOST_POINTS)
        count = min(slicing.height, _MOST_LINES)
        notes = ["A line for each row."] if count > 1 else []
        if count < slicing.height:
            notes = [f"The first {count} of {slicing.height:,} rows."]
        if points[2] > 1:
            notes.append(f"One entry in {points[2]:,} is drawn.")
        self.described.emit(" ".join(notes))

        def draw(part: np.ndarray) -> None:
            names = [f"row {row}" for row in range(count)]
            self.draw_lines(np.arange(*points), slicing.arranged(part)[0], names)

        shown.fetch(
            slicing.part((0, count, 1), points),
            self._latest(draw),
            self._latest(lambda error: self.failed.emit(str(error))),
        )


class HistogramPlot(_ChartPage):
    def _fetch(self, shown: Shown, slicing: Slicing) -> None:
        summary = shown.summary
        finite = summary.size - summary.nans - summary.infs
        which = "All" if summary.finite else "The finite"
        self.described.emit(f"{which} {finite:,} entries." if summary.size > 1 else "")

        def draw(answer: Answer) -> None:
            if answer.histogram:
                self.draw_bars(answer.histogram)

        shown.tensors.ask(
            Distribution(shown.key, min(40, max(10, finite // 4))),
            self._latest(draw),
            self._latest(lambda error: self.failed.emit(str(error))),
        )
