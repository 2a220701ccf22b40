import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from tfviz.ui.feeds import VariablesPanel


@pytest.fixture
def panel(bench):
    bench.choose("train", run=False)
    return bench.show(VariablesPanel(bench.player))


def line(panel, number):
    return [panel.values.index(number, column).data() for column in (0, 1)]


def test_values_follow_the_cursor(bench, panel):
    assert line(panel, 0) == ["W", "0.3"]
    bench.result("loss")
    assert line(panel, 0) == ["W", "-0.22"]
    bench.player.controls.go_to(0)
    assert line(panel, 0) == ["W", "0.3"]


def test_a_variable_is_edited_and_reset(bench, panel):
    cell = panel.table.visualRect(panel.values.index(0, 1))
    bench.double_click(panel.table.viewport(), cell.center())
    editor = bench.dialog()
    assert editor.field.toPlainText() == "0.3"
    bench.type(editor.field, "[1, 2]")
    assert "W needs a single value" in bench.words(editor)
    bench.type(editor.field, "-1")
    assert bench.result("loss") == pytest.approx(4 * 1.3**2)
    bench.click(panel.reset)
    assert line(panel, 0) == ["W", "0.3"]


def test_noise_with_one_seed_is_the_same_each_time(bench, panel):
    shaken = []
    for _ in range(2):
        bench.click(panel.reset)
        bench.click(panel.noise)
        bench.type(bench.dialog().findChild(QLineEdit), "0.5")
        shaken.append(line(panel, 0))
    assert shaken[0] == shaken[1] != ["W", "0.3"]


def test_one_of_many_variables_is_found_and_selected(bench, panel):
    QTest.keyClicks(panel.filter, "T_37")
    bench.press(panel.table, Qt.Key.Key_Down)
    assert line(panel, 0) == ["weight_37", "37"]
    assert bench.player.view.selected == "weight_37"
