"""The arithmetic behind one entry of a result, as plain data."""

from collections.abc import Sequence

from msgspec import Struct

from tfviz.recording.keys import TensorKey
from tfviz.recording.queries import Span


class Used(Struct, frozen=True):
    """A block of an input's entries that went into the result."""

    input: int  # Which of the node's inputs.
    key: TensorKey
    block: tuple[Span, ...]  # One (start, stop, stride) an axis; empty for a scalar.

    def holds(self, index: Sequence[int]) -> bool:
        return all(at in range(*span) for at, span in zip(index, self.block, strict=True))


class Working(Struct, frozen=True):
    text: str  # "0.6 + (-0.3) = 0.3". What follows the last "=" is the kernel's own value.
    terms: str = ""  # The same in names: "mul[1] + b".
    remark: str = ""  # "b is broadcast."
    used: tuple[Used, ...] = ()
    # What the shown arithmetic comes to. None if it has too many terms to fetch.
    value: complex | bytes | None = None
