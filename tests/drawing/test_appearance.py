import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests.drawing.stage import open_collatz, open_regression, settled_picture
from tests.live_graphs import building, finish, open_graph, settle
from tfviz.drawing.appearance import Appearance, Options
from tfviz.drawing.theme import load_theme
from tfviz.graph.nodes import TensorRef
from tfviz.player.view import Mark, Trace
from tfviz.recording.recording import NodeState


@pytest.fixture
def player(qapp, local_player, tmp_path):
    open_regression(local_player, tmp_path)
    return local_player


def looks(player, **options):
    settle(player)
    picture = settled_picture(player, load_theme(), Options(**options))
    return {picture.layout.items[i].label: picture.appearance.item(i) for i in picture.items}


def having(shown, mark):
    return {label for label, look in shown.items() if getattr(look, mark)}


def test_values_appear_as_they_are_computed(player):
    assert having(looks(player), "value") == {"x", "y", "W", "b"}
    player.controls.run_to("add")
    shown = looks(player)
    assert shown["add"].value.text() == "[0 0.3 0.6 0.9]"
    states = [shown[label].state for label in ("mul", "add", "sub", "gradients")]
    assert states == [NodeState.COMPUTED, NodeState.RUNNING, NodeState.WAITING, NodeState.WAITING]
    assert shown["sub"].value is None


def test_gradients_appear_beside_forward_nodes_as_the_backward_pass_reaches_them(player):
    player.controls.run_to("gradients/Square_grad/Mul_1")
    shown = looks(player)
    assert having(shown, "gradient") == {"loss", "Square", "sub"}
    assert shown["gradients"].state is NodeState.RUNNING
    assert 0 < shown["gradients"].progress < 1
    finish(player)
    shown = looks(player)
    assert (shown["W"].gradient.text(), shown["b"].gradient.text()) == ("52", "15.6")
    assert shown["gradients"].progress is None


def test_options_leave_out_values_gradients_and_marks(player):
    finish(player)
    player.view.select("add")
    player.breaks.toggle("add")
    assert having(looks(player), "selected") == having(looks(player), "breakpoint") == {"add"}
    plain = looks(player, gradients=False, marks=False)
    assert having(plain, "value") and not having(plain, "gradient") | having(plain, "selected")
    assert not having(looks(player, values=False), "value")


def test_only_what_is_asked_for_is_summarised(player):
    finish(player)
    player.wait(lambda: player.view.layout)
    layout = player.view.layout
    Appearance(player, layout).item(layout.index["loss"])
    settle(player)
    assert player.tensors.peek(player.value(TensorRef("loss"))).text() == "23.66"
    assert player.tensors.peek(player.value(TensorRef("sub"))) is None


def test_selecting_either_side_of_a_gradient_marks_the_other(player):
    player.view.set_open(["gradients:"])
    player.view.select("Square")
    assert having(looks(player), "partner") == {"through Square"}
    player.view.select("gradients/Square_grad/Mul_1")
    assert having(looks(player), "partner") == {"Square"}


def test_tracing_dims_all_that_is_not_upstream(player):
    player.view.select("add")
    player.view.set_trace(Trace.UPSTREAM)
    shown = looks(player)
    assert shown.keys() - having(shown, "dimmed") == {"x", "W", "b", "mul", "add"}


def test_a_changed_value_is_marked_with_all_that_follows_from_it(player):
    player.controls.run_to("loss")
    settle(player)
    player.change_value(TensorRef("sub"), np.ones(4))
    shown = looks(player)
    assert having(shown, "overridden") == {"sub"}
    assert (shown["loss"].value.text(), shown["loss"].old_value.text()) == ("4", "23.66")


def test_a_mark_inside_a_closed_scope_shows_on_the_scope(player):
    player.view.mark_differences({"gradients/Square_grad/Mul_1": Mark.DIFFERS})
    assert having(looks(player), "difference") == {"gradients"}


def test_a_failed_op_and_its_finding_are_marked(player):
    player.feeds.type("y", "1 2 3")
    player.controls.run()
    player.findings.collect()
    shown = looks(player)
    assert (shown["sub"].state, shown["sub"].finding) == (NodeState.FAILED, Mark.ERROR)


@pytest.mark.parametrize("tf2", [False, True])
def test_each_iteration_shows_its_own_values_and_branch(qapp, local_player, tmp_path, tf2):
    open_collatz(local_player, tmp_path, tf2)
    finish(local_player)
    assert looks(local_player)["while"].value.text() == "8"
    local_player.controls.go_to_round("while", 2)
    shown = looks(local_player)
    assert shown["while"].rounds == (2, 8)
    assert shown["mod == 0"].value.text() == "False"
    assert shown["false"].taken and shown["mul"].value.text() == "9"
    assert shown["true"].state is shown["floordiv"].state is NodeState.SKIPPED


def test_colouring_by_device_tells_two_devices_apart(qapp, local_player, tmp_path):
    with building() as graph:
        with tf.device("/cpu:0"):
            first = tf.constant(1.0, name="first")
        with tf.device("/cpu:1"):
            second = tf.negative(first, name="second")
    open_graph(local_player, graph, tmp_path, [second])
    local_player.view.set_by_device(True)
    shown = looks(local_player)
    assert (shown["first"].device, shown["second"].device) == (0, 1)
