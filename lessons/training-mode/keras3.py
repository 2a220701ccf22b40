"""Keras 3: the mode is a Python argument."""

import keras
import tensorflow as tf

dropout = keras.layers.Dropout(0.5, seed=1, name="dropout")
batch_norm = keras.layers.BatchNormalization(epsilon=1e-8, name="batch_norm")
dense = keras.layers.Dense(1, kernel_initializer="ones", name="dense")
for layer in (dropout, batch_norm, dense):
    layer.build((None, 1))


@tf.function
def layers(x, training):
    return (
        dropout(x, training=training),
        batch_norm(x, training=training),
        dense(x, training=training),
    )


@tf.function
def switch(x, flag):
    return tf.cond(flag, lambda: dropout(x, training=True), lambda: dropout(x, training=False))


@tf.function
def serve(x):
    return dense(dropout(x, training=True))


x = tf.constant([[1.0], [3.0], [1.0], [3.0]])
print(layers(x, training=False))
print(layers(x, training=True))
print(switch(x, tf.constant(False)))
print(serve(x))
