"""A model with three outputs in training and one in inference."""

import tensorflow as tf


@tf.function
def model(x, training):
    hidden = tf.multiply(x, 2.0, name="hidden")
    score = tf.reduce_sum(hidden, name="score")
    if training:
        return score, hidden, tf.reduce_max(hidden, name="peak")
    return score


x = tf.constant([1.0, 2.0])
print(model(x, True))
print(model(x, False))
try:
    print(model(x, tf.constant(True)))
except TypeError as error:
    print("Tracing failed:", error)
