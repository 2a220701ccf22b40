"""Calls the parts of a graph what their author would call them."""

import re
from collections import Counter
from collections.abc import Sequence

from tfviz.explain.flow import flow_of
from tfviz.graph import ops
from tfviz.graph.graph import Graph
from tfviz.graph.nodes import Node, Phase, Region, RegionKind, SourceLine, TensorRef

LONGEST_NAME = 32  # A longer one loses its outer scopes.
_SHORT = range(1, 21)  # Lengths of a constant's text that can stand for its name.
_NUMBERED = re.compile(r"_\d+$")
# The names that TensorFlow's Python functions give to ops of another type.
_STOCK_NAMES = frozenset(
    {"add", "truediv", "variable", "zeros", "ones", "concat", "stack", "gradients", "group_deps"}
    | {"random_normal", "random_uniform", "truncated_normal", "strided_slice", "embedding_lookup"}
    | {"gradientdescent", "adam", "momentum", "rmsprop", "adagrad", "init", "clip_by_value"}
)


def node_name(graph: Graph, name: str) -> str:
    node = graph.nodes.get(name)
    if node is None:
        return name
    if node.alias and _is_made_up(node):
        return node.alias
    if node.region:  # The picture shows it inside its branch, loop or call.
        name = name.removeprefix(f"{node.region}/")
    parts = name.split("/")
    endings = ("/".join(parts[first:]) for first in range(len(parts)))
    return next((ending for ending in endings if len(ending) <= LONGEST_NAME), parts[-1])


def distinct_names(graph: Graph, names: Sequence[str]) -> dict[str, str]:
    """The last two parts of each name, or as many more as tell it from the others."""
    parts = {name: name.split("/") for name in names}
    labels = {name: "/".join(node_name(graph, name).split("/")[-2:]) for name in names}
    for length in range(2, max(map(len, parts.values()), default=0) + 1):
        uses = Counter(labels.values())
        for name, label in labels.items():
            if uses[label] > 1:
                labels[name] = "/".join(parts[name][-length:])
    return labels


def tensor_name(graph: Graph, tensor: TensorRef) -> str:
    """A copy goes by the name of its origin: `W`, not `mul/ReadVariableOp`."""
    flow = flow_of(graph)
    trail = flow.trail(tensor)
    if _is_loop_variable(graph, trail[-1]) and not any(graph.nodes[at.node].alias for at in trail):
        first, later = (flow.trail(source) for source in flow.sources(trail[-1]))
        trail = later if any(graph.nodes[at.node].alias for at in later) else first
    origin = next((at for at in reversed(trail) if graph.nodes[at.node].alias), trail[-1])
    node = graph.nodes[origin.node]
    literal = origin in flow.trail(tensor) and "/" in node.name and len(_literal(node)) in _SHORT
    if node.op == "Const" and literal and not node.alias:
        return f"the constant {_literal(node)}"
    return node_name(graph, origin.node) + (f":{origin.slot}" if origin.slot > 0 else "")


def source_of(graph: Graph, name: str) -> SourceLine | None:
    """A gradient op is best shown at the line of the op that it differentiates."""
    node = graph.nodes.get(name)
    if node is None:
        return None
    forward = graph.nodes.get(node.forward or "") if node.phase is Phase.BACKWARD else None
    return (forward.source if forward else None) or node.source


def with_line(graph: Graph, name: str) -> str:
    """`zeros (line 12)`."""
    source = source_of(graph, name)
    return node_name(graph, name) + (f" (line {source.line})" if source else "")


def region_name(graph: Graph, region: Region) -> str:
    if region.kind is RegionKind.BRANCH:
        side = region.label if region.label.startswith("case") else f"the {region.label} branch"
        return f"{side} of {node_name(graph, region.parent)}"
    return node_name(graph, region.name)


def listed(names: Sequence[str], most: int = 3) -> str:
    """`a`, `a and b`, `a, b, c and 4 more`."""
    parts = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else [*names]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def index_text(index: Sequence[int | str]) -> str:
    return "[" + ", ".join(map(str, index)) + "]" if index else ""


def _literal(node: Node) -> str:
    return str(node.attrs.get("value", ""))


def _is_loop_variable(graph: Graph, tensor: TensorRef) -> bool:
    flow = flow_of(graph)
    sources = flow.sources(tensor)
    return len(sources) == 2 and (
        flow.op(tensor) == ops.ARGUMENT or flow.op(sources[1]) in ops.NEXT_ITERATIONS
    )


def _is_made_up(node: Node) -> bool:
    last = _NUMBERED.sub("", node.name.rpartition("/")[2]).lower()
    if last in ("x", "y", "input", "value", "resource"):  # Stock only for an op's own constant.
        return node.op == "Const" and "/" in node.name
    return last in _STOCK_NAMES or node.op.lower().startswith(last.replace("_", ""))
