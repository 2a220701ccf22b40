"""A small Keras model, and a function that wants to look inside it."""

import keras
import numpy as np
import tensorflow as tf

inputs = keras.Input([2], name="x")
features = keras.layers.Dense(2, activation="relu", use_bias=False, name="hidden")(inputs)
dropped = keras.layers.Dropout(0.5, seed=1, name="dropout")(features)
outputs = keras.layers.Dense(1, use_bias=False, name="score")(dropped)
model = keras.Model(inputs, outputs, name="model")
model.set_weights([np.array([[1, 1], [1, -1]]), np.array([[3], [5]])])

front = keras.Model(inputs, features, name="front")
both = keras.Model(inputs, [features, outputs], name="both")


@tf.function
def forward(x, training):
    return model(x, training=training)


@tf.function
def probe(x):
    with tf.GradientTape() as tape:
        hidden = front(x)
        score = model(x)
    return hidden, score, tape.gradient(score, hidden)


x = tf.constant([[1.0, 2.0]])
print(forward(x, training=False))
print(forward(x, training=True))
print(probe(x))
