"""The window's memory over fifty models, each opened, run and closed."""

import gc
import itertools

import psutil

from benchmarks import driving, models
from benchmarks.rows import megabytes, ratio_row

MODELS = 50
SETTLED = 10  # Caches and imports fill during the first few.


def measure():
    paths = itertools.cycle([models.blocks(1000), models.blocks(1500)])
    me, sizes = psutil.Process(), []
    with driving.windowed() as driver:
        player = driver.player
        for path in itertools.islice(paths, MODELS):
            driver.open(path)
            player.feeds.type("x", "1 2 3")
            driver.record()
            driver.drawn()
            player.close_model()
            driver.until(lambda: len(me.children()) <= 1)  # Only the layout process is left.
            gc.collect()
            sizes.append(me.memory_info().rss)
    work = f"The window's memory after {MODELS} models, against after {SETTLED}"
    yield ratio_row(work, sizes[-1], sizes[SETTLED - 1], 1.05, megabytes)
