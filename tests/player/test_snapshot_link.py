import numpy as np
import pytest

from tests.recording.snapshot.files import VERSION_1, opened, settle
from tfviz.errors import FeedError
from tfviz.player.player import Player
from tfviz.recording.summary import Absence


@pytest.fixture
def player():
    with Player() as player:
        opened(player, VERSION_1).controls.go_to(0)
        yield player


def test_it_steps_both_ways_and_restarts(player):
    player.controls.run_to("while/body/mul")
    settle(player)
    position, product = player.cursor, player.find("while/body/mul")
    assert player.tensors.array(player.value(product)) == 20
    player.controls.run_to("while/body/mul")
    settle(player)
    assert player.tensors.array(player.value(product)) == 40
    player.controls.back()
    assert player.value(product) is None  # The loop is closed, so it is one step.
    player.restart()
    player.controls.go_to(position)
    settle(player)
    assert player.tensors.array(player.value(product)) == 20


def test_a_breakpoint_pauses_it(player):
    player.breaks.toggle("loss")
    player.controls.run()
    settle(player)
    assert player.controls.current_node == "loss"
    assert player.transport.pause == "Paused at the breakpoint on loss."


@pytest.mark.parametrize(
    "change",
    [
        lambda player: player.feeds.type("rows", "[0, 1]"),
        lambda player: player.change_value(player.find("scale"), np.float32(1)),
        lambda player: player.set_variable("scale", np.float32(1)),
        lambda player: player.train(3),
        lambda player: player.next_run(),
        lambda player: player.fetch(["cond/false/Neg"]),
    ],
)
def test_what_needs_the_model_is_refused_and_the_run_stays(player, change):
    with pytest.raises(FeedError, match="is a snapshot of one run"):
        change(player)
    assert len(player.recording.steps) == 181
    assert player.feeds.row("rows").text == "[0, 2]"


def test_a_gradient_that_was_not_saved_is_unknown_rather_than_none(player):
    player.controls.run()
    settle(player)
    player.gradients.ask(player.find("picked"))
    summary = player.tensors.summary(player.gradients.key(player.find("table")))
    assert (summary.absence, summary.reason) == (Absence.UNKNOWN, "The snapshot does not hold it.")
