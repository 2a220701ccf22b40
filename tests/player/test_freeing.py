import gc
import weakref

from tests.drawing.stage import open_collatz, open_regression
from tests.live_graphs import settle


def laid_out(player):
    player.wait(lambda: player.view.layout and not player.view.busy, timeout=60)
    settle(player)
    return player.view.layout


def test_an_old_picture_is_freed_without_a_search_for_cycles(local_player, tmp_path):
    gc.disable()  # As in the window, where that search is a stall.
    try:
        open_regression(local_player, tmp_path)
        old = weakref.ref(laid_out(local_player).folding)
        open_collatz(local_player, tmp_path)
        assert laid_out(local_player).folding is not old()
        assert old() is None
    finally:
        gc.enable()
