"""Each replica takes a mean, and the means are added up."""

from collections.abc import Iterator

from tfviz.explain.evidence import Evidence
from tfviz.explain.finding import Finding
from tfviz.explain.flow import flow_of, nodes_on
from tfviz.explain.naming import listed
from tfviz.graph.graph import Graph
from tfviz.graph.nodes import Phase, TensorRef

_PACKING = {"Cast", "Reshape", "SplitV"}  # An all-reduce flattens its input, and undoes that.
_SCALINGS = {"Div", "RealDiv", "DivNoNan", "Mul"}


def find(evidence: Evidence) -> Iterator[Finding]:
    flow, nodes = evidence.flow, evidence.graph.nodes
    for name, parts in _sums(evidence):
        means = [_mean_behind(evidence, part) for part in parts]
        if nodes[name].phase is Phase.UPDATE and nodes[name].op != "AddN":
            yield from _gradients(evidence, name, len(parts))
        devices = {mean[0] for mean in means if mean}
        if len(parts) < 2 or len(devices) < len(parts):
            continue
        if _is_scaled(evidence, TensorRef(name)):
            continue
        trails = [mean[1] for mean in means if mean]
        values = [summary.text(20) for part in parts if (summary := evidence.latest(part))]
        stored = any(evidence.graph.variable_behind(flow.origin(part)) for part in parts)
        yield Finding(
            "replica-sum",
            "Means are summed across replicas",
            f"Each of {len(parts)} replicas takes a mean{f' ({listed(values)})' if values else ''},"
            f" and {evidence.name(name)} adds them up. The result is {len(parts)} times the mean of"
            " the whole batch.",
            "Make the variable with aggregation=tf.VariableAggregation.MEAN, or keep a total and a"
            " count and divide at the end."
            if stored
            else "Reduce with ReduceOp.MEAN, or divide each sum by the global batch size.",
            name,
            (*nodes_on(tensor for trail in trails for tensor in reversed(trail)), name),
            evidence.source(name),
            "replicas",
        )


def _gradients(evidence: Evidence, name: str, replicas: int) -> Iterator[Finding]:
    """An optimizer sums the replicas' gradients, so each loss must be a share, not a mean."""
    graph = evidence.graph
    losses = {
        _mean_device(graph, TensorRef(link.target)): link.target
        for link in graph.gradients
        if link.target and link.values.node in evidence.needed
    }
    if "" not in losses and len(losses) == replicas > 1:
        loss = next(iter(losses.values()))
        yield Finding(
            "replica-sum",
            "Gradients of means are summed across replicas",
            f"On each of {replicas} replicas the loss, {evidence.name(loss)}, is a mean, and the"
            f" optimizer adds their gradients up. Each step is {replicas} times as large as on one"
            " device.",
            "Make the loss with tf.nn.compute_average_loss.",
            name,
            (*losses.values(), name),
            evidence.source(name),
            "replicas",
        )


def _is_scaled(evidence: Evidence, total: TensorRef) -> bool:
    flow = evidence.flow
    return any(
        flow.op(user) in _SCALINGS or (flow.op(user) in _PACKING and _is_scaled(evidence, user))
        for user in flow.real_users(total)
    )


def _sums(evidence: Evidence) -> Iterator[tuple[str, list[TensorRef]]]:
    """Each op that adds tensors up, with those tensors."""
    nodes, groups = evidence.graph.nodes, dict[object, list[str]]()
    for name in evidence.suspects({"AddN"}):
        if nodes[name].phase is not Phase.BACKWARD:
            yield name, list(nodes[name].inputs)
    for name in evidence.suspects({"CollectiveReduceV2"}):
        node = nodes[name]
        if (node.attrs.get("merge_op"), node.attrs.get("final_op")) == ("Add", "Id"):
            instance = nodes[evidence.flow.origin(node.inputs[3]).node]
            groups.setdefault(instance.attrs.get("value", name), []).append(name)
    for names in groups.values():
        yield names[0], [nodes[name].inputs[0] for name in names]


def _mean_behind(evidence: Evidence, part: TensorRef) -> tuple[str, list[TensorRef]] | None:
    """The device that took the mean which a tensor holds, perhaps by way of a variable."""
    trail = evidence.flow.trail(part, _PACKING)
    device = _mean_device(evidence.graph, part)
    variable = evidence.graph.variable_behind(trail[-1])
    for graph in dict.fromkeys((evidence.graph, *evidence.graphs)) if variable else ():
        for write in flow_of(graph).of_op({"AssignVariableOp", "AssignAddVariableOp"}):
            value = graph.nodes[write].inputs[-1]
            if not device and graph.variable_written_by(write) == variable:
                device = _mean_device(graph, value)
                if device and graph is evidence.graph:
                    trail += [TensorRef(write), *evidence.flow.trail(value, {"Cast"})]
    return (device, trail) if device else None


def _mean_device(graph: Graph, tensor: TensorRef) -> str:
    node = graph.nodes[flow_of(graph).origin(tensor, _PACKING).node]
    return node.device if node.op == "Mean" else ""
