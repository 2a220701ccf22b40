"""The row of steps, coloured by phase, with the cursor on it."""

import math
from itertools import groupby, pairwise

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractSlider, QToolTip

from tfviz.drawing.theme import blend
from tfviz.player.changes import Change
from tfviz.player.player import Player
from tfviz.ui.bridge import listen, reporting
from tfviz.ui.look import follow_look, look
from tfviz.ui.timeline.phases import PHASES, StepPhases
from tfviz.ui.widgets import tooltip

_INSET = 4  # Room for the cursor's frame.
_WIDEST_CELL = 44
_NARROWEST_CELL = 5  # Below this, steps merge into bands.


class Strip(QAbstractSlider):
    """Its value is the cursor. Arrow keys move it one op, whether or not the op is drawn."""

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self.phases = StepPhases(player.recording)
        self._grip: tuple[int, float] | None = None  # The scale when the drag began.
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Timeline")
        self.actionTriggered.connect(lambda: self._go_to(self.sliderPosition()))
        listen(self, player, Change.CURSOR | Change.BREAKS, self._follow)
        follow_look(self, self.updateGeometry)
        self._follow()

    def sizeHint(self) -> QSize:
        return QSize(200, look().px(24) + look().px(18) + 2 * _INSET)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def cell(self, index: int) -> QRectF:
        pitch = self._pitch()
        return QRectF(_INSET + index * pitch, _INSET, pitch, look().px(24))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton:
            self._grip = self.phases.total, self._pitch()
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip:
            total, pitch = self._grip
            self._go_to(max(0, min(total, math.ceil((event.position().x() - _INSET) / pitch))))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grip = None

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            index = int((event.pos().x() - _INSET) // self._pitch())
            text = ""
            if 0 <= index < self.phases.total:
                node = self._player.graph.nodes[self.phases.node(index)]
                text = f"{index + 1}. {node.name} ({node.op})"
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, theme, total = QPainter(self), look().theme, self.phases.total
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        whole = self.cell(0).united(self.cell(total - 1))
        if not total:
            painter.setBrush(theme.inset)
            painter.drawRoundedRect(self.cell(0).adjusted(0, 0, self.width() - 60, 0), 4, 4)
            return
        banded = self._pitch() < _NARROWEST_CELL
        count = min(total, max(1, int(whole.width())))
        codes, pitch = self.phases.sample(count), whole.width() / count
        done = round(self.value() * count / total)
        spans = [(0.0, 0.0)] * len(PHASES)  # The longest stretch of each: its width and start.
        start = 0
        for code, run in groupby(codes):
            end = start + len(list(run))
            spans[code] = max(spans[code], ((end - start) * pitch, _INSET + start * pitch))
            cuts = sorted({start, min(max(done, start), end), end}) if banded else None
            edges = cuts or range(start, end + 1)
            for first, last in pairwise(edges):
                colour = _colours()[code]
                painter.setBrush(colour if first < done else blend(theme.panel, colour, 0.25))
                box = QRectF(_INSET + first * pitch, _INSET, (last - first) * pitch, whole.height())
                if banded:
                    painter.fillRect(box.toRect(), painter.brush())
                else:
                    gap = 1 if pitch > 9 else 0.5
                    painter.drawRoundedRect(box.adjusted(gap, 0, -gap, 0), 3 * gap, 3 * gap)
            start = end
        self._paint_names(painter, spans, whole.bottom() + _INSET)
        self._paint_cursor(painter)

    def _paint_names(self, painter: QPainter, spans: list[tuple[float, float]], top: float) -> None:
        painter.setFont(look().sans(11))
        free = float(self.width())
        for code in sorted(range(len(PHASES)), key=lambda code: -spans[code][1]):
            if spans[code][0]:
                width = painter.fontMetrics().horizontalAdvance(PHASES[code]) + 8
                free = min(spans[code][1], free - width)
                painter.setPen(_colours()[code])
                box = QRectF(free, top, width, look().px(18))
                painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, PHASES[code])

    def _paint_cursor(self, painter: QPainter) -> None:
        theme, failed = look().theme, self._player.recording.failure
        if failed and len(self._player.recording.steps) < self.phases.total:
            box = self.cell(len(self._player.recording.steps))
            box.setWidth(max(3, box.width() - 1))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.danger)
            painter.drawRoundedRect(box, 3, 3)
        box = self.cell(max(0, self.value() - 1))
        if not self.value():
            box.setWidth(0)
            box.adjust(-0.5, 0, -2.5, 0)
        painter.setPen(QPen(theme.accent, 3 if self.hasFocus() else 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(box.adjusted(-2, -2.5, 2, 2.5), 4, 4)

    def _pitch(self) -> float:
        room = max(1, self.width() - 2 * _INSET)
        return min(look().px(_WIDEST_CELL), room / max(1, self.phases.total))

    def _follow(self) -> None:
        if self.phases.recording is not self._player.recording:
            self.phases = StepPhases(self._player.recording)
        self.phases.catch_up()
        self.setRange(0, self.phases.total)
        self.setPageStep(max(1, self.phases.total // 10))
        self.setValue(self._player.cursor)
        self.update()

    def _go_to(self, position: int) -> None:
        if self._player.entry:
            self._player.transport.drop_waiting_moves()
            with reporting(self._player):
                self._player.controls.go_to(position)
        self.setSliderPosition(self._player.cursor)


def _colours() -> tuple[QColor, ...]:
    theme = look().theme
    return theme.forward, theme.gradient, theme.variable
