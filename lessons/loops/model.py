"""A loop that the graph runs, and a loop that Python runs."""

import tensorflow as tf


@tf.function
def collatz(n):
    while tf.not_equal(n, 1, name="go_on"):
        n = tf.where(n % 2 == 0, n // 2, 3 * n + 1, name="next")
    return n


@tf.function
def double_up(x):
    for _ in range(4):
        x = tf.multiply(x, 2.0, name="double")
    return tf.identity(x, name="result")


print(double_up(tf.constant(1.0)))
print(collatz(tf.constant(6)))
