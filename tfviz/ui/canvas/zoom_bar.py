"""The zoom buttons in the canvas's corner."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QToolButton, QWidget

from tfviz.drawing.theme import Theme


class ZoomBar(QFrame):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(2, 1, 2, 1)
        self._row.setSpacing(0)
        self.setCursor(Qt.CursorShape.ArrowCursor)

    def add(self, text: str, purpose: str, action: Callable[[], None]) -> QToolButton:
        button = QToolButton(self)
        button.setText(text)
        button.setToolTip(purpose)
        button.setAccessibleName(purpose)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Each has a key of its own.
        button.clicked.connect(lambda: action())
        self._row.addWidget(button)
        return button

    def set_theme(self, theme: Theme) -> None:
        self.setStyleSheet(
            f"ZoomBar {{ background: {theme.panel.name()}; border-radius: 6px;"
            f" border: 1px solid {theme.border.name()}; }}"
            f"QToolButton {{ color: {theme.muted.name()}; background: transparent; border: none;"
            " border-radius: 4px; padding: 2px 3px; min-height: 16px; font-size: 11px;"
            " font-weight: normal; }"
            f"QToolButton:hover {{ background: {theme.border.name()}; }}"
        )
