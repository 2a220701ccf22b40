"""Works out the phase of the ops that neither a mark nor a name has placed."""

from collections.abc import Iterable

from msgspec.structs import replace

from tfviz.graph import ops
from tfviz.graph.graph import Graph
from tfviz.graph.nodes import Phase
from tfviz.worker.structure.expansion import Instance


def inherit_phases(graph: Graph, instances: Iterable[Instance]) -> None:
    """All that a backward or update op runs belongs to the same phase."""
    nodes = graph.nodes
    for instance in instances:
        phase = nodes[instance.holder].phase if instance.holder else Phase.FORWARD
        if phase is not Phase.FORWARD:
            forward = "" if phase is Phase.BACKWARD else None
            for name in instance.names.values():
                if nodes[name].phase is Phase.FORWARD:
                    nodes[name] = replace(nodes[name], phase=phase, forward=forward)


def mark_updates(graph: Graph, order: list[str]) -> None:
    """An update is what leads from a gradient to a variable, with the writes that wait for it."""
    nodes = graph.nodes
    if not any(
        node.phase is Phase.BACKWARD or ops.is_optimizer_step(node.op) for node in nodes.values()
    ):
        return
    before_gradient: set[str] = set()
    before_write: set[str] = set()
    for name in reversed(order):
        node = nodes[name]
        if node.phase is Phase.BACKWARD or name in before_gradient:
            before_gradient.update(_sources(graph, name))
        if name in before_write or ops.writes_variable(node.op):
            before_write.add(name)
            before_write.update(_sources(graph, name))

    after_gradient: set[str] = set()
    updates: set[str] = set()
    for name in order:
        node = nodes[name]
        if node.phase is Phase.BACKWARD:
            after_gradient.add(name)
        elif node.phase is Phase.UPDATE or ops.is_optimizer_step(node.op):
            updates.add(name)
        elif name not in before_gradient:
            sources = _sources(graph, name)
            if not after_gradient.isdisjoint(sources):
                after_gradient.add(name)
            if name in graph.functions_of:  # It runs an update if it is given the gradients.
                passed = (tensor.node for tensor in node.inputs)
                if not after_gradient.isdisjoint(passed) and not updates.isdisjoint(
                    graph.dependencies(name)
                ):
                    updates.add(name)
            elif (name in before_write or node.op == "NoOp") and (
                name in after_gradient
                or not updates.isdisjoint(node.control_inputs)
                or (not updates.isdisjoint(sources) and not _only_prepares(graph, sources, updates))
            ):
                updates.add(name)

    consumers = graph.consumers
    for name, node in nodes.items():
        setting = node.op == "Const" and consumers[name] and updates.issuperset(consumers[name])
        if node.phase is Phase.FORWARD and (name in updates or setting):
            nodes[name] = replace(node, phase=Phase.UPDATE)


def _only_prepares(graph: Graph, sources: list[str], updates: set[str]) -> bool:
    """An optimizer also builds variables, which savers and initialisers write to."""
    return all(graph.nodes[name].op in ops.VARIABLES for name in sources if name in updates)


def _sources(graph: Graph, name: str) -> list[str]:
    """The nodes whose values reach this one."""
    sources = [tensor.node for tensor in graph.nodes[name].inputs]
    for function in graph.functions_of.get(name, ()):
        sources += (tensor.node for tensor in function.results)
    return sources
