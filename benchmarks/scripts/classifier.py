"""[--time]: a train step of a 784-128-10 network on a batch of 64."""

import statistics
import sys
import timeit

import keras
import tensorflow as tf

model = keras.Sequential([keras.layers.Dense(128, "relu"), keras.layers.Dense(10)])
optimizer = keras.optimizers.Adam()
images = tf.random.stateless_normal([64, 784], [0, 0])
labels = tf.range(64) % 10


@tf.function
def train_step(images, labels):
    with tf.GradientTape() as tape:
        errors = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, model(images))
        loss = tf.reduce_mean(errors)
    optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
    return loss


def train():
    return [float(train_step(images, labels)) for _ in range(1000)]


train_step(images, labels)
if "--time" in sys.argv:
    print(statistics.median(timeit.repeat(train, number=1, repeat=3)))
