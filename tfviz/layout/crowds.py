"""Groups the children of a crowded scope into blocks, by their names or else by their order."""

import math
import re
from collections.abc import Iterator, Set
from itertools import accumulate, groupby, pairwise

from tfviz.graph.nodes import Phase
from tfviz.layout.items import (
    ASIDE,
    SOURCES,
    THROUGH,
    WEIGHTS,
    Item,
    ItemKind,
    Link,
    LinkKind,
    path_to,
)

MOST_SIBLINGS = 28
_MOST_BESIDE = 8
_MOST_IN_BLOCK = 14  # Before a block that has a name is divided by longer names.
_PIECES = 10
_MOST_WORDS = 8
_FIRST = frozenset({ItemKind.PLACEHOLDER, ItemKind.PREDICATE})
_LAST = frozenset({ItemKind.CONDITION, ItemKind.BODY, *ASIDE})
_APART = _FIRST | _LAST
_WORD = re.compile(r"[_/]")

Producers = dict[str, list[str]]


def sibling_producers(items: dict[str, Item], links: list[Link]) -> Producers:
    """For each item: the siblings that something inside it takes a tensor from."""
    paths: dict[str, list[str]] = {}
    found: dict[str, dict[str, None]] = {}
    for link in links:
        if link.kind is LinkKind.CARRIES:
            continue
        for end in link[:2]:
            if end not in paths:
                paths[end] = [*path_to(items, end), end]
        for source, target in zip(paths[link.source], paths[link.target], strict=False):
            if source != target:
                # A scope that only lends its weights need not come first. Nor may the unused ops,
                # which read from everywhere: a cycle through them would turn the flow upside down.
                lends = source != link.source and items[link.source].kind in WEIGHTS
                if not lends and items[source].kind is not ItemKind.UNUSED:
                    found.setdefault(target, {})[source] = None
                break
    return {target: list(sources) for target, sources in found.items()}


def in_flow_order(items: dict[str, Item], siblings: list[str], producers: Producers) -> list[str]:
    """Producers first, each as late as it can be, so that a weight comes just before its use."""
    inside = set(siblings)
    consumed = {source for name in siblings for source in producers.get(name, ())}
    order: list[str] = []
    seen: set[str] = set()
    for last in [name for name in siblings if name not in consumed] + siblings:
        stack = [(last, False)]
        while stack:
            name, finished = stack.pop()
            if finished:
                order.append(name)
            elif name in inside and name not in seen:
                seen.add(name)
                stack.append((name, True))
                earlier = sorted(
                    producers.get(name, ()),
                    key=lambda n: (items[n].kind in WEIGHTS, n not in producers),
                )
                stack += [(source, False) for source in reversed(earlier)]
    return order


