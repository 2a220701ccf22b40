"""Finds what was built outside a branch and yet serves only that branch."""

from tfviz.explain.evidence import Evidence
from tfviz.explain.flow import shortest_path
from tfviz.graph import ops
from tfviz.graph.nodes import Region, RegionKind


def sole_branch(evidence: Evidence, name: str) -> tuple[Region, tuple[str, ...]] | None:
    """The one branch through which all uses of a node go, with a path into it."""
    graph, flow = evidence.graph, evidence.flow
    own = flow.branches_around(name)

    def entered(node: str) -> Region | None:
        if graph.nodes[node].op in ops.SWITCHES and (returning := _returning(evidence, node)):
            return returning
        inner = [branch for branch in flow.branches_around(node) if branch not in own]
        return inner[-1] if inner and not _is_doorway(evidence, node) else None

    def onward(node: str) -> list[str]:
        if entered(node):
            return []
        users = [user.node for output in flow.outputs(node) for user in flow.users(output)]
        for after in flow.waiting_for(node):
            waiting = graph.nodes[after]
            steers = waiting.op in ops.SWITCHES | ops.IFS | ops.CASES and _steers(
                evidence, node, after
            )
            if node in waiting.control_inputs or steers:
                users.append(after)
        return [user for user in users if user in evidence.needed]

    path = shortest_path(name, onward, lambda node: entered(node) is not None)
    branch = entered(path[-1]) if path else None
    if branch is None:
        return None

    def escapes(node: str) -> bool:
        inside = entered(node)
        return inside != branch if inside else node in evidence.fetched

    return None if shortest_path(name, onward, escapes) else (branch, tuple(path))


def _returning(evidence: Evidence, switch: str) -> Region | None:
    """A TF1 branch that returns an outer tensor as it is holds no op but this Switch."""
    flow, inputs = evidence.flow, evidence.graph.nodes[switch].inputs
    used = [(output.slot, user) for output in flow.outputs(switch) for user in flow.users(output)]
    if len(inputs) < 2 or not used or any(flow.op(user) not in ops.MERGES for _, user in used):
        return None
    regions, sides = evidence.graph.regions, {slot for slot, _ in used}
    for branch in regions.values():
        if branch.kind is RegionKind.BRANCH and {branch.index} == sides:
            predicate = regions[branch.parent].predicate
            chosen = predicate and flow.origin(predicate) == flow.origin(inputs[1])
            if chosen and switch.startswith(f"{branch.parent}/"):
                return branch
    return None


def _is_doorway(evidence: Evidence, name: str) -> bool:
    """Each branch of a TF2 choice takes every argument, used or not."""
    node = evidence.graph.nodes[name]
    if node.op != ops.ARGUMENT:
        return False
    region = evidence.graph.regions[node.region]
    return region.kind is RegionKind.BRANCH and all(t.node != name for t in region.results)


def _steers(evidence: Evidence, predicate: str, name: str) -> bool:
    node = evidence.graph.nodes[name]
    steering = node.inputs[1:2] if node.op in ops.SWITCHES else node.inputs[:1]
    return any(tensor.node == predicate for tensor in steering)
