"""In a tf.function, reads and writes of a variable keep the order of the code."""

import tensorflow as tf

w = tf.Variable(1.0, name="w")


@tf.function
def both_steps():
    with tf.GradientTape() as tape:
        loss_a = tf.square(w - 3, name="loss_a")
    w.assign_sub(0.1 * tape.gradient(loss_a, w))

    with tf.GradientTape() as tape:
        loss_b = tf.square(w + 2, name="loss_b")
    w.assign_sub(0.1 * tape.gradient(loss_b, w))
    return loss_a, loss_b


both_steps()
print(w.numpy())
