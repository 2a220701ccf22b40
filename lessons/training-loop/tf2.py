"""TensorFlow 2: a training step is a function that you call."""

import tensorflow as tf

W = tf.Variable(0.3, name="W")
b = tf.Variable(-0.3, name="b")


@tf.function
def train_step(x, y, rate):
    with tf.GradientTape() as tape:
        guess = tf.add(W * x, b, name="guess")
        loss = tf.reduce_sum(tf.math.squared_difference(guess, y, name="squared"), name="loss")
    dW, db = tape.gradient(loss, [W, b])
    W.assign_sub(rate * dW)
    b.assign_sub(rate * db)
    return loss


@tf.function
def summed_error(predictions, labels):
    error = tf.subtract(predictions, labels, name="error")
    return tf.reduce_sum(tf.square(error, name="squared"), name="loss")


print(summed_error(tf.constant([[1.0], [2.0], [3.0]]), tf.constant([1.0, 2.0, 3.0])))
print(train_step(tf.constant([1.0, 2, 3, 4]), tf.constant([0.0, -1, -2, -3]), tf.constant(0.01)))
