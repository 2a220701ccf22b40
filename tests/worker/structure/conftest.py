import pytest
import tensorflow as tf


@pytest.fixture
def tf1():
    """The TF1 API, building Switch and Merge nodes in a fresh default graph."""
    was_on = tf.compat.v1.control_flow_v2_enabled()
    tf.compat.v1.disable_control_flow_v2()
    with tf.Graph().as_default():
        yield tf.compat.v1
    if was_on:
        tf.compat.v1.enable_control_flow_v2()
