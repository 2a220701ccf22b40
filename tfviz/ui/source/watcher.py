"""Opens a script again when one of its files is saved by another program."""

from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, QTimer

from tfviz.player.changes import Change
from tfviz.player.model import Model
from tfviz.player.player import Player
from tfviz.ui.bridge import listen

_INTERVAL = 400  # Milliseconds.

Stamp = tuple[int, int]


class Watcher(QObject):
    """Polls, since editors save by replacing the file, which ends a watch on it."""

    def __init__(self, player: Player, parent: QObject) -> None:
        super().__init__(parent)
        self._player = player
        self._stamps: WeakKeyDictionary[Model, dict[Path, Stamp | None]] = WeakKeyDictionary()
        timer = QTimer(self, interval=_INTERVAL)
        timer.timeout.connect(self._poll)
        timer.start()
        listen(self, player, Change.MODEL | Change.OUTPUT, self._note_files)

    def _watched(self) -> list[Model]:
        shelf = self._player.shelf
        latest, shown = shelf.latest, shelf.model
        beside = shown if shown and shelf.failed and shown.path != shelf.failed.path else None
        return [model for model in (latest, beside) if model and model.is_script]

    def _note_files(self) -> None:
        for model in self._watched():
            stamps = self._stamps.setdefault(model, {})
            paths = {Path(file.path) for file in model.sources.values() if file.path}
            stamps |= {path: _stamp(path) for path in {model.path, *paths} - stamps.keys()}

    def _poll(self) -> None:
        for model in self._watched():
            stamps = self._stamps.get(model, {})
            if any(_stamp(path) not in (None, stamp) for path, stamp in stamps.items()):
                self._player.open(model.request)
                return


def _stamp(path: Path) -> Stamp | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None
