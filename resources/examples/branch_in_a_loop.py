"""A branch in a loop

Halve a number if it is even, else triple it and add one. Count the turns until it reaches 1.
"""

import tensorflow as tf


@tf.function
def collatz(n):
    turns = tf.constant(0)
    while n > 1:
        if n % 2 == 0:
            n = n // 2
        else:
            n = 3 * n + 1
        turns += 1
    return turns


print("6 reaches 1 in", collatz(tf.constant(6)).numpy(), "turns")
