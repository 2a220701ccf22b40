"""Finds the item that an arrow key leads to."""

import numpy as np

from tfviz.layout.result import Layout
from tfviz.layout.sizes import HEADER


def neighbour(layout: Layout, item_id: str, dx: int, dy: int) -> str:
    """The nearest item in a direction, or the same one. An open scope is met at its header."""
    boxes = layout.boxes
    xs = np.where(layout.is_open, boxes[:, 0] + HEADER * 3, (boxes[:, 0] + boxes[:, 2]) / 2)
    ys = boxes[:, 1]
    here = layout.index[item_id]
    across, down = xs - xs[here], ys - ys[here]
    ahead = across * dx + down * dy
    sideways = np.abs(across * dy + down * dx)
    cost = np.where(ahead > HEADER / 2, ahead + sideways * (4 if dx else 0.5), np.inf)
    return layout.items[int(cost.argmin())].id if np.isfinite(cost.min()) else item_id
