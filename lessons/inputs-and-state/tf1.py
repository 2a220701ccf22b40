"""Four small graphs: placeholders, a reference variable, a resource variable and a counter."""

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

with tf.Graph().as_default(), tf.Session() as session:
    x = tf.placeholder(tf.float32, [], name="x")
    scale = tf.placeholder_with_default(2.0, [], name="scale")
    scaled = tf.multiply(x, scale, name="scaled")
    print(session.run(scaled, {x: 5}))

with tf.Graph().as_default(), tf.Session() as session:
    v = tf.Variable(3.0, use_resource=False, name="v")
    c = tf.constant(2.0, name="c")
    y = tf.multiply(v, c, name="y")
    session.run(v.initializer)
    print(session.run(y))

with tf.Graph().as_default(), tf.Session() as session:
    v = tf.Variable(3.0, use_resource=True, name="v")
    c = tf.constant(2.0, name="c")
    z = tf.multiply(v, c, name="z")
    session.run(v.initializer)
    print(session.run(z, {v: 10}))

with tf.Graph().as_default(), tf.Session() as session:
    count = tf.Variable(0, name="count")
    tick = tf.assign_add(count, 1, name="tick")
    try:
        print(session.run(tick))
    except tf.errors.FailedPreconditionError:
        print("count has no value")
