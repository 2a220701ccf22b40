"""The outline of each kind of item, which tells the kind without any colour."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from tfviz.drawing.styles import Style
from tfviz.layout.items import LEAVES, ItemKind

_RADII = {ItemKind.VARIABLE: 2.0, ItemKind.CONSTANT: 2.0}
_CORNER = 9.0


def draw_outline(painter: QPainter, kind: ItemKind, box: QRectF, grown: float = 0) -> None:
    """With the painter's own pen and brush."""
    box = box.adjusted(-grown, -grown, grown, grown)
    left, top, right, bottom = box.left(), box.top(), box.right(), box.bottom()
    x, y = box.center().x(), box.center().y()
    if kind is ItemKind.PREDICATE:
        corners = [(left - 2 * grown, y), (x, top), (right + 2 * grown, y), (x, bottom)]
    elif kind is ItemKind.LOOP_VARIABLE:
        corners = [(left, y), (left + _CORNER, top), (right - _CORNER, top)]
        corners += [(right, y), (right - _CORNER, bottom), (left + _CORNER, bottom)]
    elif kind is ItemKind.CONSTANT and not grown:
        corners = [(left, top), (right, top), (right, bottom - _CORNER)]
        corners += [(right - _CORNER, bottom), (left, bottom)]
    else:
        radius = box.height() / 2 if kind is ItemKind.PLACEHOLDER else _RADII.get(kind, 7) + grown
        painter.drawRoundedRect(box, radius, radius)
        return
    painter.drawConvexPolygon([QPointF(*corner) for corner in corners])


def draw_form(painter: QPainter, kind: ItemKind, box: QRectF, style: Style) -> None:
    painter.setBrush(style.fill)
    if kind not in LEAVES:
        painter.setPen(QPen(style.pen.color(), 1))
        draw_outline(painter, kind, box.translated(4, 4))
    painter.setPen(style.pen)
    draw_outline(painter, kind, box)
    if kind is ItemKind.VARIABLE:
        painter.fillRect(QRectF(box.left(), box.top(), 5, box.height()), style.pen.color())


def draw_triangle(painter: QPainter, x: float, y: float, dx: int, dy: int, colour: QColor) -> None:
    """A small one centred on (x, y) that points along (dx, dy)."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    back_x, back_y = x - 3 * dx, y - 3 * dy
    painter.drawConvexPolygon(
        [
            QPointF(x + 4 * dx, y + 4 * dy),
            QPointF(back_x + 4 * dy, back_y + 4 * dx),
            QPointF(back_x - 4 * dy, back_y - 4 * dx),
        ]
    )
