"""Paints a layout from far away, in a few calls however many items it has."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from shiboken6 import Shiboken

from tfviz.drawing.styles import role_of
from tfviz.drawing.theme import Theme, blend
from tfviz.layout.result import Layout, Rect, overlaps

_ROLES = ("", "placeholder", "variable", "gradient", "control")


def paint_distant(painter: QPainter, theme: Theme, layout: Layout, rect: Rect, zoom: float) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    seen = overlaps(layout.boxes, rect)
    frames = layout.boxes[seen & layout.is_open]
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(blend(theme.border, theme.outline, 0.3), 0))
    _draw_rects(painter, frames[(frames[:, 3] - frames[:, 1]) * zoom > 12], 0)

    lines = layout.segments
    wide = np.abs(lines[:, 2] - lines[:, 0]) + lines[:, 3] - lines[:, 1] > 2 / zoom
    lines = np.ascontiguousarray(lines[wide & (lines[:, 1] < rect[3]) & (lines[:, 3] > rect[1])])
    if len(lines):
        painter.setPen(QPen(blend(theme.edge, theme.canvas, 0.4), 0))
        painter.drawLines(Shiboken.wrapInstance(lines.ctypes.data, QLineF), len(lines))  # type: ignore[call-overload]

    painter.setPen(Qt.PenStyle.NoPen)
    roles = _roles(layout)
    for number, role in enumerate(_ROLES):
        painter.setBrush(getattr(theme, role or "outline"))
        cards = layout.boxes[seen & ~layout.is_open & (roles == number)]
        _draw_rects(painter, _one_to_a_pixel(cards, zoom), 1 / zoom)
    painter.restore()


@lru_cache(maxsize=1)
def _roles(layout: Layout) -> np.ndarray:
    return np.array([_ROLES.index(role_of(item)) for item in layout.items])


def _one_to_a_pixel(boxes: np.ndarray, zoom: float) -> np.ndarray:
    if len(boxes) < 2000:
        return boxes
    pixels = (boxes[:, :2] * zoom).astype(np.int64)
    return boxes[np.unique(pixels[:, 0] << 32 | pixels[:, 1], return_index=True)[1]]


def _draw_rects(painter: QPainter, boxes: np.ndarray, least: float) -> None:
    """A row of four doubles is a QRectF, so Qt can read the whole array in place."""
    if len(boxes):
        rects = np.array(boxes, order="C")
        rects[:, 2:] = np.maximum(rects[:, 2:] - rects[:, :2], least)
        painter.drawRects(Shiboken.wrapInstance(rects.ctypes.data, QRectF), len(rects))  # type: ignore[call-overload]
