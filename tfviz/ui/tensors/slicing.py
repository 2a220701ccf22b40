"""Which plane of a tensor of any rank is on show."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tfviz.recording.queries import Span
from tfviz.ui.tensors.shown import Index, Part

_KERNEL_SIDE = 11  # No common convolution is wider.
_LARGEST_FOLD = 256
# 784 entries are a flattened picture; 400 or 1024 are far more often a layer's width.
_PICTURE_SIDES = (28, 48, 96)


@dataclass(frozen=True)
class Slicing:
    """Each of `rows`, `columns` and `channels` is an axis, or None if the tensor has too few."""

    shape: Index
    rows: int | None
    columns: int | None
    channels: int | None
    position: Index  # Along the axes that are neither rows nor columns.
    colour: bool = False  # An image takes three channels for red, green and blue.
    fold: bool = False  # An image folds each row into a square.

    @classmethod
    def usual_for(cls, shape: Index) -> "Slicing":
        rank = len(shape)
        axes: tuple[int | None, int | None, int | None]
        if rank < 3:
            axes = (0 if rank == 2 else None, rank - 1 if rank else None, None)
        elif rank == 3:
            axes = (0, 1, 2) if shape[2] in (1, 3) and min(shape[:2]) > 4 else (1, 2, 0)
        elif rank == 4 and shape[1] != shape[2] and 1 < shape[0] == shape[1] <= _KERNEL_SIDE:
            axes = (0, 1, 3)
        elif shape[-3] != shape[-2] == shape[-1] > 1:  # Channels first.
            axes = (rank - 2, rank - 1, rank - 3)
        else:
            axes = (rank - 3, rank - 2, rank - 1)
        rows, columns, channels = axes
        slicing = cls(shape, rows, columns, channels, (0,) * rank)
        fold = rank < 3 and slicing.side in _PICTURE_SIDES
        colour = slicing.depth == 3 and min(slicing.height, slicing.width) > _KERNEL_SIDE
        return replace(slicing, fold=fold, colour=colour)

    @property
    def height(self) -> int:
        return 1 if self.rows is None else self.shape[self.rows]

    @property
    def width(self) -> int:
        return 1 if self.columns is None else self.shape[self.columns]

    @property
    def depth(self) -> int:
        return 1 if self.channels is None else self.shape[self.channels]

    @property
    def side(self) -> int:
        """Of the square that a row would fold into; 0 if it makes none."""
        side = math.isqrt(self.width)
        return side if 1 < side <= _LARGEST_FOLD and side * side == self.width else 0

    def with_role(self, role: str, axis: int) -> "Slicing":
        """Gives an axis a role. The axis that had the role takes over this one's."""
        roles = {"rows": self.rows, "columns": self.columns, "channels": self.channels}
        swapped = {name: roles[role] if held == axis else held for name, held in roles.items()}
        swapped[role] = axis
        rows, columns, channels = swapped.values()
        return Slicing(self.shape, rows, columns, channels, self.position)

    def at(self, axis: int, position: int) -> "Slicing":
        return replace(self, position=(*self.position[:axis], position, *self.position[axis + 1 :]))

    def index(self, row: int, column: int, channel: int | None = None) -> Index:
        chosen = {self.rows: row, self.columns: column}
        if channel is not None:
            chosen[self.channels] = channel
        return tuple(chosen.get(axis, held) for axis, held in enumerate(self.position))

    def place(self, index: Index) -> tuple[int, int]:
        """The row and column of an entry."""
        row, column = (0 if axis is None else index[axis] for axis in (self.rows, self.columns))
        return row, column

    def part(self, rows: Span, columns: Span, channels: Span | None = None) -> Part:
        """Keeps every axis, so that `arranged` can find each by its number."""
        chosen = {self.rows: rows, self.columns: columns}
        if channels:
            chosen[self.channels] = channels
        return tuple(chosen.get(axis, (at, at + 1, 1)) for axis, at in enumerate(self.position))

    def arranged(self, part: np.ndarray) -> np.ndarray:
        """A fetched part as channels × rows × columns."""
        roles = (self.channels, self.rows, self.columns)
        axes = [axis for axis in roles if axis is not None]
        sizes = [1 if axis is None else part.shape[axis] for axis in roles]
        return np.moveaxis(part, axes, range(len(axes))).reshape(sizes)


def thinned(size: int, most: int) -> Span:
    """Every entry along an axis or, if they are too many, every nth."""
    return 0, size, max(1, math.ceil(size / most))
