"""Says in one sentence what a step did."""

from collections.abc import Callable

from tfviz.explain.naming import node_name
from tfviz.recording.keys import TensorKey
from tfviz.recording.recording import Recording
from tfviz.recording.summary import Summary

Peek = Callable[[TensorKey | None], Summary | None]


def step_sentence(recording: Recording, position: int, peek: Peek) -> str:
    if not position:
        return "Nothing has run yet."
    return f"{node_name(recording.graph, recording.steps[position - 1].node)} ran."
