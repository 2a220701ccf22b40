"""From File > Open to the graph drawn, and from a click on a scope to its inside drawn."""

import random
import statistics

from benchmarks import driving, models, netron
from benchmarks.rows import ratio_row, seconds, speedup_row, time_row

SCOPES = 40


def _open(driver, path):
    driver.player.shelf.close_model()
    driver.warm()
    took = seconds(lambda: (driver.player.open(path), driver.drawn()))
    driver.rest()
    driver.drawn()
    return took


def _open_scopes(driver):
    """Goes down into the graph as a person would: each time, one of the closed scopes on show."""
    view, chooser = driver.player.view, random.Random(0)
    for _ in range(SCOPES):
        closed = [item.id for item in view.layout.items if item.is_scope]
        scope = chooser.choice([scope for scope in closed if scope not in view.opened])
        yield seconds(lambda scope=scope: (view.toggle(scope), driver.drawn()))


def measure():
    resnet = models.saved_graph("ResNet50", "forward")
    densenet = models.saved_graph("DenseNet201", "gradients")
    theirs = statistics.median(netron.seconds_to_draw(resnet) for _ in range(3))
    imported = models.import_seconds()
    with driving.windowed() as driver:
        player = driver.player
        ours = statistics.median(_open(driver, resnet) for _ in range(3))
        yield speedup_row(f"Open ResNet50 ({player.entry.ops:,} ops), by Netron", ours, theirs, 10)
        ours = statistics.median(_open(driver, densenet) for _ in range(3))
        work = f"Open DenseNet201 with gradients ({player.entry.ops:,} ops)"
        yield ratio_row(work, ours, imported, 0.5)
        yield driver.stall_row("opening both")
        times = list(_open_scopes(driver))
        yield time_row(f"Open a scope of it, median of {SCOPES}", statistics.median(times), 0.2)
        yield time_row("Open a scope of it, worst", max(times), 2)
        yield driver.stall_row("opening scopes")
