"""The ways to turn a picture's bytes into a model's numbers."""

from enum import StrEnum

import numpy as np

from tfviz.feeds.dtypes import Array
from tfviz.graph.nodes import TensorSpec


class Scaling(StrEnum):
    UNIT = "0 to 1"
    SIGNED = "−1 to 1"
    BYTES = "0 to 255"
    INVERTED = "1 to 0 (inverted)"  # Dark ink on white paper, for a model trained on MNIST.

    @classmethod
    def usual_for(cls, spec: TensorSpec) -> "Scaling":
        return cls.BYTES if "int" in spec.dtype else cls.UNIT

    def apply(self, pixels: Array) -> Array:
        if self is Scaling.BYTES:
            return pixels
        unit = pixels.astype(np.float32) / 255
        if self is Scaling.SIGNED:
            return unit * 2 - 1
        return 1 - unit if self is Scaling.INVERTED else unit
