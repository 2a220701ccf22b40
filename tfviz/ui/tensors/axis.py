"""An axis of a chart, whose labels suit its font and its length."""

from typing import Any

import pyqtgraph
from PySide6.QtGui import QFontMetricsF

from tfviz.ui.look import look
from tfviz.ui.tensors.ticks import ticks

_TEXT_PIXELS = 10
OVERHANG = 14  # How far a label may reach past an end.
_GAP = 8  # Between the labels and the line.


class Axis(pyqtgraph.AxisItem):  # type: ignore[misc]
    """pyqtgraph's own counts device pixels and learns its width by painting, so large text and
    saved pictures crowd or lose their labels."""

    whole = False  # It counts something, so there is no tick between two integers.

    def restyle(self, *, whole: bool) -> None:
        self.whole = whole
        self.setPen(look().theme.border)
        self.setTextPen(look().theme.muted)
        self.setStyle(tickFont=look().mono(_TEXT_PIXELS), hideOverlappingLabels=look().px(OVERHANG))
        self._label()

    def setRange(self, mn: float, mx: float) -> None:
        super().setRange(mn, mx)
        self._label()

    def resizeEvent(self, ev: Any = None) -> None:
        super().resizeEvent(ev)
        if ev is not None:  # The constructor calls it too, before there is a range.
            self._label()

    def _label(self) -> None:
        metrics = QFontMetricsF(look().mono(_TEXT_PIXELS))
        upright = self.orientation == "left"

        def room(label: str) -> float:
            return metrics.height() * 1.3 if upright else metrics.horizontalAdvance(f"{label}   ")

        low, high = self.range
        length = self.size().height() if upright else self.size().width()
        chosen = ticks(low, high, length, room, whole=self.whole, logarithmic=self.logMode)
        self.setTicks([chosen])
        if upright:
            widest = max((metrics.horizontalAdvance(tick.label) for tick in chosen), default=0)
            self.setWidth(round(widest) + _GAP)
        else:
            self.setHeight(round(metrics.height()) + _GAP // 2)
