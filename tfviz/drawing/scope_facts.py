"""What the picture needs to know of scopes that stays the same from one step to the next."""

from functools import cached_property, lru_cache

from tfviz.layout.folding import Folding


class ScopeFacts:
    """Each is worked out when it is first asked for."""

    def __init__(self, folding: Folding, planned: tuple[str, ...]) -> None:
        self._folding = folding
        self._place = {name: place for place, name in enumerate(planned)}
        self._orders: dict[str, list[str]] = {}
        self._device_of: dict[str, int | None] = {}

    def running_order(self, scope: str) -> list[str]:
        """The needed ops of a scope in running order, without those that may run long before."""
        if scope not in self._orders:
            folding = self._folding
            needed = [name for name in folding.nodes_under(scope) if name in self._place]
            working = [name for name in needed if folding.does_work(name)]
            self._orders[scope] = sorted(working or needed, key=self._place.__getitem__)
        return self._orders[scope]

    @cached_property
    def devices(self) -> list[str]:
        return sorted({node.device for node in self._folding.graph.nodes.values()} - {""})

    def device_of(self, item: str) -> int | None:
        """None for a scope that is spread over several."""
        if item not in self._device_of:
            nodes = self._folding.graph.nodes
            names = [item] if item in nodes else self._folding.nodes_under(item)
            found = {nodes[name].device for name in names} - {""}
            self._device_of[item] = self.devices.index(found.pop()) if len(found) == 1 else None
        return self._device_of[item]

    @cached_property
    def backward_ops(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for node in self._folding.graph.nodes.values():
            if node.forward:
                found.setdefault(node.forward, []).append(node.name)
        return found


scope_facts = lru_cache(maxsize=1)(ScopeFacts)
