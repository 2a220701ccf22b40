"""The strip that shows one notice at a time."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy

from tfviz.player.player import Player
from tfviz.ui.bridge import guarded
from tfviz.ui.flow import Flow
from tfviz.ui.look import follow_look
from tfviz.ui.widgets import Label, button, column, empty, row, set_role
from tfviz.ui.window.notices import Notice, Notices

_MOST_LINES = 4  # Longer text scrolls.
_MOST_CHARACTERS = 4000


class Banner(QFrame):
    def __init__(self, player: Player, notices: Notices) -> None:
        super().__init__()
        self._player = player
        self._notices = notices
        self._listed: list[tuple[Notice, list[str]]] = []
        self._index = 0
        self.setAccessibleName("Notice")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.text = Label(wrap=True)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setWidget(self.text)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setStyleSheet("QScrollArea, QLabel { background: transparent; }")
        self._offers = Flow(spacing=16)
        self._more = button("", self._turn, "quiet small", "Show the next notice")
        close = button("✕", self.dismiss, "quiet small", "Dismiss (Esc)")
        close.setAccessibleName("Dismiss the notice")
        layout = row(column(self._scroll, self._offers, spacing=2), spacing=2)
        for widget in (self._more, close):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignTop)
        layout.setContentsMargins(16, 7, 8, 7)
        self.setLayout(layout)
        notices.changed.connect(self._take_in)
        follow_look(self, self._fit_text)
        self.hide()

    def dismiss(self) -> None:
        if self._listed:
            self._notices.dismiss(self._notices.current[self._index])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_text()

    def _take_in(self) -> None:
        listed = [(each, [text for text, _ in each.offers]) for each in self._notices.current]
        if listed != self._listed:
            self._listed, self._index = listed, 0
            self._show()

    def _turn(self) -> None:
        self._index = (self._index + 1) % len(self._listed)
        self._show()

    def _show(self) -> None:
        notices = self._notices.current
        self.setVisible(bool(notices))
        empty(self._offers)
        self._offers.fill()
        if not notices:
            self.text.clear()
            return
        notice = notices[self._index]
        set_role(self, f"banner {notice.level}")
        self.text.setText(notice.text[:_MOST_CHARACTERS])
        self.setAccessibleDescription(self.text.text())
        links = [button(text, guarded(self._player, act), "link") for text, act in notice.offers]
        self._offers.fill(*links, None)
        self._more.setText(f"{self._index + 1} of {len(notices)} ›")
        self._more.setVisible(len(notices) > 1)
        self._fit_text()

    def _fit_text(self) -> None:
        if layout := self.layout():
            layout.activate()
        line = self.text.fontMetrics().height() + 1
        wanted = self.text.heightForWidth(self._scroll.width())
        self._scroll.setFixedHeight(max(line + 6, min(wanted, _MOST_LINES * line)))
