"""Finds the ops that save, restore, initialise and log a model, which a run does not need."""

from tfviz.graph import ops
from tfviz.graph.graph import Graph
from tfviz.graph.nodes import Node

_CHECKS = frozenset({"VarIsInitializedOp", "IsVariableInitialized", "DisableCopyOnRead"})
_TABLE_FILLERS = ("InitializeTable", "LookupTableImport", "MakeIterator")


def housekeeping(graph: Graph, needed: set[str]) -> set[str]:
    """The chores among the ops that are not needed, with all that serves only them."""
    spare = {name: node for name, node in graph.nodes.items() if name not in needed}
    chores = {name for name, node in spare.items() if _is_chore(graph, node)}
    for name in list(chores):
        if graph.nodes[name].op in ops.SAVERS | ops.RESTORES:
            around = graph.regions_around(graph.nodes[name].region)
            chores.update(region.node for region in around if region.node in spare)

    pending = list(chores)
    while pending:
        for consumer in graph.consumers[pending.pop()]:
            if consumer in spare and consumer not in chores:
                chores.add(consumer)
                pending.append(consumer)
    chores.update(
        name
        for name, node in spare.items()
        if node.region and any(r.node in chores for r in graph.regions_around(node.region))
    )

    users = {name: len(graph.consumers[name]) for name in spare}
    pending = list(chores)
    while pending:
        chore = graph.nodes[pending.pop()]
        for producer in {tensor.node for tensor in chore.inputs} & spare.keys():
            op = spare[producer].op
            # What a summary logs, such as an accuracy, is the user's own work.
            if op in ops.VARIABLES or (ops.is_summary(chore.op) and op != "Const"):
                continue
            users[producer] -= 1
            if users[producer] == 0 and producer not in chores:
                chores.add(producer)
                pending.append(producer)
    return chores


def _is_chore(graph: Graph, node: Node) -> bool:
    if node.op in ops.ASSIGNS and node.inputs:
        return node.name.startswith(node.inputs[0].node + "/")
    if node.op == "Identity" and node.name.endswith("/control_dependency"):
        return any(graph.nodes[name].op in ops.SAVERS for name in node.control_inputs)
    return (
        node.op in ops.SAVERS
        or node.op in ops.RESTORES
        or node.op in _CHECKS
        or node.op.startswith(_TABLE_FILLERS)
        or ops.is_summary(node.op)
    )
