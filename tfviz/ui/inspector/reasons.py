"""The answers to "Why?" about the subject."""

from PySide6.QtWidgets import QFrame

from tfviz.explain.why import Reason
from tfviz.player.player import Player
from tfviz.player.transport import Activity
from tfviz.ui.background import Latest
from tfviz.ui.inspector.section import Section
from tfviz.ui.inspector.subject import Subject
from tfviz.ui.widgets import Label, column, empty, set_role


class Reasons(Section):
    """While it is open, its answers follow the selection and the cursor."""

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self._latest = Latest(self)
        self._asked: object = None
        self._lit: frozenset[str] = frozenset()
        self.is_open = False
        self._answers = column(spacing=4, margin=8)
        box = QFrame()
        set_role(box, "inset")
        box.setLayout(self._answers)
        self.setLayout(column(box))

    def toggle(self) -> None:
        self.is_open = not self.is_open
        self.present(self.subject)

    def present(self, subject: Subject | None) -> None:
        super().present(subject)
        if self._asked and not (subject and self.is_open):
            self._asked = None
            self._latest.forget()
            if self.player.view.lit == self._lit:
                self.player.view.light(())

    def refresh(self, subject: Subject) -> bool:
        player = self.player
        if not self.is_open or subject.node is None:
            return False
        resting = player.activity is Activity.IDLE
        asked = (
            player.tensors,
            subject.node.name,
            resting and player.cursor,
            resting,
            player.gradients.target,
        )
        if asked != self._asked:
            self._asked = asked
            self._latest.forget()
            empty(self._answers)
            self._answers.addWidget(Label("…", "muted"))
            if resting:
                player.explanations.why(subject.node.name, self._latest(self._answer))
        return True

    def _answer(self, reasons: list[Reason]) -> None:
        empty(self._answers)
        for reason in reasons:
            self._answers.addWidget(Label(reason.question, "strong", wrap=True))
            self._answers.addWidget(Label(reason.answer, wrap=True))
        self._lit = frozenset(name for reason in reasons for name in reason.path)
        self.player.view.light(self._lit)
