"""Hands work from other threads to the one that owns the player."""

import queue
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

_Result = TypeVar("_Result")


class Inbox:
    def __init__(self) -> None:
        # Called from any thread when there is work; a window asks its event loop to pump.
        self.wake: Callable[[], None] = lambda: None
        self._tasks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def post(self, task: Callable[[], None]) -> None:
        self._tasks.put(task)
        self.wake()

    def post_when_done(self, job: Future[_Result], task: Callable[[Future[_Result]], None]) -> None:
        """`task` must not hold the job itself, or a cycle would keep the result alive."""
        job.add_done_callback(lambda done: self.post(lambda: task(done)))

    def drain(self, patience: float = 0, longest: float = 0.02) -> None:
        """Waits up to `patience` seconds for work, then does about `longest` seconds of it."""
        try:
            task = self._tasks.get(timeout=patience)
            deadline = time.monotonic() + longest
            task()
            while time.monotonic() < deadline:
                self._tasks.get_nowait()()
        except queue.Empty:
            return
        finally:
            if not self._tasks.empty():
                self.wake()
