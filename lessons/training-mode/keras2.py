"""Keras 2: the mode can be a tensor that you feed."""

import tensorflow.compat.v1 as tf
import tf_keras

tf.disable_v2_behavior()

x = tf.placeholder(tf.float32, [None, 1], name="x")
training = tf.placeholder_with_default(False, [], name="training")
dropped = tf_keras.layers.Dropout(0.5, seed=1, name="dropout")(x, training=training)
result = tf.identity(dropped, name="result")

with tf.Session() as session:
    print(session.run(result, {x: [[1], [3], [1], [3]], training: False}))
