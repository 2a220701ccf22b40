"""The commands that choose the theme and the size of text."""

from functools import partial
from typing import Literal

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QGuiApplication

from tfviz.player.player import Player
from tfviz.ui.commands import Commands
from tfviz.ui.look import look
from tfviz.ui.settings import SCALES, Settings

ThemeChoice = Literal["light", "dark", "system"]
_THEMES: dict[ThemeChoice, tuple[str, str]] = {
    "light": ("Light", "Ctrl+Alt+L"),
    "dark": ("Dark", "Ctrl+Alt+D"),
    "system": ("As the system", "Ctrl+Alt+S"),
}


class Appearance(Commands):
    def __init__(self, player: Player, settings: Settings, parent: QObject) -> None:
        super().__init__(player, parent)
        self._kept = kept = settings.kept
        self.themes = [
            self.add(
                text,
                keys,
                partial(self._set_theme, name),
                checked=partial(lambda name: kept.theme == name, name),
            )
            for name, (text, keys) in _THEMES.items()
        ]
        self.sizes = [
            self.add(
                "Larger text",
                ["Ctrl++", "Ctrl+="],
                lambda: self._set_scale(SCALES[SCALES.index(kept.scale) + 1]),
                enabled=lambda: kept.scale < SCALES[-1],
            ),
            self.add(
                "Smaller text",
                "Ctrl+-",
                lambda: self._set_scale(SCALES[SCALES.index(kept.scale) - 1]),
                enabled=lambda: kept.scale > SCALES[0],
            ),
            self.add("Usual text size", "Ctrl+0", lambda: self._set_scale(1.0)),
        ]
        QGuiApplication.styleHints().colorSchemeChanged.connect(self.apply)

    def _set_theme(self, name: ThemeChoice) -> None:
        self._kept.theme = name
        self.apply()

    def _set_scale(self, scale: float) -> None:
        self._kept.scale = scale
        self.apply()

    def apply(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() is Qt.ColorScheme.Dark
        system = "dark" if system_is_dark else "light"
        look().apply(system if self._kept.theme == "system" else self._kept.theme, self._kept.scale)
