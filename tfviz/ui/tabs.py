"""The panes under the graph, one at a time."""

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from tfviz.ui.widgets import MARGIN, column, row


class Pane(QWidget):
    """`tools` is shown beside the tabs while this pane is in front."""

    def __init__(self) -> None:
        super().__init__()
        self.tools = QWidget()


class Tabs(QWidget):
    def __init__(self, **panes: Pane) -> None:
        super().__init__()
        self._names = list(panes)
        self.bar = QTabBar(expanding=False, usesScrollButtons=False)
        self.bar.setAccessibleName("Panes")
        self._panes, self._tools = QStackedWidget(), QStackedWidget()
        for name, pane in panes.items():
            self.bar.addTab(name.capitalize())
            self._panes.addWidget(pane)
            self._tools.addWidget(pane.tools)
        self._tools.setMinimumWidth(1)
        self._panes.setMinimumSize(1, 1)
        self.bar.currentChanged.connect(self._panes.setCurrentIndex)
        self.bar.currentChanged.connect(self._tools.setCurrentIndex)
        top = row(self.bar, self._tools)
        top.setStretch(1, 1)
        top.setContentsMargins(MARGIN, 6, MARGIN, 0)
        layout = column(top, self._panes, spacing=4)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @property
    def current(self) -> str:
        return self._names[self.bar.currentIndex()]

    def focus_pane(self) -> None:
        pane = self._panes.currentWidget()
        ((pane and pane.focusProxy()) or self.bar).setFocus()

    def bring_up(self, name: str) -> None:
        self.bar.setCurrentIndex(self._names.index(name))
