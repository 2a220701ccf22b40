"""Paints an open scope: its frame beneath the lines, and its header above them."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from tfviz.drawing.appearance import Look
from tfviz.drawing.cards import value_text
from tfviz.drawing.forms import draw_triangle
from tfviz.drawing.lettering import Face, write, write_pill
from tfviz.drawing.styles import role_of, style_of
from tfviz.drawing.theme import Theme, blend
from tfviz.layout.items import PARTS, Item
from tfviz.layout.sizes import HEADER, detail_of
from tfviz.recording.recording import NodeState

_COUNTER_WIDTH = 150


def toggle_area(box: QRectF) -> QRectF:
    """Around the triangle that opens or closes a scope."""
    return QRectF(box.left(), box.top(), 24, HEADER)


def counter_areas(box: QRectF) -> tuple[QRectF, QRectF, QRectF]:
    """Of a loop: the arrow back, the count and the arrow on."""
    left = box.right() - _COUNTER_WIDTH - 4
    return (
        QRectF(left, box.top(), 20, HEADER),
        QRectF(left + 20, box.top(), _COUNTER_WIDTH - 40, HEADER),
        QRectF(left + _COUNTER_WIDTH - 20, box.top(), 20, HEADER),
    )


def frame_fill(theme: Theme, item: Item, look: Look) -> QColor:
    role = role_of(item)
    if look.taken:
        return theme.good_fill
    if item.kind in PARTS:
        return blend(theme.canvas, theme.card, 0.1 if look.state is NodeState.SKIPPED else 0.5)
    return blend(theme.canvas, getattr(theme, f"{role}_fill"), 0.6) if role else theme.scope_fill


def paint_frame(painter: QPainter, theme: Theme, item: Item, box: QRectF, look: Look) -> None:
    pen = QPen(style_of(theme, item, look).pen)
    pen.setWidthF(1.6 if look.taken else 1)
    pen.setColor(theme.good if look.taken else blend(pen.color(), theme.canvas, 0.25))
    # Smoothing a large fill is slow, and the outline hides its rim.
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(frame_fill(theme, item, look))
    painter.drawRoundedRect(box, 9, 9)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(box, 9, 9)


def paint_header(painter: QPainter, theme: Theme, item: Item, box: QRectF, look: Look) -> None:
    style, fill = style_of(theme, item, look), frame_fill(theme, item, look)
    colour = theme.good if look.taken else style.tint
    x, baseline, right = box.left() + 23, box.top() + 18, box.right() - 10
    draw_triangle(painter, box.left() + 14, baseline - 4.5, 0, 1, colour)
    if look.rounds and look.rounds[1]:
        _paint_counter(painter, theme, box, look.rounds, fill)
        right -= _COUNTER_WIDTH
    x += write(painter, item.label, Face.HEADING, colour, x, baseline, right - x, backing=fill) + 7
    if look.taken or (look.state is NodeState.SKIPPED and item.kind in PARTS):
        word = "taken" if look.taken else "skipped"
        shade = theme.good if look.taken else theme.muted
        write(painter, word, Face.SMALL, shade, right, baseline, right - x, 1, fill)
    elif right - x > 24:
        write(painter, detail_of(item), Face.SMALL, style.detail, x, baseline, right - x, 0, fill)
    if look.value:
        text = "= " + value_text(look.value, 22)
        colours = (style.value, blend(fill, style.tint, 0.14))
        write_pill(painter, text, Face.VALUE, colours, box.right() - 40, box.bottom(), 200, 1)


def _paint_counter(
    painter: QPainter, theme: Theme, box: QRectF, rounds: tuple[int, int], fill: QColor
) -> None:
    shown, recorded = rounds
    back, count, on = counter_areas(box)
    y = count.center().y() + 1
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(blend(fill, theme.control, 0.13))
    painter.drawRoundedRect(QRectF(back.left(), y - 9, _COUNTER_WIDTH, 18), 9, 9)
    for area, step, possible in ((back, -1, shown > 1), (on, 1, shown < recorded)):
        colour = theme.control if possible else blend(fill, theme.control, 0.35)
        draw_triangle(painter, area.center().x(), y, step, 0, colour)
    text = f"{shown:,} of {recorded:,}"
    text = f"iteration {text}" if recorded < 1000 else text
    write(painter, text, Face.SMALL, theme.text, count.center().x(), y + 3.5, count.width(), 0.5)
