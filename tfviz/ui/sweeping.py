"""Collects garbage on the window's thread alone, the only one on which a Qt object may die."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

_INTERVAL = 200  # Milliseconds. This also lets Python see signals while the event loop idles.
_GROWTH = 1.25  # Of all that lives, before old objects are looked at again; CPython's own rule.


class Sweeper(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        gc.freeze()  # What start-up made is never garbage, and looking at it takes time.
        self._blocks = sys.getallocatedblocks()
        timer = QTimer(self, interval=_INTERVAL)
        timer.timeout.connect(self._sweep)
        timer.start()

    def _sweep(self) -> None:
        if sys.getallocatedblocks() > self._blocks * _GROWTH:
            gc.collect()
            self._blocks = sys.getallocatedblocks()
        elif gc.get_count()[0] > gc.get_threshold()[0]:
            gc.collect(1)
