"""The colours and fonts of the light and dark looks, for the graph and the whole window."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

from PySide6.QtGui import QColor, QFont

THEME_NAMES = ("light", "dark")

_SANS = ["Inter", "Segoe UI", "Helvetica Neue", "Noto Sans", "DejaVu Sans"]
_MONO = ["DejaVu Sans Mono", "Menlo", "Consolas", "Liberation Mono"]


@dataclass(frozen=True, eq=False)
class Theme:
    """Each `x_fill` is the quiet background on which `x` is legible."""

    name: str
    dark: bool
    panel: QColor
    canvas: QColor
    inset: QColor  # A block set into a panel: code, a table cell.
    border: QColor
    text: QColor
    muted: QColor
    faint: QColor
    accent: QColor
    accent_fill: QColor
    on_accent: QColor
    good: QColor
    good_fill: QColor
    warning: QColor
    warning_fill: QColor
    highlight: QColor  # Around what a lesson, a finding or a search points at.
    danger: QColor
    danger_fill: QColor
    card: QColor
    outline: QColor
    edge: QColor
    scope_fill: QColor
    placeholder: QColor
    placeholder_fill: QColor
    variable: QColor  # Also the update phase.
    variable_fill: QColor
    gradient: QColor  # Also the backward phase.
    gradient_fill: QColor
    control: QColor  # Branches and loops.
    control_fill: QColor
    forward: QColor  # The forward phase.
    changed: QColor  # A value that the user overrode, or one that differs from a snapshot.
    changed_fill: QColor
    positive: QColor
    negative: QColor
    series: tuple[QColor, ...]  # For curves and devices.


@cache
def load_theme(name: str = "light") -> Theme:
    file = resources.files("tfviz.resources") / "themes" / f"{name}.toml"
    table: dict[str, Any] = tomllib.loads(file.read_text(encoding="utf-8"))
    dark, series = table.pop("dark"), tuple(map(QColor, table.pop("series")))
    return Theme(name, dark, series=series, **{key: QColor(code) for key, code in table.items()})


def blend(start: QColor, end: QColor, share: float) -> QColor:
    """The colour that lies `share` of the way from `start` to `end`."""
    return QColor(
        round(start.red() + (end.red() - start.red()) * share),
        round(start.green() + (end.green() - start.green()) * share),
        round(start.blue() + (end.blue() - start.blue()) * share),
    )


def sans_font(pixels: int, bold: bool = False) -> QFont:
    font = _font(_SANS, QFont.StyleHint.SansSerif, pixels)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


def mono_font(pixels: int) -> QFont:
    return _font(_MONO, QFont.StyleHint.Monospace, pixels)


def _font(families: list[str], hint: QFont.StyleHint, pixels: int) -> QFont:
    font = QFont(families)
    font.setStyleHint(hint)
    font.setPixelSize(pixels)
    for feature in ("calt", "liga"):  # Their glyphs misspell names, and are no text in a PDF.
        font.setFeature(QFont.Tag(feature), 0)
    return font
