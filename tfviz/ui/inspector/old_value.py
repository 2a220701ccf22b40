"""What the subject was before the user changed a value."""

from tfviz.player.player import Player
from tfviz.recording.keys import StepTensor
from tfviz.ui.bridge import guarded
from tfviz.ui.inspector.section import Section
from tfviz.ui.inspector.subject import Subject
from tfviz.ui.tensors.view import Detail, TensorView
from tfviz.ui.widgets import Label, button, column, row


class OldValue(Section):
    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self.title = Label(role="heading changed")
        self.undo = button(
            "Undo", guarded(player, player.undo_change), "link small", "Take back the latest change"
        )
        self.view = TensorView(player, lines=3, detail=Detail.BRIEF)
        self.setLayout(column(row(self.title, None, self.undo), self.view, spacing=4))

    def refresh(self, subject: Subject) -> bool:
        tensor, key = subject.tensor, subject.key
        old = self.player.old_value(tensor) if tensor else None
        self.view.present(old, f"{subject.tensor_title} before the change")
        by_hand = isinstance(key, StepTensor) and self.player.recording.steps[key.step].overridden
        self.title.setText("BEFORE YOU CHANGED IT" if by_hand else "BEFORE YOUR CHANGE")
        self.undo.setVisible(bool(self.player.overrides))  # A snapshot has none to take back.
        return old is not None
