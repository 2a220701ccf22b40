"""Panning and zooming a graph with every scope open."""

import statistics

from PySide6.QtCore import QPointF

from benchmarks import driving, models
from benchmarks.rows import seconds, time_row

FRAME_SECONDS = {10_000: 0.016, 50_000: 0.033}


def _frames(driver):
    """Zooms from the whole graph in to full size, and pans at each zoom on the way."""
    canvas = driver.window.canvas
    canvas.fit()
    for _ in range(200):
        if canvas.camera.zoom >= 1:
            return
        yield seconds(lambda: (canvas.zoom_in(), canvas.repaint()))
        for _ in range(4):
            yield seconds(lambda: (canvas.pan_by(QPointF(3, -25)), canvas.repaint()))
            driver.until(lambda: True)


def measure():
    for count, most in FRAME_SECONDS.items():
        with driving.windowed() as driver:
            view = driver.player.view
            driver.open(models.blocks(count))
            driver.drawn()
            view.set_open(item.id for item in view.folding.items.values() if item.is_scope)
            driver.drawn()
            assert len(view.layout.items) >= count
            yield driver.stall_row(f"opening {count:,} nodes and all their scopes")
            slow = statistics.quantiles(_frames(driver), n=20)[-1]
            yield time_row(f"Pan and zoom, {count:,} nodes open, 95th percentile", slow, most)
