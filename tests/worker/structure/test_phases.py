import numpy as np
import pytest
import tensorflow as tf

from tfviz.graph.nodes import Phase
from tfviz.worker.structure.bare_outputs import train_ops
from tfviz.worker.structure.flatten import flatten


@pytest.fixture
def loss(tf1):
    x = tf1.placeholder_with_default([1.0, 2.0], [2], name="x")
    weight = tf1.Variable([0.5, -1.0], name="w", use_resource=False)
    hidden = tf.tanh(tf.multiply(weight, x, name="product"), name="hidden")
    return tf.reduce_sum(hidden * hidden + tf.sin(hidden), name="loss")


def flat_graph():
    return flatten(tf.compat.v1.get_default_graph().as_graph_def()).graph


def test_names_tell_the_three_phases_of_a_saved_training_graph(tf1, loss):
    with tf1.name_scope("train"):
        tf1.train.AdamOptimizer().minimize(loss, tf1.train.create_global_step(), name="step")
    tf1.global_variables_initializer()
    tf1.train.Saver()
    graph = flat_graph()
    assert graph.nodes["train/gradients/hidden_grad/TanhGrad"].forward == "hidden"
    assert graph.nodes["train/gradients/AddN"].forward == ""
    assert graph.nodes["hidden"].forward is None
    updates = {name for name, node in graph.nodes.items() if node.phase is Phase.UPDATE}
    assert updates == {name for name in graph.nodes if name.startswith("train/step")}
    assert train_ops(graph) == ["train/step"]


def test_an_update_written_by_hand_is_an_update(tf1, loss):
    (weight,) = tf1.trainable_variables()
    (gradient,) = tf.gradients(loss, weight)
    tf.norm(gradient, name="watched")
    tf.group(
        tf1.assign_sub(weight, tf.multiply(tf.constant(0.1, name="rate"), gradient, name="step")),
        name="train",
    )
    phases = {name: node.phase for name, node in flat_graph().nodes.items()}
    updates = {name for name, phase in phases.items() if phase is Phase.UPDATE}
    assert updates == {"rate", "step", "AssignSub", "train"}


def test_each_gradient_linked_by_name_is_the_one_that_tensorflow_computes(tf1, loss):
    tf1.train.GradientDescentOptimizer(0.1).minimize(loss)
    graph = flat_graph()
    assert {"w", "product", "hidden", "loss"} <= graph.gradients_of.keys()
    live = tf1.get_default_graph()
    truths = tf.gradients(loss, [live.get_tensor_by_name(str(link.of)) for link in graph.gradients])
    with tf1.Session() as session:
        session.run(tf1.global_variables_initializer())
        found, truths = session.run([[str(link.values) for link in graph.gradients], truths])
    for value, truth in zip(found, truths, strict=True):
        np.testing.assert_allclose(value, truth)


def test_a_clipped_gradient_is_not_linked_as_the_gradient(tf1, loss):
    optimizer = tf1.train.GradientDescentOptimizer(0.1)
    ((gradient, weight),) = optimizer.compute_gradients(loss)
    optimizer.apply_gradients([(tf.clip_by_value(gradient, -1, 1), weight)])
    graph = flat_graph()
    assert "w" not in graph.gradients_of
    assert graph.nodes["clip_by_value"].phase is Phase.UPDATE


def test_a_scope_that_the_user_called_gradients_is_not_a_backward_pass(tf1, loss):
    with tf1.name_scope("gradients"):
        tf.square(loss)
    assert all(node.phase is Phase.FORWARD for node in flat_graph().nodes.values())
