"""What a layer or another scope holds."""

import math

from tfviz.explain.naming import counted, node_name
from tfviz.graph.entries import Variable
from tfviz.graph.nodes import Phase, TensorRef
from tfviz.layout.items import Item
from tfviz.player.player import Player
from tfviz.ui.inspector.links import Link, LinkList
from tfviz.ui.inspector.section import Section
from tfviz.ui.inspector.subject import Subject
from tfviz.ui.widgets import column


class Contents(Section):
    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self.variables = LinkList(player, "Variables")
        self.parts = LinkList(player, "Inside")
        self._tensors: list[TensorRef] = []
        self.setLayout(column(self.variables, self.parts, spacing=14))

    def begin(self, subject: Subject) -> None:
        scope, graph = subject.scope, subject.graph
        if scope is None:
            return
        variables = _variables_of(subject, scope)
        self._tensors = [TensorRef(item.name) for item in variables]
        self.variables.set_links(
            [Link(node_name(graph, item.name), item.name, str(item.spec)) for item in variables]
        )
        items = self.player.view.folding.items
        listed = {item.name for item in variables}
        parts = [items[name] for name in scope.children if name not in listed]
        self.parts.set_links([Link(p.label, p.id, p.label, p.detail) for p in parts])

    def refresh(self, subject: Subject) -> bool:
        if subject.scope:
            self.variables.set_values([self.player.value(tensor) for tensor in self._tensors])
        return subject.scope is not None


def scope_note(subject: Subject, scope: Item) -> str:
    names = subject.player.view.folding.nodes_under(scope.id)
    holds = f"Holds {counted(len(names), 'op')}"
    variables = _variables_of(subject, scope)
    if not variables or scope.phase is not Phase.FORWARD:
        return f"{holds}."
    sizes = {item: math.prod(size or 0 for size in item.spec.shape or ()) for item in variables}
    total = sum(sizes.values())
    trainable = sum(size for item, size in sizes.items() if item.trainable)
    share = "" if trainable == total else f", {trainable:,} of them trainable"
    return f"{holds} and {counted(total, 'parameter')}{share}."


def _variables_of(subject: Subject, scope: Item) -> list[Variable]:
    inside = set(subject.player.view.folding.nodes_under(scope.id))
    entry = subject.player.entry
    return [item for item in entry.variables if item.name in inside] if entry else []
