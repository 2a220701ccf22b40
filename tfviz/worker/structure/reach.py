"""Follows values forwards through a graph, without the cost of importing networkx."""

from collections.abc import Collection, Iterable

from tfviz.graph.graph import Graph


def nodes_of(graph: Graph, op_types: Collection[str]) -> list[str]:
    return [name for name, node in graph.nodes.items() if node.op in op_types]


def computed_from(graph: Graph, sources: Iterable[str], stop_at: Collection[str] = ()) -> set[str]:
    """The sources, and every node that one of their values reaches by way of no `stop_at` op."""
    reached = set(sources)
    pending = list(reached)
    while pending:
        for consumer in graph.consumers[pending.pop()]:
            if consumer not in reached and graph.nodes[consumer].op not in stop_at:
                reached.add(consumer)
                pending.append(consumer)
    return reached
