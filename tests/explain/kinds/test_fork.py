import os

import pytest

from tests.explain.twins import Twins, each, play
from tfviz.player.player import Player

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")


@each(
    Twins(
        "a pool after a session",
        """
        import multiprocessing
        tf.Session().run(tf.constant(1) + 1)
        def work():
            tf.Session().run(tf.constant(2) * 2)
        child = multiprocessing.get_context("fork").Process(target=work)
        «child.start(), child.join()¦work()»
        """,
        says=("hang",),
        line="child.start",
    ),
    Twins(
        "a bare fork after eager code",
        """
        import os
        square = tf.ones([2, 2]) @ tf.ones([2, 2])
        if «os.fork() == 0¦False»:
            tf.ones([99, 99]) @ tf.ones([99, 99])
            os._exit(0)
        «os.wait()¦»
        """,
        says=("spawn",),
        line="os.fork",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    with Player() as player:  # A process of its own, so that the tests are not forked.
        twins.check_faulty(player, tmp_path, "fork")
    assert play(local_player, tmp_path, twins.repaired) == ()
