"""Turns a summary's sampled entries into a small heat map."""

from functools import lru_cache

import numpy as np
from PySide6.QtGui import QImage

from tfviz.drawing.theme import Theme
from tfviz.recording.summary import Summary

_SIDE = 64  # Enlarged beforehand, so that no viewer of an export blurs the cells.


@lru_cache(maxsize=1024)
def thumbnail(summary: Summary, theme: Theme) -> QImage:
    assert summary.thumbnail is not None
    entries = summary.thumbnail.astype(np.float64)
    finite = np.isfinite(entries)
    entries = np.where(finite, entries, 0)
    share = (entries / (np.abs(entries).max() or 1))[..., None]
    zero, positive, negative, alarm = (
        np.array([colour.red(), colour.green(), colour.blue()])
        for colour in (theme.inset, theme.positive, theme.negative, theme.text)
    )
    colours = zero + np.abs(share) * (np.where(share > 0, positive, negative) - zero)
    pixels = np.ascontiguousarray(np.where(finite[..., None], colours, alarm), np.uint8)
    height, width = entries.shape
    image = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    return image.scaled(_SIDE, _SIDE).convertToFormat(QImage.Format.Format_RGB32)
