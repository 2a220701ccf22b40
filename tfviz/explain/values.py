"""The little that an explanation needs of whoever holds a run's tensors."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from tfviz.recording.keys import TensorKey
from tfviz.recording.queries import Answer, Entries, Query, Span, Summaries
from tfviz.recording.summary import Summary

# Blocks until it has the answer. Raises TfvizError if the tensor cannot be had.
Ask = Callable[[Query], Answer]


def summaries(ask: Ask, keys: Iterable[TensorKey]) -> tuple[Summary, ...]:
    return ask(Summaries(tuple(keys))).summaries


def entries(ask: Ask, key: TensorKey, index: Sequence[int | Span] = ()) -> np.ndarray:
    array = ask(Entries(key, tuple(index))).array
    assert array is not None
    return array
