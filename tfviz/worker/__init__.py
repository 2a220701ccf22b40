"""The other process: the only code that imports TensorFlow."""
