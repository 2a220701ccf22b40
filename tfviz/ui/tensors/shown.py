"""A tensor on show, whose entries are fetched a part at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tfviz.errors import TfvizError
from tfviz.player.tensors import Tensors
from tfviz.recording.keys import TensorKey
from tfviz.recording.queries import Entries, Span
from tfviz.recording.summary import Summary

Index = tuple[int, ...]
Block = tuple[Span, ...]
Part = tuple[int | Span, ...]


@dataclass(frozen=True)
class Shown:
    tensors: Tensors
    key: TensorKey
    summary: Summary

    @property
    def is_real(self) -> bool:
        return self.summary.dtype != "string" and not self.summary.dtype.startswith("complex")

    @property
    def reach(self) -> float:
        """The size of the largest finite entry, which gets the fullest tint."""
        return max(abs(self.summary.minimum or 0), abs(self.summary.maximum or 0))

    def fetch(
        self, part: Part, then: Callable[[np.ndarray], None], failed: Callable[[TfvizError], None]
    ) -> None:
        """Calls back at once if the tensor is small enough to have come with its summary."""
        if self.summary.values is not None:
            index = tuple(axis if isinstance(axis, int) else slice(*axis) for axis in part)
            then(self.summary.values[(*index, ...)])
        else:
            fetch_part(self.tensors, self.key, part, then, failed)


def fetch_part(
    tensors: Tensors,
    key: TensorKey,
    part: Part,
    then: Callable[[np.ndarray], None],
    failed: Callable[[TfvizError], None],
) -> None:
    tensors.ask(Entries(key, part), lambda answer: then(np.asarray(answer.array)), failed)


def holds(block: Block, index: Index) -> bool:
    return all(at in range(*span) for at, span in zip(index, block, strict=True))


def brief_text(summary: Summary, width: int) -> str:
    """The entries or, as they fit, shape and range, or shape alone."""
    text = summary.text(width)
    if len(text) <= width or summary.absence or not summary.shape:
        return text
    # No brackets, or a shape could be taken for the entries.
    return "×".join(map(str, summary.shape)) + (" entries" if len(summary.shape) == 1 else "")
