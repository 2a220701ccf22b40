"""The commands that change how the graph is shown."""

from functools import partial

from PySide6.QtCore import QObject

from tfviz.player.player import Player
from tfviz.player.view import Trace
from tfviz.ui.canvas import GraphCanvas
from tfviz.ui.commands import Commands


class Viewing(Commands):
    def __init__(self, player: Player, canvas: GraphCanvas, parent: QObject) -> None:
        super().__init__(player, parent)
        view = player.view
        self._canvas = canvas
        self._legend_shown = False

        def drawn() -> bool:
            return player.entry is not None

        self.zooms = [
            self.add("Fit", "F", canvas.fit, enabled=drawn),
            self.add("Zoom in", ["+", "="], canvas.zoom_in, enabled=drawn),
            self.add("Zoom out", "-", canvas.zoom_out, enabled=drawn),
            self.add("Actual size", "0", canvas.actual_size, enabled=drawn),
        ]
        self.show_all = self.add(
            "Show every op",
            "A",
            lambda: view.set_show_all(not view.show_all),
            checked=lambda: view.show_all,
        )
        self.by_device = self.add(
            "Colour by device",
            "C",
            lambda: view.set_by_device(not view.by_device),
            checked=lambda: view.by_device,
        )
        self.legend = self.add(
            "Show the legend", "L", self._toggle_legend, checked=lambda: self._legend_shown
        )
        self.scope = self.add(
            "Open or close the selected scope",
            "O",
            lambda: view.toggle(view.selected),
            enabled=lambda: view.selected and view.selected not in player.graph.nodes,
        )
        self.traces = [
            self.add(
                f"Highlight {trace}",
                trace[0].upper(),
                partial(self._toggle_trace, trace),
                enabled=drawn,
                checked=partial(lambda trace: view.trace is trace, trace),
            )
            for trace in (Trace.UPSTREAM, Trace.DOWNSTREAM)
        ]

    def _toggle_legend(self) -> None:
        self._legend_shown = not self._legend_shown
        self._canvas.show_legend(self._legend_shown)

    def _toggle_trace(self, trace: Trace) -> None:
        view = self.player.view
        view.set_trace(Trace.NONE if view.trace is trace else trace)
