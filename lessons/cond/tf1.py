"""Three uses of tf.cond, each in a graph of its own."""

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

with tf.Graph().as_default(), tf.Session() as session:
    flag = tf.placeholder(tf.bool, [], name="flag")
    x = tf.placeholder(tf.float32, [], name="x")

    def if_true():
        print("building the true branch")
        return tf.multiply(x, 2.0, name="double")

    def if_false():
        print("building the false branch")
        return tf.negative(x, name="negate")

    simple = tf.cond(flag, if_true, if_false)
    session.run(simple, {flag: False, x: 3})

with tf.Graph().as_default(), tf.Session() as session:
    flag = tf.placeholder(tf.bool, [], name="flag")
    x = tf.placeholder(tf.float32, [], name="x")
    bonus = tf.placeholder(tf.float32, [], name="bonus")
    square = tf.square(bonus, name="square")
    outside = tf.cond(
        flag,
        lambda: tf.add(x, square, name="add"),
        lambda: tf.negative(x, name="negate"),
    )
    session.run(outside, {flag: False, x: 3, bonus: 10})

with tf.Graph().as_default(), tf.Session() as session:
    flag = tf.placeholder(tf.bool, [], name="flag")
    x = tf.placeholder(tf.float32, [], name="x")
    inside = tf.cond(
        flag,
        lambda: tf.add(x, tf.placeholder(tf.float32, [], name="bonus"), name="add"),
        lambda: tf.negative(x, name="negate"),
    )
    session.run(inside, {flag: False, x: 3})
