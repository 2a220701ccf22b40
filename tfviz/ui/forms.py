"""Small dialogs that ask for a few values or a file, and never stop the event loop."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QWidget

from tfviz.errors import TfvizError
from tfviz.ui.look import look
from tfviz.ui.widgets import MARGIN, Label, caption, column


class Form(QDialog):
    """If `apply` raises a TfvizError, the form says why and stays open with all that was typed."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        note: str,
        fields: Sequence[tuple[str, QWidget]],
        apply: Callable[[], object],
        verb: str = "OK",
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(look().px(420))
        self._apply = apply
        self.problem = Label(role="danger", wrap=True)
        self.problem.hide()
        form = QFormLayout()
        for label, field in fields:
            if label:
                field.setAccessibleName(label)
                form.addRow(Label(label), field)
            else:
                form.addRow(field)
        buttons = QDialogButtonBox()
        buttons.addButton(caption(verb), QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        parts = Label(note, "muted", wrap=True), form, self.problem, buttons
        self.setLayout(column(*parts, spacing=12, margin=MARGIN))
        if fields:
            fields[0][1].setFocus()
        self.open()

    def accept(self) -> None:
        try:
            self._apply()
        except TfvizError as error:
            self.complain(error)
        else:
            super().accept()

    def complain(self, error: TfvizError) -> None:
        self.problem.setText(str(error))
        self.problem.show()


def choose_file(
    parent: QWidget,
    title: str,
    kinds: dict[str, Sequence[str]],
    then: Callable[[Path], object],
    save_as: str = "",
    start: Path | None = None,
) -> None:
    """`kinds` pairs a description with its suffixes; with none, it asks for a folder.

    With `save_as`, it asks where to save.
    """
    filters = {
        f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)})": suffixes[0]
        for kind, suffixes in kinds.items()
    }
    dialog = QFileDialog(parent, title, str(start or ""))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setNameFilters(list(filters))
    if save_as:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(next(iter(filters.values())))
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
        dialog.selectFile(save_as)
    else:
        modes = QFileDialog.FileMode
        dialog.setFileMode(modes.ExistingFile if kinds else modes.Directory)
    dialog.accepted.connect(lambda: then(Path(dialog.selectedFiles()[0])))
    dialog.open()
