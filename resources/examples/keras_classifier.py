"""A small Keras model

Two dense layers learn which points lie inside a circle. Open a layer to see its ops.
"""

import keras
import numpy as np

keras.utils.set_random_seed(0)

points = np.random.uniform(-1, 1, (64, 2)).astype("float32")
inside = (np.hypot(*points.T) < 0.8).astype("int32")

model = keras.Sequential(
    [
        keras.Input((2,), name="point"),
        keras.layers.Dense(8, activation="tanh", name="hidden"),
        keras.layers.Dense(2, name="logits"),
    ],
    name="circle",
)
model.compile(
    optimizer=keras.optimizers.Adam(0.05),
    loss=keras.losses.SparseCategoricalCrossentropy(from_logits=True),
)
model.fit(points, inside, batch_size=64, epochs=5, verbose=2)
