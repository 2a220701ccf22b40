"""Recording a loop, and moving about in a long recording."""

import random
import statistics

from benchmarks import driving, models
from benchmarks.rows import ratio_row, seconds, time_row

EAGER_OPS_A_ROUND = 5  # Less, MatMul, AddV2, Tanh, AddV2.
FAR = 100_000


def _loop_rows():
    eager = models.baseline("loop.py", 1000)
    with driving.bare() as driver:
        driver.open(models.script("loop.py", 1000))
        ours = statistics.median(driver.record() for _ in range(5))
        steps = len(driver.player.recording.steps)
    per_op = eager / (1000 * EAGER_OPS_A_ROUND)
    yield ratio_row("A loop of 1,000 rounds, a step", ours / steps, per_op, 2)
    yield ratio_row(f"The same loop as a whole ({steps:,} steps for 5,000 ops)", ours, eager, 2)


def measure():
    yield from _loop_rows()
    with driving.windowed() as driver:
        controls, chooser = driver.player.controls, random.Random(0)
        driver.open(models.script("loop.py", 10_000))
        controls.go_to(FAR)
        driver.rest()
        driver.drawn()
        assert driver.player.cursor == FAR
        moves = {
            "Step": controls.step,
            "Back": controls.back,
            "Scrub": lambda: controls.go_to(chooser.randrange(FAR)),
        }
        for name, move in moves.items():
            times = [
                seconds(lambda m=move: (m(), driver.rest(), driver.drawn())) for _ in range(30)
            ]
            yield time_row(f"{name} to drawn, at step {FAR:,}", statistics.median(times), 0.05)
        yield driver.stall_row("recording and moving in 100,000 steps")
