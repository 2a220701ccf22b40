import gc
import sys
import weakref

import pytest
from PySide6.QtCore import QObject

from tfviz.ui.sweeping import Sweeper


class Cycle:
    def __init__(self):
        self.me = self


@pytest.fixture
def owner(qapp):
    yield QObject()
    gc.unfreeze()
    gc.enable()


def test_young_garbage_goes_at_once_and_old_garbage_when_the_player_rests(owner):
    at_rest = [False]
    sweeper = Sweeper(owner, lambda: at_rest[0])
    cycle, young = Cycle(), weakref.ref(Cycle())
    old = weakref.ref(cycle)
    ballast = [[] for _ in range(sys.getallocatedblocks() // 2)]
    sweeper.sweep()
    assert young() is None
    del cycle
    for _ in range(50):
        sweeper.sweep()
    assert old() is not None
    at_rest[0] = True
    for _ in range(50):
        sweeper.sweep()
    assert old() is None
    del ballast
