"""Time and memory at ten times the ops, rounds and training steps."""

import psutil

from benchmarks import driving, models
from benchmarks.rows import megabytes, ratio_row, seconds
from tfviz.graph.entries import ModelRequest

ABOUT_TENFOLD = 12


def _ops(driver, count):
    path = models.blocks(count)
    opening = seconds(lambda: driver.open(ModelRequest(str(path))))
    driver.player.feeds.type("x", "1 2 3")
    return opening + driver.record()


def _rounds(driver, count):
    driver.player.feeds.type("rounds", str(count))
    return driver.record()


def _training(driver, count):
    driver.player.training.toggle_pin(driver.player.outputs[0].tensor)
    return driver.train(count)


def _cost(work, model, count):
    """Seconds, and the growth of the worker, from a worker that has already started."""
    with driving.bare() as driver:
        workers = driver.player.shelf.workers
        workers.warm()
        driver.until(lambda: workers.spare.ready)
        idle = psutil.Process(workers.spare.pid).memory_info().rss
        if model:
            driver.open(model)
            idle = driver.worker_bytes()
        return work(driver, count), driver.worker_bytes() - idle


def measure():
    for name, work, model, count in (
        ("ops, opened and recorded", _ops, None, 5000),
        ("rounds of a loop", _rounds, models.script("loop.py", 1), 5000),
        ("training steps", _training, models.script("line.py"), 2000),
    ):
        small, large = _cost(work, model, count), _cost(work, model, 10 * count)
        title = f"{10 * count:,} against {count:,} {name}"
        yield ratio_row(f"{title}: time", large[0], small[0], ABOUT_TENFOLD)
        yield ratio_row(f"{title}: memory", large[1], small[1], ABOUT_TENFOLD, megabytes)
