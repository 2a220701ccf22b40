"""Two well-known sources of NaN."""

import tensorflow as tf


@tf.function
def by_hand(logits, label):
    exps = tf.exp(logits, name="exps")
    chances = tf.divide(exps, tf.reduce_sum(exps, name="total"), name="chances")
    logs = tf.math.log(chances, name="logs")
    with tf.name_scope("loss"):
        return -tf.reduce_sum(label * logs)


@tf.function
def fused(logits, label):
    return tf.nn.sparse_softmax_cross_entropy_with_logits(label, logits, name="loss")


@tf.function
def guarded_log(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        positive = tf.greater(x, 0.0, name="positive")
        logs = tf.math.log(x, name="logs")
        y = tf.where(positive, logs, 0.0, name="y")
    return y, tape.gradient(y, x)


print(by_hand(tf.constant([200.0, 0.0]), tf.constant([1.0, 0.0])))
print(fused(tf.constant([[200.0, 0.0]]), tf.constant([0])))  # The label as a class's number.
print(guarded_log(tf.constant([-1.0, 0.0, 4.0])))
