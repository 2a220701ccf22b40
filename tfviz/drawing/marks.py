"""Paints what is pinned around an item: rings, badges, its gradient and its stubs."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from tfviz.drawing.appearance import Look
from tfviz.drawing.cards import value_text
from tfviz.drawing.forms import draw_outline, draw_triangle
from tfviz.drawing.lettering import Face, letters_in, write, write_pill
from tfviz.drawing.theme import Theme, blend
from tfviz.graph.nodes import shape_text
from tfviz.layout.items import Item
from tfviz.player.view import Mark
from tfviz.recording.summary import Summary

_LEAST_PILL = 90


def paint_rings(painter: QPainter, theme: Theme, item: Item, box: QRectF, look: Look) -> None:
    if item.is_scope:
        box = box.adjusted(0, 0, 2, 2)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if look.lit:
        painter.setPen(QPen(blend(theme.warning_fill, theme.highlight, 0.8), 5))
        draw_outline(painter, item.kind, box, 4)
    if look.selected or look.partner:
        dashes = Qt.PenStyle.SolidLine if look.selected else Qt.PenStyle.DashLine
        painter.setPen(QPen(theme.accent, 2 if look.selected else 1.5, dashes))
        draw_outline(painter, item.kind, box, 4)


def paint_badges(painter: QPainter, theme: Theme, box: QRectF, look: Look) -> None:
    if look.breakpoint:
        painter.setPen(QPen(theme.canvas, 1.5))
        painter.setBrush(theme.danger)
        painter.drawEllipse(QPointF(box.left(), box.center().y()), 6, 6)
    right = box.right() + 6
    if look.finding:
        painter.setPen(QPen(theme.canvas, 1.5))
        painter.setBrush(theme.danger if look.finding is Mark.ERROR else theme.warning)
        painter.drawEllipse(QPointF(right - 8, box.top()), 8, 8)
        write(painter, "!", Face.HEADING, theme.panel, right - 8, box.top() + 4.3, align=0.5)
        right -= 12
    if word := look.difference or ("edited" if look.overridden else ""):
        colours = (theme.panel, theme.changed)
        write_pill(painter, word, Face.BADGE, colours, right - 10, box.top() - 3, align=1)


def paint_gradient(
    painter: QPainter, theme: Theme, box: QRectF, gradient: Summary, room: float
) -> None:
    """Beside the card or, where a neighbour is in the way, across its lower corner."""
    beside = room >= _LEAST_PILL
    room = room - 12 if beside else box.width() / 2 + min(room, 20) - 8
    text = value_text(gradient, letters_in(room - 14, Face.SHAPE) - 2)
    text = "∂ " + text.removeprefix(shape_text(gradient.shape) + " ")  # It is that of the value.
    colours = (theme.gradient, theme.gradient_fill)
    if not gradient.finite:
        colours = (theme.danger, theme.danger_fill)
    if beside:
        write_pill(painter, text, Face.SHAPE, colours, box.right() + 8, box.center().y(), room)
    else:
        right = box.center().x() + 8 + room
        write_pill(painter, text, Face.SHAPE, colours, right, box.bottom() + 4, room, 1)


def paint_stub(painter: QPainter, theme: Theme, box: QRectF, text: str, above: bool) -> None:
    """A short line with the name of what is at its other end."""
    x, y = box.left() + 12, box.top() - 13 if above else box.bottom() + 1
    colour = theme.edge
    painter.setPen(QPen(colour, 1.2))
    painter.drawLine(QPointF(x, y), QPointF(x, y + 7))
    draw_triangle(painter, x, y + 8.5, 0, 1, colour)
    write(painter, text, Face.SMALL, theme.muted, x + 8, y + 9 + 2 * (not above), box.width() - 20)
