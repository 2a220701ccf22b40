"""The table in which a variable that does not learn stands out."""

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTableView

from tfviz.explain.naming import node_name
from tfviz.player.player import Player
from tfviz.recording.text import number_text
from tfviz.recording.training import VariableHealth
from tfviz.ui.look import look
from tfviz.ui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_TOP = QModelIndex()
_COLUMNS = (
    ("name", "Variable", "Click to find it in the graph"),
    ("size", "Size", "How many entries it has"),
    ("norm", "Norm", "The norm of its value"),
    ("gradient_norm", "Gradient norm", "At its present value; a dash if the run computes none"),
    ("change", "Change a step", "The norm of the change that one more run makes"),
)


class HealthModel(QAbstractTableModel):
    def __init__(self, player: Player, parent: QObject) -> None:
        super().__init__(parent)
        self._player = player
        self._order = -1, Qt.SortOrder.AscendingOrder
        self._trainable: set[str] = set()
        self.rows: list[VariableHealth] = []

    def refresh(self) -> None:
        entry, (column, order) = self._player.entry, self._order
        self._trainable = (
            {item.name for item in entry.variables if item.trainable} if entry else set()
        )
        built = {item.name: rank for rank, item in enumerate(entry.variables if entry else ())}
        rows = sorted(self._player.training.health, key=lambda row: built.get(row.name, 0))
        if column >= 0:
            descending = order is Qt.SortOrder.DescendingOrder
            rows.sort(key=lambda row: _sort_key(self._value(row, column)), reverse=descending)
        rows.sort(key=lambda row: row.name not in self._trainable)  # An optimizer's own come last.
        if rows and len(rows) == len(self.rows):
            self.rows = rows
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, len(_COLUMNS) - 1))
        else:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = column, order
        self.refresh()

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation is Qt.Orientation.Vertical:
            return None
        _, title, tip = _COLUMNS[section]
        facts = {_Role.DisplayRole: title, _Role.ToolTipRole: tip}
        return (facts | {_Role.TextAlignmentRole: _alignment(section)}).get(role)  # type: ignore[call-overload]

    def data(self, index: Index, role: int = 0) -> Any:
        row = self.rows[index.row()]
        value = self._value(row, index.column())
        if role == _Role.DisplayRole:
            return value if isinstance(value, str) else "–" if value is None else number_text(value)
        if role == _Role.TextAlignmentRole:
            return _alignment(index.column())
        if role == _Role.ToolTipRole:
            return tooltip(f"{row.name}\n{self._worry(row)}".strip())
        if role == _Role.ForegroundRole:
            usual = look().theme.text if row.name in self._trainable else look().theme.muted
            return look().theme.danger if self._worry(row) else usual
        return None

    def _value(self, row: VariableHealth, column: int) -> Any:
        return (
            getattr(row, _COLUMNS[column][0]) if column else node_name(self._player.graph, row.name)
        )

    def _worry(self, row: VariableHealth) -> str:
        if not math.isfinite(row.norm):
            return "It holds NaN or Inf."
        frozen = row.change == 0 and row.name in self._trainable
        return "It is trainable, but does not change." if frozen else ""


class HealthTable(QTableView):
    def __init__(self, player: Player) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self._player = player
        self.health = HealthModel(player, self)
        self.setModel(self.health)
        self.setAccessibleName("How each variable learns")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setHighlightSections(False)
        self.setSortingEnabled(True)
        self.clicked.connect(self._select)
        self.activated.connect(self._select)

    def refresh(self) -> None:
        self.verticalHeader().setDefaultSectionSize(look().px(22))
        self.health.refresh()
        self._fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """The names take what the numbers leave, but the table scrolls sooner than hide them."""
        numbers = [look().px(width) for width in (70, 84, 108, 108)]
        longest = self.sizeHintForColumn(0)
        least = max(self.horizontalHeader().sectionSizeHint(0), min(longest, look().px(130)))
        for index, width in enumerate(
            [max(least, self.viewport().width() - sum(numbers)), *numbers]
        ):
            self.setColumnWidth(index, width)

    def _select(self, index: QModelIndex) -> None:
        name = self.health.rows[index.row()].name
        if name in self._player.graph.nodes:
            self._player.view.reveal([name])
            self._player.view.select(name)


def _alignment(column: int) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter


def _sort_key(value: str | float | None) -> str | float:
    return -1 if value is None else math.inf if value != value else value
