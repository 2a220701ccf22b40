import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QTextDocumentFragment, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from tests.drawing.stage import open_collatz, open_regression
from tests.live_graphs import building, finish, open_graph, settle
from tfviz.drawing.scene import rect_of
from tfviz.drawing.scopes import counter_areas
from tfviz.drawing.theme import load_theme
from tfviz.ui.canvas import GraphCanvas
from tfviz.ui.canvas.camera import LEGIBLE

LEFT = Qt.MouseButton.LeftButton


class Viewer:
    def __init__(self, player):
        self.player = player
        self.canvas = GraphCanvas(player)
        self.canvas.resize(720, 460)
        self.canvas.show()

    def settle(self):
        for _ in range(2):  # Painting sends for values.
            settle(self.player)
            QApplication.processEvents()

    def place(self, item):
        return self.canvas.rect_of_item(item).center().toPoint()

    def sees(self, item):
        return QRectF(self.canvas.rect()).contains(self.canvas.rect_of_item(item))

    def click(self, at):
        QTest.mouseClick(self.canvas, LEFT, pos=at)
        self.settle()

    def double_click(self, at):
        QTest.mouseDClick(self.canvas, LEFT, pos=at)
        self.settle()

    def drag(self, start, end):
        QTest.mousePress(self.canvas, LEFT, pos=start)
        QTest.mouseMove(self.canvas, end)
        QTest.mouseRelease(self.canvas, LEFT, pos=end)
        self.settle()

    def press(self, *keys):
        for key in keys:
            QTest.keyClick(self.canvas, getattr(Qt.Key, f"Key_{key}"))
            self.settle()

    def pixels(self):
        image = self.canvas.grab().toImage()
        return np.array(image.constBits()).astype(int)


@pytest.fixture
def viewer(qtbot, local_player):
    viewer = Viewer(local_player)
    qtbot.addWidget(viewer.canvas)
    return viewer


@pytest.fixture
def regression(viewer, tmp_path):
    open_regression(viewer.player, tmp_path)
    viewer.settle()
    return viewer


@pytest.fixture
def deep(viewer, tmp_path):
    """A chain of 160 ops in 20 scopes, far taller than the canvas."""
    with building() as graph:
        x = tf.constant(1.0, name="first")
        for layer in range(20):
            with tf.name_scope(f"layer{layer}"):
                for _ in range(8):
                    x = tf.negative(x)
    open_graph(viewer.player, graph, tmp_path, [x])
    viewer.settle()
    return viewer


def test_linear_regression_opens_whole_and_legible(regression):
    items = regression.canvas.graph_layout.items
    assert len(items) == 11 and all(regression.sees(item.id) for item in items)
    assert regression.canvas.camera.zoom > 0.85
    bar = QRectF(regression.canvas.zoom_bar.geometry())
    assert not any(bar.intersects(regression.canvas.rect_of_item(item.id)) for item in items)
    assert not regression.canvas.minimap.isVisible()


def test_stepping_changes_the_picture_but_moves_no_node(regression):
    before, places = regression.pixels(), regression.canvas.rect_of_item("loss")
    finish(regression.player)
    regression.settle()
    assert regression.canvas.rect_of_item("loss") == places
    assert (regression.pixels() != before).any()


def test_a_click_selects_and_a_drag_pans(regression):
    start = regression.place("add")
    regression.drag(start, start + QPoint(50, 30))
    assert regression.place("add") == start + QPoint(50, 30)
    assert regression.player.view.selected == ""
    regression.click(regression.place("add"))
    assert regression.player.view.selected == "add"
    assert regression.canvas.accessibleDescription().startswith("add, AddV2, waiting")
    regression.click(QPoint(700, 5))
    assert regression.player.view.selected == ""


def test_the_wheel_zooms_about_the_pointer(regression):
    at, zoom = QPointF(regression.place("sub")), regression.canvas.camera.zoom
    rest = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase)
    turn = QWheelEvent(at, at, QPoint(), QPoint(0, 240), *rest, False)
    QApplication.sendEvent(regression.canvas, turn)
    assert regression.canvas.camera.zoom > 1.5 * zoom
    assert (regression.place("sub") - at.toPoint()).manhattanLength() <= 2


def test_a_scope_opens_and_closes_under_the_pointer(regression):
    corner = regression.canvas.rect_of_item("gradients:").topLeft()
    regression.click((corner + QPointF(12, 12)).toPoint())
    assert "gradients:" in regression.canvas.graph_layout.opened
    frame = regression.canvas.rect_of_item("gradients:")
    assert (frame.topLeft() - corner).manhattanLength() < 0.01
    inside = (frame.topLeft() + QPointF(4, 100)).toPoint()
    regression.double_click(inside)
    assert "gradients:" not in regression.canvas.graph_layout.opened
    assert regression.canvas.rect_of_item("gradients:").contains(inside)


