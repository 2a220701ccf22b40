"""Draw a TensorFlow graph, feed it, and watch it compute op by op."""
