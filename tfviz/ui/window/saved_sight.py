"""Returns the graph to the part that a snapshot's author had in view."""

from PySide6.QtCore import QObject, QPointF, QRectF

from tfviz.player.changes import Change
from tfviz.player.model import Model
from tfviz.player.player import Player
from tfviz.player.transport import Activity
from tfviz.ui.bridge import listen
from tfviz.ui.canvas import GraphCanvas
from tfviz.ui.canvas.camera import MOST_ZOOM, Camera

_LEAST_ZOOM = 0.001


class SavedSight(QObject):
    """Make it after the canvas, so that it has the last word on each change."""

    def __init__(self, player: Player, canvas: GraphCanvas) -> None:
        super().__init__(canvas)
        self._player, self._canvas = player, canvas
        self._restored: Model | None = None
        changes = Change.MODEL | Change.LAYOUT | Change.CURSOR | Change.ACTIVITY
        listen(self, player, changes, self._restore)

    def _restore(self) -> None:
        player, canvas, model = self._player, self._canvas, self._player.model
        if not (model and model.snapshot and model.snapshot.view.in_sight):
            self._restored = None
            return
        # Sooner, the canvas would move on to follow the cursor.
        at_rest = player.activity is Activity.IDLE and canvas.graph_layout and not player.view.busy
        if at_rest and model is not self._restored:
            self._restored = model
            left, top, right, bottom = model.snapshot.view.in_sight
            seen = QRectF(QPointF(left, top), QPointF(right, bottom))
            zoom = min(
                canvas.width() / max(seen.width(), 1), canvas.height() / max(seen.height(), 1)
            )
            camera = Camera(zoom=min(max(zoom, _LEAST_ZOOM), MOST_ZOOM))
            canvas.set_camera(camera.holding(seen.center(), QRectF(canvas.rect()).center()))
