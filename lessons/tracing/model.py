"""Three functions, each called several times."""

import tensorflow as tf


@tf.function
def double(x):
    print("Python is in double")
    tf.print(x, name="tf_print")
    return tf.multiply(x, 2.0, name="doubled")


for value in [1.0, 2.0, 3.0]:
    double(tf.constant(value))


@tf.function
def add_up(x):
    return tf.reduce_sum(x, name="total")


for values in [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0, 7.0]]:
    add_up(tf.constant(values))


@tf.function
def scale(x, factor):
    return tf.multiply(x, factor, name="scaled")


for factor in [1.0, 2.0, 3.0, 2.0]:
    scale(tf.constant(10.0), factor)
