"""Draw a TensorFlow graph, feed it, and watch it compute op by op."""

from tfviz.api import export, show

__version__ = "0.1.0"

__all__ = ["__version__", "export", "show"]
