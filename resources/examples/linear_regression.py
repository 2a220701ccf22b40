"""Linear regression

Fit a line to four points. Watch the loss go forward and its gradients come back.
"""

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

x = tf.placeholder(tf.float32, [None], name="x")
y = tf.placeholder(tf.float32, [None], name="y")
W = tf.Variable(0.3, name="W")
b = tf.Variable(-0.3, name="b")

prediction = W * x + b
loss = tf.reduce_sum(tf.square(prediction - y), name="loss")
train = tf.train.GradientDescentOptimizer(0.01).minimize(loss, name="train")

points = {x: [1, 2, 3, 4], y: [0, -1, -2, -3]}

with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    print("loss before training:", session.run(loss, points))
    for _ in range(100):
        _, latest = session.run([train, loss], points)
    print("loss after training:", latest)
