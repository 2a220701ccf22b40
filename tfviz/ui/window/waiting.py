"""What stands in for the graph while there is none."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QProgressBar

from tfviz.player.changes import Change
from tfviz.player.player import Player
from tfviz.ui.bridge import listen
from tfviz.ui.widgets import Label, button, column, row

_NO_GRAPH = "Its source and output are below. Edit it there and save to try again."


class Waiting(QFrame):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self.setProperty("role", "backdrop")
        self._title, self._text = Label(role="title", wrap=True), Label(role="muted", wrap=True)
        for label in (self._title, self._text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._bar = QProgressBar(maximum=0, textVisible=False)
        self._bar.setAccessibleName("Opening")
        self._bar.setFixedWidth(240)
        self._stop = button("Stop", player.stop)
        parts = self._title, self._text, row(None, self._bar, None), row(None, self._stop, None)
        self.setLayout(column(None, *parts, None, spacing=12, margin=16))
        listen(self, player, Change.ACTIVITY | Change.MODEL, self._show)

    def _show(self) -> None:
        shelf = self._player.shelf
        if model := shelf.latest:
            name = model.path.name
            self._title.setText(f"Opening {name}" if model.loading else f"No graph from {name}")
            self._text.setText(shelf.progress if model.loading else _NO_GRAPH)
            self._bar.setVisible(model.loading)
            self._stop.setVisible(model.loading)
