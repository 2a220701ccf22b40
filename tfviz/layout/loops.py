"""Finds the variables that each loop carries, alike for TF1 and TF2."""

from collections.abc import Iterator
from typing import NamedTuple

from tfviz.graph import ops
from tfviz.graph.graph import Graph
from tfviz.graph.nodes import Phase, RegionKind, TensorRef

_COUNTERS = ("loop_counter", "iteration_counter", "maximum_iterations")


class LoopVariable(NamedTuple):
    loop: str
    nodes: tuple[str, ...]  # Those that hold it; the first has its value at every test.
    initial: TensorRef
    following: TensorRef
    is_internal: bool  # TensorFlow added it, to count or to keep values for the gradient.


def loop_variables(graph: Graph) -> Iterator[LoopVariable]:
    """Those that change from one iteration to the next, and TensorFlow's own."""
    for loop in graph.regions.values():
        if loop.kind is not RegionKind.LOOP or not loop.node:
            continue
        parts = {part.kind: part for part in graph.functions_of.get(loop.node, ())}
        if len(parts) < 2:
            continue
        condition, body = parts[RegionKind.CONDITION], parts[RegionKind.BODY]
        for tested, used, initial, following in zip(
            condition.arguments,
            body.arguments,
            graph.nodes[loop.node].inputs,
            body.results,
            strict=False,
        ):
            internal = _is_internal(graph, initial) or used.endswith(_COUNTERS)
            if internal or behind_identities(graph, following).node != used:
                yield LoopVariable(loop.name, (tested, used), initial, following, internal)

    for merge in graph.nodes.values():
        if merge.op not in ops.MERGES or not merge.region:
            continue
        sources = [graph.nodes[tensor.node] for tensor in merge.inputs]
        enter = next((n for n in sources if n.op in ops.ENTERS and n.inputs), None)
        step = next((n for n in sources if n.op in ops.NEXT_ITERATIONS and n.inputs), None)
        loops = [r for r in graph.regions_around(merge.region) if r.kind is RegionKind.LOOP]
        if enter and step and loops:
            internal = _is_internal(graph, enter.inputs[0]) or (
                merge.phase is Phase.BACKWARD and "/f_count" in enter.name
            )
            yield LoopVariable(
                loops[0].name, (merge.name,), enter.inputs[0], step.inputs[0], internal
            )


def behind_identities(graph: Graph, tensor: TensorRef) -> TensorRef:
    seen = set()
    while (node := graph.nodes[tensor.node]).op == "Identity" and node.inputs:
        if tensor in seen:
            break
        seen.add(tensor)
        tensor = node.inputs[0]
    return tensor


def _is_internal(graph: Graph, initial: TensorRef) -> bool:
    return initial.node.endswith(_COUNTERS) or graph.nodes[initial.node].op == "EmptyTensorList"
