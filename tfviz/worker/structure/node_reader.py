"""Reads what one NodeDef says of itself: its attributes and its outputs."""

from typing import Any, NamedTuple

from tfviz import limits
from tfviz.errors import ModelError
from tfviz.graph import ops
from tfviz.graph.nodes import Shape, TensorSpec
from tfviz.graph.op_table import OpType
from tfviz.worker.structure import op_types
from tfviz.worker.structure.attributes import plain, shape_of
from tfviz.worker.structure.library import Library

_SHAPED_BY_ATTRIBUTE = ops.PLACEHOLDERS | {"Variable", "VariableV2", "TemporaryVariable"}
_SCALAR_SHAPES_SINCE = 22  # Older GraphDefs wrote an unknown shape as an empty one.


class Reading(NamedTuple):
    attrs: dict[str, Any]
    outputs: tuple[TensorSpec, ...] | None  # None where only its consumers can tell how many.
    first_slots: dict[str, int]  # By the name of the output.
    stateful: bool
    problem: str


class NodeReader:
    def __init__(self, graph_def: Any, library: Library) -> None:
        self._library = library
        self._old_shapes = 0 < graph_def.versions.producer < _SCALAR_SHAPES_SINCE or (
            not graph_def.HasField("versions")
        )
        self._types: dict[str, OpType | None] = {}
        self._tensors = 0
        # Most attribute values recur throughout a graph; these are keyed by their bytes.
        self._values: dict[bytes, Any] = {}
        self._shapes: dict[bytes, list[Shape | None]] = {}

    def read(self, node_def: Any) -> Reading:
        op = node_def.op
        op_type = self._type(op)
        attrs = dict(op_type.defaults) if op_type else {}
        shapes: list[Shape | None] = []
        defined = node_def.attr
        for key in sorted(defined):
            if key == "_output_shapes":
                shapes = shapes or self._listed_shapes(defined[key])
            elif key == "value" and op == "Const":
                shapes = [shape_of(defined[key].tensor.tensor_shape)]
                if (text := plain(defined[key])) is not None:
                    attrs[key] = text
            elif not key.startswith("_") and (value := self._value(defined[key])) is not None:
                attrs[key] = value
        if op_type is None:
            problem = f"TensorFlow has no op called {op}." if op else "The node names no op."
            return Reading(attrs, None, {}, False, problem)
        if op in _SHAPED_BY_ATTRIBUTE and "shape" in defined and shapes in ([], [None]):
            shape = shape_of(defined["shape"].shape)
            shapes = [None if shape == () and op == "Placeholder" and self._old_shapes else shape]
        dtypes: list[Any] = []
        first_slots = {}
        for output in op_type.outputs:
            count = output.count(attrs)
            if count is None:
                return Reading(attrs, None, {}, op_type.stateful, "")
            self.count_tensors(count, node_def.name)
            first_slots[output.name] = len(dtypes)
            if output.dtypes_attr:
                dtypes += attrs[output.dtypes_attr]
            else:
                dtypes += [output.dtype or attrs.get(output.dtype_attr, "")] * count
        if len(shapes) != len(dtypes):
            shapes = [None] * len(dtypes)
        outputs = tuple(map(TensorSpec, map(str, dtypes), shapes))
        return Reading(attrs, outputs, first_slots, op_type.stateful, "")

    def count_tensors(self, count: int, node: str) -> None:
        self._tensors += count
        if self._tensors > limits.TENSORS:
            raise ModelError(
                f"With the outputs of {node}, the graph has more than {limits.TENSORS:,} tensors, "
                "which is past the limit."
            )

    def _type(self, op: str) -> OpType | None:
        if op not in self._types:
            function = self._library.functions.get(op)
            self._types[op] = (
                op_types.from_definition(function.signature) if function else op_types.find(op)
            )
        return self._types[op]

    def _value(self, attr: Any) -> Any:
        key = attr.SerializeToString()
        if key not in self._values:
            self._values[key] = plain(attr)
        return self._values[key]

    def _listed_shapes(self, attr: Any) -> list[Shape | None]:
        key = attr.SerializeToString()
        if key not in self._shapes:
            self._shapes[key] = [shape_of(shape) for shape in attr.list.shape]
        return self._shapes[key]
