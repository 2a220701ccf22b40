"""Works out where a step ends, given which scopes are open."""

from collections.abc import Set

from tfviz.layout.folding import Folding
from tfviz.recording.recording import Recording


def stops(folding: Folding, opened: Set[str], recording: Recording) -> frozenset[str]:
    """The ops after which the picture shows something new."""
    opened = frozenset(opened)
    found = set(folding.stops(opened))
    last_of_closed: dict[str, str] = {}
    for node in recording.planned:
        item = folding.item_of(node, opened)
        if item and folding.items[item].children and item not in opened:
            last_of_closed[item] = node
    found.update(last_of_closed.values())
    for link in recording.graph.gradients:
        if link.of.node in found:
            found.add(link.values.node)
    return frozenset(found)


def scopes_around(folding: Folding, node: str) -> list[str]:
    """Innermost first."""
    leaf = folding.leaf_of(node)
    return folding.ancestors(leaf) if leaf else []


def all_scopes(folding: Folding) -> frozenset[str]:
    return frozenset(item.id for item in folding.items.values() if item.children)


def end_of(folding: Folding, scope: str, recording: Recording) -> frozenset[str]:
    """The last op of a scope to run."""
    inside = set(folding.nodes_under(scope))
    return frozenset([node for node in recording.planned if node in inside][-1:])
