"""The commands that lay a snapshot over the open run."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from tfviz.player.player import Player
from tfviz.recording.steps import RunStatus
from tfviz.ui.bridge import reporting
from tfviz.ui.commands import Commands
from tfviz.ui.dialogs import choose_file
from tfviz.ui.examples import folder_for

_FILTERS = "Snapshots (*.tfviz);;All files (*)"


class Comparing(Commands):
    def __init__(self, player: Player, window: QWidget) -> None:
        super().__init__(player, window)
        self._window = window
        comparison = player.comparison
        self.choose = self.add(
            "Compare with a snapshot…", "Ctrl+D", self._choose, enabled=lambda: player.entry
        )
        self.first = self.add(
            "Go to the first difference", "F3", comparison.go_to_first, enabled=self._may_differ
        )
        self.stop = self.add(
            "Stop comparing",
            "Ctrl+Shift+D",
            comparison.stop,
            enabled=lambda: comparison.overlay or comparison.busy,
        )
        self.commands = [self.choose, self.first, self.stop]

    def _may_differ(self) -> bool:
        comparison = self.player.comparison
        found = comparison.differences
        unfinished = self.player.recording.status is RunStatus.UNFINISHED
        return bool(comparison.overlay and (found is None or found.first or unfinished))

    def _choose(self) -> None:
        model = self.player.model
        folder = folder_for(model.path if model else None)
        choose_file(self._window, "Compare with a snapshot", folder, _FILTERS, self._open)

    def _open(self, path: Path) -> None:
        with reporting(self.player):
            self.player.comparison.open(path)
