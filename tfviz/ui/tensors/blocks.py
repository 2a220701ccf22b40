"""Fetches a plane of a tensor in blocks, and keeps the latest few."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QObject

from tfviz.ui.background import Latest
from tfviz.ui.tensors.shown import Shown
from tfviz.ui.tensors.slicing import Slicing

_SIDE = 64
_KEPT = 64


class Blocks:
    def __init__(
        self, owner: QObject, arrived: Callable[[], object], failed: Callable[[str], object]
    ) -> None:
        self._latest = Latest(owner)
        self._arrived, self._failed = arrived, failed
        self.start(None, Slicing.usual_for(()))

    def start(self, shown: Shown | None, slicing: Slicing) -> None:
        self._latest.forget()
        self._shown, self._slicing = shown, slicing
        self._blocks: dict[tuple[int, int], np.ndarray | None] = {}

    def entry(self, row: int, column: int) -> Any | None:
        """None if it is not here yet. It is then sent for, and `arrived` will be called."""
        width = _SIDE * _SIDE // min(_SIDE, self._slicing.height)
        top, left = row - row % _SIDE, column - column % width
        if (top, left) not in self._blocks and self._shown:
            if len(self._blocks) >= _KEPT:
                del self._blocks[next(iter(self._blocks))]
            self._blocks[top, left] = None

            def keep(part: np.ndarray) -> None:
                if (top, left) in self._blocks:
                    self._blocks[top, left] = self._slicing.arranged(part)[0]
                self._arrived()

            self._shown.fetch(
                self._slicing.part((top, top + _SIDE, 1), (left, left + width, 1)),
                self._latest(keep),
                self._latest(lambda error: self._failed(str(error))),
            )
        block = self._blocks.get((top, left))
        return None if block is None else block[row - top, column - left]
