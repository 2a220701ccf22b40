"""What the parts of the inspector have in common."""

from PySide6.QtWidgets import QWidget

from tfviz.player.player import Player
from tfviz.ui.inspector.subject import Subject


class Section(QWidget):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self.player = player
        self.subject: Subject | None = None

    def present(self, subject: Subject | None) -> None:
        is_new, self.subject = subject != self.subject, subject
        if subject and is_new:
            self.begin(subject)
        self.setVisible(bool(subject and self.refresh(subject)))

    def begin(self, subject: Subject) -> None:
        """Sets up what holds for as long as the subject does."""

    def refresh(self, subject: Subject) -> bool:
        """Shows the subject at the cursor. False if there is nothing to show."""
        raise NotImplementedError


def go_to(player: Player, name: str) -> None:
    """Selects a node or a scope, and brings it into sight."""
    with player.announce.together():
        player.view.select(name)
        player.view.reveal([name])
