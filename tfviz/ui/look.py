"""The theme and text scale that all widgets share."""

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from importlib import resources
from string import Template

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from tfviz.drawing.theme import Theme, load_theme, mono_font, sans_font

TEXT_PIXELS = 13
_SIZES = (11, 12, 13, 14, 17, 26)  # Those that the stylesheet uses, as $px11 and so on.
_Role = QPalette.ColorRole
_PALETTE = {
    _Role.Window: "panel",
    _Role.WindowText: "text",
    _Role.Base: "panel",
    _Role.AlternateBase: "inset",
    _Role.Text: "text",
    _Role.Button: "panel",
    _Role.ButtonText: "text",
    _Role.PlaceholderText: "faint",
    _Role.Highlight: "accent",
    _Role.HighlightedText: "on_accent",
    _Role.Accent: "accent",
    _Role.Link: "accent",
    _Role.LinkVisited: "accent",
    _Role.ToolTipBase: "panel",
    _Role.ToolTipText: "text",
    _Role.Light: "panel",
    _Role.Midlight: "border",
    _Role.Mid: "border",
    _Role.Dark: "outline",
}


class Look(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.theme: Theme = load_theme("light")
        self.scale = 1.0

    def px(self, pixels: float) -> int:
        """A length at the present text scale."""
        return round(pixels * self.scale)

    def sans(self, pixels: int = TEXT_PIXELS, bold: bool = False) -> QFont:
        return sans_font(self.px(pixels), bold)

    def mono(self, pixels: int = 12) -> QFont:
        return mono_font(self.px(pixels))

    def apply(self, theme: str, scale: float = 1.0) -> None:
        """Restyles the whole application."""
        self.theme, self.scale = load_theme(theme), scale
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        if app.styleSheet():
            app.setStyleSheet("")  # Replacing one outright takes four times as long.
        else:
            app.setStyle("Fusion")  # The one style that obeys a palette on every system.
        app.setPalette(self._palette())
        app.setFont(self.sans())
        # Before the event loop runs, the news is only posted, and a stylesheet keeps the old font.
        app.sendPostedEvents(None, QEvent.Type.ApplicationFontChange)
        app.setStyleSheet(self._stylesheet())
        self.changed.emit()

    def _palette(self) -> QPalette:
        palette = QPalette(self.theme.panel, self.theme.panel)
        for role, name in _PALETTE.items():
            palette.setColor(role, getattr(self.theme, name))
        for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, role, self.theme.faint)
        return palette

    def _stylesheet(self) -> str:
        folder = resources.files("tfviz.resources") / "window"
        colours = {field.name: getattr(self.theme, field.name) for field in fields(Theme)}
        return Template((folder / "style.qss").read_text(encoding="utf-8")).substitute(
            {name: value.name() for name, value in colours.items() if isinstance(value, QColor)},
            mono=", ".join(f'"{family}"' for family in self.mono().families()),
            folder=str(folder).replace("\\", "/"),
            **{f"px{size}": f"{self.px(size)}px" for size in _SIZES},
        )


@cache
def look() -> Look:
    return Look()


def follow_look(owner: QObject, restyle: Callable[[], object]) -> None:
    """Calls `restyle` after each change of theme or scale, until `owner` is deleted."""
    connection = look().changed.connect(lambda: restyle())
    owner.destroyed.connect(lambda: QObject.disconnect(connection))
