"""What each of TensorFlow's ops takes and gives, known without starting TensorFlow."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib import resources
from typing import Any

import msgspec
from msgspec import Struct


class Argument(Struct, frozen=True, omit_defaults=True):
    """A named input or output, which may stand for several tensors."""

    name: str
    dtype: str = ""  # Where it is fixed.
    dtype_attr: str = ""
    count_attr: str = ""
    dtypes_attr: str = ""  # Names a list with one dtype for each tensor.
    is_ref: bool = False

    def count(self, attrs: Mapping[str, Any]) -> int | None:
        """How many tensors it stands for, or None if the attributes do not say."""
        if self.dtypes_attr:
            dtypes = attrs.get(self.dtypes_attr)
            return len(dtypes) if isinstance(dtypes, list) else None
        count = attrs.get(self.count_attr) if self.count_attr else 1
        return count if isinstance(count, int) and count >= 0 else None


class OpType(Struct, frozen=True, omit_defaults=True):
    inputs: tuple[Argument, ...] = ()
    outputs: tuple[Argument, ...] = ()
    attrs: dict[str, str] = {}  # Name -> TensorFlow's name for its type, such as "list(int)".
    defaults: dict[str, Any] = {}  # In the plain form of Node.attrs.
    stateful: bool = False

    def input_names(self, attrs: Mapping[str, Any]) -> list[str]:
        """A name for each input of a node with these attributes: `values[0]`, `axis`."""
        return _tensor_names(self.inputs, attrs)

    def output_names(self, attrs: Mapping[str, Any]) -> list[str]:
        return _tensor_names(self.outputs, attrs)


class OpTable(Struct, frozen=True):
    version: int
    ops: dict[str, msgspec.Raw]  # Decoded one at a time: a model uses few of them.


def _tensor_names(arguments: Iterable[Argument], attrs: Mapping[str, Any]) -> list[str]:
    names: list[str] = []
    for argument in arguments:
        if argument.count_attr or argument.dtypes_attr:
            names += (f"{argument.name}[{index}]" for index in range(argument.count(attrs) or 0))
        else:
            names.append(argument.name)
    return names


@cache
def _table() -> OpTable:
    text = resources.files("tfviz.resources").joinpath("ops.json").read_bytes()
    return msgspec.json.decode(text, type=OpTable)


def op_names() -> list[str]:
    return list(_table().ops)


@cache
def op_type(op: str) -> OpType | None:
    """None for an op that TensorFlow does not come with."""
    text = _table().ops.get(op)
    return None if text is None else msgspec.json.decode(text, type=OpType)
