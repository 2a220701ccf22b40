import numpy as np
import pytest
import tensorflow.compat.v1 as tf

from tests import live_graphs as live
from tfviz.graph.nodes import TensorRef
from tfviz.recording.steps import RunStatus
from tfviz.recording.stopping import Bounds

OPTIMIZERS = {
    "SGD": lambda: tf.train.GradientDescentOptimizer(0.1),
    "Momentum": lambda: tf.train.MomentumOptimizer(0.1, 0.9),
    "Adam": lambda: tf.train.AdamOptimizer(0.1),
    "RMSProp": lambda: tf.train.RMSPropOptimizer(0.1),
}


@pytest.mark.parametrize("resource", [False, True], ids=["ref", "resource"])
@pytest.mark.parametrize("sparse", [False, True], ids=["dense", "sparse"])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_three_steps_leave_the_variables_that_tensorflow_does(
    local_player, tmp_path, optimizer, sparse, resource
):
    with live.building() as graph:
        start = np.arange(8, dtype=np.float32).reshape(4, 2) / 8
        table = tf.Variable(start, name="table", use_resource=resource)
        rows = tf.gather(table, [1, 3, 1]) if sparse else table
        loss = tf.reduce_sum(tf.square(tf.nn.dropout(rows - 1, rate=0.3, seed=7)))
        train = OPTIMIZERS[optimizer]().minimize(loss, tf.train.create_global_step())
    live.open_graph(local_player, graph, tmp_path, [train])
    with live.plain_session(graph) as session:
        for _ in range(3):
            local_player.next_run()
            live.finish(local_player)
            session.run(train)
        for variable in graph.get_collection("variables"):
            found = live.variable(local_player, variable.op.name)
            np.testing.assert_array_equal(found, session.run(variable), variable.name)


@pytest.fixture(params=[False, True], ids=["ref", "resource"])
def regression(request, local_player, tmp_path):
    with live.building() as graph:
        live.linear_regression(resource=request.param)
    live.open_graph(local_player, graph, tmp_path, ["train", "loss"])
    return local_player


def weights(player):
    return [float(live.variable(player, name)) for name in ("W", "b")]


def test_one_step_and_a_thousand_give_the_known_weights(regression):
    live.finish(regression)
    assert weights(regression) == pytest.approx([-0.22, -0.456])
    regression.training.toggle_pin(TensorRef("loss"))
    regression.training.toggle_pin(TensorRef("W"))
    regression.train(999)
    live.settle(regression)
    assert weights(regression) == pytest.approx([-0.9999969, 0.9999908], abs=2e-7)
    curves = regression.training.curves
    assert [point.run for point in curves[TensorRef("loss")]] == list(range(2, 1001))
    assert curves[TensorRef("loss")][0].values == pytest.approx([4.018144])
    assert curves[TensorRef("W")][-1].values == (weights(regression)[0],)


def test_the_executor_and_the_interpreter_train_alike(regression):
    regression.train(30)
    live.settle(regression)
    fast = weights(regression)
    regression.reset_variables()
    for _ in range(6):
        regression.train(5)
    live.settle(regression)
    assert weights(regression) == fast
    assert regression.transport.runs_done == 30


def test_health_gives_the_gradient_and_change_of_the_next_run(regression):
    regression.train(0)
    live.settle(regression)
    rows = {row.name: (row.gradient_norm, row.change) for row in regression.training.health}
    assert rows == {"W": pytest.approx((52, 0.52)), "b": pytest.approx((15.6, 0.156))}


def test_restart_replays_the_run_and_the_next_run_keeps_its_updates(regression):
    live.finish(regression)
    regression.restart()
    live.finish(regression)
    assert live.value(regression, "loss") == pytest.approx(23.66)
    regression.next_run()
    live.finish(regression)
    assert live.value(regression, "loss") == pytest.approx(4.018144)
    regression.reset_variables()
    live.settle(regression)
    assert weights(regression) == pytest.approx([0.3, -0.3])


def test_training_stops_before_the_run_that_overflows_and_steps_into_it(regression):
    regression.feeds.type("x", "100 200 300 400")
    regression.breaks.set_not_finite(True)
    regression.train(500)
    live.settle(regression)
    assert "NaN or Inf" in regression.transport.pause
    assert regression.recording.status is RunStatus.UNFINISHED
    assert np.isfinite(weights(regression)).all()
    assert 0 < regression.training.done < 50


def test_training_stops_where_a_variable_crosses_a_bound(regression):
    regression.breaks.set_bounds("W", Bounds(low=-0.9))
    regression.train(1000)
    live.settle(regression)
    assert "below -0.9" in regression.transport.pause
    assert weights(regression)[0] == pytest.approx(-0.9, abs=0.002)


def test_batches_feed_the_next_rows_to_each_run(local_player, tmp_path):
    with live.building() as graph:
        total = tf.Variable(0.0, name="total")
        batch = tf.placeholder(tf.float32, [None], "x")
        tf.group(total.assign_add(tf.reduce_sum(batch)), name="add")
    live.open_graph(local_player, graph, tmp_path, ["add"])
    local_player.feeds.give_batches("x", np.arange(100.0), 2)
    local_player.train(20)
    live.finish(local_player)
    assert live.variable(local_player, "total") == sum(range(42))


def test_training_and_stepping_share_one_iterator(local_player, tmp_path):
    with live.building() as graph:
        batch = tf.data.make_one_shot_iterator(tf.data.Dataset.range(99).map(lambda n: n * 2))
        total = tf.Variable(0, dtype=tf.int64, name="total")
        tf.group(total.assign_add(batch.get_next()), name="add")
    live.open_graph(local_player, graph, tmp_path, ["add"])
    local_player.train(20)
    live.finish(local_player)
    assert live.variable(local_player, "total") == 2 * sum(range(21))


def test_noise_is_seeded_and_reaches_only_the_chosen_variable(regression):
    seen = []
    for _ in range(2):
        regression.reset_variables()
        regression.add_noise(0.5, seed=3, variable="W")
        live.settle(regression)
        seen.append(weights(regression))
    assert seen[0] == seen[1]
    assert seen[0][0] != pytest.approx(0.3)
    assert seen[0][1] == pytest.approx(-0.3)


@pytest.mark.parametrize("resource", [False, True], ids=["ref", "resource"])
def test_two_optimizers_can_be_run_in_either_order(local_player, tmp_path, resource):
    with live.building() as graph:
        w = tf.Variable(1.0, name="w", use_resource=resource)
        descent = tf.train.GradientDescentOptimizer(0.1)
        descent.minimize(tf.square(w - 3), name="first")
        descent.minimize(tf.square(w + 2), name="second")
    live.open_graph(local_player, graph, tmp_path, ["first", "second"])
    live.finish(local_player)
    assert live.variable(local_player, "w") == pytest.approx(0.8)
    for order, expected in ((["first", "second"], 0.72), (["second", "first"], 0.92)):
        local_player.run_first(order)
        live.settle(local_player)
        assert live.variable(local_player, "w") == pytest.approx(expected)
