"""Finds the assignment that gives each variable its first value."""

from tfviz.graph import ops
from tfviz.graph.graph import Graph
from tfviz.worker.structure.reach import computed_from, nodes_of


def initializers(graph: Graph) -> dict[str, str]:
    """Variable node -> assign node, in the order of building, which is the order to run them in.

    A variable whose first value must be fed or restored has none.
    """
    outside = computed_from(graph, nodes_of(graph, ops.RESTORES | {"Placeholder", "PlaceholderV2"}))
    from_variables = computed_from(graph, nodes_of(graph, ops.VARIABLES))
    grouped = {
        control
        for node in graph.nodes.values()
        if node.op == "NoOp" and node.name.rpartition("/")[2].startswith("init")
        for control in node.control_inputs
    }
    best: dict[str, tuple[int, str]] = {}
    for name in nodes_of(graph, ops.ASSIGNS):
        node = graph.nodes[name]
        if len(node.inputs) != 2 or node.region:
            continue
        variable, value = (tensor.node for tensor in node.inputs)
        if graph.nodes[variable].op not in ops.VARIABLES or value in outside:
            continue
        evidence = (name == f"{variable}/Assign", name in grouped, value not in from_variables)
        if any(evidence) and (variable not in best or evidence.index(True) < best[variable][0]):
            best[variable] = evidence.index(True), name
    return {name: best[name][1] for name in graph.nodes if name in best}
