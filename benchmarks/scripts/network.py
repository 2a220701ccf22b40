"""NETWORK forward|gradients [--time | --save FILE]: one image through a network without weights."""

import statistics
import sys
import timeit
from pathlib import Path

import keras
import tensorflow as tf

model = getattr(keras.applications, sys.argv[1])(weights=None)
image = tf.random.stateless_normal([1, 224, 224, 3], [0, 0])


@tf.function
def forward(image):
    return model(image)


@tf.function
def gradients(image):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(tf.square(model(image)))
    return loss, tape.gradient(loss, model.trainable_variables)


function = {"forward": forward, "gradients": gradients}[sys.argv[2]]
if "--save" in sys.argv:
    graph = function.get_concrete_function(image).graph.as_graph_def()
    Path(sys.argv[-1]).write_bytes(graph.SerializeToString())
else:
    function(image)
if "--time" in sys.argv:
    print(statistics.median(timeit.repeat(lambda: function(image), number=1, repeat=9)))
