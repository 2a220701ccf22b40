"""The player's end of the line to whatever holds a model's tensors."""

import codecs
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import psutil

from tfviz import messages
from tfviz.channel import Channel

# On a CPU, channels-first convolution needs oneDNN, which TensorFlow turns on only for some.
TENSORFLOW_DEFAULTS = {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": "1"}


class Link(Protocol):
    on_event: Callable[[messages.Event], None]  # Called from any thread.
    ready: bool  # It can take a model without first starting TensorFlow.

    def send(self, command: messages.Command) -> None: ...

    def close(self, cause: str = "") -> None:
        """Ends it at once. `Ended` follows, with this cause."""


class WorkerLink:
    """A worker process. One thread writes and one reads, so that no caller ever blocks."""

    def __init__(self) -> None:
        self.on_event: Callable[[messages.Event], None] = lambda event: None
        self.ready = False
        self.version = ""
        self._cause: str | None = None
        self._commands: queue.SimpleQueue[messages.Command | None] = queue.SimpleQueue()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "tfviz.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**TENSORFLOW_DEFAULTS, **os.environ, "PYTHONIOENCODING": "utf-8"},
            start_new_session=True,  # Ctrl+C in the terminal is the player's to handle.
        )
        assert self._process.stdin and self._process.stdout
        self._channel = Channel(self._process.stdout, self._process.stdin, messages.Event)
        self._last_words = ""
        self._caught_up = threading.Semaphore(0)
        self._threads = [
            threading.Thread(target=loop, name=f"tfviz worker {name}", daemon=True)
            for name, loop in (("out", self._write), ("errors", self._listen), ("in", self._read))
        ]
        for thread in self._threads:
            thread.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, command: messages.Command) -> None:
        self._commands.put(command)

    def close(self, cause: str = "") -> None:
        self._cause = cause
        self._kill_family()

    def wait(self) -> None:
        """A killed worker takes a while to give back its memory."""
        self._process.wait()

    def _kill_family(self) -> None:
        """A script may have started processes of its own."""
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
            return
        with suppress(psutil.Error):
            for child in psutil.Process(self.pid).children(recursive=True):
                child.kill()
        self._process.kill()

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin:
            for command in iter(self._commands.get, None):
                self._channel.send(command)

    def _listen(self) -> None:
        """Both of the script's streams come this way, as does what native code writes."""
        assert self._process.stderr
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with self._process.stderr as errors:
            while chunk := os.read(errors.fileno(), 1 << 16):
                pieces = decoder.decode(chunk).split(messages.PRINTED_SO_FAR)
                if text := "".join(pieces):
                    self._last_words = (self._last_words + text)[-1000:]
                    self.on_event(messages.Printed(text))
                for _ in pieces[1:]:
                    self._caught_up.release()
                if len(pieces) == 1:
                    time.sleep(0.01)  # A script that prints without end must not flood the player.

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout:
            for event in self._channel:
                if isinstance(event, messages.Ready):
                    self.ready, self.version = True, event.version
                elif messages.ends_work(event):
                    self._caught_up.acquire(timeout=1)
                self.on_event(event)
        self._commands.put(None)
        code = self._process.wait()
        if self._cause is None:
            self._kill_family()
            self._threads[1].join(1)
        self.on_event(messages.Ended(self._describe(code) if self._cause is None else self._cause))

    def _describe(self, code: int) -> str:
        if code >= 0:
            cause = f"its process exited with code {code}"
        elif signal.Signals(-code).name == "SIGKILL":
            cause = "its process was killed, which most often means that memory ran out"
        else:
            cause = f"its process crashed ({signal.strsignal(-code)})"
        last = "" if self.ready else self._last_words.strip().rpartition("\n")[2]
        return f"{cause}: {last}" if last and code > 0 else cause


class Workers:
    """Starts a worker for each model, and can keep the next one warming."""

    def __init__(self) -> None:
        self.spare: WorkerLink | None = None
        self._started: list[WorkerLink] = []

    def warm(self) -> None:
        if self.spare is None or not self.spare.alive:
            self.spare = self._start()
            self.spare.send(messages.Warm())

    def take(self, *, drawn_without_tensorflow: bool) -> WorkerLink:
        spare, self.spare = self.spare, None
        # A spare that is still importing TensorFlow would keep the first picture waiting.
        if spare and spare.alive and (spare.ready or not drawn_without_tensorflow):
            return spare
        if spare:
            spare.close()
        return self._start()

    def close(self) -> None:
        """Ends every worker, and returns once all are gone."""
        for link in self._started:
            if link.alive:
                link.close()
                link.wait()
        self.spare, self._started = None, []

    def _start(self) -> WorkerLink:
        self._started = [*(link for link in self._started if link.alive), WorkerLink()]
        return self._started[-1]
