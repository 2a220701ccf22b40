"""Turns a GraphDef into the plain graph. Nothing here needs TensorFlow to have started."""
