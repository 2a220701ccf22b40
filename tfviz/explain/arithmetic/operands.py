"""One entry of a step's result, with the means to fetch just the input entries behind it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfviz.explain.arithmetic.working import Used
from tfviz.explain.naming import index_text
from tfviz.explain.values import Ask, entries
from tfviz.graph.nodes import Node
from tfviz.recording.keys import TensorKey
from tfviz.recording.queries import Span
from tfviz.recording.text import number_text

MOST_FETCHED = 1 << 16  # Entries of one input.
MOST_SHOWN = 6  # Terms of one sum.

Block = Sequence[int | Span]


@dataclass
class Operands:
    node: Node
    index: tuple[int, ...]
    shape: tuple[int, ...]  # The result's.
    keys: Sequence[TensorKey]
    shapes: Sequence[tuple[int, ...]]
    names: Sequence[str]
    ask: Ask
    used: list[Used] = field(default_factory=list)

    def setting(self, position: int) -> list[int]:
        """A small input that steers the op, such as its axes."""
        return [int(item) for item in entries(self.ask, self.keys[position]).flat]

    def entry(self, position: int, index: Sequence[int]) -> Any:
        return self.take(position, index)[0]

    def take(self, position: int, block: Block) -> np.ndarray:
        """Notes the block as used, and gives its entries; of a huge one, only the first few."""
        spans = [(at, at + 1, 1) if isinstance(at, int) else at for at in block]
        self.used.append(Used(position, self.keys[position], tuple(spans)))
        room = MOST_FETCHED if size_of(block) <= MOST_FETCHED else MOST_SHOWN
        for axis, (start, stop, stride) in reversed(list(enumerate(spans))):
            count = min(len(range(start, stop, stride)), room)
            spans[axis] = (start, min(stop, start + count * stride), stride)
            room = max(1, room // max(count, 1))
        taken = entries(self.ask, self.keys[position], spans).ravel()
        return taken.astype(np.float64) if taken.dtype.kind in "fV" else taken

    def label(self, position: int, block: Block) -> str:
        """`x[1, :]`."""
        name = self.names[position].removeprefix("the constant ")
        parts = [
            at if isinstance(at, int) else _span_text(at, size)
            for at, size in zip(block, self.shapes[position], strict=True)
        ]
        return name + index_text(parts)


@dataclass(frozen=True)
class Derivation:
    text: str  # Without its result.
    terms: str
    value: Any  # None if not all terms were fetched.
    remark: str = ""


def size_of(block: Block) -> int:
    return math.prod(1 if isinstance(at, int) else len(range(*at)) for at in block)


def whole(size: int) -> Span:
    return 0, size, 1


def broadcast_index(index: Sequence[int], shape: Sequence[int]) -> list[int]:
    own = index[len(index) - len(shape) :]
    return [0 if size == 1 else at for at, size in zip(own, shape, strict=True)]


def term(value: Any) -> str:
    """A number that can stand beside an operator."""
    text = number_text(value)
    return f"({text})" if text.startswith("-") or isinstance(value, np.complexfloating) else text


def joined(separator: str, terms: Iterable[str], count: int) -> str:
    shown = [text for text, _ in zip(terms, range(MOST_SHOWN), strict=False)]
    return separator.join(shown if count <= MOST_SHOWN else [*shown[: MOST_SHOWN - 2], "…"])


def sum_of_products(left: np.ndarray, right: np.ndarray, count: int) -> tuple[str, Any]:
    products = (f"{term(a)} × {term(b)}" for a, b in zip(left, right, strict=False))
    complete = len(left) == len(right) == count
    return joined(" + ", products, count) or "0", (left * right).sum() if complete else None


def _span_text(span: Span, size: int) -> str:
    start, stop, stride = span
    if span == whole(size):
        return ":"
    return f"{start}:{stop}" + (f":{stride}" if stride > 1 else "")
