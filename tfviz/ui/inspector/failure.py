"""Why the subject failed, or can never run."""

from PySide6.QtWidgets import QFrame

from tfviz.player.player import Player
from tfviz.recording.recording import NodeState
from tfviz.ui.inspector.section import Section
from tfviz.ui.inspector.subject import Subject
from tfviz.ui.widgets import Label, column, set_role

_LONGEST = 1500


class Failure(Section):
    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self.title = Label(role="strong danger")
        self.message = Label(wrap=True)
        box = QFrame()
        set_role(box, "alarm")
        box.setLayout(column(self.title, self.message, spacing=4, margin=8))
        self.setLayout(column(box))

    def refresh(self, subject: Subject) -> bool:
        node, failure = subject.node, self.player.recording.failure
        if node is None:
            return False
        failed = failure and self.player.state(node.name) is NodeState.FAILED
        message = failure.message if failure and failed else node.problem
        self.title.setText("The run stopped here" if failed else "This op cannot run")
        self.message.setText(message if len(message) <= _LONGEST else f"{message[:_LONGEST]}…")
        return bool(message)
