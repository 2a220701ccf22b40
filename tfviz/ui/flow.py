"""A row of widgets that goes on in further lines where one would cut them short."""

from PySide6.QtCore import QRect, QSize
from PySide6.QtWidgets import QHBoxLayout, QWidget

_LINE_GAP = 4


class Flow(QHBoxLayout):
    """While all fit, it is an ordinary row, in which None stands for a stretch."""

    def __init__(self, *parts: QWidget | None, spacing: int = 8) -> None:
        super().__init__()
        self._widgets: list[QWidget] = []
        self.setSpacing(spacing)
        self.setContentsMargins(0, 0, 0, 0)
        self.fill(*parts)

    def fill(self, *parts: QWidget | None) -> None:
        """Call it on a new or an emptied row."""
        self._widgets = [part for part in parts if part is not None]
        for part in parts:
            if part is None:
                self.addStretch(1)
            else:
                self.addWidget(part)

    def minimumSize(self) -> QSize:
        return QSize(0, super().minimumSize().height())

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        if self._fits(width):
            return self.sizeHint().height()
        bottom = max(place.bottom() for _, place in self._places(QRect(0, 0, width, 0)))
        return bottom + 1 + self.contentsMargins().bottom()

    def minimumHeightForWidth(self, width: int) -> int:
        return self.heightForWidth(width)

    def setGeometry(self, area: QRect) -> None:
        super().setGeometry(area)
        if not self._fits(area.width()):
            for widget, place in self._places(area):
                widget.setGeometry(place)

    def _fits(self, width: int) -> bool:
        return super().minimumSize().width() <= width or not self._shown()

    def _shown(self) -> list[QWidget]:
        return [widget for widget in self._widgets if not widget.isHidden()]

    def _places(self, area: QRect) -> list[tuple[QWidget, QRect]]:
        inner = area.marginsRemoved(self.contentsMargins())
        x, y, next_line = inner.left(), inner.top(), inner.top()
        places = []
        for widget in self._shown():
            size = widget.sizeHint().expandedTo(widget.minimumSize())
            width = min(size.width(), inner.width())
            if x + width > inner.left() + inner.width():
                x, y = inner.left(), next_line
            if self.stretch(self.indexOf(widget)):
                width = inner.left() + inner.width() - x
            places.append((widget, QRect(x, y, width, size.height())))
            x += width + self.spacing()
            next_line = max(next_line, y + size.height() + _LINE_GAP)
        return places
