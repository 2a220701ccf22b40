"""Builds graphs with TensorFlow, to be run both by a Session and by a player."""

from contextlib import contextmanager

import tensorflow.compat.v1 as tf

from tfviz.graph.nodes import TensorRef


@contextmanager
def building(*, tf2_control_flow=False):
    was_on = tf.control_flow_v2_enabled()
    (tf.enable_control_flow_v2 if tf2_control_flow else tf.disable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as graph:
            yield graph
    finally:
        (tf.enable_control_flow_v2 if was_on else tf.disable_control_flow_v2)()


def plain_session(graph):
    """Without Grappler, which may reorder arithmetic, and with its variables initialised."""
    config = tf.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    session = tf.Session(graph=graph, config=config)
    session.run([variable.initializer for variable in graph.get_collection("variables")])
    return session


def open_graph(player, graph, folder, fetches, feeds=None):
    """Leaves the player at the start of a run."""
    path = folder / "graph.pb"
    path.write_bytes(graph.as_graph_def().SerializeToString())
    player.shelf.close_model()
    player.open(path)
    settle(player)
    player.fetch(getattr(fetch, "name", fetch) for fetch in fetches)
    for tensor, given in (feeds or {}).items():
        player.feeds.give(player.add_input(getattr(tensor, "name", tensor)), given)
    settle(player)


def settle(player):
    player.wait(timeout=120)
    assert not player.problem, player.problem + player.problem_details


def finish(player):
    player.controls.run()
    settle(player)
    assert player.recording.failure is None


def value(player, tensor):
    return player.tensors.array(player.value(player.find(getattr(tensor, "name", tensor))))


def variable(player, name):
    return player.tensors.array(player.recording.variable_key(name, player.cursor))


def gradient_key(player, target, source):
    player.gradients.ask(player.find(getattr(target, "name", target)))
    return player.gradients.key(TensorRef.parse(getattr(source, "name", source)))


def linear_regression(*, resource=False, optimizer=None):
    x = tf.placeholder_with_default([1.0, 2, 3, 4], [None], "x")
    y = tf.placeholder_with_default([0.0, -1, -2, -3], [None], "y")
    weight = tf.Variable(0.3, name="W", use_resource=resource)
    bias = tf.Variable(-0.3, name="b", use_resource=resource)
    loss = tf.reduce_sum(tf.square(weight * x + bias - y), name="loss")
    (optimizer or tf.train.GradientDescentOptimizer(0.01)).minimize(loss, name="train")
