"""Takes an array apart into plain values, without pickle, and puts it together again."""

from collections.abc import Sequence
from typing import Any

import ml_dtypes  # noqa: F401  Teaches numpy the names of bfloat16 and its kin.
import numpy as np

from tfviz.recording.summary import dtype_name


def pack(array: np.ndarray) -> tuple[str, tuple[int, ...], bytes | list[bytes]]:
    name = dtype_name(array)
    return name, array.shape, array.ravel().tolist() if name == "string" else array.tobytes()


def unpack(parts: Sequence[Any]) -> np.ndarray:
    name, shape, content = parts
    if name == "string":
        return np.array(content, dtype=object).reshape(shape)
    return np.frombuffer(content, name).reshape(shape)
