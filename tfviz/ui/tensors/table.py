"""A heat-tinted table that fetches only the entries in view."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QSizePolicy

from tfviz.drawing.theme import blend
from tfviz.recording.text import number_text
from tfviz.ui.look import follow_look, look
from tfviz.ui.tensors.blocks import Blocks
from tfviz.ui.tensors.heat import extremes
from tfviz.ui.tensors.shown import Block, Index, Shown, holds
from tfviz.ui.tensors.slicing import Slicing
from tfviz.ui.widgets import set_role

_FULLEST_TINT = 0.6  # Text stays legible on it in both themes.
_WIDEST_CELL = 150
_PADDING = 5
_MOVES = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
}


class Table(QAbstractScrollArea):
    """Scrolls by whole cells. A vector wraps, with the index of each line's first entry at left."""

    pointed = Signal(object)  # An entry's index.
    activated = Signal(object)
    failed = Signal(str)

    def __init__(self, tint: str, most_lines: int) -> None:
        """`tint` names a colour of the theme. With `most_lines` 0 it takes all the room given."""
        super().__init__()
        set_role(self, "bare")
        self.setFrameShape(self.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if most_lines else Qt.FocusPolicy.StrongFocus)
        height = QSizePolicy.Policy.Fixed if most_lines else QSizePolicy.Policy.Expanding
        self.setSizePolicy(QSizePolicy.Policy.Ignored, height)
        self.viewport().setMouseTracking(True)
        self._tint, self._most_lines = tint, most_lines
        self._shown: Shown | None = None
        self._slicing = Slicing.usual_for(())
        self._blocks = Blocks(self, self.viewport().update, self.failed.emit)
        self._characters = 5
        self._lit: Sequence[Block] = ()
        self.current: Index | None = None
        self._arrange()
        follow_look(self, self._arrange)

    def present(self, shown: Shown | None, slicing: Slicing) -> None:
        """With no tensor, the cells keep their places but are blank."""
        if slicing.shape != self._slicing.shape:
            self.current, self._lit = None, ()
            self.horizontalScrollBar().setValue(0)
            self.verticalScrollBar().setValue(0)
        self._shown, self._slicing = shown, slicing
        self._blocks.start(shown, slicing)
        if shown:
            self._characters = _characters(shown)
        self._arrange()

    def light(self, blocks: Sequence[Block]) -> None:
        self._lit = blocks
        if blocks:
            self._scroll_to(tuple(stop - 1 for _, stop, _ in blocks[0]))
            self._scroll_to(tuple(start for start, _, _ in blocks[0]))
        self.viewport().update()

    def entry(self, index: Index) -> Any | None:
        """None until it has arrived."""
        return self._blocks.entry(*self._slicing.place(index))

    def area_of(self, index: Index) -> QRect:
        line, place = self._cell_of(index)
        return self._area(line, place)

    def sizeHint(self) -> QSize:
        lines = min(self._lines, self._most_lines or self._lines)
        bar = self.horizontalScrollBar()
        below = bar.sizeHint().height() if bar.maximum() else 0
        return QSize(look().px(260), self._top + min(lines, 20) * self._cell.height() + below)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self._cell.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            lines, places = self._in_view()
            self._paint_headers(painter, lines, places)
            painter.setFont(look().mono())
            for index, area in self._cells(lines, places):
                self._paint_cell(painter, index, area.adjusted(1, 1, -1, -1))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._index_at(event.position().toPoint()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (index := self._index_at(event.position().toPoint())) is not None:
            self.activated.emit(index)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if self.current is None:
            self._point_at(self._index_of(0, 0))

    def event(self, event: QEvent) -> bool:
        is_shortcut = event.type() is QEvent.Type.ShortcutOverride
        if is_shortcut and isinstance(event, QKeyEvent) and event.key() in _MOVES:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if self.current is None:
            super().keyPressEvent(event)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.activated.emit(self.current)
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            last = self._slicing.height - 1, self._slicing.width - 1
            self._go_to(self._slicing.index(*(last if key == Qt.Key.Key_End else (0, 0))))
        elif key in _MOVES:
            line, place = self._cell_of(self.current)
            self._go_to(self._index_of(line + _MOVES[key][0], place + _MOVES[key][1]))
        else:
            super().keyPressEvent(event)

    def _go_to(self, index: Index | None) -> None:
        if index is not None:
            self._scroll_to(index)
            self._point_at(index)

    def _point_at(self, index: Index | None) -> None:
        if index is not None and index != self.current and self._shown:
            self.current = index
            self.viewport().update()
            self.pointed.emit(index)

    def _arrange(self) -> None:
        """Sizes the cells from the whole widget, so that a scroll bar's coming changes nothing."""
        slicing, px = self._slicing, look().px
        self._wraps = slicing.rows is None
        small = QFontMetrics(look().mono(10))
        text = QFontMetrics(look().mono()).horizontalAdvance("0" * self._characters)
        narrowest = max(text, 0 if self._wraps else small.horizontalAdvance(str(slicing.width)))
        narrowest = max(1, min(narrowest + px(8), self.width() - px(40)))
        in_one_line = self._wraps and slicing.width * narrowest <= self.width()
        last = slicing.width if self._wraps else slicing.height
        self._left = 0 if in_one_line else small.horizontalAdvance(str(last - 1)) + px(6)
        self._top = px(16) if slicing.shape else 0
        bar = self.verticalScrollBar().sizeHint().width()
        room = self.width() - self._left - (0 if in_one_line else bar)
        fitting = max(1, room // narrowest)
        if self._wraps and not in_one_line:  # Five or ten to a line are easy to count in.
            fitting = max(count for count in (1, 2, 3, 4, 5, 10, 20) if count <= fitting)
        self._places = min(fitting, slicing.width) if self._wraps else slicing.width
        self._lines = math.ceil(slicing.width / self._places) if self._wraps else slicing.height
        across = min(fitting, self._places)
        width = min(room // across, max(px(_WIDEST_CELL), narrowest))
        self._cell = QSize(max(1, width), px(30 if self._lines == 1 else 22))
        below = bar if across < self._places else 0
        down = self._most_lines or max(
            1, (self.height() - self._top - below) // self._cell.height()
        )
        for scroll, count, page in (
            (self.horizontalScrollBar(), self._places, across),
            (self.verticalScrollBar(), self._lines, down),
        ):
            scroll.setRange(0, max(0, count - page))
            scroll.setPageStep(page)
        self.updateGeometry()
        self.viewport().update()

    def _in_view(self) -> tuple[range, range]:
        down, across = self.verticalScrollBar(), self.horizontalScrollBar()
        return (
            range(down.value(), min(self._lines, down.value() + down.pageStep())),
            range(across.value(), min(self._places, across.value() + across.pageStep())),
        )

    def _cells(self, lines: range, places: range) -> Iterator[tuple[Index, QRect]]:
        for line in lines:
            for place in places:
                if (index := self._index_of(line, place)) is not None:
                    yield index, self._area(line, place)

    def _index_of(self, line: int, place: int) -> Index | None:
        row, column = (0, line * self._places + place) if self._wraps else (line, place)
        inside = 0 <= row < self._slicing.height and 0 <= column < self._slicing.width
        return self._slicing.index(row, column) if inside else None

    def _cell_of(self, index: Index) -> tuple[int, int]:
        row, column = self._slicing.place(index)
        return divmod(column, self._places) if self._wraps else (row, column)

    def _index_at(self, point: QPoint) -> Index | None:
        cells = self._cells(*self._in_view())
        return next((index for index, area in cells if area.contains(point)), None)

    def _area(self, line: int, place: int) -> QRect:
        x = self._left + (place - self.horizontalScrollBar().value()) * self._cell.width()
        y = self._top + (line - self.verticalScrollBar().value()) * self._cell.height()
        return QRect(QPoint(x, y), self._cell)

    def _scroll_to(self, index: Index) -> None:
        bars = self.verticalScrollBar(), self.horizontalScrollBar()
        for bar, wanted in zip(bars, self._cell_of(index), strict=True):
            bar.setValue(min(wanted, max(bar.value(), wanted - bar.pageStep() + 1)))

    def _paint_headers(self, painter: QPainter, lines: range, places: range) -> None:
        painter.setFont(look().mono(10))
        painter.setPen(look().theme.muted)
        centre = Qt.AlignmentFlag.AlignCenter
        for place in places if self._top else ():
            area = QRect(self._area(lines.start, place).x(), 0, self._cell.width(), self._top)
            offset = self._wraps and self._lines > 1
            painter.drawText(area, centre, f"+{place}" if offset else str(place))
        for line in lines if self._left else ():
            area = QRect(0, self._area(line, places.start).y(), self._left, self._cell.height())
            painter.drawText(area, centre, str(line * self._places if self._wraps else line))

    def _paint_cell(self, painter: QPainter, index: Index, area: QRect) -> None:
        theme = look().theme
        entry = self.entry(index)
        fill, ink = self._colours(entry)
        lit = any(holds(block, index) for block in self._lit)
        if self._lit and not lit:
            fill, ink = theme.inset, theme.faint
        marked = lit or index == self.current
        painter.setPen(QPen(theme.accent, 1.5) if marked else Qt.PenStyle.NoPen)
        painter.setBrush(fill)
        painter.drawRoundedRect(area, 3, 3)
        if entry is not None:
            painter.setPen(ink)
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, _fitted(entry, painter, area))

    def _colours(self, entry: Any | None) -> tuple[QColor, QColor]:
        theme = look().theme
        if entry is None or self._shown is None or not self._shown.is_real:
            return theme.inset, theme.text
        value = float(entry)
        if not math.isfinite(value):
            return theme.danger, theme.on_accent
        # One entry alone has nothing to be compared with.
        share = abs(value) / (self._shown.reach or 1) if self._shown.summary.size > 1 else 0
        fullest = extremes(self._tint)[value > 0]
        return blend(theme.inset, fullest, min(1, share) * _FULLEST_TINT), theme.text


def _characters(shown: Shown) -> int:
    summary = shown.summary
    if summary.values is not None:
        return min(40, max(3, *(len(number_text(entry)) for entry in summary.values.flat)))
    if summary.dtype == "bool":
        return len("False")
    if "int" in summary.dtype:
        return max(3, len(f"{summary.minimum:.0f}"), len(f"{summary.maximum:.0f}"))
    return 7 if shown.is_real else 16


def _fitted(entry: Any, painter: QPainter, area: QRect) -> str:
    """A float loses digits to fit, and never its exponent."""
    metrics = painter.fontMetrics()
    entry = entry[:200] if isinstance(entry, bytes) else entry
    texts = [number_text(entry, digits) for digits in (4, 3, 2, 1)]
    fitting = (text for text in texts if metrics.horizontalAdvance(text) <= area.width() - _PADDING)
    return next(fitting, metrics.elidedText(texts[0], Qt.TextElideMode.ElideRight, area.width()))
