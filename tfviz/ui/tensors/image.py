"""A tensor as a heat map, a colour picture, or a grid of its channels."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, QSize, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from tfviz.ui.background import Latest
from tfviz.ui.look import follow_look, look
from tfviz.ui.tensors.heat import colour_picture, heat_picture
from tfviz.ui.tensors.shown import Block, Index, Shown
from tfviz.ui.tensors.slicing import Slicing, thinned

_MOST_TILES = 64
_GAP = 2
_FLATTEST = 8  # A tile is stretched rather than be drawn thinner than one in so many.


class Image(QWidget):
    pointed = Signal(object)  # An entry's index.
    described = Signal(str)
    failed = Signal(str)

    def __init__(self, tint: str, *, compact: bool) -> None:
        super().__init__()
        self.setMouseTracking(True)
        height = QSizePolicy.Policy.Fixed if compact else QSizePolicy.Policy.Expanding
        self.setSizePolicy(QSizePolicy.Policy.Ignored, height)
        self._tint = tint
        self._most_pixels = 400 if compact else 1200
        self._latest = Latest(self)
        self._shown: Shown | None = None
        self._slicing = Slicing.usual_for(())
        self._strides = (1, 1)
        self._first = 0  # The channel, or the folded row, in the first tile.
        self._planes: np.ndarray | None = None
        self._marked: Sequence[Block] = ()
        self.tiles: list[QImage] = []
        follow_look(self, self._colour_tiles)

    def sizeHint(self) -> QSize:
        return QSize(look().px(260), look().px(170))

    def present(self, shown: Shown | None, slicing: Slicing) -> None:
        self._latest.forget()
        if slicing.shape != self._slicing.shape:
            self._marked = ()
        self._shown, self._slicing, self._planes = shown, slicing, None
        self._colour_tiles()
        if shown is None:
            return
        channels = None
        if slicing.fold:
            self._first, count = 0, min(slicing.height, _MOST_TILES)
            rows, columns = (0, count, 1), (0, slicing.width, 1)
            which = "Each row" if count == slicing.height else f"Each of the first {count} rows"
            note = f"{which} folded to {slicing.side} × {slicing.side}."
        else:
            chosen = 0 if slicing.channels is None else slicing.position[slicing.channels]
            self._first = chosen - chosen % _MOST_TILES
            count = min(slicing.depth - self._first, _MOST_TILES)
            channels = (self._first, self._first + count, 1)
            pixels = self._most_pixels // (1 if slicing.colour else math.isqrt(count))
            rows, columns = thinned(slicing.height, pixels), thinned(slicing.width, pixels)
            note = "Red, green and blue." if slicing.colour else ""
            if count > 1 and not slicing.colour:
                last = self._first + count - 1
                note = f"A tile for each of {self._first} to {last} along axis {slicing.channels}."
        self._strides = rows[2], columns[2]
        if self._strides != (1, 1):
            note += f" One entry in {rows[2]:,} × {columns[2]:,} is drawn."
        self.described.emit(note.strip())
        shown.fetch(
            slicing.part(rows, columns, channels),
            self._latest(self._keep),
            self._latest(lambda error: self.failed.emit(str(error))),
        )

    def light(self, blocks: Sequence[Block]) -> None:
        self._marked = blocks
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            areas = self._areas()
            painter.setPen(look().theme.border)
            for tile, area in zip(self.tiles, areas, strict=True):
                painter.drawImage(area, tile)
                painter.drawRect(area)
            painter.setPen(QPen(look().theme.changed, 2))
            for block in self._marked if areas else ():
                first, top, left = self._pixel_of(tuple(start for start, _, _ in block))
                last, bottom, right = self._pixel_of(tuple(stop - 1 for _, stop, _ in block))
                pixels = QRectF(left, top, right - left + 1, bottom - top + 1)
                size = self.tiles[0].size()
                for area in areas[max(0, first) : max(0, last + 1)]:
                    scale = area.width() / size.width(), area.height() / size.height()
                    on_tile = QTransform(scale[0], 0, 0, scale[1], area.x(), area.y())
                    painter.drawRect(on_tile.mapRect(pixels))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        for number, area in enumerate(self._areas()):
            if area.contains(point):
                tile = self.tiles[number]
                row = int((point.y() - area.y()) / area.height() * tile.height())
                column = int((point.x() - area.x()) / area.width() * tile.width())
                index = self._index_of(
                    number, min(row, tile.height() - 1), min(column, tile.width() - 1)
                )
                block = tuple((at, at + 1, 1) for at in index)
                if block not in self._marked:
                    self.light([block])
                    self.pointed.emit(index)

    def _index_of(self, tile: int, row: int, column: int) -> Index:
        if self._slicing.fold:
            return self._slicing.index(tile, row * self._slicing.side + column)
        down, across = self._strides
        channel = None if self._slicing.colour else self._first + tile
        return self._slicing.index(row * down, column * across, channel)

    def _pixel_of(self, index: Index) -> tuple[int, int, int]:
        slicing = self._slicing
        row, column = slicing.place(index)
        if slicing.fold:
            return row, *divmod(column, slicing.side)
        channel = 0 if slicing.channels is None or slicing.colour else index[slicing.channels]
        return channel - self._first, row // self._strides[0], column // self._strides[1]

    def _keep(self, part: np.ndarray) -> None:
        planes, side = self._slicing.arranged(part), self._slicing.side
        self._planes = planes.reshape(-1, side, side) if self._slicing.fold else planes
        self._colour_tiles()

    def _colour_tiles(self) -> None:
        if self._planes is None or self._shown is None:
            self.tiles = []
        elif self._slicing.colour:
            self.tiles = [colour_picture(self._planes, self._shown.summary)]
        else:
            self.tiles = [heat_picture(p, self._shown.reach, self._tint) for p in self._planes]
        self.update()

    def _areas(self) -> list[QRectF]:
        """The grid that makes the tiles largest."""
        if not self.tiles:
            return []
        count = len(self.tiles)
        aspect = min(_FLATTEST, max(1 / _FLATTEST, self.tiles[0].width() / self.tiles[0].height()))

        def tile_height(across: int) -> float:
            by_height = self.height() / math.ceil(count / across) - _GAP
            return min(by_height, (self.width() / across - _GAP) / aspect)

        across = max(range(count, 0, -1), key=tile_height)
        height = max(1.0, tile_height(across))
        width = height * aspect
        left = (self.width() - across * (width + _GAP) + _GAP) / 2
        top = (self.height() - math.ceil(count / across) * (height + _GAP) + _GAP) / 2
        cells = (divmod(number, across) for number in range(count))
        return [
            QRectF(left + x * (width + _GAP), top + y * (height + _GAP), width, height)
            for y, x in cells
        ]
