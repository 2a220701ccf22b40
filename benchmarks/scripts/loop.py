"""ROUNDS [--time]: a small recurrent cell in a while loop."""

import statistics
import sys
import timeit

import tensorflow as tf

weights = tf.random.stateless_normal([16, 16], [0, 0])


def recur(state, rounds):
    count = tf.constant(0)
    while count < rounds:
        state = tf.tanh(tf.matmul(state, weights) + 0.1)
        count += 1
    return state


given = tf.ones([4, 16]), tf.constant(int(sys.argv[1]))
tf.function(recur)(*given)
if "--time" in sys.argv:
    print(statistics.median(timeit.repeat(lambda: recur(*given), number=1, repeat=5)))
