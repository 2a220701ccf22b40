"""Turns an unexpected error into a dialog with details to copy."""

import platform
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tfviz.errors import TfvizError
from tfviz.player.changes import Change
from tfviz.player.player import Player
from tfviz.ui.bridge import listen
from tfviz.ui.dialogs import Dialog
from tfviz.ui.look import look
from tfviz.ui.widgets import button


class FaultDialog(Dialog):
    def __init__(self, parent: QWidget, details: str) -> None:
        system = f"tfviz {version('tfviz')}, Python {platform.python_version()}, {sys.platform}"
        self.details = QPlainTextEdit(f"{system}\n\n{details}", readOnly=True)
        self.details.setProperty("role", "mono")
        self.details.setAccessibleName("Details of the error")
        self.details.setMinimumSize(look().px(620), look().px(240))
        text = (
            "The fault is in tfviz, not in your model. Your feeds and edits are kept, and you can "
            "go on working. Please include these details when you report it."
        )
        super().__init__(parent, "Something went wrong", text, self.details, verb="Close")
        self.buttons.insertWidget(0, button("Copy details", self._copy))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.details.toPlainText())


class Faults(QObject):
    """Shows each distinct fault once, so that one in painting cannot bury the window."""

    raised = Signal(object)  # An exception, from any thread.

    def __init__(self, player: Player, window: QWidget) -> None:
        super().__init__(window)
        self._player = player
        self._window = window
        self._seen: set[str] = set()
        self.raised.connect(self._caught, Qt.ConnectionType.QueuedConnection)
        listen(self, player, Change.PROBLEM, lambda: self._show(player.problem_details))

    def _caught(self, error: BaseException) -> None:
        if isinstance(error, TfvizError):
            self._player.report(str(error))
        else:
            self._show("".join(traceback.format_exception(error)))

    def _show(self, details: str) -> None:
        if not details or details in self._seen:
            return
        self._seen.add(details)
        print(details, file=sys.stderr)
        if dialog := self._window.findChild(FaultDialog):
            dialog.details.appendPlainText(details)
        else:
            FaultDialog(self._window, details).show()


@contextmanager
def catching_faults(faults: Faults) -> Iterator[None]:
    def hook(_: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
        faults.raised.emit(error)

    before = sys.excepthook, threading.excepthook
    sys.excepthook = hook
    threading.excepthook = lambda raised: faults.raised.emit(raised.exc_value)
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook = before
