"""How the entry that the user points at was computed."""

from functools import partial

from tfviz.explain.arithmetic.working import Used, Working
from tfviz.graph.nodes import Node
from tfviz.player.player import Player
from tfviz.player.tensors import Tensors
from tfviz.recording.keys import StepTensor, TensorKey, VariableAt
from tfviz.ui.background import Latest
from tfviz.ui.inspector.neighbours import input_name, input_roles
from tfviz.ui.inspector.section import Section
from tfviz.ui.inspector.subject import Subject
from tfviz.ui.tensors.shown import Index
from tfviz.ui.tensors.view import Detail, TensorView
from tfviz.ui.widgets import ElidedLabel, Label, column, heading

_MOST_INPUTS = 3


class Arithmetic(Section):
    """Stays on the last entry pointed at, so that the pointer can move on to the inputs."""

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self._latest = Latest(self)
        self._index: Index | None = None
        self._asked: tuple[Tensors, TensorKey | None, Index | None] | None = None
        self._has_working = False
        self.title = heading("")
        self.sum = Label(role="mono", wrap=True)
        self.terms = Label(role="mono muted small", wrap=True)
        self.remark = Label(role="muted small", wrap=True)
        self.names = [ElidedLabel(role="small strong") for _ in range(_MOST_INPUTS)]
        self.inputs = [
            TensorView(player, lines=3, detail=Detail.TABLE) for _ in range(_MOST_INPUTS)
        ]
        pairs = (part for pair in zip(self.names, self.inputs, strict=True) for part in pair)
        self.setLayout(column(self.title, self.sum, self.terms, self.remark, *pairs, spacing=4))

    def point_at(self, index: Index) -> None:
        self._index = index
        self.present(self.subject)

    def begin(self, subject: Subject) -> None:
        self._index = None

    def refresh(self, subject: Subject) -> bool:
        key, index = subject.key, self._index
        asked = (self.player.tensors, key, index)
        if asked != self._asked:
            is_same_tensor = self._asked is not None and self._asked[:2] == asked[:2]
            self._asked = asked
            self._latest.forget()
            self._has_working &= is_same_tensor and index is not None
            summary = self.player.tensors.peek(key)
            if summary is None:
                self._asked = None
            elif key and index is not None and _lies_in(index, summary.shape):
                show = self._latest(partial(self._show, self._maker_of(key)))
                self.player.explanations.work_out(key, index, show)
        return self._has_working

    def _maker_of(self, key: TensorKey) -> Node | None:
        """For a variable, that is the op that last wrote to it."""
        steps, step = self.player.recording.steps, -1
        if isinstance(key, StepTensor):
            step = key.step
        elif isinstance(key, VariableAt):
            step = key.position - 1
        return self.player.graph.nodes[steps[step].node] if 0 <= step < len(steps) else None

    def _show(self, node: Node | None, working: Working | None) -> None:
        subject, index = self.subject, self._index
        self._has_working = working is not None
        self.setVisible(self._has_working and subject is not None)
        if working is None or subject is None or node is None or index is None:
            return
        entry = f", ENTRY {', '.join(map(str, index))}" if index else ""
        self.title.setText(f"IN {'ITS LAST UPDATE' if subject.is_variable else 'THIS OP'}{entry}")
        self.sum.setText(working.text)
        self.terms.say(working.terms)
        self.remark.say(working.remark)
        by_input: dict[int, list[Used]] = {}
        for used in working.used:
            if used.block:  # A scalar is already in the sum.
                by_input.setdefault(used.input, []).append(used)
        groups = iter(by_input.values())
        roles = input_roles(node)
        for label, view in zip(self.names, self.inputs, strict=True):
            group = next(groups, None)
            view.setVisible(group is not None)
            if group is None:
                label.hide()
                view.present(None, "")
                continue
            position = group[0].input
            name = input_name(subject, node.inputs[position], roles[position])
            label.say(f"from {name}")
            view.present(group[0].key, name)
            view.light([used.block for used in group])


def _lies_in(index: Index, shape: Index) -> bool:
    return len(index) == len(shape) and all(map(int.__lt__, index, shape))
