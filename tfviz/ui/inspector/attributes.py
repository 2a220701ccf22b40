"""An op's attributes, with its full name and its device."""

from typing import Any

from PySide6.QtWidgets import QWidget

from tfviz.graph.op_table import op_type
from tfviz.player.player import Player
from tfviz.ui.inspector.pool import Pool
from tfviz.ui.inspector.section import Section
from tfviz.ui.inspector.subject import Subject
from tfviz.ui.look import look
from tfviz.ui.widgets import ElidedLabel, column, heading, row

_LONGEST = 2000
_NAME_WIDTH = 120  # That a long value must leave to its name.


class _Attribute(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.name, self.value = ElidedLabel(role="muted small"), ElidedLabel(role="mono small")
        self.setLayout(row(self.name, None, self.value))


class Attributes(Section):
    """Those that have their default come last, and greyed."""

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self._pool = Pool(_Attribute, spacing=3)
        self.setLayout(column(heading("Attributes"), self._pool.layout, spacing=6))

    def begin(self, subject: Subject) -> None:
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
        for line, (name, text, is_default) in zip(self._pool.take(len(facts)), facts, strict=True):
            line.name.setText(name)
            line.name.setMinimumWidth(min(line.name.sizeHint().width(), look().px(_NAME_WIDTH)))
            line.value.setText(text[:_LONGEST])
            line.value.setEnabled(not is_default)

    def refresh(self, subject: Subject) -> bool:
        return subject.scope is None


def _text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    return f"{value:.7g}" if isinstance(value, float) else str(value) or '""'
