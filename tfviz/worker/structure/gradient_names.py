"""Recognises the backward pass of an unmarked graph by the names that TensorFlow gives it."""

import re
from collections import Counter

from msgspec.structs import replace

from tfviz.graph import op_table, ops
from tfviz.graph.graph import Graph
from tfviz.graph.nodes import GradientLink, Node, Phase, TensorRef
from tfviz.worker.structure.expansion import Instance

_GRADIENT_SCOPE = re.compile(r"(?:^|/)(gradients(?:_\d+)?|gradient_tape)/")
_OP_SCOPE = re.compile(r"(.*)_grad(?:_\d+)?(?:/|$)")


def gradient_scope(name: str) -> str:
    """`train/gradients` for `train/gradients/mul_grad/Sum`; empty outside any such scope."""
    found = _GRADIENT_SCOPE.search(name)
    return name[: found.end(1)] if found else ""


def mark_by_name(graph: Graph, instance: Instance) -> None:
    scopes: dict[str, list[str]] = {}
    for own in instance.names:
        if "gradient" in own and (scope := gradient_scope(own)):
            scopes.setdefault(scope, []).append(own)
    for scope, members in scopes.items():
        from_tape = scope.endswith("gradient_tape")
        if not from_tape and not any("_grad" in own[len(scope) :] for own in members):
            continue  # The user's own scope, say for summaries of gradients.
        for own in members:
            rest = own[len(scope) + 1 :]
            found = _OP_SCOPE.match(rest)
            original = found[1] if found else rest.rpartition("/")[0] if from_tape else ""
            name = instance.names[own]
            graph.nodes[name] = replace(
                graph.nodes[name], phase=Phase.BACKWARD, forward=instance.names.get(original, "")
            )


def links_by_name(graph: Graph) -> list[GradientLink]:
    """The gradient of a tensor is the one backward tensor that its op's gradient ops are given."""
    given: dict[str, set[TensorRef]] = {}
    links = []
    for node in graph.nodes.values():
        if ops.is_optimizer_step(node.op):
            links += _applied_gradient(graph, node)
        elif node.forward and "gradient_tape/" not in node.name:  # A tape's scopes are shared.
            scope = gradient_scope(node.name)
            given.setdefault(node.forward, set()).update(
                tensor
                for tensor in node.inputs
                if graph.nodes[tensor.node].forward not in (None, node.forward)
                and gradient_scope(tensor.node) == scope
            )
    for name, tensors in given.items():
        node = graph.nodes[name]
        if len(tensors) == len(node.outputs) == 1 and node.op not in ops.TF1_CONTROL_FLOW:
            links.append(GradientLink(TensorRef(name), tensors.pop()))
    counts = Counter(link.of for link in links)
    return [link for link in links if counts[link.of] == 1]


def _applied_gradient(graph: Graph, step: Node) -> list[GradientLink]:
    op_type = op_table.op_type(step.op)
    names = op_type.input_names(step.attrs) if op_type else []
    inputs = dict(zip(names, step.inputs, strict=False))
    values = inputs.get("grad") or inputs.get("delta")
    variable = graph.variable_written_by(step.name)
    # A gradient that was clipped or scaled on its way is no longer the gradient.
    if not variable or not values or graph.nodes[values.node].phase is not Phase.BACKWARD:
        return []
    return [] if "indices" in inputs else [GradientLink(TensorRef(variable), values)]
