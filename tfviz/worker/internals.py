"""Every private TensorFlow name that tfviz uses. Importing this starts TensorFlow."""

from tensorflow.python import pywrap_tfe
from tensorflow.python.eager import backprop, context
from tensorflow.python.framework import op_def_registry

__all__ = ["backprop", "context", "op_def_registry", "pywrap_tfe"]
