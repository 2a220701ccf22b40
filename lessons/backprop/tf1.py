"""The same line in TensorFlow 1, where tf.gradients adds the backward ops to the graph."""

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

W = tf.Variable(0.3, name="W")
b = tf.Variable(-0.3, name="b")
x = tf.placeholder(tf.float32, [4], name="x")
y = tf.placeholder(tf.float32, [4], name="y")
scaled = tf.multiply(W, x, name="scaled")
guess = tf.add(scaled, b, name="guess")
error = tf.subtract(guess, y, name="error")
loss = tf.reduce_sum(tf.square(error, name="squared"), name="loss")
dW, db = tf.gradients(loss, [W, b])

with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    print(session.run([dW, db], {x: [1, 2, 3, 4], y: [0, -1, -2, -3]}))
