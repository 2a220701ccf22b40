"""Carries known shapes through the ops that only pass a tensor on."""

from collections.abc import Iterable

from msgspec.structs import replace

from tfviz.graph import ops
from tfviz.graph.graph import Graph
from tfviz.graph.nodes import Node, RegionKind, Shape, TensorSpec

_KEEP_SHAPE = ops.SWITCHES | {"Identity", "RefIdentity", "StopGradient", ops.ARGUMENT}


def variable_spec(node: Node) -> TensorSpec:
    """That of the value which a variable holds, rather than of its handle."""
    sizes = node.attrs.get("shape")
    shape = None
    if isinstance(sizes, list):
        shape = tuple(size if isinstance(size, int) and size >= 0 else None for size in sizes)
    return TensorSpec(str(node.attrs.get("dtype", "")), shape)


def carry_shapes(graph: Graph, order: Iterable[str]) -> None:
    for name in order:
        node = graph.nodes[name]
        if node.outputs and node.outputs[0].shape is None and (shapes := _carried(graph, node)):
            outputs = tuple(
                TensorSpec(spec.dtype, shape) if spec.shape is None else spec
                for spec, shape in zip(node.outputs, shapes, strict=True)
            )
            graph.nodes[name] = replace(node, outputs=outputs)


def _carried(graph: Graph, node: Node) -> list[Shape | None]:
    functions = graph.functions_of.get(node.name, ())
    if len(functions) == 1 and len(functions[0].results) == len(node.outputs):
        return [graph.spec(result).shape for result in functions[0].results]
    if not node.inputs:
        return []
    if node.op == "ReadVariableOp":
        variable = graph.variable_behind(node.inputs[0])
        return [variable_spec(graph.nodes[variable]).shape] if variable else []
    if node.op == ops.ARGUMENT and graph.regions[node.region].kind in (
        RegionKind.CONDITION,
        RegionKind.BODY,
    ):
        return []  # A loop variable may change shape.
    return [graph.spec(node.inputs[0]).shape] * len(node.outputs) if node.op in _KEEP_SHAPE else []
