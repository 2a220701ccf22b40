"""In a tf.function, an `if` on a tensor becomes a cond."""

import tensorflow as tf


@tf.function
def choose(flag, x):
    costly = tf.exp(x, name="costly")
    if flag:
        x = tf.add(x, costly, name="add")
    else:
        x = tf.negative(x, name="negate")
    return x


print(choose(tf.constant(False), tf.constant(3.0)))
