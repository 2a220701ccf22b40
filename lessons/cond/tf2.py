"""In a tf.function, an `if` on a tensor becomes a cond."""

import tensorflow as tf


@tf.function
def choose(flag, x):
    costly = tf.exp(x, name="costly")
    if flag:
        result = tf.add(x, costly, name="plus")
    else:
        result = tf.negative(x, name="negate")
    return result


print(choose(tf.constant(False), tf.constant(3.0)))
