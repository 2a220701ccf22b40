"""Starts the window, and ends all that it started."""

import signal
import sys
from collections.abc import Callable
from importlib import resources

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from tfviz.graph.entries import ModelRequest
from tfviz.player.changes import Change
from tfviz.player.player import Player
from tfviz.ui.bridge import reporting
from tfviz.ui.settings import Settings
from tfviz.ui.sweeping import Sweeper
from tfviz.ui.warming import Warming
from tfviz.ui.window.faults import catching_faults
from tfviz.ui.window.main_window import MainWindow

_FIRST_PAINT = 50  # Milliseconds that it is given before other work begins.


def main(
    request: ModelRequest | None = None,
    lesson: str | None = None,
    once_open: Callable[[Player], None] | None = None,
) -> int:
    """Call `preflight.window_problem` first: without a display, Qt ends the process."""
    app = QApplication(sys.argv[:1])
    app.setApplicationName("tfviz")
    app.setWindowIcon(QIcon(str(resources.files("tfviz.resources") / "window" / "icon.svg")))
    with Player(interactive=True) as player:
        window = MainWindow(player, Settings())
        window.show()
        if request and once_open:
            _call_once_open(player, once_open)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: QTimer.singleShot(0, app.quit))
        app.aboutToQuit.connect(window.close)
        with catching_faults(window.faults):
            _begin(window, request, lesson)
            return app.exec()


def _begin(window: MainWindow, request: ModelRequest | None, lesson: str | None) -> None:
    if lesson:
        window.start_lesson(lesson)
    elif request:
        window.opening.open(request)
    QTimer.singleShot(_FIRST_PAINT, window, lambda: _warm(window))


def _warm(window: MainWindow) -> None:
    player = window.player
    if not player.shelf.incoming:
        player.shelf.workers.warm()
    player.view.warm()
    get_ready(window)


def get_ready(window: MainWindow) -> Warming:
    """Tunes the process for a window that is up."""
    sys.setswitchinterval(0.001)  # Painting lets go of the GIL at each call, and must get it back.
    Sweeper(window, window.player.is_at_rest)
    return Warming(window)


def _call_once_open(player: Player, then: Callable[[Player], None]) -> None:
    def heard(_: Change) -> None:
        if player.can_run or player.shelf.failed:
            unsubscribe()
            if player.can_run:
                with reporting(player):
                    then(player)

    unsubscribe = player.subscribe(heard)
