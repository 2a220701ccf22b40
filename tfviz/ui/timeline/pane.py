"""The strip of steps, with a sentence on the current one."""

import re

from PySide6.QtCore import Qt

from tfviz.graph.nodes import RegionKind
from tfviz.player.changes import Change
from tfviz.player.player import Player
from tfviz.recording.steps import RunStatus
from tfviz.ui.bridge import listen
from tfviz.ui.look import follow_look
from tfviz.ui.tabs import Pane
from tfviz.ui.timeline.strip import Strip
from tfviz.ui.widgets import MARGIN, Label, column, row


class TimelinePane(Pane):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self.strip = Strip(player)
        self.count = Label(role="muted")
        self.count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.sentence = Label(wrap=True)
        self.sentence.setAccessibleName("What this step did")
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.sentence.setContentsMargins(4, 0, 4, 0)
        self.tools.setLayout(row(None, self.count))
        layout = column(self.strip, self.sentence, spacing=4)
        layout.setStretch(1, 1)
        layout.setContentsMargins(MARGIN - 4, 2, MARGIN - 4, 4)
        self.setLayout(layout)
        self.setFocusProxy(self.strip)
        listen(self, player, Change.CURSOR | Change.VALUES | Change.MODEL, self._show)
        follow_look(self, self._show)
        self._show()

    def _show(self) -> None:
        player, total = self._player, self.strip.phases.total
        finished = player.recording.status is RunStatus.FINISHED
        regions = player.graph.regions.values()
        known = finished or all(region.kind is RegionKind.CALL for region in regions)
        of_total = f" of {total:,}" * known
        self.count.setText(f"op {player.cursor:,}{of_total}" if total else "")
        # Room for the last count, or its line would wrap and move the strip during a drag.
        widest = re.sub(r"\d", "0", f"op {total:,}{of_total} ")
        self.count.setMinimumWidth(self.count.fontMetrics().horizontalAdvance(widest))
        if player.entry is None:
            self.sentence.setText("The steps of a run appear here once there is a graph.")
        else:
            self.sentence.setText(player.explanations.sentence())
