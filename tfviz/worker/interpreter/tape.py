"""Holds the steps of a run with their tensors, within a budget of memory."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from msgspec.structs import replace

from tfviz import limits
from tfviz.recording.steps import Decision, Step
from tfviz.recording.summary import Absence, Summary, summarize
from tfviz.worker.interpreter.eager import Tensor, is_opaque, to_array

STEP_BYTES = 1024  # What a step costs beyond its entries, here and in the window together.
SUMMARY_BYTES = 6 * 1024
SHRINKABLE_BYTES = 16 * 1024  # A smaller tensor is hardly larger than its summary.

DROPPED = Summary(dtype="variant", absence=Absence.OPAQUE, reason="It has no entries to show.")

Source = tuple[int, int]  # A step and one of its slots.


class Tape:
    """Past the budget, the oldest large tensors shrink to summaries."""

    def __init__(self, budget: int, *, summarizes: bool = True) -> None:
        self.budget = budget
        self.steps: list[Step] = []
        self.decisions: list[Decision] = []
        # By step: a tensor, a VariableRef, a Summary or None for each output, then the value of
        # each variable that it wrote.
        self.values: list[list[Any]] = []
        # For the steps that only pass a tensor on from where the graph alone does not say.
        self.routes: dict[int, Sequence[Source | None]] = {}
        self.bytes = 0
        self.complete = True
        self._summarizes = summarizes
        self._shrinkable: deque[tuple[int, int, int]] = deque()

    @property
    def full(self) -> bool:
        return self.bytes > self.budget or len(self.steps) >= limits.STEPS

    def charge(self, slot: int, tensor: Tensor, shape: Sequence[int], *, shared: bool) -> None:
        """Counts a tensor of the latest step. One that shares memory is only let go of in turn."""
        if tensor.dtype is tf.string:
            size = sum(32 + len(entry) for entry in to_array(tensor).flat)
        else:
            size = math.prod(shape) * tensor.dtype.size
        cost = 0 if shared else size
        self.bytes += cost
        if size >= SHRINKABLE_BYTES:
            self._shrinkable.append((len(self.steps) - 1, slot, cost))

    def shrink(self) -> None:
        while self.bytes > self.budget and self._shrinkable:
            step, slot, cost = self._shrinkable[0]
            if step == len(self.steps) - 1 and not self._summarizes:
                return  # Whoever replays the run is about to look at it.
            self._shrinkable.popleft()
            tensor = self.values[step][slot]
            self.values[step][slot] = DROPPED
            if self._summarizes and not is_opaque(tensor):
                self.values[step][slot] = replace(summarize(to_array(tensor)), held=False)
                cost -= SUMMARY_BYTES
            self.bytes -= cost
            self.complete = False
