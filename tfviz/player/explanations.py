"""Explains the step, the entry or the node that the user is looking at."""

import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from tfviz.explain.arithmetic import work_out
from tfviz.explain.arithmetic.working import Working
from tfviz.explain.sentences import step_sentence
from tfviz.explain.why import Reason, why
from tfviz.player.findings import Played, evidence_of
from tfviz.player.gradients import Gradients
from tfviz.recording.keys import TensorKey

_Result = TypeVar("_Result")


class Explanations:
    """A callback is called on the player's thread, unless a newer question or run has come."""

    def __init__(self, player: Played, gradients: Gradients) -> None:
        self._player = player
        self._gradients = gradients
        self._thread = ThreadPoolExecutor(1, "tfviz explanations")
        self._jobs: dict[str, Future[Any]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def sentence(self, position: int | None = None) -> str:
        """What the step at the cursor did. It gains its numbers when VALUES is announced."""
        transport = self._player.transport
        at = transport.cursor if position is None else position
        return step_sentence(transport.recording, at, transport.tensors.peek)

    def work_out(
        self, key: TensorKey, index: Sequence[int], then: Callable[[Working | None], None]
    ) -> None:
        """The arithmetic of one entry of a result; None for an op or a key that has none."""
        recording, ask = self._player.transport.recording, self._player.transport.tensors.answer
        self._answer("entry", lambda: work_out(recording, key, index, ask), then)

    def why(self, node: str, then: Callable[[list[Reason]], None]) -> None:
        evidence, cursor = evidence_of(self._player), self._player.transport.cursor
        target = self._gradients.target
        self._answer("why", lambda: why(evidence, node, cursor, target), then)

    def close(self) -> None:
        self._jobs.clear()
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _answer(
        self, topic: str, work: Callable[[], _Result], then: Callable[[_Result], None]
    ) -> None:
        if topic in self._jobs:
            self._jobs[topic].cancel()
        tensors, job = self._player.transport.tensors, self._thread.submit(work)
        self._jobs[topic] = job

        def deliver(job: Future[_Result]) -> None:
            if self._jobs.get(topic) is not job:
                return
            del self._jobs[topic]
            if error := job.exception():
                details = "".join(traceback.format_exception(error))
                self._player.report("Something went wrong inside tfviz as it explained.", details)
            elif tensors is self._player.transport.tensors:
                then(job.result())

        self._player.inbox.post_when_done(job, deliver)
