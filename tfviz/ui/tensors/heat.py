"""The colours that stand for numbers."""

import numpy as np
from PySide6.QtGui import QColor, QImage

from tfviz.recording.summary import Summary
from tfviz.ui.look import look


def extremes(tint: str) -> tuple[QColor, QColor]:
    """For the most negative and the most positive entry. Red is too near the gradients' orange."""
    theme = look().theme
    return theme.variable if tint == "gradient" else theme.negative, getattr(theme, tint)


def heat_picture(plane: np.ndarray, reach: float, tint: str) -> QImage:
    """Zero has the colour of an empty cell; NaN and Inf that of text, which no number has."""
    theme = look().theme
    negative, positive = extremes(tint)
    stops = np.array([(c.red(), c.green(), c.blue()) for c in (negative, theme.inset, positive)])
    shares = plane.astype(np.float64) / (reach or 1)
    pixels = np.stack([np.interp(shares, (-1, 0, 1), channel) for channel in stops.T], axis=-1)
    pixels[~np.isfinite(shares)] = theme.text.red(), theme.text.green(), theme.text.blue()
    return _picture(pixels)


def colour_picture(planes: np.ndarray, summary: Summary) -> QImage:
    """Values of 0 to 1 or 0 to 255 keep their brightness; others are stretched to fit."""
    low, high = summary.minimum or 0, summary.maximum or 0
    if low >= 0 and high <= 1:
        low, high = 0, 1
    elif low >= 0 and 16 < high <= 255:
        low, high = 0, 255
    values = np.nan_to_num(np.moveaxis(planes, 0, -1).astype(np.float64))
    return _picture(np.interp(values, (low, high), (0, 255)))


def _picture(pixels: np.ndarray) -> QImage:
    height, width, _ = pixels.shape
    data = pixels.round().astype(np.uint8).tobytes()
    return QImage(data, width, height, 3 * width, QImage.Format.Format_RGB888).copy()
