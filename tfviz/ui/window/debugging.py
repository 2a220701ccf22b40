"""The debugging commands that concern the whole run. The inspector has those of one node."""

from PySide6.QtCore import QObject

from tfviz.player.player import Player
from tfviz.ui.commands import Commands


class Debugging(Commands):
    def __init__(self, player: Player, parent: QObject) -> None:
        super().__init__(player, parent)
        breaks = player.breaks
        self.not_finite = self.add(
            "Break on NaN or Inf",
            "Shift+F9",
            lambda: breaks.set_not_finite(not breaks.not_finite),
            checked=lambda: breaks.not_finite,
        )
        self.clear = self.add(
            "Remove all breakpoints",
            "Ctrl+Shift+F9",
            breaks.clear,
            enabled=lambda: breaks.nodes or breaks.bounds,
        )
        self.own_fetches = self.add(
            "Fetch the entry's own outputs",
            "Ctrl+Alt+G",
            lambda: player.fetch([]),
            enabled=lambda: player.entry and player.outputs != player.entry.outputs,
        )
        self.undo = self.add(
            "Undo the last changed value",
            "Ctrl+Z",
            player.undo_change,
            enabled=lambda: player.overrides or player.first,
        )
