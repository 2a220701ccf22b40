"""A thousand training steps with a live loss curve, beside the same loop in plain TensorFlow."""

import statistics

from benchmarks import driving, models
from benchmarks.rows import ratio_row

MODELS = {"classifier.py": "a Keras classifier", "line.py": "TF1 linear regression"}


def measure():
    for name, title in MODELS.items():
        plain = models.baseline(name)
        with driving.windowed() as driver:
            player = driver.player
            driver.open(models.script(name))
            loss = player.outputs[0].tensor
            player.training.toggle_pin(loss)
            driver.window.workspace.bring_up("curves")
            driver.drawn()
            ours = statistics.median(driver.train(1000) for _ in range(3))
            assert len(player.training.curves[loss]) == 3000
            yield ratio_row(f"1,000 training steps, {title}", ours, plain, 1.3)
            yield driver.stall_row(f"training {title}")
