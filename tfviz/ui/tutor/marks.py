"""A row of marks, one a step, that shows what is done."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tfviz.ui.look import look

_GAP = 3


class StepMarks(QWidget):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.done: Sequence[bool] = ()
        self._current = -1
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_steps(self, done: Sequence[bool], current: int = -1) -> None:
        self.done, self._current = done, current
        self.setAccessibleName(f"{sum(done)} of {len(done)} steps done")
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(look().px(60), look().px(10))

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, painter = look().theme, QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        pitch = (self.width() + _GAP) / max(len(self.done), 1)
        for index, done in enumerate(self.done):
            here = index == self._current
            height = look().px(7 if here else 4)
            painter.setBrush(theme.good if done else theme.accent if here else theme.border)
            mark = QRectF(index * pitch, (self.height() - height) / 2, pitch - _GAP, height)
            painter.drawRoundedRect(mark, height / 2, height / 2)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = int(event.position().x() / self.width() * len(self.done))
        if 0 <= index < len(self.done):
            self.chosen.emit(index)
