"""A tf.function with a tape

Logistic regression learns the OR of two bits, with a training step written by hand.
"""

import tensorflow as tf

bits = tf.constant([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
either = tf.constant([[0.0], [1.0], [1.0], [1.0]])

weights = tf.Variable([[0.5], [-0.5]], name="weights")
bias = tf.Variable(0.0, name="bias")


@tf.function
def train_step(x, y):
    with tf.GradientTape() as tape:
        chance = tf.sigmoid(x @ weights + bias)
        loss = tf.reduce_mean(tf.square(chance - y), name="loss")
    weights_gradient, bias_gradient = tape.gradient(loss, [weights, bias])
    weights.assign_sub(2.0 * weights_gradient)
    bias.assign_sub(2.0 * bias_gradient)
    return loss


for step in range(50):
    loss = train_step(bits, either)
    if step % 10 == 0:
        print(f"step {step}: loss {loss:.4f}")
