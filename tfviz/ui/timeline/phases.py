"""The phase of every step of a run, recorded or still to come."""

import numpy as np

from tfviz.graph.nodes import Phase
from tfviz.recording.recording import Recording
from tfviz.recording.steps import RunStatus

PHASES = tuple(Phase)


class StepPhases:
    """Each step is looked at once, however long the recording grows."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        nodes = recording.graph.nodes
        self._ranks = {name: rank for rank, name in enumerate(recording.planned)}
        self._planned = bytes(PHASES.index(nodes[name].phase) for name in recording.planned)
        self._recorded = bytearray()
        self._reached = 0  # How far along the plan the run has come.

    def catch_up(self) -> None:
        recording = self.recording
        for step in recording.steps[len(self._recorded) :]:
            rank = self._ranks.get(step.node)
            self._recorded.append(0 if rank is None else self._planned[rank])
            if rank is not None and rank >= self._reached:
                self._reached = rank + 1
        if recording.status is RunStatus.FINISHED:
            self._reached = len(self._planned)

    @property
    def total(self) -> int:
        """A guess until the run is over, since a loop repeats and a branch is skipped."""
        return len(self._recorded) + len(self._planned) - self._reached

    def node(self, index: int) -> str:
        ahead = index - len(self._recorded)
        recording = self.recording
        return (
            recording.steps[index].node if ahead < 0 else recording.planned[self._reached + ahead]
        )

    def sample(self, count: int) -> list[int]:
        """Indices into PHASES for `count` evenly spaced steps."""
        codes = np.frombuffer(bytes(self._recorded) + self._planned[self._reached :], np.uint8)
        return [int(code) for code in codes[np.arange(count) * len(codes) // count]]
