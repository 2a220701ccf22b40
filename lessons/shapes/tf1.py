"""A recurrent network whose first state is made for a batch of 128."""

import os

os.environ["TF_USE_LEGACY_KERAS"] = "1"  # rnn_cell needs Keras 2.

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
tf.set_random_seed(1)

x = tf.placeholder(tf.float32, [None, 2, 1], name="x")  # Batch, time, features.
batch = 128
zero_state = tf.fill([batch, 3], 0.0, name="zero_state")
cell = tf.nn.rnn_cell.BasicRNNCell(3)
states, _ = tf.nn.dynamic_rnn(cell, x, initial_state=zero_state)
last = tf.gather(states, 1, axis=1, name="last")  # The state after the second time step.

with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    print(session.run(last, {x: np.ones([128, 2, 1])}).shape)
