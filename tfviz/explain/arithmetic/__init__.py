"""Works out one entry of an op's result from the entries of its inputs."""

from collections.abc import Sequence

from tfviz.explain.arithmetic.working import Working
from tfviz.explain.values import Ask
from tfviz.recording.keys import TensorKey
from tfviz.recording.recording import Recording


def work_out(
    recording: Recording, key: TensorKey, index: Sequence[int], ask: Ask
) -> Working | None:
    return None
