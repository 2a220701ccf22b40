"""The panel that lists, edits, shakes and resets a model's variables."""

from functools import partial

from PySide6.QtCore import QModelIndex, QPoint, Qt
from PySide6.QtWidgets import QHeaderView, QLineEdit, QMenu, QSpinBox, QTableView, QWidget

from tfviz.errors import FeedError
from tfviz.feeds.literals import parse_literal
from tfviz.graph.entries import Variable
from tfviz.graph.nodes import TensorRef, TensorSpec
from tfviz.player.changes import Change
from tfviz.player.player import Player
from tfviz.ui.bridge import listen
from tfviz.ui.commands import Commands
from tfviz.ui.dialogs import Dialog, labelled
from tfviz.ui.feeds.editor import ValueEditor
from tfviz.ui.feeds.variable_table import VariableTable
from tfviz.ui.flow import Flow
from tfviz.ui.look import follow_look, look
from tfviz.ui.widgets import MARGIN, Label, button, column, heading, named, set_role

_ROWS_IN_VIEW = 8


class VariablesPanel(QWidget):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._variables: list[Variable] = []
        self.table = named(QTableView(showGrid=False, wordWrap=False), "Variables")
        self.values = VariableTable(player, self.table)
        set_role(self.table, "bare")
        self.table.setModel(self.values)
        self.table.setTabKeyNavigation(False)
        self.table.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.selectionModel().selectionChanged.connect(self._select_in_graph)
        self.table.activated.connect(self._edit_row)
        self.table.customContextMenuRequested.connect(self._open_menu)
        self.filter = QLineEdit(placeholderText="Find a variable", clearButtonEnabled=True)
        self.filter.setAccessibleName("Find a variable")
        self.filter.textChanged.connect(lambda: self._list())
        self.hint = Label(role="muted", wrap=True)

        add = partial(Commands(player, self).add, enabled=self._changeable)
        noise = add(
            "Add noise to the variables…", "Ctrl+Shift+N", lambda: self._ask_for_noise(None)
        )
        reset = add("Reset the variables", "Ctrl+Shift+R", player.reset_variables)
        self.commands = [noise, reset]
        self.noise = button("Noise…", noise.trigger, "link small", "Shake all trainable variables")
        self.reset = button("Reset", reset.trigger, "link small", "Back to their first values")
        title = Flow(heading("Variables"), None, self.noise, self.reset, spacing=10)
        self.setLayout(column(title, self.filter, self.table, self.hint, spacing=6, margin=MARGIN))

        listen(self, player, Change.MODEL | Change.GRAPH, self._order)
        listen(self, player, Change.RUN | Change.CURSOR | Change.VALUES, self._repaint)
        listen(self, player, Change.SELECTION, self._follow_selection)
        follow_look(self, self._list)
        self._order()

    def _order(self) -> None:
        """Those that this run trains come first, and those that it does not read last."""
        player = self._player
        variables = player.entry.variables if player.entry else ()
        needed = player.graph.needed(item.tensor for item in player.outputs) if variables else ()
        self._variables = sorted(variables, key=lambda v: (v.name not in needed, not v.trainable))
        self._list()

    def _list(self) -> None:
        entry = self._player.entry
        variables = self._variables
        many = len(variables) > _ROWS_IN_VIEW
        wanted = self.filter.text().casefold() if many else ""
        names = {item: f"{item.name} {self.values.label(item)}".casefold() for item in variables}
        found = [item for item in variables if wanted in names[item]]
        self.values.list(found)
        self.filter.setVisible(many)
        height = look().px(24)
        self.table.verticalHeader().setMinimumSectionSize(1)
        self.table.verticalHeader().setDefaultSectionSize(height)
        self.table.setFixedHeight(height * min(len(found), _ROWS_IN_VIEW))
        self.table.setVisible(bool(found))
        absent = "This run has no variables." if entry else "A model's variables appear here."
        self.hint.setText("No variable has that name." if variables else absent)
        self.hint.setVisible(not found)
        for link in (self.noise, self.reset):
            link.setVisible(self._changeable())

    def _changeable(self) -> bool:
        entry, model = self._player.entry, self._player.model
        return bool(entry and entry.variables and model and not model.recorded)

    def _repaint(self) -> None:
        self.table.viewport().update()

    def _chosen(self) -> Variable | None:
        rows = self.table.selectionModel().selectedRows()
        return self.values.variables[rows[0].row()] if rows else None

    def _select_in_graph(self) -> None:
        if variable := self._chosen():
            self._player.view.select(variable.name)

    def _follow_selection(self) -> None:
        variable = self._chosen()
        if variable and variable.name != self._player.view.selected:
            self.table.clearSelection()

    def _edit_row(self, index: QModelIndex) -> None:
        self._edit(self.values.variables[index.row()])

    def _edit(self, variable: Variable) -> None:
        key = self._player.value(TensorRef(variable.name))
        if key and self._changeable():
            note = "The run starts over with this value, and later runs keep it."
            change = partial(self._player.set_variable, variable.name)
            name = self.values.label(variable)
            ValueEditor(self, self._player, name, variable.spec, key, note, change).open()

    def _open_menu(self, at: QPoint) -> None:
        variable = self._chosen()
        if variable is None or not self._changeable():
            return
        tensor, training = TensorRef(variable.name), self._player.training
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Change value…", lambda: self._edit(variable))
        noise = menu.addAction("Add noise…", lambda: self._ask_for_noise(variable))
        noise.setEnabled("float" in variable.spec.dtype)
        pin = "Unpin" if tensor in training.pins else "Pin for a curve"
        menu.addAction(pin, lambda: training.toggle_pin(tensor))
        menu.addAction("Show in the graph", lambda: self._player.view.reveal([variable.name]))
        menu.popup(self.table.viewport().mapToGlobal(at))

    def _ask_for_noise(self, variable: Variable | None) -> None:
        deviation = QLineEdit("0.1")
        deviation.selectAll()
        seed = QSpinBox(maximum=999_999)

        def apply() -> None:
            size = float(
                parse_literal(deviation.text(), TensorSpec("float64", ()), "The deviation")
            )
            if not 0 < size < float("inf"):
                raise FeedError("The deviation must be a finite number above 0.")
            self._player.add_noise(size, seed.value(), variable.name if variable else None)

        which = self.values.label(variable) if variable else "every trainable variable"
        note = f"Adds normal noise to each entry of {which}. The same seed gives the same noise."
        fields = labelled({"Standard deviation": deviation, "Seed": seed})
        Dialog(self, "Add noise", note, fields, verb="Add noise", then=apply).open()
