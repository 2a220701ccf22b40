"""Hand-written gradients: two that are right, and one that is not."""

import tensorflow as tf


@tf.function
def plain(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.math.log(tf.add(1.0, tf.exp(x, name="exp"), name="plus_one"), name="y")
    return y, tape.gradient(y, x)


@tf.custom_gradient
def softplus(x):
    def gradient(upstream):
        return upstream * tf.sigmoid(x)

    return tf.math.log(tf.add(1.0, tf.exp(x, name="exp"), name="plus_one"), name="y"), gradient


@tf.function
def custom(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = softplus(x)
    return y, tape.gradient(y, x)


def network(weights):
    """Two inputs, two hidden units and two outputs, as a function of its eight weights."""
    first, second = tf.unstack(tf.reshape(weights, [2, 2, 2]))
    return (tf.tanh(tf.constant([[1.0, 2.0]]) @ first) @ second)[0]


@tf.custom_gradient
def wrapped_network(weights):
    outputs = network(weights)
    jacobian = tf.stack([tf.gradients(output, weights)[0] for output in tf.unstack(outputs)])
    return outputs, lambda upstream: tf.linalg.matvec(jacobian, upstream, transpose_a=True)


@tf.function
def compare(weights):
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(weights)
        with tf.name_scope("direct"):
            direct = tf.reduce_sum(tf.square(network(weights)))
        with tf.name_scope("wrapped"):
            wrapped = tf.reduce_sum(tf.square(wrapped_network(weights)))
    one, other = tape.gradient(direct, weights), tape.gradient(wrapped, weights)
    return tf.reduce_max(tf.abs(one - other), name="gap")


@tf.custom_gradient
def cube(x):
    def gradient(upstream):
        return 3 * x * x

    return tf.pow(x, 3.0, name="cubed"), gradient


@tf.function
def suspect(x, weight):
    with tf.GradientTape() as tape:
        tape.watch(x)
        loss = tf.multiply(cube(x), weight, name="loss")
    return loss, tape.gradient(loss, x)


print(plain(tf.constant(100.0)))
print(custom(tf.constant(100.0)))
print(compare(tf.constant([-0.7, -0.5, -0.3, -0.1, 0.1, 0.3, 0.5, 0.7])))
print(suspect(tf.constant(2.0), tf.constant(1.0)))
