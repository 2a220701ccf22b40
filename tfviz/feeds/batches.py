"""Deals a table's rows out to an input, one batch a run."""

from dataclasses import dataclass

import numpy as np

from tfviz.feeds.dtypes import Array


@dataclass(frozen=True, eq=False)
class Batches:
    """Rows go in order and wrap around, so inputs fed from tables of one length stay paired."""

    rows: Array
    size: int

    def at(self, run: int) -> Array:
        start = run * self.size
        return self.rows.take(np.arange(start, start + self.size) % len(self.rows), axis=0)
