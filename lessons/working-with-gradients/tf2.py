"""In TensorFlow 2 a gradient is a value: keep it, clip it, look at it."""

import tensorflow as tf

table = tf.Variable([0.1, 0.2, 0.3, 0.4], name="table")


@tf.function
def clip(dW, db):
    with tf.name_scope("clip"):
        pair, _ = tf.clip_by_global_norm([dW, db], 5.0)
    return tf.stack(pair, name="clipped")


@tf.function
def look_up(rows):
    with tf.GradientTape() as tape:
        picked = tf.gather(table, rows, name="picked")
        loss = tf.reduce_sum(picked, name="loss")
    return tape.gradient(loss, table)


print(clip(tf.constant(52.0), tf.constant(15.6)))
print(look_up(tf.constant([1, 3, 1])))
