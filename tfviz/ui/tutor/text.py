"""Shows a lesson's prose."""

from urllib.parse import unquote

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLabel

from tfviz.tutor.prose import NODE_SCHEME
from tfviz.ui.look import follow_look, look
from tfviz.ui.widgets import set_role

_Flag = Qt.TextInteractionFlag


class ProseLabel(QLabel):
    """Takes the tutor's HTML, in which all that a lesson or a model wrote is escaped."""

    node_chosen = Signal(str)

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.markup = ""
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setWordWrap(True)
        self.setMinimumWidth(1)
        self.setTextInteractionFlags(_Flag.TextSelectableByMouse | _Flag.LinksAccessibleByMouse)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # A click on a link leaves the keys to step.
        self.linkActivated.connect(self._follow)
        set_role(self, role)
        follow_look(self, self._restyle)

    def show_markup(self, markup: str) -> None:
        """With none, it hides."""
        if markup != self.markup:
            self.markup = markup
            self._restyle()
        self.setVisible(bool(markup))

    def _restyle(self) -> None:
        theme, px = look().theme, look().px
        mono = ", ".join(f"'{family}'" for family in look().mono().families())
        style = f"""
            p, ul, ol, pre {{ margin-top: 0; margin-bottom: {px(7)}px; }}
            ul, ol {{ margin-left: {px(16)}px; -qt-list-indent: 0; }}
            a {{ color: {theme.accent.name()}; font-weight: 600; text-decoration: none; }}
            code, pre {{ font-family: {mono}; font-size: {px(12)}px; }}
            pre {{ white-space: pre-wrap; background-color: {theme.inset.name()}; }}
            .value {{ font-weight: 600; }}
            .old {{ color: {theme.danger.name()}; }}
            .new {{ color: {theme.good.name()}; }}
        """
        self.setText(f"<style>{style}</style>" + self.markup.replace("\n</code>", "</code>"))

    def _follow(self, link: str) -> None:
        if link.startswith(NODE_SCHEME):
            self.node_chosen.emit(unquote(link.removeprefix(NODE_SCHEME)))
        elif QUrl(link).scheme() in ("http", "https"):
            QDesktopServices.openUrl(QUrl(link))
