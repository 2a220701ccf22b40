"""What a run leaves behind, apart from its tensors."""

from enum import StrEnum

from msgspec import Struct


class Step(Struct, array_like=True, gc=False):
    """One execution of one op."""

    node: str
    # Of each output; None for the output of a Switch that was not taken.
    shapes: tuple[tuple[int, ...] | None, ...] = ()
    iteration: tuple[int, ...] = ()  # Of each loop around it, outermost first.
    writes: tuple[str, ...] = ()  # The variables that it changed.
    fed: bool = False
    overridden: bool = False  # The user changed its value.
    changed: bool = False  # Its value differs from that before the user's changes.


class Decision(Struct, frozen=True, array_like=True):
    """A choice learned which of its branches runs."""

    position: int  # How many steps had run.
    choice: str
    branch: int  # The `index` of the region taken.


class FailureKind(StrEnum):
    UNFED = "unfed"
    UNINITIALIZED = "uninitialized"
    KERNEL = "kernel"  # TensorFlow's kernel refused its inputs.
    UNAVAILABLE = "unavailable"  # The op is unknown, failed to build, or awaits trust.
    DEAD = "dead"  # A fetched tensor lies in a branch that was not taken.


class Failure(Struct, frozen=True):
    kind: FailureKind
    node: str
    message: str
    iteration: tuple[int, ...] = ()
    variable: str = ""  # The one that had no value.


class RunStatus(StrEnum):
    UNFINISHED = "unfinished"
    FINISHED = "finished"
    FAILED = "failed"
