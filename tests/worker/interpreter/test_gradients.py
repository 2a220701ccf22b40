import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests import live_graphs as live
from tfviz.graph.nodes import TensorRef
from tfviz.recording.keys import sparse_parts
from tfviz.recording.summary import Absence


def asked(player, target, source):
    return player.tensors.summary(live.gradient_key(player, target, source))


def checked(player, name):
    results = []
    player.gradients.check(TensorRef(name), results.append, results.append)
    player.wait(lambda: results, timeout=60)
    return results[0]


@pytest.mark.parametrize("resource", [False, True], ids=["ref", "resource"])
def test_backprop_gives_the_known_gradients_both_ways(local_player, tmp_path, resource):
    with live.building() as graph:
        live.linear_regression(resource=resource)
    live.open_graph(local_player, graph, tmp_path, ["train", "loss"])
    assert local_player.gradients.key(TensorRef("add")) is None
    live.finish(local_player)
    own = local_player.tensors.array(local_player.gradients.key(TensorRef("add")))
    assert own == pytest.approx([0, 2.6, 5.2, 7.8])
    assert live.value(local_player, "loss") == pytest.approx(23.66)
    assert asked(local_player, "loss", "W").values == pytest.approx(52)
    assert asked(local_player, "loss", "b").values == pytest.approx(15.6)
    check = checked(local_player, "W")
    assert check.agrees
    assert check.measured == pytest.approx(52, rel=1e-3)


def test_clipping_to_a_global_norm_gives_the_known_values(local_player, tmp_path):
    with live.building() as graph:
        live.linear_regression()
        loss = graph.get_tensor_by_name("loss:0")
        clipped, _ = tf.clip_by_global_norm(tf.gradients(loss, tf.trainable_variables()), 5)
    live.open_graph(local_player, graph, tmp_path, clipped)
    live.finish(local_player)
    found = [float(live.value(local_player, tensor)) for tensor in clipped]
    assert found == pytest.approx([4.789, 1.437], abs=1e-3)


@pytest.mark.parametrize("resource", [False, True], ids=["ref", "resource"])
def test_a_gathered_gradient_shows_as_rows_and_as_dense(local_player, tmp_path, resource):
    with live.building() as graph:
        table = tf.Variable(np.ones((4, 1), np.float32), name="table", use_resource=resource)
        tf.reduce_sum(tf.gather(table, [1, 3, 1]), name="total")
    live.open_graph(local_player, graph, tmp_path, ["total"])
    live.finish(local_player)
    key = live.gradient_key(local_player, "total", "table")
    assert local_player.tensors.summary(key).sparse
    assert local_player.tensors.array(key).ravel().tolist() == [0, 2, 0, 1]
    rows, values = map(local_player.tensors.array, sparse_parts(key))
    assert (rows.tolist(), values.ravel().tolist()) == ([1, 3, 1], [1, 1, 1])


@pytest.mark.parametrize(
    ("function", "absence"),
    [
        (tf.round, Absence.NONE),
        (lambda x: tf.cast(tf.argmax(x), tf.float32), Absence.NONE),
        (tf.stop_gradient, Absence.NONE),
        (tf.sign, None),
        (lambda x: tf.math.cumulative_logsumexp(x), None),
        (lambda x: tf.raw_ops.Bincount(arr=[0, 1], size=2, weights=x) * x, Absence.UNKNOWN),
        (tf.custom_gradient(lambda x: (tf.stop_gradient(x), lambda up: up)), Absence.UNKNOWN),
    ],
    ids=["round", "argmax", "stop", "sign", "composite", "no rule", "rule not saved"],
)
def test_none_zero_and_unknown_are_told_apart(local_player, tmp_path, function, absence):
    with live.building() as graph:
        tf.identity(function(tf.constant([1.5, -2.0], name="x")), "y")
    live.open_graph(local_player, graph, tmp_path, ["y"])
    live.finish(local_player)
    assert asked(local_player, "y", "x").absence is absence


@pytest.mark.parametrize("tf2", [False, True])
def test_a_tensor_inside_a_loop_has_a_gradient_in_each_round(local_player, tmp_path, tf2):
    with live.building(tf2_control_flow=tf2) as graph:

        def body(count, value):
            return count + 1, tf.multiply(value, 3.0, "tripled")

        tf.identity(tf.while_loop(lambda count, _: count < 3, body, [0, 1.0])[1], "y")
    live.open_graph(local_player, graph, tmp_path, ["y"])
    live.finish(local_player)
    inner = next(name for name in local_player.graph.nodes if name.endswith("tripled"))
    last = live.gradient_key(local_player, "y", inner)
    keys = [
        type(last)(last.target, type(last.of)(step))
        for step in local_player.recording.steps_of(inner)
    ]
    assert [float(local_player.tensors.array(key)) for key in keys] == [9, 3, 1]


def test_the_check_catches_a_gradient_that_is_not_the_slope(local_player, tmp_path):
    with live.building() as graph:
        x = tf.constant([0.5, 2.0], name="x")
        tf.identity(x * tf.stop_gradient(x), "y")
    live.open_graph(local_player, graph, tmp_path, ["y"])
    live.finish(local_player)
    local_player.gradients.ask(TensorRef("y"))
    check = checked(local_player, "x")
    assert (check.agrees, check.index, check.claimed) == (False, (1,), 2.0)
    assert check.measured == pytest.approx(4, rel=1e-3)


def test_the_check_allows_for_kinks_and_float32(local_player, tmp_path):
    draws = np.random.default_rng(0)
    with live.building() as graph:
        hidden = tf.constant(draws.normal(size=(8, 20)), tf.float32, name="x")
        for _ in range(3):
            hidden = tf.nn.relu(hidden @ draws.normal(size=(20, 20)).astype(np.float32) / 4)
        tf.reduce_mean(tf.square(hidden), name="y")
    live.open_graph(local_player, graph, tmp_path, ["y"])
    live.finish(local_player)
    local_player.gradients.ask(TensorRef("y"))
    check = checked(local_player, "x")
    assert check.agrees
    assert check.checked < check.size == 160


def test_a_changed_value_on_the_path_is_named_and_never_passed_off_as_none(local_player, tmp_path):
    with live.building() as graph:
        live.linear_regression()
    live.open_graph(local_player, graph, tmp_path, ["loss"])
    live.finish(local_player)
    local_player.change_value(TensorRef("add"), np.zeros(4))
    live.settle(local_player)
    assert asked(local_player, "loss", "add").values.tolist() == [0, 2, 4, 6]
    assert "add, whose value you changed" in asked(local_player, "loss", "W").reason
