"""Four small models in one graph, with the mean of their answers."""

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
WEIGHTS = {1: 1.0, 2: 2.0, 3: 3.0, 4: 6.0}  # As if each had been trained by itself.


def tower(x, number):
    w = tf.get_variable("w", initializer=WEIGHTS[number])
    return tf.multiply(w, x, name="answer")


with tf.Graph().as_default(), tf.Session() as session:
    x = tf.placeholder(tf.float32, [], name="x")
    answers = []
    for number in WEIGHTS:
        with tf.variable_scope(f"tower_{number}"):
            answers.append(tower(x, number))
    mean = tf.reduce_mean(tf.stack(answers, name="answers"), name="mean")
    session.run(tf.global_variables_initializer())
    print(session.run(mean, {x: 10}))

with tf.Graph().as_default(), tf.Session() as session:
    x = tf.placeholder(tf.float32, [], name="x")
    answers = []
    for number in WEIGHTS:
        with tf.variable_scope("tower", reuse=tf.AUTO_REUSE):
            answers.append(tower(x, number))
    vote = tf.reduce_mean(tf.stack(answers, name="answers"), name="vote")
    session.run(tf.global_variables_initializer())
    print(session.run(vote, {x: 10}))
