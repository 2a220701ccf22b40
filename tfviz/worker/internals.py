"""Every private TensorFlow name that tfviz uses. Importing this starts TensorFlow."""

import threading
from typing import Any

from tensorflow.core.framework import op_def_pb2
from tensorflow.python import pywrap_tfe
from tensorflow.python.client import pywrap_tf_session, session
from tensorflow.python.eager import backprop, context, imperative_grad
from tensorflow.python.framework import op_def_library, op_def_registry, ops
from tensorflow.python.ops import gradients_util
from tensorflow.python.util import tf_stack

__all__ = [
    "backprop",
    "context",
    "op_def_pb2",
    "op_def_registry",
    "pywrap_tf_session",
    "pywrap_tfe",
]

__all__ += ["gradients_util", "imperative_grad", "op_def_library", "ops", "session"]


def autograph_origins() -> dict[tuple[str, int], tuple[str, int, str]]:
    """For the code that AutoGraph is running in this thread: its lines -> the user's."""
    mapper = tf_stack._source_mapper_stacks[threading.get_ident()][-1]
    return mapper.get_effective_source_map()  # type: ignore[no-any-return]


def function_graph(graph: Any, name: str) -> Any:
    """The FuncGraph that a function of `graph` was traced in; None if it was not traced here."""
    body = getattr(graph._get_function(name), "_cached_graph", None)
    return body if hasattr(body, "inputs") else None  # One that was dismantled has nothing left.
