"""[--time]: a TF1 train step so small that only overhead is left to measure."""

import statistics
import sys
import timeit

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
x, y = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.float32, [None])
loss = tf.reduce_sum(tf.square(tf.Variable(0.3) * x + tf.Variable(-0.3) - y))
step = tf.train.GradientDescentOptimizer(0.01).minimize(loss)
points = {x: [1, 2, 3, 4], y: [0, -1, -2, -3]}
session = tf.Session()
session.run(tf.global_variables_initializer())


def train():
    return [session.run([loss, step], points) for _ in range(1000)]


session.run([loss, step], points)
if "--time" in sys.argv:
    print(statistics.median(timeit.repeat(train, number=1, repeat=3)))
