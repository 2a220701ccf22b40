"""The commands that export."""

from functools import cached_property
from typing import TYPE_CHECKING

from tfviz.ui.commands import Commands
from tfviz.ui.export.driver import Driver
from tfviz.ui.look import look

if TYPE_CHECKING:
    from tfviz.ui.export.dialog import ExportDialog
    from tfviz.ui.window.main_window import MainWindow


class Exporting(Commands):
    """Imports the dialog and the clipboard late: they need Pillow, which would delay the window."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window.player, window)
        self._window = window
        self.copying = Driver(self)
        self.copying.failed.connect(lambda error: self.player.report(str(error)))

        def drawn() -> bool:
            return self.player.entry is not None

        self.commands = [
            self.add("Export…", "Ctrl+Shift+E", self._ask, enabled=drawn),
            self.add(
                "Save a snapshot…", "Ctrl+Shift+S", lambda: self._ask(".tfviz"), enabled=drawn
            ),
            self.add("Copy as picture", "Ctrl+Shift+C", self._copy, enabled=drawn),
        ]

    @cached_property
    def dialog(self) -> "ExportDialog":
        from tfviz.ui.export.dialog import ExportDialog

        dialog = ExportDialog(self.player, self._window.canvas, self._window)
        dialog.done_with.connect(self._window.status.tell)
        return dialog

    def stop(self) -> None:
        """Leaves no half-written file behind."""
        for driver in self._window.findChildren(Driver):
            driver.cancel()

    def _ask(self, suffix: str = "") -> None:
        self._window.running.playback.pause()
        self.dialog.begin(suffix)

    def _copy(self) -> None:
        from tfviz.ui.export.clipboard import copy_what_fits

        window = self._window
        in_sight, legend = window.canvas.shown_rect(), window.viewing.legend.isChecked()
        job = copy_what_fits(self.player, in_sight, look().theme.name, legend)
        self.copying.start(job, window.status.tell)
