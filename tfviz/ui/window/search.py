"""The field that finds nodes and scopes by name or op type."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QStringListModel, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit

from tfviz.graph.nodes import Phase
from tfviz.layout.folding import Folding
from tfviz.player.changes import Change
from tfviz.player.player import Player
from tfviz.ui.bridge import listen
from tfviz.ui.look import look
from tfviz.ui.widgets import set_role

_LISTED = 50
_TYPING = 120  # Milliseconds to wait for the next letter.


class Match(NamedTuple):
    rank: tuple[bool, bool, bool, bool]
    name: str  # A node's name or a scope's id.
    text: str


def matches(folding: Folding, typed: str) -> list[Match]:
    """The best first: what is drawn before plumbing, a whole name before a part of one."""
    wanted = typed.strip().casefold()

    def candidates() -> Iterator[tuple[str, str, str, Phase, bool]]:
        for item in folding.items.values():
            yield item.id, item.label, item.detail or item.kind, item.phase, False
        for name, node in folding.graph.nodes.items():
            if name not in folding.items:
                yield name, name, node.op, node.phase, True

    found = []
    for name, label, kind, phase, hidden in candidates() if wanted else ():
        node = folding.graph.nodes.get(name)
        path, op = (name, node.op) if node else (label, kind)
        if wanted in f"{label}\n{path}\n{kind}\n{op}".casefold():
            words = (label.casefold(), path.casefold(), op.casefold())
            begins = any(word.startswith(wanted) for word in words)
            rank = (hidden, phase is not Phase.FORWARD, wanted not in words, not begins)
            title = path if path.endswith(label) else f"{label} = {path}"
            found.append(Match(rank, name, f"{title}  ·  {op}"))
    return sorted(found, key=lambda match: match.rank)


class SearchField(QLineEdit):
    """Lights all matches while typing. Enter goes to each in turn."""

    left = Signal()

    def __init__(self, player: Player) -> None:
        super().__init__(placeholderText="Find a node", clearButtonEnabled=True)
        self.setAccessibleName("Find a node by name or op type")
        self._player = player
        self._found: list[Match] = []
        self._next = 0
        self._rows = QStringListModel(self)
        self._list = QCompleter(self._rows, self)
        self._list.setWidget(self)
        self._list.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._list.activated[QModelIndex].connect(self._chosen)  # type: ignore[index]
        self._typing = QTimer(self, singleShot=True, interval=_TYPING)
        self._typing.timeout.connect(self._search)
        self.textEdited.connect(lambda: self._typing.start())
        listen(self, player, Change.GRAPH, self._forget)
        self._forget()

    def begin(self) -> None:
        self.setFocus()
        self.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self._list.popup()
        assert popup
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self._typing.isActive():
                self._search()
            chosen = popup.currentIndex().row() if popup.isVisible() else -1
            popup.hide()
            self._go_to(chosen if chosen >= 0 else self._next)
        elif event.key() == Qt.Key.Key_Escape:
            self.clear()
            self._search()
            self.left.emit()
        else:
            super().keyPressEvent(event)

    def _forget(self) -> None:
        self.setEnabled(self._player.entry is not None)
        self._found = []
        self.clear()

    def _search(self) -> None:
        self._typing.stop()
        view, popup = self._player.view, self._list.popup()
        assert popup
        self._found, self._next = matches(view.folding, self.text()), 0
        view.light(match.name for match in self._found if match.name in self._player.graph.nodes)
        rows = [match.text for match in self._found[:_LISTED]]
        if len(self._found) > _LISTED:
            rows.append(f"and {len(self._found) - _LISTED} more: Enter goes to each in turn")
        self._rows.setStringList(rows or ["Nothing has that name or op type"])
        if self.text().strip() and self.hasFocus():
            set_role(popup, "popup")
            popup.setTextElideMode(Qt.TextElideMode.ElideLeft)
            area = self.rect()
            area.setLeft(min(0, area.right() - look().px(380)))
            self._list.complete(area)
        else:
            popup.hide()

    def _chosen(self, index: QModelIndex) -> None:
        self._go_to(index.row())

    def _go_to(self, index: int) -> None:
        if self._found:
            self._next = index + 1
            name = self._found[index % len(self._found)].name
            with self._player.announce.together():
                self._player.view.reveal([name])
                self._player.view.select(name)
