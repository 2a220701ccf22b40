"""Ends a script from outside: at Stop, at the time limit, or when another thread asks."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from tfviz.worker.loaders.script.watch import ScriptStopped, Watch

_TICK_SECONDS = 0.05
_INSIST_SECONDS = 1.0  # A bare `except:` swallows the first request.


class Stopper:
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._running = False
        self._ended = threading.Event()

    @contextmanager
    def listening(self) -> Iterator[None]:
        """In this block an interrupt can end the script, but not the reporting around it."""
        before = signal.signal(signal.SIGINT, self._interrupted)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, before)

    @contextmanager
    def running(self) -> Iterator[None]:
        clock = threading.Thread(target=self._keep_time, name="tfviz time limit", daemon=True)
        clock.start()
        try:
            self._running = True
            yield
        finally:
            self._running = False
            self._ended.set()
            clock.join()

    def _interrupted(self, number: int, frame: FrameType | None) -> None:
        if not self._watch.stopped:
            self._watch.stopped = "The script was stopped before its end."
        if self._running:
            raise ScriptStopped

    def _keep_time(self) -> None:
        limit, start = self._watch.request.time_limit, time.monotonic()
        while not self._ended.wait(_TICK_SECONDS) and not self._watch.stopped:
            if limit is not None and time.monotonic() - start >= limit:
                self._watch.stopped = f"The script was stopped at the time limit of {limit:g} s."
                _interrupt_main()
        while not self._ended.wait(_INSIST_SECONDS):
            _interrupt_main()


def _interrupt_main() -> None:
    # Unlike `_thread.interrupt_main`, a real signal also wakes a script that sleeps or waits.
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    else:
        signal.raise_signal(signal.SIGINT)
