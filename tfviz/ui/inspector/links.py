"""A list of names that lead to nodes, each with a value beside it."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from tfviz.player.player import Player
from tfviz.recording.keys import TensorKey
from tfviz.ui.inspector.section import go_to
from tfviz.ui.tensors.shown import brief_text
from tfviz.ui.widgets import Label, button, caption, column, empty, heading, row, set_role, tooltip

_FIRST_FEW = 6
_MOST = 200
_ROW_CHARACTERS = 36
_FEWEST_VALUE_CHARACTERS = 20


class Link(NamedTuple):
    text: str
    target: str  # A node's name or a scope's id.
    tip: str = ""
    aside: str = ""  # Shown while there is no value.


class LinkButton(QPushButton):
    """Gives way to its neighbours by dropping the start of its text."""

    def __init__(self, text: str = "") -> None:
        super().__init__()
        set_role(self, "link")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.set_whole_text(text)

    def set_whole_text(self, text: str) -> None:
        self._whole = text
        self.setAccessibleName(text)
        self.updateGeometry()
        self._elide()

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self._whole) + 4, metrics.height() + 4)

    def minimumSizeHint(self) -> QSize:
        return QSize(20, self.sizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._elide()

    def _elide(self) -> None:
        text = self.fontMetrics().elidedText(self._whole, Qt.TextElideMode.ElideLeft, self.width())
        self.setText(caption(text))


class LinkList(QWidget):
    def __init__(self, player: Player, title: str) -> None:
        super().__init__()
        self._player = player
        self._rows = column(spacing=1)
        self._links: Sequence[Link] = ()
        self._keys: Sequence[TensorKey | None] = ()
        self.buttons: list[LinkButton] = []
        self.values: list[Label] = []
        self.setLayout(column(heading(title), self._rows, spacing=4))

    def set_links(self, links: Sequence[Link], most: int = _FIRST_FEW) -> None:
        self._links = links
        empty(self._rows)
        self.buttons, self.values = [], []
        for link in links[: most + (len(links) == most + 1)]:
            name, value = LinkButton(link.text), Label(link.aside, "muted small")
            name.setToolTip(tooltip(link.tip or link.target))
            name.clicked.connect(lambda _=False, to=link.target: go_to(self._player, to))
            self._rows.addLayout(row(name, None, value))
            self.buttons.append(name)
            self.values.append(value)
        if hidden := len(links) - len(self.buttons):
            more = button(f"and {hidden:,} more", self._show_more, "link small")
            more.setEnabled(most < _MOST)
            self._rows.addWidget(more)
        self.setVisible(bool(links))

    def set_values(self, keys: Sequence[TensorKey | None]) -> None:
        self._keys = keys
        for link, label, key in zip(self._links, self.values, keys, strict=False):
            summary = self._player.tensors.peek(key)
            room = max(_FEWEST_VALUE_CHARACTERS, _ROW_CHARACTERS - len(link.text))
            label.setText(brief_text(summary, room) if summary else "" if key else link.aside)
            label.setToolTip(tooltip(f"{summary.dtype} {summary.head}") if summary else "")
            role = "mono" if summary is None or summary.finite else "mono danger"
            set_role(label, role if key else "muted small")

    def _show_more(self) -> None:
        self.set_links(self._links, _MOST)
        self.set_values(self._keys)
