"""An op's attributes, with its full name and its device."""

from typing import Any

from PySide6.QtWidgets import QGridLayout

from tfviz.graph.op_table import op_type
from tfviz.player.player import Player
from tfviz.ui.inspector.section import Section
from tfviz.ui.inspector.subject import Subject
from tfviz.ui.widgets import ElidedLabel, column, empty, heading

_LONGEST = 2000


class Attributes(Section):
    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(1, 1)
        self.setLayout(column(heading("Attributes"), self._grid, spacing=6))

    def begin(self, subject: Subject) -> None:
        empty(self._grid)
        node = subject.node
        if node is None or subject.scope:
            return
        definition = op_type(node.op)
        defaults = definition.defaults if definition else {}
        usual = {name for name, value in node.attrs.items() if defaults.get(name) == value}
        facts = [("name", node.name, False)]
        facts += [("device", node.device, False)] if node.device else []
        for name in sorted(node.attrs, key=lambda name: name in usual):
            facts.append((name, _text(node.attrs[name]), name in usual))
        for line, (name, text, is_default) in enumerate(facts):
            value = ElidedLabel(role="mono small muted" if is_default else "mono small")
            value.setText(text[:_LONGEST])
            self._grid.addWidget(ElidedLabel(name, "muted small"), line, 0)
            self._grid.addWidget(value, line, 1)

    def refresh(self, subject: Subject) -> bool:
        return subject.scope is None


def _text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    return f"{value:.7g}" if isinstance(value, float) else str(value) or '""'