def test_closing_a_large_scope_by_key_does_not_leave_the_view_empty(regression):
    canvas = regression.canvas
    regression.player.view.select("gradients:")
    regression.press("Return")
    canvas.pan_by(QPointF(10, 10) - canvas.rect_of_item("gradients:").topLeft())
    assert not regression.sees("x")
    regression.press("Return")
    assert regression.sees("gradients:")
    assert regression.sees("mul")


def test_the_keys_walk_the_graph_and_open_scopes(regression):
    view = regression.player.view
    regression.press("Down", "Down", "Right")
    assert view.selected == "b"
    regression.press("End", "Up", "Return", "Down")
    assert view.folding.items[view.selected].label == "through loss"
    regression.press("Backspace", "Return")
    assert (view.selected, view.opened) == ("gradients:", frozenset())
    regression.press("Escape")
    assert view.selected == ""


def test_the_counter_of_a_loop_chooses_an_iteration(viewer, tmp_path):
    player = viewer.player
    open_collatz(player, tmp_path)
    finish(player)
    viewer.settle()
    back = counter_areas(rect_of(viewer.canvas.graph_layout.box("region:while")))[0]
    at = viewer.canvas.camera.to_widget(back.center()).toPoint()
    viewer.click(at)
    viewer.click(at)
    assert player.recording.round_at("while", player.cursor) == 6
    viewer.press("BracketRight")
    assert player.recording.round_at("while", player.cursor) == 7


def test_a_right_click_selects_and_asks_for_the_menu(regression, qtbot):
    at = regression.place("mul")
    with qtbot.waitSignal(regression.canvas.context_menu_requested):
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, at)
        QApplication.sendEvent(regression.canvas, event)
    assert regression.player.view.selected == "mul"


def test_a_tooltip_keeps_markup_as_text(viewer, tmp_path):
    with building() as graph:
        word = tf.constant("<b>bold</b>", name="word")
    open_graph(viewer.player, graph, tmp_path, [word])
    finish(viewer.player)
    viewer.settle()
    at = viewer.place("word")
    QApplication.sendEvent(viewer.canvas, QHelpEvent(QEvent.Type.ToolTip, at, at))
    assert "<b>bold</b>" in QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText()
    QToolTip.hideText()


def test_the_view_follows_the_running_node(deep):
    assert deep.canvas.camera.zoom >= LEGIBLE and not deep.sees("scope:layer15/")
    deep.player.controls.run_to("scope:layer15/")
    deep.settle()
    assert deep.sees("scope:layer15/")


def test_revealing_a_node_opens_its_scopes_and_makes_it_legible(deep):
    deep.canvas.fit()
    deep.canvas.reveal(["layer17/Neg_5"])
    deep.settle()
    assert deep.sees("layer17/Neg_5") and deep.canvas.camera.zoom >= LEGIBLE


def test_the_minimap_moves_the_view(deep):
    minimap = deep.canvas.minimap
    QTest.mouseClick(minimap, LEFT, pos=QPoint(minimap.width() // 2, minimap.height() - 10))
    assert deep.sees("scope:layer19/")


def test_reloading_keeps_the_view(deep):
    deep.drag(QPoint(50, 400), QPoint(80, 100))
    before = deep.place("scope:layer8/")
    deep.player.open(deep.player.model.path)
    deep.settle()
    assert deep.place("scope:layer8/") == before


@pytest.mark.parametrize("zoom", [0.05, 0.3, 0.8])
def test_a_panned_frame_equals_one_painted_afresh(deep, zoom):
    canvas, view = deep.canvas, deep.player.view
    view.set_open(name for name, item in view.folding.items.items() if item.is_scope)
    deep.settle()
    canvas.set_camera(canvas.camera.zoomed(zoom, QPointF(360, 0)))
    canvas.set_theme(load_theme("dark"))
    start = deep.pixels()
    for _ in range(12):
        canvas.pan_by(QPointF(-23, -31))
        deep.settle()
    panned = deep.pixels()
    view.light([])
    assert np.mean(abs(panned - deep.pixels()) > 40) < 0.0002 < np.mean(abs(panned - start) > 40)


def test_an_empty_canvas_gives_a_hint(viewer):
    assert not viewer.canvas.zoom_bar.isVisible()
    assert len(np.unique(viewer.pixels())) > 10


def test_a_node_that_is_brought_into_view_is_not_under_the_minimap(deep):
    canvas = deep.canvas
    canvas.actual_size()
    scope = next(item.id for item in canvas.graph_layout.items if item.label == "layer10")
    corner = QRectF(canvas.minimap.geometry()).center()
    canvas.pan_by(corner - canvas.rect_of_item(scope).bottomRight())
    assert deep.sees(scope)
    canvas.reveal([scope])
    deep.settle()
    assert deep.sees(scope)
    assert not canvas.rect_of_item(scope).intersects(QRectF(canvas.minimap.geometry()))
