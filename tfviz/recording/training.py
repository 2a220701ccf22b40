"""What many runs in a row leave behind."""

import numpy as np
from msgspec import Struct

from tfviz.recording.queries import Histogram

CURVE_ENTRIES = 16  # A pinned tensor with more is followed as a histogram.


class CurvePoint(Struct, frozen=True, array_like=True, eq=False):
    """A pinned tensor in one run; a pinned variable after it."""

    run: int  # Counted from 1 since the variables were last reset.
    values: tuple[float, ...]  # Its entries, flattened; of a large one, only their mean.
    histogram: Histogram | None = None


class VariableHealth(Struct, frozen=True):
    """How one variable moved in the latest run."""

    name: str
    size: int
    norm: float
    change: float  # The norm of its change.
    gradient_norm: float | None = None  # None if the run computes no gradient for it.


class Batches(Struct, frozen=True, eq=False):
    """A table that feeds its next `size` rows to each run, starting over at its end."""

    rows: np.ndarray
    size: int

    def for_run(self, run: int) -> np.ndarray:
        first = run * self.size
        return self.rows.take(range(first, first + self.size), axis=0, mode="wrap")


class GradientCheck(Struct, frozen=True):
    """A gradient beside central differences, at the entry where they differ most."""

    agrees: bool
    checked: int  # How many entries were tried.
    size: int
    index: tuple[int, ...]
    claimed: float
    measured: float
    error: float
    tolerance: float
