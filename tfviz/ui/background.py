"""Lets a widget wait for slow work without freezing, and without showing a late answer."""

import threading
import traceback
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject

from tfviz.errors import TfvizError
from tfviz.player.player import Player

Result = TypeVar("Result")


class Latest:
    """Callbacks that do nothing once `forget` is called, or their widget is deleted."""

    def __init__(self, owner: QObject) -> None:
        self._generation = 0
        owner.destroyed.connect(lambda: self.forget())

    def forget(self) -> None:
        self._generation += 1

    def __call__(self, callback: Callable[[Result], object]) -> Callable[[Result], None]:
        generation = self._generation

        def call(result: Result) -> None:
            if generation == self._generation:
                callback(result)

        return call


def in_background(
    player: Player,
    work: Callable[[], Result],
    then: Callable[[Result], object],
    failed: Callable[[TfvizError], object],
    *,
    must_finish: bool = False,
) -> None:
    """`work` gets a thread of its own; `then` or `failed` runs on the player's."""

    def post(callback: Callable[[], object]) -> None:
        def task() -> None:
            callback()

        player.inbox.post(task)

    def run() -> None:
        try:
            post(partial(then, work()))
        except TfvizError as error:
            post(partial(failed, error))
        except Exception as error:
            message = f"tfviz met an unexpected error: {error}"
            post(partial(failed, TfvizError(message)))
            post(partial(player.report, message, traceback.format_exc()))

    threading.Thread(target=run, name="tfviz background", daemon=not must_finish).start()
