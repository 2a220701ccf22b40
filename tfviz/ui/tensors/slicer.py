"""The row of controls that picks a plane, written like a numpy index."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QSpinBox, QWidget

from tfviz.ui.tensors.slicing import Slicing
from tfviz.ui.widgets import Label, empty, row, set_role

_AXES_IN_A_ROW = 5


class Slicer(QWidget):
    moved = Signal(int, int)  # An axis, and the new position along it.

    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout()
        self._grid.setSpacing(3)
        self.setLayout(row(self._grid, None))
        self._built: tuple[object, ...] = ()
        self.boxes: dict[int, QSpinBox] = {}

    def present(self, slicing: Slicing) -> None:
        wanted = (slicing.shape, slicing.rows, slicing.columns)
        if wanted != self._built:
            self._built = wanted
            self._build(slicing)
        for axis, box in self.boxes.items():
            box.setValue(slicing.position[axis])

    def _build(self, slicing: Slicing) -> None:
        empty(self._grid)
        self.boxes = {}
        self._grid.addWidget(Label("[", "mono muted"), 0, 0)
        for axis, size in enumerate(slicing.shape):
            line, place = divmod(axis, _AXES_IN_A_ROW)
            control: QWidget
            if axis in (slicing.rows, slicing.columns):
                is_rows = axis == slicing.rows
                control = Label("↓" if is_rows else "→", "mono muted")
                control.setToolTip(f"Axis {axis} runs {'down' if is_rows else 'across'}.")
            elif size == 1:
                control = Label("0", "mono muted")
            else:
                control = self.boxes[axis] = QSpinBox(maximum=size - 1)
                set_role(control, "small")
                control.setValue(slicing.position[axis])
                control.setAccessibleName(f"Position along axis {axis}")
                control.setToolTip(f"Axis {axis}: 0 to {size - 1}")
                control.valueChanged.connect(partial(self.moved.emit, axis))
            closer = Label("]" if axis == len(slicing.shape) - 1 else ",", "mono muted")
            self._grid.addWidget(control, line, 2 * place + 1)
            self._grid.addWidget(closer, line, 2 * place + 2)
