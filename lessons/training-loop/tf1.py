"""TensorFlow 1: minimize builds a train op, and each run of it is one step."""

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

W = tf.Variable(0.3, name="W")
b = tf.Variable(-0.3, name="b")
x = tf.placeholder(tf.float32, [4], name="x")
y = tf.placeholder(tf.float32, [4], name="y")
guess = tf.add(W * x, b, name="guess")
loss = tf.reduce_sum(tf.squared_difference(guess, y, name="squared"), name="loss")
train = tf.train.GradientDescentOptimizer(0.01).minimize(loss, name="train")

with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    session.run(train, {x: [1, 2, 3, 4], y: [0, -1, -2, -3]})
    print(session.run([W, b]))
