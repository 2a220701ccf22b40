"""Joins the player, which knows no Qt, to widgets and their event loop."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from PySide6.QtCore import QObject, Qt, Signal

from tfviz.errors import TfvizError
from tfviz.player.changes import Change
from tfviz.player.player import Player


class Pump(QObject):
    """Takes in the player's mail on the event loop, for as long as it lives."""

    _woken = Signal()

    def __init__(self, player: Player, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._player = player
        self._due = threading.Event()
        self._woken.connect(self._pump, Qt.ConnectionType.QueuedConnection)
        player.inbox.wake = self._wake
        self._wake()

    def _wake(self) -> None:
        """From any thread. A flood of messages makes one event, so clicks still get through."""
        if not self._due.is_set():
            self._due.set()
            with suppress(RuntimeError):  # Qt has deleted this object.
                self._woken.emit()

    def _pump(self) -> None:
        self._due.clear()
        self._player.pump()


def listen(owner: QObject, player: Player, changes: Change, react: Callable[[], object]) -> None:
    """Calls `react` once for each batch that holds any of `changes`, until `owner` is deleted."""
    listen_for_each(owner, player, lambda change: react() if change & changes else None)


def listen_for_each(owner: QObject, player: Player, react: Callable[[Change], object]) -> None:
    """For a listener that needs to know which changes a batch holds."""

    def hear(change: Change) -> None:
        react(change)

    unsubscribe = player.subscribe(hear)
    owner.destroyed.connect(lambda: unsubscribe())


@contextmanager
def reporting(player: Player) -> Iterator[None]:
    """A TfvizError ends the block, and the window shows its message."""
    try:
        yield
    except TfvizError as error:
        player.report(str(error))


def guarded(player: Player, action: Callable[[], object]) -> Callable[[], None]:
    """The action as a slot that takes no arguments and runs under `reporting`."""

    def slot() -> None:
        with reporting(player):
            action()

    return slot
