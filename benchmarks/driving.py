"""Drives a player to rest, with or without the real window on it."""

import itertools
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.rows import seconds, time_row
from tfviz.player.player import Player
from tfviz.player.transport import Activity
from tfviz.recording.steps import RunStatus

LONGEST_STALL = 0.1


class Driver:
    def __init__(self, player):
        self.player = player

    def until(self, condition):
        self.player.wait(lambda: condition() or self.player.problem, timeout=900)
        assert not self.player.problem, self.player.problem

    def rest(self):
        self.until(lambda: self.player.activity is Activity.IDLE)

    def open(self, model):
        self.player.open(model)
        self.rest()

    def record(self):
        """The seconds from a fresh start to a whole recording."""
        self.player.restart()
        self.rest()
        took = seconds(lambda: (self.player.controls.run(), self.rest()))
        assert self.player.recording.status is RunStatus.FINISHED, self.player.recording.failure
        return took

    def train(self, count):
        took = seconds(lambda: (self.player.train(count), self.rest()))
        assert self.player.training.done == count
        return took

    def worker_bytes(self):
        return psutil.Process(self.player.model.link.pid).memory_info().rss


class WindowDriver(Driver):
    """Waits in Qt's event loop, as a user does, and notes the longest time between its turns."""

    def __init__(self, player, window):
        super().__init__(player)
        self.window = window
        self.stall = 0.0

    def until(self, condition):
        from PySide6.QtCore import QEventLoop, Qt, QTimer

        loop, turns = QEventLoop(), [time.perf_counter()]

        def turn():
            turns.append(time.perf_counter())
            if condition() or self.player.problem:
                loop.quit()

        timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(turn)
        timer.start()
        loop.exec()
        timer.stop()
        self.stall = max(self.stall, *(late - early for early, late in itertools.pairwise(turns)))
        assert not self.player.problem, self.player.problem

    def drawn(self):
        """Waits for the layout and for the values in view, and paints them."""
        player, canvas = self.player, self.window.canvas
        self.until(lambda: canvas.graph_layout and not player.view.busy)
        canvas.repaint()
        if player.tensors.busy:
            self.until(lambda: not player.tensors.busy)
            canvas.repaint()

    def warm(self):
        """As the window is a few seconds after it has started."""
        self.player.shelf.workers.warm()
        self.player.view.warm()
        self.until(lambda: self.player.shelf.workers.spare.ready)

    def stall_row(self, during):
        stall, self.stall = self.stall, 0.0
        return time_row(f"Longest stall: {during}", stall, LONGEST_STALL)


@contextmanager
def bare():
    with Player() as player:
        yield Driver(player)


@contextmanager
def windowed():
    from PySide6.QtWidgets import QApplication

    from tfviz.ui import app
    from tfviz.ui.settings import Settings
    from tfviz.ui.window.main_window import MainWindow

    _ = QApplication.instance() or QApplication([])
    with Player() as player, tempfile.TemporaryDirectory() as folder:
        window = MainWindow(player, Settings(Path(folder)))
        window.resize(1280, 720)
        window.show()
        warming = app.get_ready(window)
        driver = WindowDriver(player, window)
        driver.until(lambda: warming.done)
        driver.stall = 0.0
        yield driver
        window.close()
