"""Turns a NodeDef's attributes into plain values."""

import json
import math
from typing import Any

import numpy as np

from tfviz.graph.nodes import Shape, shape_text
from tfviz.recording.arrays import dtype_named

SMALL_CONSTANT = 16  # Elements.
LONGEST_TEXT = 200

# In the order of TensorFlow's DataType enum.
DTYPES = (
    *("", "float32", "float64", "int32", "uint8", "int16", "int8", "string", "complex64", "int64"),
    *("bool", "qint8", "quint8", "qint32", "bfloat16", "qint16", "quint16", "uint16"),
    *("complex128", "float16", "resource", "variant", "uint32", "uint64", "float8_e5m2"),
    *("float8_e4m3fn", "float8_e4m3fnuz", "float8_e4m3b11fnuz", "float8_e5m2fnuz", "int4"),
    *("uint4", "int2", "uint2", "float4_e2m1fn"),
)
_REFERENCE_OFFSET = 100

# Where a TensorProto keeps elements that are not packed into `tensor_content`.
_FIELDS = {
    "float32": "float_val",
    "float64": "double_val",
    "float16": "half_val",
    "bfloat16": "half_val",
    "complex64": "scomplex_val",
    "complex128": "dcomplex_val",
    "int64": "int64_val",
    "uint32": "uint32_val",
    "uint64": "uint64_val",
    "bool": "bool_val",
    "string": "string_val",
    **dict.fromkeys(("int8", "int16", "int32", "uint8", "uint16"), "int_val"),
}


def dtype_name(number: int) -> str:
    number %= _REFERENCE_OFFSET
    return DTYPES[number] if number < len(DTYPES) else ""


def shape_of(proto: Any) -> Shape | None:
    if proto.unknown_rank:
        return None
    return tuple([size if (size := dim.size) >= 0 else None for dim in proto.dim])


def plain(attr: Any) -> Any:
    """An AttrValue as text, a number or a list; None if it has no such form.

    A shape is a list with -1 for each unknown size.
    """
    match attr.WhichOneof("value"):
        case "type":
            return dtype_name(attr.type)
        case "i":
            return attr.i
        case "b":
            return attr.b
        case "f":
            return _number(attr.f)
        case "s":
            return _text(attr.s)
        case "shape":
            return None if attr.shape.unknown_rank else [dim.size for dim in attr.shape.dim]
        case "func":
            return attr.func.name
        case "tensor":
            return constant_text(attr.tensor)
        case "list":
            items = attr.list
            return [
                *items.i,
                *items.b,
                *map(dtype_name, items.type),
                *map(_number, items.f),
                *map(_text, items.s),
                *(shape_text(shape_of(shape)) for shape in items.shape),
                *(function.name for function in items.func),
            ]
    return None


def _number(value: float) -> float | str:
    # The shortest decimal that is this float32. JSON has no infinity, so that stays text.
    return float(str(np.float32(value))) if math.isfinite(value) else str(value)


def _text(value: bytes) -> str:
    text = value[:LONGEST_TEXT].decode(errors="replace")
    return text + "…" if len(value) > LONGEST_TEXT else text


def constant_text(tensor: Any) -> str | None:
    """A small TensorProto as a literal."""
    shape = [dim.size for dim in tensor.tensor_shape.dim]
    dtype = dtype_name(tensor.dtype)
    if dtype not in _FIELDS or math.prod(max(size, 1) for size in shape) > SMALL_CONSTANT:
        return None
    try:
        return literal(_elements(tensor, dtype, math.prod(shape)).reshape(shape))
    except (ValueError, OverflowError):  # Damaged; TensorFlow says how if the op is run.
        return None


def _elements(tensor: Any, dtype: str, count: int) -> np.ndarray:
    listed = getattr(tensor, _FIELDS[dtype])[: 2 * count]
    if dtype == "string":
        values = np.array([_text(item) for item in listed] or [""], object)
    else:
        kind = dtype_named(dtype)
        if content := tensor.tensor_content:
            return np.frombuffer(content, kind)
        if not listed:
            values = np.zeros(1, kind)
        elif _FIELDS[dtype] == "half_val":
            values = np.array(listed, np.uint16).view(kind)
        else:
            values = np.array(listed, np.finfo(kind).dtype if kind.kind == "c" else kind).view(kind)
    if len(values) >= count:
        return values[:count]
    return np.concatenate([values, np.repeat(values[-1:], count - len(values))])


def literal(value: Any) -> str:
    """An array as one would type it, with each number as short as its dtype allows."""
    if isinstance(value, np.ndarray):
        if value.ndim == 0:
            return literal(value[()])
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value)
