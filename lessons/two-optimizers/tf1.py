"""Two optimizers pull one variable in opposite directions."""

import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
tf.enable_resource_variables()
optimizer_a = tf.train.GradientDescentOptimizer(0.1)
optimizer_b = tf.train.GradientDescentOptimizer(0.1)

with tf.Graph().as_default(), tf.Session() as session:
    w = tf.Variable(1.0, name="w")
    loss_a = tf.square(w - 3, name="loss_a")
    loss_b = tf.square(w + 2, name="loss_b")
    step_a = optimizer_a.minimize(loss_a, name="step_a")
    step_b = optimizer_b.minimize(loss_b, name="step_b")
    session.run(w.initializer)
    session.run([step_a, step_b])
    print(session.run(w))

with tf.Graph().as_default(), tf.Session() as session:
    w = tf.Variable(1.0, name="w")
    step_a = optimizer_a.minimize(tf.square(w - 3, name="loss_a"), name="step_a")
    loss = tf.square(w + 2, name="loss_b")
    with tf.control_dependencies([step_a]):
        in_turn = optimizer_b.minimize(loss, name="step_b")
    session.run(w.initializer)
    session.run(in_turn)
    print(session.run(w))
