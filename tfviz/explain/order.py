"""Tells which of some chosen nodes a graph forces to run before which."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from tfviz.graph import ops
from tfviz.graph.graph import Graph


class Order:
    """One pass gives each node a bit for every chosen node that it waits for."""

    def __init__(self, graph: Graph, chosen: Iterable[str]) -> None:
        self._bits = {name: 1 << place for place, name in enumerate(dict.fromkeys(chosen))}
        self._after: dict[str, int] = {}
        waits = {name: list(_waits_for(graph, name)) for name in graph.nodes}
        with suppress(CycleError):  # Such a graph cannot run, so nothing in it races.
            for name in TopologicalSorter(waits).static_order():
                bits = 0
                for earlier in waits[name]:
                    bits |= self._after[earlier] | self._bits.get(earlier, 0)
                self._after[name] = bits

    def precedes(self, first: str, second: str) -> bool:
        return bool(self._after.get(second, -1) & self._bits[first])

    def relates(self, one: str, other: str) -> bool:
        return self.precedes(one, other) or self.precedes(other, one)


def _waits_for(graph: Graph, name: str) -> Iterator[str]:
    node = graph.nodes[name]
    if node.op in ops.EXITS:  # It waits for the whole loop, whose back edges are left out below.
        for switch in (graph.nodes[tensor.node] for tensor in node.inputs):
            for merge in (graph.nodes[tensor.node] for tensor in switch.inputs[:1]):
                yield from (tensor.node for tensor in merge.inputs)
    for earlier in graph.dependencies(name):
        if graph.nodes[earlier].op not in ops.NEXT_ITERATIONS:
            yield earlier
    holder = next((region.node for region in graph.regions_around(node.region) if region.node), "")
    if holder and (node.op == ops.ARGUMENT or not node.inputs):
        yield from graph.nodes[holder].control_inputs
        yield from (tensor.node for tensor in graph.nodes[holder].inputs)