class Crowds:
    def __init__(self, items: dict[str, Item], producers: Producers, losses: Set[str]) -> None:
        """`losses` are the items that are differentiated, with the scopes around them."""
        self._losses = losses
        self._items = items
        self._producers = producers

    def thin(self, parent: str, children: list[str]) -> list[str]:
        """The children that a scope keeps, in the order of the flow, new blocks among them."""
        items = self._items
        order = self._with_metrics_grouped(parent, in_flow_order(items, children, self._producers))
        if len(order) <= MOST_SIBLINGS:
            return order
        first = [
            name for name in order if items[name].kind in _FIRST and name not in self._producers
        ]
        if len(first) > MOST_SIBLINGS // 2:
            first = []
        last = [name for name in order if items[name].kind in _LAST]
        apart = {*first, *last}
        crowd = [name for name in order if name not in apart]
        return first + self._group(parent, crowd, 0, MOST_SIBLINGS) + last

    def _with_metrics_grouped(self, parent: str, order: list[str]) -> list[str]:
        """In a train step, the many loose ops that only keep score become one block."""
        items = self._items
        pending = [name for name in order if items[name].kind is ItemKind.GRADIENTS]
        if not pending:
            return order
        pending += [name for name in order if name in self._losses]
        trained = set(pending)
        while pending:
            earlier = set(self._producers.get(pending.pop(), ())) - trained
            trained |= earlier
            pending += earlier
        side = [name for name in order if name not in trained and items[name].kind not in _APART]
        keeps_score = any(items[name].kind is ItemKind.VARIABLE for name in side)
        if len(side) <= _MOST_BESIDE or not keeps_score:
            return order
        block = self._block(parent, "metrics", side, 0, MOST_SIBLINGS)
        sources = (source for name in side for source in self._producers.get(name, ()))
        self._producers[block] = [
            name for name in dict.fromkeys(sources) if items[name].parent == parent
        ]
        return [name for name in order if items[name].parent == parent] + [block]

    def _group(self, parent: str, crowd: list[str], words: int, most: int) -> list[str]:
        if len(crowd) <= most:
            return crowd
        runs = list(self._runs_by_name(crowd, words + 1))
        if len(runs) == 1 and runs[0][0] and words < _MOST_WORDS:
            return self._group(parent, crowd, words + 1, most)
        if 1 < len(runs) <= min(len(crowd) // 3, MOST_SIBLINGS):
            return [
                self._block(parent, label, run, words + 1, _MOST_IN_BLOCK) for label, run in runs
            ]
        if len(crowd) <= MOST_SIBLINGS:
            return crowd
        return [self._block(parent, "", run, words, MOST_SIBLINGS) for run in self._pieces(crowd)]

    def _block(self, parent: str, label: str, run: list[str], words: int, most: int) -> str:
        items = self._items
        if len(run) == 1:
            return run[0]
        working = [items[name] for name in run if items[name].kind not in SOURCES]
        first, last = (working[0], working[-1]) if working else (items[run[0]], items[run[-1]])
        block = Item(f"block:{len(run)}:{run[0]}", ItemKind.BLOCK, label, parent=parent)
        block.region = items[parent].region if parent else ""
        block.phase = items[parent].phase if parent else Phase.FORWARD
        if not label:
            block.label = f"{first.label} … {last.label.removeprefix(THROUGH)}"
        layers = sum(item.kind is ItemKind.LAYER for item in working)
        block.detail = f"{layers} layers" if layers > 1 else ""
        items[block.id] = block
        for name in run:
            items[name].parent = block.id
        block.children = self._group(block.id, run, words, most)
        return block.id

    def _runs_by_name(self, crowd: list[str], words: int) -> Iterator[tuple[str, list[str]]]:
        """Neighbours whose names begin with the same words: `conv2_block1_…`."""
        keys: dict[str, str] = {}
        key = ""
        for name in reversed(crowd):
            item = self._items[name]
            if item.kind not in SOURCES:  # A weight stays with the op that follows it.
                parts = _WORD.split(item.label)
                is_family = len(parts) > words and not "".join(parts[words:]).isdecimal()
                key = "_".join(parts[:words]) if is_family else ""
            keys[name] = key
        for label, run in groupby(crowd, keys.__getitem__):
            if label:
                yield label, list(run)
            else:
                yield from (("", [name]) for name in run)

    def _pieces(self, crowd: list[str]) -> Iterator[list[str]]:
        """About equal pieces, cut where the fewest tensors cross."""
        place = {name: index for index, name in enumerate(crowd)}
        last_use = dict(place)
        for name in crowd:
            for source in self._producers.get(name, ()):
                if source in place:
                    last_use[source] = max(last_use[source], place[name])
        change = [0] * (len(crowd) + 1)
        for name in crowd:
            change[place[name] + 1] += 1
            change[last_use[name] + 1] -= 1
        crossing = list(accumulate(change))
        count = min(_PIECES, math.ceil(len(crowd) / (MOST_SIBLINGS // 2)))
        size = len(crowd) / count
        cuts = [0]
        for piece in range(1, count):
            aim = piece * size
            near = range(max(cuts[-1] + 1, round(aim - size / 2.5)), round(aim + size / 2.5))
            cuts.append(min(near, key=lambda cut: (crossing[cut], abs(cut - aim))))
        return (crowd[start:end] for start, end in pairwise([*cuts, len(crowd)]))
