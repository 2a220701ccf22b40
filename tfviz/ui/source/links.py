"""Ties the lines of a script to the nodes that they built, through edits not yet run."""

from difflib import SequenceMatcher
from functools import lru_cache

from tfviz.graph.graph import Graph
from tfviz.graph.nodes import Phase
from tfviz.player.player import Player

_MOST_COMPARED = 3000  # Lines. Past it, links rest until the edit is saved.


@lru_cache(maxsize=1)
def nodes_by_line(graph: Graph) -> dict[str, dict[int, list[str]]]:
    found: dict[str, dict[int, list[str]]] = {}
    for node in graph.nodes.values():
        if node.source:
            found.setdefault(node.source.file, {}).setdefault(node.source.line, []).append(
                node.name
            )
    return found


@lru_cache(maxsize=2)
def lines_now(ran: str, shown: str) -> dict[int, int]:
    """For each line of the text that ran and is still there: its number in the text shown."""
    before, after = ran.split("\n"), shown.split("\n")
    if before == after:
        return {line: line for line in range(1, len(before) + 1)}
    if len(before) > _MOST_COMPARED:
        return {}
    return {
        old + offset: new + offset
        for old, new, size in SequenceMatcher(None, before, after).get_matching_blocks()
        for offset in range(1, size + 1)
    }


def show_nodes(player: Player, names: list[str]) -> None:
    """Lights what a line built, and selects its result as the picture shows it."""
    view, nodes = player.view, player.graph.nodes
    with player.announce.together():
        view.light(names)
        names = [name for name in names if nodes[name].phase is Phase.FORWARD] or names
        drawn = [item for name in names if (item := view.folding.item_of(name, view.opened))]
        if drawn:
            view.reveal(dict.fromkeys(drawn))
            view.select(drawn[-1])
