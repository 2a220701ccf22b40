"""Pairs TensorFlow's dtypes with the numpy dtypes that hold them."""

from enum import Enum
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfviz.errors import FeedError
from tfviz.recording.arrays import dtype_named

Array = NDArray[Any]

_ALIASES = {
    "string": "object",
    "qint8": "int8",
    "qint16": "int16",
    "qint32": "int32",
    "quint8": "uint8",
    "quint16": "uint16",
}


class Family(Enum):
    """Dtypes that take the same sort of value, each with the words for that sort."""

    BOOL = "True or False"
    INTEGER = "whole numbers"
    FLOAT = "real numbers"
    COMPLEX = "numbers"
    STRING = "text"


def numpy_dtype(dtype: str, name: str) -> np.dtype[Any]:
    try:
        return dtype_named(_ALIASES.get(dtype, dtype))
    except TypeError:
        raise FeedError(f"{name} is a {dtype} tensor, which cannot be given a value.") from None


@cache
def family_of(dtype: np.dtype[Any]) -> Family | None:
    """None for what no tensor holds, such as dates and records."""
    if dtype.kind in "OSUT":
        return Family.STRING
    prefixes = {
        ("bool",): Family.BOOL,
        ("int", "uint"): Family.INTEGER,
        ("float", "bfloat"): Family.FLOAT,
        ("complex",): Family.COMPLEX,
    }
    return next(
        (family for names, family in prefixes.items() if dtype.name.startswith(names)), None
    )


def integer_range(dtype: np.dtype[Any]) -> tuple[int, int]:
    if dtype.kind == "b":
        return 0, 1
    limits = _library_of(dtype).iinfo(dtype)
    return int(limits.min), int(limits.max)


def largest_float(dtype: np.dtype[Any]) -> float:
    return float(_library_of(dtype).finfo(dtype).max)


def widened(array: Array) -> Array:
    """The same values in a dtype of numpy's own: bfloat16, float8 and int4 are not."""
    if _library_of(array.dtype) is np:
        return array
    return array.astype(np.float32 if family_of(array.dtype) is Family.FLOAT else np.int8)


def _library_of(dtype: np.dtype[Any]) -> ModuleType:
    return import_module("ml_dtypes") if dtype.type.__module__ == "ml_dtypes" else np
