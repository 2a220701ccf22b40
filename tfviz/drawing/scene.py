"""Paints the part of a layout that is in view, with as much detail as can be read."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from tfviz.drawing import cards, marks, scopes
from tfviz.drawing.appearance import Appearance
from tfviz.drawing.distant import paint_distant
from tfviz.drawing.edges import paint_edges, paint_stub_lines
from tfviz.drawing.lettering import Face, write
from tfviz.drawing.theme import Theme
from tfviz.layout.result import Layout, Rect, overlaps

NEAR = 0.5  # From this zoom on, values and shapes are shown.
FAR = 0.2  # Below this zoom, cards have no text.
_MOST_CARDS = 260  # With more in view, they are painted as from far away.
_OVERHANG = 220  # How far a pill or a label may reach out from its item.
_MOST_SPOTS = 400


def rect_of(box: Rect) -> QRectF:
    return QRectF(QPointF(box[0], box[1]), QPointF(box[2], box[3]))


def paint_scene(
    painter: QPainter, theme: Theme, appearance: Appearance, rect: Rect, zoom: float
) -> None:
    """The painter is in the layout's own coordinates, and `rect` is the part that it shows."""
    layout = appearance.layout
    items, edges = in_view(layout, rect)
    if zoom < FAR or (zoom < NEAR and len(items) > _MOST_CARDS):
        paint_distant(painter, theme, layout, rect, zoom)
        _paint_landmarks(painter, theme, appearance, items, zoom)
    else:
        paint_parts(painter, theme, appearance, items.tolist(), edges.tolist(), zoom >= NEAR)


def in_view(layout: Layout, rect: Rect) -> tuple[np.ndarray, np.ndarray]:
    """The items and the edges that may leave a mark in a rectangle."""
    left, top, right, bottom = rect
    around = (left - _OVERHANG, top - 24, right + _OVERHANG / 2, bottom + 24)
    return layout.items_in(around), np.flatnonzero(overlaps(layout.edge_boxes, around))


def paint_parts(
    painter: QPainter,
    theme: Theme,
    appearance: Appearance,
    items: list[int],
    edges: list[int],
    near: bool = True,
) -> None:
    layout = appearance.layout
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setRenderHint(QPainter.RenderHint.TextAntialiasing)
    parts = [
        (index, layout.items[index], rect_of(box), appearance.item(index, near))
        for index, box in zip(items, layout.boxes[items].tolist(), strict=True)
    ]
    for index, item, box, look in parts:
        if layout.is_open[index]:
            scopes.paint_frame(painter, theme, item, box, look)
    paint_stub_lines(painter, theme, appearance)
    paint_edges(painter, theme, appearance, edges, near)

    paint_card = cards.paint_card if near else cards.paint_plain_card
    for index, item, box, look in parts:
        if look.selected or look.partner or look.lit:
            marks.paint_rings(painter, theme, item, box, look)
        paint = scopes.paint_header if layout.is_open[index] else paint_card
        paint(painter, theme, item, box, look)
    for index, item, box, look in parts:
        if near and not look.dimmed:
            if look.gradient:
                marks.paint_gradient(painter, theme, box, look.gradient, layout.room[index])
            for notes, above in ((layout.notes_above, True), (layout.notes_below, False)):
                if item.id in notes:
                    marks.paint_stub(painter, theme, box, notes[item.id], above)
        marks.paint_badges(painter, theme, box, look)


def _paint_landmarks(
    painter: QPainter, theme: Theme, appearance: Appearance, items: np.ndarray, zoom: float
) -> None:
    """What stays the same size on screen: the names of large scopes, and rings to find things."""
    layout = appearance.layout
    painter.save()
    painter.scale(1 / zoom, 1 / zoom)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    boxes = layout.boxes[items] * zoom
    large = (boxes[:, 2] - boxes[:, 0] > 44) & (boxes[:, 3] - boxes[:, 1] > 44)
    written: list[QRectF] = []
    for index, (left, top, right, _) in zip(items[large], boxes[large].tolist(), strict=True):
        place = QRectF(left, top, min(right - left, 160), 15)
        if not any(place.intersects(other) for other in written):
            written.append(place)
            label, room = layout.items[index].label, place.width() - 8
            write(
                painter, label, Face.BADGE, theme.muted, left + 4, top + 11, room, 0, theme.canvas
            )

    painter.setBrush(Qt.BrushStyle.NoBrush)
    spots = [(name, theme.highlight) for name in sorted(appearance.lit)[:_MOST_SPOTS]]
    spots += [(appearance.running, theme.gradient), (appearance.selected, theme.accent)]
    for name, colour in spots:
        if name:
            left, top, right, bottom = (side * zoom for side in layout.box(name))
            painter.setPen(QPen(colour, 2))
            painter.drawRoundedRect(rect_of((left - 3, top - 3, right + 3, bottom + 3)), 3, 3)
    painter.restore()
