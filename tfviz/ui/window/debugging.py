"""The commands that choose what a run computes and where it pauses."""

from PySide6.QtCore import QObject

from tfviz.graph.nodes import TensorRef
from tfviz.player.player import Player
from tfviz.ui.commands import Commands


class Debugging(Commands):
    def __init__(self, player: Player, parent: QObject) -> None:
        super().__init__(player, parent)
        view, breaks = player.view, player.breaks
        self.breakpoint = self.add(
            "Break at the selected node",
            "F9",
            lambda: breaks.toggle(view.selected_node),
            enabled=lambda: view.selected_node,
            checked=lambda: view.selected_node in breaks.nodes,
        )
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
        self.fetch = self.add(
            "Fetch the selected node",
            "Ctrl+G",
            lambda: player.fetch([view.selected_node]),
            enabled=lambda: view.selected_node,
        )
        self.own_fetches = self.add(
            "Fetch the entry's own outputs",
            "Ctrl+Alt+G",
            lambda: player.fetch([]),
            enabled=lambda: player.entry and player.outputs != player.entry.outputs,
        )
        self.pin = self.add(
            "Pin the selected node's curve",
            "Ctrl+P",
            lambda: player.training.toggle_pin(TensorRef(view.selected_node)),
            enabled=lambda: view.selected_node and player.graph.nodes[view.selected_node].outputs,
            checked=lambda: TensorRef(view.selected_node) in player.training.pins,
        )
        self.undo = self.add(
            "Undo the last changed value",
            "Ctrl+Z",
            player.undo_change,
            enabled=lambda: player.overrides or player.first,
        )
