"""Takes a training step, and then asks for a gradient."""

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

W = tf.Variable(0.3, use_resource=True, name="W")
b = tf.Variable(-0.3, use_resource=True, name="b")
x = tf.placeholder(tf.float32, [4], name="x")
y = tf.placeholder(tf.float32, [4], name="y")
guess = tf.add(W * x, b, name="guess")
loss = tf.reduce_sum(tf.squared_difference(guess, y, name="squared"), name="loss")

optimizer = tf.train.GradientDescentOptimizer(0.01)
pairs = optimizer.compute_gradients(loss, [W, b])
dW = tf.identity(pairs[0][0], name="dW")
train = optimizer.apply_gradients(pairs, name="train")

feeds = {x: [1, 2, 3, 4], y: [0, -1, -2, -3]}
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    session.run(train, feeds)
    used = session.run(dW, feeds)
    print(f"The step used {used:.1f}")
