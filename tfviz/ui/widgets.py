"""The small widgets that every panel is made of. A `role` picks a rule in the stylesheet."""

import html
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

MARGIN = 16  # Around a panel's content.

_Widget = TypeVar("_Widget", bound=QWidget)


def set_role(widget: QWidget, role: str) -> None:
    """One or more words, such as "mono muted"."""
    if (widget.property("role") or "") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def named(widget: _Widget, name: str) -> _Widget:
    """Gives a control the name that a screen reader says."""
    widget.setAccessibleName(name)
    return widget


def tooltip(text: str) -> str:
    """Qt reads a tooltip as HTML if it looks like it; this keeps any text as text."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def caption(text: str) -> str:
    """For a button, tab or menu item, where a lone & would mark a shortcut."""
    return text.replace("&", "&&")


class Label(QLabel):
    """Never takes its text for HTML. One that wraps can also be selected and copied."""

    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        if wrap:
            self.setWordWrap(True)
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self.setMinimumWidth(1)  # A long name must not widen the panel.

    def say(self, text: str) -> None:
        """Sets the text, and takes no room while there is none."""
        self.setText(text)
        self.setVisible(bool(text))


class ElidedLabel(Label):
    """One line that gives way to its neighbours, with the whole text as its tooltip."""

    def __init__(
        self, text: str = "", role: str = "", elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight
    ) -> None:
        super().__init__(text, role)
        self._elide = elide

    def setText(self, text: str) -> None:
        super().setText(text.replace("\n", " "))
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), self._elide, area.width() + 1)
        QPainter(self).drawText(area, self.alignment(), text)


def heading(text: str) -> Label:
    """The small capitals above a section: FEEDS, VARIABLES."""
    return Label(text.upper(), "heading")


def button(text: str, clicked: Callable[[], object], role: str = "", tip: str = "") -> QPushButton:
    """Roles: "primary" (filled), "link" (blue text), "quiet" (no frame), "small"."""
    made = QPushButton(caption(text))
    made.setProperty("role", role)
    made.setToolTip(tooltip(tip))
    made.setAutoDefault(False)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keys where they were.
    made.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
    if "link" in role:
        made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.clicked.connect(lambda: clicked())
    return made


def tool_button(action: QAction, text: str = "", role: str = "") -> QToolButton:
    """Mirrors the action, under a shorter text if one is given."""
    made = QToolButton()
    action.setIconText(text)
    made.setDefaultAction(action)
    made.setProperty("role", role)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return made


def row(*parts: QWidget | QLayout | None, spacing: int = 8, margin: int = 0) -> QHBoxLayout:
    """None stands for a stretch."""
    layout = QHBoxLayout()
    _fill(layout, parts, spacing, margin)
    return layout


def column(*parts: QWidget | QLayout | None, spacing: int = 8, margin: int = 0) -> QVBoxLayout:
    """None stands for a stretch."""
    layout = QVBoxLayout()
    _fill(layout, parts, spacing, margin)
    return layout


def empty(layout: QLayout) -> None:
    """Deletes all that a layout holds."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            empty(inner)
            inner.deleteLater()


def _fill(
    layout: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...], spacing: int, margin: int
) -> None:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
