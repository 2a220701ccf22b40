"""Three ways to lose a gradient."""

import tensorflow as tf

w = tf.Variable(1.0, name="w")


@tf.function
def staircases(x):
    return tf.round(x, name="rounded"), tf.sign(x, name="sign"), tf.argmax(x, name="largest")


@tf.function
def half_hidden(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        frozen = tf.stop_gradient(x, name="frozen")
        square = tf.multiply(x, frozen, name="square")
    return square, tape.gradient(square, x)


@tf.function
def learn(rate):
    with tf.GradientTape() as tape:
        tape.watch(rate)
        move = tf.multiply(rate, 4.0, name="move")  # At w = 1, downhill is +4.
        w.assign_add(move, name="assign", read_value=False)
        miss = tf.subtract(w, 3.0, name="miss")
        loss = tf.square(miss, name="loss")
    return loss, tape.gradient(loss, rate)


print(staircases(tf.constant([0.4, 1.7])))
print(half_hidden(tf.constant(3.0)))
print(learn(tf.constant(0.1)))
