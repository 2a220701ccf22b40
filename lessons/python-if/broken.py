"""This script ends in an error until both branches return the same structure."""

import tensorflow as tf


@tf.function
def model(x, training):
    hidden = tf.multiply(x, 2.0, name="hidden")
    score = tf.reduce_sum(hidden, name="score")
    if training:
        return score, hidden, tf.reduce_max(hidden, name="peak")
    return score


print(model(tf.constant([1.0, 2.0]), tf.constant(False)))
