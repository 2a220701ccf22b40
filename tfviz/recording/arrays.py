"""Takes an array apart into plain values, without pickle, and puts it together again."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from tfviz.recording.summary import dtype_name

_NOT_NUMPYS = ("bfloat", "float4", "float6_", "float8", "int2", "int4", "uint2", "uint4")


def dtype_named(name: str) -> np.dtype[Any]:
    """Raises TypeError if there is none."""
    if name.startswith(_NOT_NUMPYS):
        import_module("ml_dtypes")  # Teaches numpy these names, which takes a second.
    return np.dtype(name)


def pack(array: np.ndarray) -> tuple[str, tuple[int, ...], bytes | list[bytes]]:
    name = dtype_name(array)
    return name, array.shape, array.ravel().tolist() if name == "string" else array.tobytes()


def unpack(parts: Sequence[Any]) -> np.ndarray:
    name, shape, content = parts
    if name == "string":
        return np.array(content, dtype=object).reshape(shape)
    return np.frombuffer(content, dtype_named(name)).reshape(shape)
