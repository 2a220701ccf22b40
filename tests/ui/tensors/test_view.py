import numpy as np
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from tfviz.ui.tensors.view import PAGES, TensorView


def view_of(bench, name):
    view = bench.show(TensorView(bench.player))
    present(bench, view, name)
    return view


def present(bench, view, name):
    view.present(bench.player.value(bench.player.find(name)), name)
    bench.settle()


def turn_to(bench, view, page):
    bench.click(view.tabs, view.tabs.tabRect(PAGES.index(page)).center())


def test_every_dtype_shows_its_entries_on_every_page_that_suits_it(bench):
    bench.choose("upper")
    view = view_of(bench, "upper")
    for name, index, readout, words in [
        ("upper", (0,), "[0] = '<B>A</B>'", ""),
        ("greater", (1, 0), "[1, 0] = True", "2 of 4 True"),
        ("logarithm", (0, 1), "[0, 1] = -inf", "1 NaN   1 Inf"),
        ("short", (1, 1), "[1, 1] = 4", "mean\u00a02.5"),
        ("complex", (0, 1), "[0, 1] = 2+2j", ""),
    ]:
        present(bench, view, name)
        for page in reversed(PAGES):
            turn_to(bench, view, page)
        bench.click(view.table.viewport(), view.table.area_of(index).center())
        assert view.readout.text() == readout
        assert words in bench.words(view)
    present(bench, view, "nothing")
    assert bench.words(view) == "Empty: shape [0, 2] holds no entries."


def test_a_large_tensor_is_browsed_a_block_at_a_time(bench):
    bench.choose("upper")
    view = view_of(bench, "million")
    bench.click(view.table.viewport(), view.table.area_of((1, 1)).center())
    assert view.table.entry((500, 500)) is None
    bench.press(view.table, Qt.Key.Key_End, Qt.Key.Key_Left)
    assert view.readout.text() == "[999, 998] = 999998"
    assert view.table.entry((999, 998)) == 999_998
    assert view.table.viewport().rect().contains(view.table.area_of((999, 998)))
    turn_to(bench, view, "Image")
    assert "One entry in 3 × 3 is drawn." in bench.words(view)
    turn_to(bench, view, "Histogram")
    assert view.histogram.plot.getPlotItem().items[0].opts["height"].sum() == 1_000_000


def test_channels_are_tiles_and_any_plane_can_be_picked(bench):
    bench.choose("active")
    view, features = view_of(bench, "convolution/features"), bench.array("convolution/features")
    assert [tile.width() for tile in view.image.tiles] == [16] * 6
    turn_to(bench, view, "Table")
    bench.press(view.slicer.boxes[0], Qt.Key.Key_Up)
    bench.press(view.slicer.boxes[3], Qt.Key.Key_Up, Qt.Key.Key_Up)
    assert view.table.entry((1, 2, 3, 2)) == features[1, 2, 3, 2]
    turn_to(bench, view, "Plot")
    assert view.plot.plot.listDataItems()[1].yData.tolist() == features[1, 1, :, 2].tolist()


def test_an_answer_for_an_earlier_tensor_is_never_shown(bench):
    bench.choose("active")
    view = view_of(bench, "convolution/active")
    present(bench, view, "convolution/features")
    turn_to(bench, view, "Table")
    bench.press(view.slicer.boxes[3], Qt.Key.Key_Up)
    view.slicer.boxes[3].setValue(0)
    view.table.entry((0, 2, 0, 0))  # Asks for a block of the features, whose entry is negative.
    present(bench, view, "convolution/active")
    assert view.table.entry((0, 2, 0, 0)) == 0 > bench.array("convolution/features")[0, 2, 0, 0]


def test_values_and_picture_are_saved(bench, tmp_path):
    bench.choose("active")
    view = view_of(bench, "convolution/features")
    bench.pick(view.more, "Save as .npy")
    bench.name_file(tmp_path / "values")
    bench.until((tmp_path / "values.npy").exists)
    assert np.array_equal(np.load(tmp_path / "values.npy"), bench.array("convolution/features"))
    bench.pick(view.more, "Save picture")
    bench.name_file(tmp_path / "picture.png")
    with Image.open(tmp_path / "picture.png") as picture:
        assert len(picture.getcolors(1 << 16)) > 50


def test_an_enlarged_view_follows_the_small_one(bench):
    bench.choose("upper")
    view = view_of(bench, "table")
    bench.pick(view.more, "Enlarge")
    large = bench.dialog(QDialog).findChild(TensorView)
    present(bench, view, "million")
    assert large.table.entry((10, 10)) == 10_010
