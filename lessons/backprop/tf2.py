"""A straight line, its loss, and the gradients of that loss."""

import tensorflow as tf

W = tf.Variable(0.3, name="W")
b = tf.Variable(-0.3, name="b")


@tf.function
def loss_and_gradients(x, y):
    with tf.GradientTape() as tape:
        scaled = tf.multiply(W, x, name="scaled")
        guess = tf.add(scaled, b, name="guess")
        error = tf.subtract(guess, y, name="error")
        loss = tf.reduce_sum(tf.square(error, name="squared"), name="loss")
    return loss, tape.gradient(loss, [W, b])


print(loss_and_gradients(tf.constant([1.0, 2, 3, 4]), tf.constant([0.0, -1, -2, -3])))
