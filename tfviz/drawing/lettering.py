"""Writes single lines of plain text that never run past the room they are given."""

from enum import Enum
from functools import cache, lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from tfviz.drawing.theme import mono_font, sans_font

_LONGEST = 200  # Characters that are worth measuring.


class Face(Enum):
    LARGE = (20, "bold")
    TITLE = (13, "bold")
    HEADING = (12, "bold")
    BADGE = (10, "bold")
    HINT = (13, "sans")
    DETAIL = (11, "sans")
    SMALL = (10, "sans")
    VALUE = (11, "mono")
    SHAPE = (10, "mono")
    TINY = (9, "mono")


@cache
def font(face: Face) -> QFont:
    pixels, family = face.value
    made = mono_font(pixels) if family == "mono" else sans_font(pixels, family == "bold")
    made.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # Widths scale with zoom.
    return made


@cache
def _metrics(face: Face) -> QFontMetricsF:
    return QFontMetricsF(font(face))


@lru_cache(maxsize=8192)
def fitted(text: str, face: Face, room: float = 10_000) -> tuple[str, float]:
    """The text as it fits, with its width. Names lose their middle, values their end."""
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]}…{text[-_LONGEST // 2 :]}"
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    cut = Qt.TextElideMode.ElideMiddle if face.value[1] == "bold" else Qt.TextElideMode.ElideRight
    text = _metrics(face).elidedText(text, cut, room + 0.5)
    return text, _metrics(face).horizontalAdvance(text)


def letters_in(room: float, face: Face) -> int:
    return max(1, int(room / fitted("0", face)[1]))


def write(
    painter: QPainter,
    text: str,
    face: Face,
    colour: QColor,
    x: float,
    baseline: float,
    room: float = 10_000,
    align: float = 0,
    backing: QColor | None = None,
) -> float:
    """Returns the width used. `align` is 0 to begin at x, 0.5 to centre on it, 1 to end there."""
    text, width = fitted(text, face, room)
    if not text:
        return 0
    left = x - width * align
    if backing is not None:
        size = face.value[0]
        painter.fillRect(QRectF(left - 2, baseline - size + 1, width + 4, size + 2), backing)
    painter.setFont(font(face))
    painter.setPen(colour)
    painter.drawText(QPointF(left, baseline), text)
    return width


def write_pill(
    painter: QPainter,
    text: str,
    face: Face,
    colours: tuple[QColor, QColor],
    x: float,
    middle: float,
    room: float = 10_000,
    align: float = 0,
) -> None:
    """Text in the first colour on a rounded patch of the second."""
    text, width = fitted(text, face, room - 14)
    height = face.value[0] + 8
    patch = QRectF(x - (width + 14) * align, middle - height / 2, width + 14, height)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colours[1])
    painter.drawRoundedRect(patch, height / 2, height / 2)
    write(painter, text, face, colours[0], patch.left() + 7, middle + face.value[0] * 0.35)
