"""Traces one size of a tensor's shape back to the node that chose it."""

from collections.abc import Iterator

from tfviz.explain.arithmetic.elementwise import BROADCASTING
from tfviz.explain.evidence import Evidence
from tfviz.explain.flow import SHAPE_READERS, nodes_on, reachable
from tfviz.graph import ops
from tfviz.graph.nodes import Node, Shape, TensorRef

FARTHEST = 2000  # Tensors to visit.
_BROADCAST = "Counted from the last axis, sizes must be equal or 1"


def size_trail(evidence: Evidence, tensor: TensorRef, axis: int) -> list[TensorRef]:
    """From the tensor that first has this size, down to the given one."""
    shape = evidence.shape(tensor)
    size = shape[axis] if shape else None
    if not shape or size is None:
        return [tensor]
    came_from: dict[tuple[TensorRef, int], tuple[TensorRef, int]] = {}

    def earlier(at: tuple[TensorRef, int]) -> list[tuple[TensorRef, int]]:
        found = _givers_of(evidence, *at, size) if len(came_from) < FARTHEST else []
        for source in found:
            came_from.setdefault(source, at)
        return found

    start = (tensor, axis % len(shape))
    met = reachable([start], earlier)
    at = next((item for item in met if not _givers_of(evidence, *item, size)), start)
    trail = [at]
    while trail[-1] != start:
        trail.append(came_from[trail[-1]])
    return [tensor for tensor, _ in trail]


def size_story(evidence: Evidence, tensor: TensorRef, axis: int) -> tuple[str, tuple[str, ...]]:
    """`the 128 comes from zeros (line 9)`, with the path from there."""
    trail = size_trail(evidence, tensor, axis)
    first, size = trail[0], (evidence.shape(tensor) or ())[axis]
    where = evidence.with_line(first.node)
    if evidence.flow.op(first) in ops.PLACEHOLDERS:
        declared = evidence.graph.spec(first).shape
        fixed = declared is not None and size in declared
        where = where if fixed else f"the value fed to {evidence.name(first.node)}"
    return f"the {size} comes from {where}", nodes_on(trail)


def _givers_of(
    evidence: Evidence, tensor: TensorRef, axis: int, size: int
) -> list[tuple[TensorRef, int]]:
    """The inputs that hand the size on, each with the axis that has it."""
    node, flow = evidence.graph.nodes[tensor.node], evidence.flow
    if tensor in evidence.fed or node.op == "Fill" or node.op in ops.RANDOM_BY_SHAPE:
        return []
    sources, own = flow.sources(tensor), evidence.shape(tensor) or ()
    if node.op == "MatMul" and len(sources) == 2:
        flipped = bool(node.attrs.get("transpose_b" if axis else "transpose_a"))
        return [(sources[axis], axis ^ flipped)] if axis < 2 else []
    if node.op.startswith(("TensorArray", "TensorList")):  # A list has no shape to follow.
        behind = reachable(
            sources, lambda at: [] if flow.op(at) in SHAPE_READERS else flow.sources(at)
        )
        fed = [(at, _value_shape(evidence, at)) for at in behind if at in evidence.fed]
        return [(at, shape.index(size)) for at, shape in fed if size in shape]
    found = []
    for source in sources:
        shape = _value_shape(evidence, source)
        aligned = axis + len(shape) - len(own)
        if node.op in ("ReadVariableOp", ops.ARGUMENT) and not shape:
            found.append((source, axis))
        elif 0 <= aligned < len(shape) and shape[aligned] == size:
            found.append((source, aligned))
        elif size in shape and flow.op(source) != "Const":
            found.append((source, shape.index(size)))
    return found


def _value_shape(evidence: Evidence, tensor: TensorRef) -> Shape:
    return () if evidence.graph.spec(tensor).dtype == "resource" else evidence.shape(tensor) or ()


def disagreement(evidence: Evidence, node: Node) -> tuple[str, list[tuple[int, int]]] | None:
    """The rule that an op's input shapes break, and the (input, axis) on either side of it."""
    shapes = [evidence.shape(tensor) or () for tensor in node.inputs]
    for rule, pair in _rules(evidence, node, [len(shape) for shape in shapes]):
        sizes = {shapes[at][axis] for at, axis in pair}
        excused = {None, 1} if rule is _BROADCAST else {None}
        if len(sizes - excused) == 2:
            return rule, pair
    return None


def _rules(
    evidence: Evidence, node: Node, ranks: list[int]
) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    if len(ranks) < 2 or 0 in ranks[:2]:
        return
    first, second = ranks[:2]
    channels = 1 if node.attrs.get("data_format") == "NCHW" and first > 1 else first - 1
    if "MatMul" in node.op and min(first, second) > 1:
        flips = [
            bool(node.attrs.get(f"transpose_{a}") or node.attrs.get(f"adj_{x}"))
            for a, x in ("ax", "by")
        ]
        rule = "The first needs as many columns as the second has rows"
        yield rule, [(0, first - 1 - flips[0]), (1, second - 2 + flips[1])]
    elif node.op == "BiasAdd":
        yield "It needs one bias for each channel", [(0, channels), (1, 0)]
    elif node.op == "Conv2D" and first == second == 4:
        yield "The filter must take as many channels as the image has", [(0, channels), (1, 2)]
    elif node.op == "SparseSoftmaxCrossEntropyWithLogits":
        yield "It needs one label for each row of logits", [(0, 0), (1, 0)]
    elif node.op == "ConcatV2" and first == second:
        joined = evidence.graph.nodes[evidence.flow.origin(node.inputs[-1]).node].attrs.get("value")
        for other, rank in enumerate(ranks[1:-1], 1):
            for axis in range(min(first, rank)):
                if str(joined) not in (str(axis), str(axis - first)):
                    yield "All sizes but the joined one must be equal", [(0, axis), (other, axis)]
    elif node.op in BROADCASTING or node.op == "SoftmaxCrossEntropyWithLogits":
        for back in range(1, min(first, second) + 1):
            yield _BROADCAST, [(0, first - back), (1, second - back)]
