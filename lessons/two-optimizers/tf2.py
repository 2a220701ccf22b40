"""In a tf.function, reads and writes of a variable keep the order of the code."""

import tensorflow as tf

w = tf.Variable(1.0, name="w")


@tf.function
def both_steps():
    for name, goal in [("step_a", 3.0), ("step_b", -2.0)]:
        with tf.name_scope(name):
            with tf.GradientTape() as tape:
                loss = tf.math.squared_difference(w, goal, name="loss")
            w.assign_sub(0.1 * tape.gradient(loss, w))


both_steps()
print(w.numpy())
