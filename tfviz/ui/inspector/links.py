"""A list of names that lead to nodes, each with a value beside it."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from tfviz.player.player import Player
from tfviz.recording.keys import TensorKey
from tfviz.recording.summary import Summary
from tfviz.ui.inspector.pool import Pool
from tfviz.ui.inspector.section import go_to
from tfviz.ui.tensors.shown import brief_text
from tfviz.ui.widgets import Label, button, caption, column, heading, row, set_role, tooltip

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


class LinkRow(QWidget):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self.link = Link("", "")
        self.name, self.value = LinkButton(), Label(role="muted small")
        self.name.clicked.connect(lambda: go_to(player, self.link.target))
        self.setLayout(row(self.name, None, self.value))

    def set_link(self, link: Link) -> None:
        self.link = link
        self.name.set_whole_text(link.text)
        self.name.setToolTip(tooltip(link.tip or link.target))
        self.value.setText(link.aside)

    def set_value(self, summary: Summary | None, *, expected: bool) -> None:
        room = max(_FEWEST_VALUE_CHARACTERS, _ROW_CHARACTERS - len(self.link.text))
        stand_in = "" if expected else self.link.aside
        self.value.setText(brief_text(summary, room) if summary else stand_in)
        self.value.setToolTip(tooltip(f"{summary.dtype} {summary.head}") if summary else "")
        role = "mono" if summary is None or summary.finite else "mono danger"
        set_role(self.value, role if expected else "muted small")


class LinkList(QWidget):
    def __init__(self, player: Player, title: str) -> None:
        super().__init__()
        self._player = player
        self._links: Sequence[Link] = ()
        self._keys: Sequence[TensorKey | None] = ()
        self._pool = Pool(lambda: LinkRow(player), spacing=1)
        self.rows: list[LinkRow] = []
        self._more = button("", self._show_more, "link small")
        self.setLayout(column(heading(title), self._pool.layout, self._more, spacing=3))

    def set_links(self, links: Sequence[Link], most: int = _FIRST_FEW) -> None:
        self._links = links
        self.rows = self._pool.take(len(links) if len(links) <= most + 1 else most)
        for line, link in zip(self.rows, links, strict=False):
            line.set_link(link)
        hidden = len(links) - len(self.rows)
        self._more.setText(f"and {hidden:,} more")
        self._more.setEnabled(most < _MOST)
        self._more.setVisible(hidden > 0)
        self.setVisible(bool(links))

    def set_values(self, keys: Sequence[TensorKey | None]) -> None:
        self._keys = keys
        for line, key in zip_longest(self.rows, keys[: len(self.rows)]):
            line.set_value(self._player.tensors.peek(key), expected=key is not None)

    def _show_more(self) -> None:
        self.set_links(self._links, _MOST)
        self.set_values(self._keys)
