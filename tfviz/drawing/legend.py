"""Says what the forms and colours of one picture mean."""

from collections.abc import Iterable
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from tfviz.drawing.appearance import Appearance
from tfviz.drawing.forms import draw_form
from tfviz.drawing.lettering import Face, fitted, write
from tfviz.drawing.styles import Style, style
from tfviz.drawing.theme import Theme
from tfviz.graph.nodes import Phase
from tfviz.layout.items import LEAVES, ItemKind
from tfviz.recording.recording import NodeState

_ROW, _SWATCH, _GAP = 22, 26, 16
_ROLES = {
    ItemKind.PLACEHOLDER: "placeholder",
    ItemKind.VARIABLE: "variable",
    ItemKind.CONSTANT: "",
    ItemKind.OP: "",
    ItemKind.PREDICATE: "control",
    ItemKind.LOOP_VARIABLE: "control",
    ItemKind.SCOPE: "",
}


class _Key(NamedTuple):
    text: str
    kind: ItemKind
    style: Style


class Legend:
    """It lists only what the given items use, in rows of at most `width`."""

    def __init__(
        self, theme: Theme, appearance: Appearance, items: Iterable[int], width: float
    ) -> None:
        self._theme = theme
        self._placed: list[tuple[_Key, float, float]] = []
        x = y = self.width = 0.0
        for key in _keys(theme, appearance, list(items)):
            needed = _SWATCH + 6 + fitted(key.text, Face.DETAIL)[1]
            if x and x + needed > width:
                x, y = 0, y + _ROW
            self._placed.append((key, x, y))
            self.width = max(self.width, x + needed)
            x += needed + _GAP
        self.height = y + _ROW if self._placed else 0

    def paint(self, painter: QPainter, left: float, top: float) -> None:
        for key, x, y in self._placed:
            painter.save()
            painter.translate(left + x, top + y + 4)
            painter.scale(0.6, 0.6)
            draw_form(painter, key.kind, QRectF(0, 0, _SWATCH / 0.6 - 4, 22), key.style)
            painter.restore()
            colour = self._theme.muted
            write(painter, key.text, Face.DETAIL, colour, left + x + _SWATCH + 6, top + y + 15)


def _keys(theme: Theme, appearance: Appearance, indices: list[int]) -> list[_Key]:
    layout = appearance.layout
    cards = [index for index in indices if not layout.is_open[index]]
    items = [layout.items[index] for index in cards]
    looks = [appearance.item(index) for index in cards]
    kinds = {item.kind if item.kind in LEAVES else ItemKind.SCOPE for item in items}
    keys = [_Key(kind, kind, style(theme, role)) for kind, role in _ROLES.items() if kind in kinds]
    others = {
        "gradient": (style(theme, "gradient"), any(i.phase is Phase.BACKWARD for i in items)),
        "not finite": (
            style(theme, "", alarm="danger"),
            any(look.value and not look.value.finite for look in looks),
        ),
        "edited": (style(theme, "", alarm="changed"), any(look.overridden for look in looks)),
    }
    states = {look.state for look in looks} - {NodeState.COMPUTED}
    for state in NodeState:
        alarm = "danger" if state is NodeState.FAILED else ""
        others[state] = (style(theme, "", state, alarm), state in states)
    for number, device in enumerate(appearance.devices):
        others[device.rpartition("device:")[2]] = (style(theme, "", device=number), True)
    return keys + [_Key(text, ItemKind.OP, look) for text, (look, used) in others.items() if used]
