"""Works the real window with mouse and keys."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLineEdit

from tfviz.graph.nodes import TensorRef
from tfviz.ui.examples import examples
from tfviz.ui.settings import Settings
from tfviz.ui.window.main_window import MainWindow

REGRESSION = examples()[0].path
PATIENCE = 120_000


class User:
    def __init__(self, qtbot, player, folder):
        self.qtbot, self.player, self.folder = qtbot, player, folder
        self.window = None
        self.start()

    def start(self):
        QApplication.instance().setStyleSheet("")  # As in a new process.
        self.window = MainWindow(self.player, Settings(self.folder / "settings"))
        self.window.showNormal()
        self.window.resize(1280, 720)
        self.activate()
        if self.window.welcome.isVisible():
            self.wait_until(self.window.course.isVisible)  # The lessons are read in the background.
            QApplication.processEvents()

    def quit(self):
        self.window.close()
        self.player.close_model()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def activate(self):
        self.window.activateWindow()
        QTest.qWaitForWindowActive(self.window)

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        self.player.wait(timeout=PATIENCE / 1000)
        QApplication.processEvents()
        self.player.wait(timeout=PATIENCE / 1000)

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text, encoding="utf-8")
        return path

    def open(self, path, wait=True):
        self.window.settings.kept.warned_of_scripts = True
        self.window.opening.open(path)
        if wait:
            self.settle()

    def button(self, text, within=None):
        buttons = (within or self.window).findChildren(QAbstractButton)
        return next(
            each
            for each in buttons
            if each.isVisible() and text in (each.text(), each.accessibleName())
        )

    def click(self, text, within=None, wait=True):
        QTest.mouseClick(self.button(text, within), Qt.MouseButton.LeftButton)
        if wait:
            self.settle()

    def click_at(self, widget, point):
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point)
        self.settle()

    def click_node(self, name):
        canvas = self.window.canvas
        self.click_at(canvas, canvas.rect_of_item(name).center().toPoint())

    def press(self, *keys, wait=True):
        for key in keys:
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))
            if wait:
                self.settle()

    def type(self, field, text):
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)

    def feed(self, name, text):
        self.type(self.window.feeds.rows[name].field, text)
        self.press("Return")

    @property
    def dialog(self):
        return next((each for each in self.window.findChildren(QDialog) if each.isVisible()), None)

    def answer(self, text):
        """Types into the open dialog, and presses Return."""
        field = self.dialog.findChild(QLineEdit)
        self.type(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.settle()
        if not self.dialog:
            self.activate()

    def export(self, name):
        """With the choices that the export dialog has, or its usual ones."""
        if not self.dialog:
            self.press("Ctrl+Shift+E")
        dialog = self.dialog
        self.type(dialog.path, name)
        QTest.keyClick(dialog.path, Qt.Key.Key_Return)
        self.wait_until(lambda: not dialog.writing.busy)
        if not self.dialog:
            self.activate()
        return self.folder / name

    def value(self, node):
        """As the picture writes it; None if there is none at the cursor."""
        key = self.player.value(TensorRef(node))
        return key and self.player.tensors.summary(key).text()

    @property
    def notice(self):
        return self.window.banner.text.text() if self.window.banner.isVisible() else ""

    @property
    def status(self):
        return self.window.status.text.text()
