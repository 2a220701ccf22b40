"""The columns at either side of the graph."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QSplitter, QWidget

from tfviz.ui.look import follow_look, look
from tfviz.ui.widgets import MARGIN, column


class PanelStack(QScrollArea):
    """Panels one under another, with a line between them."""

    def __init__(self, panels: Sequence[QWidget]) -> None:
        super().__init__(widgetResizable=True)
        for panel in panels[:-1]:
            panel.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
            panel.setProperty("ruled", True)
        self.content = content = QWidget()
        content.setLayout(column(*panels, None, spacing=0))
        # However long a name is, the panels keep to the column's width.
        content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(180, 80)
        self.setWidget(content)


class Sidebar(QSplitter):
    """The lesson, while there is one, above the other panels."""

    lesson_toggled = Signal()

    def __init__(self, lesson: QWidget, panels: Sequence[QWidget]) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=1)
        self._lesson = lesson
        self._stack = PanelStack(panels)
        self.setChildrenCollapsible(False)
        self.addWidget(lesson)
        self.addWidget(self._stack)
        lesson.installEventFilter(self)
        follow_look(self, self._share_height)

    @property
    def teaching(self) -> bool:
        return not self._lesson.isHidden()

    def scroll_to(self, panel: QWidget) -> None:
        """Just far enough to show all of it, or else its top."""
        bar, top = self._stack.verticalScrollBar(), panel.mapTo(self._stack.content, QPoint()).y()
        least = top + panel.height() + MARGIN - self._stack.viewport().height()
        bar.setValue(min(max(bar.value(), least), top))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ShowToParent, QEvent.Type.HideToParent):
            self._share_height()
            self.lesson_toggled.emit()
        return False

    def _share_height(self) -> None:
        """The larger the text, the more of the column the lesson needs."""
        self.setSizes([look().px(6400), 3600])  # Only their ratio counts.
