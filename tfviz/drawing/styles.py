"""The colours of an item, from its kind and its state."""

from functools import cache
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPen

from tfviz.drawing.appearance import Look
from tfviz.drawing.theme import Theme, blend
from tfviz.graph.nodes import Phase
from tfviz.layout.items import CONSTRUCTS, PARTS, Item, ItemKind
from tfviz.recording.recording import NodeState

# A role names a colour of the theme, and with `_fill` its background.
_KIND_ROLES = {
    ItemKind.PLACEHOLDER: "placeholder",
    ItemKind.VARIABLE: "variable",
    ItemKind.PREDICATE: "control",
    ItemKind.LOOP_VARIABLE: "control",
    **dict.fromkeys(CONSTRUCTS | PARTS, "control"),
}
_PHASE_ROLES = {Phase.BACKWARD: "gradient", Phase.UPDATE: "variable"}
_FADES = {NodeState.NOT_NEEDED: 0.58, NodeState.SKIPPED: 0.45}


class Style(NamedTuple):
    fill: QColor
    pen: QPen
    tint: QColor  # The strong colour of its kind.
    title: QColor
    detail: QColor
    value: QColor


def role_of(item: Item) -> str:
    if item.kind is ItemKind.VARIABLE:
        return "variable"
    return _PHASE_ROLES.get(item.phase) or _KIND_ROLES.get(item.kind, "")


def style_of(theme: Theme, item: Item, look: Look) -> Style:
    alarm = ""
    if look.state is NodeState.FAILED or (look.value and not look.value.finite):
        alarm = "danger"
    elif look.overridden:
        alarm = "changed"
    return style(theme, role_of(item), look.state, alarm, look.device, look.dimmed)


@cache
def style(
    theme: Theme,
    role: str,
    state: NodeState | None = None,
    alarm: str = "",
    device: int | None = None,
    dimmed: bool = False,
) -> Style:
    running = state is NodeState.RUNNING
    role = alarm or role or ("accent" if running else "")
    tint = getattr(theme, role) if role else theme.forward
    fill = getattr(theme, f"{role}_fill") if role else theme.card
    outline = tint if role else theme.outline
    if device is not None and not alarm:
        outline = tint = theme.series[device % len(theme.series)]
        fill = blend(theme.card, tint, 0.14)
    title, detail, value = theme.text, theme.muted, tint if alarm else theme.text
    if state is NodeState.WAITING:
        fill, outline = blend(fill, theme.canvas, 0.6), blend(outline, theme.canvas, 0.35)
        title, value = blend(theme.text, theme.muted, 0.7), theme.muted
    fade = 0.72 if dimmed else _FADES.get(state, 0) if state else 0
    fill = blend(fill, theme.canvas, min(1, fade * 1.5))
    outline, tint, title, detail, value = (
        blend(colour, theme.canvas, fade) for colour in (outline, tint, title, detail, value)
    )
    pen = QPen(outline, 2.4 if running or state is NodeState.FAILED else 1.6 if alarm else 1.2)
    if state is NodeState.SKIPPED:
        pen.setStyle(Qt.PenStyle.DashLine)
    return Style(fill, pen, tint, title, detail, value)
