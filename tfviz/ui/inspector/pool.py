"""A column of like widgets that are used again, since styling a new one takes milliseconds."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtWidgets import QWidget

from tfviz.ui.widgets import column

_Row = TypeVar("_Row", bound=QWidget)


class Pool(Generic[_Row]):
    def __init__(self, make: Callable[[], _Row], spacing: int) -> None:
        self._make = make
        self._rows: list[_Row] = []
        self.layout = column(spacing=spacing)

    def take(self, count: int) -> list[_Row]:
        """Shows so many, and hides the rest."""
        while len(self._rows) < count:
            self._rows.append(self._make())
            self.layout.addWidget(self._rows[-1])
        for number, widget in enumerate(self._rows):
            widget.setVisible(number < count)
        return self._rows[:count]
