"""Sorts nodes so that each follows all that it waits for."""

from tfviz.errors import ModelError
from tfviz.graph import ops
from tfviz.graph.graph import Graph

_SHOWN = 8


def topological_order(graph: Graph) -> list[str]:
    """Leaves out the edge that closes a TF1 loop, and refuses any other cycle."""
    nodes = graph.nodes
    finished: dict[str, bool] = {}  # False while a node is on the path being followed.
    order = []
    for start in nodes:
        if start in finished:
            continue
        finished[start] = False
        path = [(start, graph.dependencies(start))]
        while path:
            name, remaining = path[-1]
            for needed in remaining:
                if finished.get(needed) or (
                    nodes[needed].op in ops.NEXT_ITERATIONS and nodes[name].op in ops.MERGES
                ):
                    continue
                if needed in finished:
                    names = [step for step, _ in path]
                    raise _cycle_error(names[names.index(needed) :])
                finished[needed] = False
                path.append((needed, graph.dependencies(needed)))
                break
            else:
                finished[name] = True
                order.append(name)
                path.pop()
    return order


def _cycle_error(cycle: list[str]) -> ModelError:
    flow = [cycle[0], *reversed(cycle[1:])]
    shown = [*flow[:_SHOWN], *["…"] * (len(flow) > _SHOWN), flow[0]]
    return ModelError(
        f"The graph has a cycle that is not a while loop: {' → '.join(shown)}. "
        "An op cannot wait for its own result."
    )
