"""Where the user wants a run to pause."""

from collections.abc import Iterable

from tfviz.player.changes import Announcer, Change
from tfviz.recording.stopping import Bounds, StopRule


class Breaks:
    def __init__(self, announce: Announcer) -> None:
        self._announce = announce
        self.nodes: frozenset[str] = frozenset()
        self.bounds: dict[str, Bounds] = {}
        self.not_finite = False

    def toggle(self, node: str) -> None:
        self.nodes ^= {node}
        self._announce(Change.BREAKS)

    def set_bounds(self, node: str, bounds: Bounds | None) -> None:
        self.bounds = {name: kept for name, kept in self.bounds.items() if name != node}
        if bounds:
            self.bounds[node] = bounds
        self._announce(Change.BREAKS)

    def set_not_finite(self, enabled: bool) -> None:
        self.not_finite = enabled
        self._announce(Change.BREAKS)

    def clear(self) -> None:
        self.nodes, self.bounds = frozenset(), {}
        self._announce(Change.BREAKS)

    def restore(self, rule: StopRule) -> None:
        self.nodes, self.bounds = rule.breakpoints, rule.bounds
        self._announce(Change.BREAKS)

    def rule(self, nodes: Iterable[str] = ()) -> StopRule:
        return StopRule(frozenset(nodes), None, self.nodes, self.bounds, self.not_finite)
