"""Runs a graph op by op on TensorFlow's own kernels."""
