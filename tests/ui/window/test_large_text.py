import pytest
from PySide6.QtWidgets import QLabel, QPushButton, QTabBar, QToolButton

from tfviz.ui.timeline.strip import Strip


def cut_short(window):
    kinds = (QPushButton, QToolButton, QTabBar, QLabel)
    return [
        widget.accessibleName() or widget.text()
        for kind in kinds
        for widget in window.findChildren(kind)
        if widget.isVisible() and not (kind is QLabel and widget.wordWrap())
        if widget.width() < widget.minimumSizeHint().width()
    ]


@pytest.mark.parametrize("larger", [0, 3, 5])
def test_no_button_is_cut_short_on_a_small_screen(regression, larger):
    regression.press(*["Ctrl+="] * larger, "F5")
    regression.player.view.select("sub")
    for pane in ("Ctrl+2", "Ctrl+3", "Ctrl+4"):
        regression.press(pane)
        assert cut_short(regression.window) == []


@pytest.mark.parametrize("larger", [3, 4])
def test_the_timeline_stays_in_place_as_its_count_grows(regression, larger):
    regression.press(*["Ctrl+="] * larger, "F8")
    strip = regression.window.findChild(Strip)
    before = strip.mapTo(regression.window, strip.rect().topLeft())
    regression.press("F5")
    assert strip.mapTo(regression.window, strip.rect().topLeft()) == before
