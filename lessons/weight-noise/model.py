"""Shakes every weight of a model, and measures how far its answers move."""

import keras
import tensorflow as tf

keras.utils.set_random_seed(1)
lstm = keras.layers.LSTM(4, name="lstm")
small = keras.initializers.Constant(0.02)  # As after training on values that vary little.
batch_norm = keras.layers.BatchNormalization(moving_variance_initializer=small, name="batch_norm")
lstm.build((None, 3, 1))
batch_norm.build((None, 4))


def add_noise(layer, size, seed):
    for number, weight in enumerate(layer.weights, seed):
        noise = tf.random.stateless_normal(weight.shape, seed=[3, number])
        weight.value.assign_add(size * noise)


@tf.function
def model(x):
    return batch_norm(lstm(x))


@tf.function
def shake(size, x, clean):
    with tf.name_scope("noisy_lstm"):
        add_noise(lstm, size, seed=0)
        state = lstm(x)
    with tf.name_scope("noisy_norm"):
        add_noise(batch_norm, size, seed=3)
        answers = batch_norm(state)
    return tf.reduce_mean(tf.math.squared_difference(answers, clean, name="moved"), name="error")


x = tf.constant([[[0.1], [0.2], [0.3]]])
print(shake(tf.constant(0.0), x, model(x)))
