"""Takes steps at a steady pace."""

from PySide6.QtCore import QObject, QTimer, Signal

from tfviz.player.changes import Change
from tfviz.player.player import Player
from tfviz.player.transport import Activity
from tfviz.ui.bridge import listen, reporting


class Playback(QObject):
    """Ends by itself at the end of the run, at a break, and when another run begins."""

    toggled = Signal()

    def __init__(self, player: Player, parent: QObject) -> None:
        super().__init__(parent)
        self._player = player
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        listen(self, player, Change.RUN | Change.PROBLEM, self.pause)
        listen(self, player, Change.ACTIVITY, self._pause_if_over)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def set_speed(self, steps_a_second: float) -> None:
        self._timer.setInterval(round(1000 / max(steps_a_second, 0.1)))

    def toggle(self) -> None:
        if self.playing:
            self.pause()
            return
        if self._player.transport.at_end:
            self._player.restart()
        self._player.controls.step()
        self._timer.start()
        self.toggled.emit()

    def pause(self) -> None:
        if self.playing:
            self._timer.stop()
            self.toggled.emit()

    def _pause_if_over(self) -> None:
        transport = self._player.transport
        if self._player.activity is Activity.IDLE and (transport.at_end or transport.pause):
            self.pause()

    def _tick(self) -> None:
        self._pause_if_over()
        if self.playing and self._player.activity is Activity.IDLE:
            with reporting(self._player):
                self._player.controls.step()
