"""One pinned tensor over the runs of training."""

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from tfviz.graph.nodes import TensorRef
from tfviz.player.player import Player
from tfviz.recording.text import number_text, tensor_text
from tfviz.ui.curves.history import History, density, outline
from tfviz.ui.curves.loss import curve_name
from tfviz.ui.look import follow_look, look
from tfviz.ui.tensors.chart import Chart
from tfviz.ui.widgets import ElidedLabel, button, column, row

_BOLD_LINES = 2


class CurvePlot(QWidget):
    def __init__(self, player: Player, pin: TensorRef) -> None:
        super().__init__()
        self._player, self._pin = player, pin
        self._history = History()
        self._logarithmic = False
        name = curve_name(player, pin)
        self.setAccessibleName(f"Curve of {name}")
        self.latest = ElidedLabel(role="mono muted")
        self.chart = Chart("accent", compact=False)
        unpin = button("✕", lambda: player.training.toggle_pin(pin), "quiet small", "Unpin")
        unpin.setAccessibleName(f"Unpin {name}")
        # The name tells one curve from another, so the value has only the room that is left.
        self.title = ElidedLabel(name, "strong", Qt.TextElideMode.ElideLeft)
        self.latest.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        top = row(self.title, self.latest, unpin)
        top.setStretchFactor(self.latest, 1)
        self.setLayout(column(top, self.chart, spacing=0))
        follow_look(self, self._draw)

    def minimumSizeHint(self) -> QSize:
        return QSize(look().px(190), 110)

    def refresh(self, *, logarithmic: bool) -> None:
        grown = self._history.catch_up(self._player.training.curves.get(self._pin, ()))
        if grown or logarithmic != self._logarithmic:
            self._logarithmic = logarithmic
            self._draw()
        if not self._history.runs.size:
            self.latest.setText("appears as you train")

    def _draw(self) -> None:
        runs, lines = self._history.runs, self._history.lines
        if not lines.size:
            self.chart.clear()
            return
        spread = density(self._player.training.curves.get(self._pin, ()))
        latest = number_text(lines[0, -1]) if len(lines) == 1 else tensor_text(lines[:, -1], 30)
        self.latest.setText(f"mean {latest}" if spread else latest)
        self.setAccessibleDescription(f"{self.latest.text()} at run {runs[-1]:.0f}")
        kept = outline(lines)
        if self.chart.plot:
            self.chart.plot.setLogMode(y=False)
        self.chart.draw_lines(runs[kept].astype(np.int64), lines[:, kept])
        has_logarithms = (np.isfinite(lines) & (lines > 0)).any(axis=1).all()
        if self._logarithmic and has_logarithms and not (spread or (lines < 0).any()):
            self.chart.plot.setLogMode(y=True)
        for line in self.chart.plot.listDataItems() if len(lines) <= _BOLD_LINES else ():
            line.curve.setSegmentedLineMode("on")  # A wide path is slow to stroke whole.
            line.opts["antialias"] = True
            line.setPen(line.curve.opts["pen"].color(), width=2)
        if spread:
            self._draw_spread(*spread)

    def _draw_spread(self, shares: np.ndarray, box: tuple[float, ...]) -> None:
        import pyqtgraph

        theme = look().theme
        image = pyqtgraph.ImageItem(np.sqrt(shares), levels=(0, 1), axisOrder="col-major")
        image.setColorMap(pyqtgraph.ColorMap(None, [theme.panel, theme.variable]))
        image.setRect(*box)
        image.setZValue(-1)
        self.chart.plot.addItem(image)
