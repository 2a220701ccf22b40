"""Work that waits for the player without blocking it: a generator that yields while it waits."""

from collections.abc import Callable, Generator
from typing import TypeVar

from tfviz.player.player import Player
from tfviz.player.transport import Activity

T = TypeVar("T")
Job = Generator[None, None, T]


def until(ready: Callable[[], T | None]) -> Job[T]:
    while not (result := ready()):
        yield
    return result


def at_rest(player: Player) -> Job[None]:
    yield from until(lambda: player.activity is Activity.IDLE)


def finish(player: Player, job: Job[T]) -> T:
    """Pumps the player until the job is done, for a caller that has no event loop."""
    try:
        while True:
            next(job)
            player.pump(0.05)
    except StopIteration as end:
        result: T = end.value
        return result
