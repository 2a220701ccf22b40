"""Follows a NaN or an Inf back from where it shows to where it was made."""

import math
import re
from collections.abc import Iterator
from itertools import product

import numpy as np

from tfviz.errors import TfvizError
from tfviz.explain.evidence import Evidence
from tfviz.explain.flow import SHAPE_READERS
from tfviz.explain.values import entries
from tfviz.graph import ops
from tfviz.graph.nodes import TensorRef
from tfviz.recording.keys import StepTensor, VariableAt
from tfviz.recording.queries import FirstNotFinite, Span
from tfviz.recording.steps import RunStatus
from tfviz.recording.summary import Summary

CHUNK = 1 << 20  # Entries fetched at a time.
# A NaN that goes into one of these comes out looking like an answer.
_SWALLOWERS = frozenset({"ArgMax", "ArgMin", "TopKV2", "InTopK", "InTopKV2"})
# What comes out of these was put in elsewhere, along no edge that can be looked at.
_CONTAINERS = re.compile(r"TensorList|TensorArray|Stack(Pop|Push)|OptionalGetValue")
_FLOATS = ("float", "bfloat", "complex")

Key = StepTensor | VariableAt


class Taint:
    """It asks about each node at most once, however many rounds of a loop that node ran in."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._first: dict[TensorRef, Key | None] = {}

    def symptoms(self) -> Iterator[TensorRef]:
        """Where it matters. One that tf.where or a mask has put aside does not."""
        evidence, nodes = self._evidence, self._evidence.graph.nodes
        shown = [output.tensor for output in evidence.outputs]
        if evidence.failure and evidence.failure.node in nodes:
            shown += nodes[evidence.failure.node].inputs
        elif evidence.status is RunStatus.UNFINISHED:
            shown += evidence.flow.outputs(evidence.recording.steps[evidence.end - 1].node)
        variables = evidence.flow.of_op(ops.VARIABLES)
        shown += (TensorRef(name) for name in variables if evidence.recording.writes_of(name))
        yield from filter(self.first, shown)
        for name in evidence.flow.of_op(_SWALLOWERS):
            yield from filter(self._has_nan, nodes[name].inputs[:1])

    def trail_from(self, tensor: TensorRef) -> list[TensorRef]:
        """Back to its maker. Empty for an Inf that was put there on purpose, as in a mask."""
        trail = [tensor]
        while earlier := [at for at in self._tainted_sources(trail[-1]) if at not in trail]:
            trail.append(min(earlier, key=lambda at: (not self._has_nan(at), self._moment(at))))
        root = trail[-1]
        given = not self._evidence.flow.sources(root) or root in self._evidence.fed
        if given and not self._has_nan(root):
            while trail and not self._has_nan(trail[-1]):
                trail.pop()
        return trail

    def first(self, tensor: TensorRef) -> Key | None:
        """The tensor's first value that is not finite."""
        if tensor not in self._first:
            self._first[tensor] = self._look(tensor)
        return self._first[tensor]

    def entry(self, key: Key, summary: Summary) -> tuple[int, ...] | None:
        """The index of its first NaN or, with none, of its first Inf."""
        shape = summary.shape
        split = next(
            axis for axis in range(len(shape) + 1) if math.prod(shape[axis + 1 :]) <= CHUNK
        )
        rows = CHUNK // math.prod(shape[split + 1 :])
        starts = range(0, shape[split], rows) if shape else range(1)
        for *outer, start in product(*map(range, shape[:split]), starts):
            index: list[int | Span] = [*outer, (start, start + rows, 1)] if shape else []
            try:
                part = entries(self._evidence.ask, key, index)
            except TfvizError:
                return None
            bad = np.isnan(part) if summary.nans else ~np.isfinite(part)
            if bad.any():
                inner = [int(at) for at in np.unravel_index(bad.argmax(), bad.shape)]
                return (*outer, start + inner[0], *inner[1:]) if shape else ()
        return None

    def _look(self, tensor: TensorRef) -> Key | None:
        evidence, recording = self._evidence, self._evidence.recording
        node = evidence.graph.nodes[tensor.node]
        steps = [step for step in recording.steps_of(node.name) if step < evidence.end]
        keys: list[Key]
        if node.op in ops.VARIABLES and tensor not in evidence.fed:
            moments = (0, *(step + 1 for step in recording.writes_of(node.name)))
            keys = [VariableAt(node.name, moment) for moment in moments if moment <= evidence.end]
        elif not node.outputs:
            keys = [
                VariableAt(name, step + 1)
                for step in steps
                for name in recording.steps[step].writes
            ]
        elif (evidence.graph.spec(tensor).dtype or "float").startswith(
            _FLOATS
        ) and tensor.slot >= 0:
            live = (
                step
                for step in steps
                if recording.steps[step].shapes[tensor.slot :][:1] not in ((), (None,))
            )
            keys = [StepTensor(step, tensor.slot) for step in live]
        else:
            return None
        return self._first_of(keys)

    def _first_of(self, keys: list[Key]) -> Key | None:
        try:
            found = self._evidence.ask(FirstNotFinite(tuple(keys))).found if keys else None
        except TfvizError:
            return None
        return None if found is None else keys[found]

    def _moment(self, tensor: TensorRef) -> int:
        key = self.first(tensor)
        assert key is not None
        return key.step if isinstance(key, StepTensor) else key.position - 1

    def _has_nan(self, tensor: TensorRef) -> bool:
        summary = self._evidence.summary(self.first(tensor))
        return summary is not None and summary.nans > 0

    def _tainted_sources(self, tensor: TensorRef) -> list[TensorRef]:
        evidence, flow, moment = self._evidence, self._evidence.flow, self._moment(tensor)
        op = flow.op(tensor)
        if tensor in evidence.fed or op in SHAPE_READERS:
            return []
        if op in ops.VARIABLES:
            return [TensorRef(evidence.recording.steps[moment].node)] if moment >= 0 else []
        if _CONTAINERS.match(op):
            writers = (
                name
                for name in evidence.recording.needed
                if _CONTAINERS.match(evidence.graph.nodes[name].op)
                or evidence.graph.nodes[name].op == "OptionalFromValue"
            )
            sources = [at for name in sorted(writers) for at in evidence.graph.nodes[name].inputs]
        else:
            sources = flow.sources(tensor)
        sources = [
            TensorRef(evidence.graph.variable_behind(at) or at.node, at.slot)
            if evidence.graph.spec(at).dtype == "resource"
            else at
            for at in sources
        ]
        return [at for at in sources if self.first(at) and self._moment(at) < moment]
