import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QMenu

from tfviz.graph.nodes import TensorRef
from tfviz.recording.stopping import Bounds
from tfviz.ui.inspector import Inspector


@pytest.fixture
def inspector(bench):
    return bench.show(Inspector(bench.player))


def select(bench, entry, name, run=True):
    bench.choose(entry, run)
    bench.player.view.select(name)
    bench.settle()


def entries(view):
    return view.shown.summary.values.ravel().tolist()


def act(bench, inspector, text):
    menu = inspector.doings.findChild(QMenu)
    menu.popup(inspector.pos())
    bench.pick(menu, text)


def test_a_node_shows_its_line_inputs_value_and_gradient(bench, inspector, qtbot):
    select(bench, "train", "prediction")
    words = bench.words(inspector).replace("\u00a0", " ")
    for expected in ("AddV2", "prediction = tf.add(", "[0.3 0.6 0.9 1.2]", "float32 [?] → [4]"):
        assert expected in words
    assert entries(inspector.value.view) == pytest.approx([0, 0.3, 0.6, 0.9])
    assert entries(inspector.gradient.view) == pytest.approx([0, 2.6, 5.2, 7.8])
    with qtbot.waitSignal(inspector.source_requested) as signal:
        bench.click(inspector.header.place)
    assert str(signal.args[0]) == "gallery.py:12"


def test_links_pass_over_reads_to_the_nodes_that_are_drawn(bench, inspector):
    select(bench, "train", "prediction")
    bench.click(inspector.inputs.links.rows[1].name)
    assert bench.player.view.selected == "b"
    bench.click(inspector.consumers.links.rows[0].name)
    assert bench.player.view.selected == "prediction"


def test_without_a_selection_it_follows_the_step(bench, inspector):
    bench.choose("train", run=False)
    assert inspector.hint.isVisible()
    bench.player.controls.run_to("prediction")
    bench.settle()
    assert entries(inspector.value.view) == pytest.approx([0, 0.3, 0.6, 0.9])
    bench.result("loss")
    assert entries(inspector.value.view) == pytest.approx([23.66])


def test_in_the_backward_pass_it_shows_the_node_whose_gradient_has_arrived(bench, inspector):
    bench.choose("train", run=False)
    [link] = bench.player.graph.gradients_of["b"]
    bench.player.controls.run_to(link.values.node)
    bench.settle()
    assert inspector.header.title.text() == "b"
    assert entries(inspector.gradient.view) == pytest.approx([15.6])


def test_no_value_is_left_on_show_after_stepping_back(bench, inspector):
    select(bench, "train", "loss")
    bench.player.controls.go_to(0)
    assert not inspector.value.view.isVisible()
    assert not inspector.gradient.isVisible()
    assert "Not computed yet." in bench.words(inspector)


def test_pointing_at_an_entry_shows_its_arithmetic_and_lights_its_inputs(bench, inspector):
    select(bench, "train", "prediction")
    table, source = inspector.value.view.table, inspector.arithmetic.inputs[0].table
    bench.click(table.viewport(), table.area_of((1,)).center())
    assert "0.6 + (-0.3) = 0.3" in bench.words(inspector)
    picture = source.viewport().grab().toImage()
    fills = [picture.pixel(source.area_of((i,)).adjusted(6, 6, 0, 0).topLeft()) for i in range(4)]
    assert fills[0] == fills[2] == fills[3] != fills[1]


def test_pointing_at_an_updated_variable_shows_the_inputs_of_its_update(user):
    script = (
        "import tensorflow.compat.v1 as tf\n"
        "tf.disable_eager_execution()\n"
        "v = tf.Variable([1.0, 2.0], name='v')\n"
        "with tf.Session() as session:\n"
        "    session.run(v.initializer)\n"
        "    session.run(v.assign_add(tf.square([3.0, 4.0], name='step')))\n"
    )
    user.open(user.write("update.py", script))
    user.press("F5")
    user.player.view.select("v")
    user.settle()
    inspector = user.window.findChild(Inspector)
    table = inspector.value.view.table
    user.click_at(table.viewport(), table.area_of((1,)).center())
    assert inspector.arithmetic.sum.text() == "2 + 16 = 18"
    assert [name.text() for name in inspector.arithmetic.names[:2]] == ["from v", "from step"]


def test_a_changed_value_keeps_the_old_one_at_hand_until_undone(bench, inspector):
    select(bench, "train", "prediction")
    bench.click(inspector.doings.buttons[inspector.doings.change])
    bench.type(bench.dialog().field, "0 -1 -2 -3")
    assert bench.array("loss") == 0
    assert entries(inspector.old_value.view) == pytest.approx([0, 0.3, 0.6, 0.9])
    bench.click(inspector.old_value.undo)
    assert bench.array("loss") == pytest.approx(23.66)
    assert not inspector.old_value.isVisible()


def test_a_double_click_changes_one_entry(bench, inspector):
    select(bench, "train", "prediction")
    table = inspector.value.view.table
    bench.double_click(table.viewport(), table.area_of((3,)).center())
    bench.type(bench.dialog().field, "-3")
    assert entries(inspector.value.view) == pytest.approx([0, 0.3, 0.6, -3])


def test_an_input_changed_before_the_run_changes_its_feed(bench, inspector):
    select(bench, "train", "x", run=False)
    bench.click(inspector.doings.buttons[inspector.doings.change])
    bench.type(bench.dialog().field, "1 1 1 1")
    assert bench.player.feeds.row("x").text == "[1, 1, 1, 1]"


def test_a_failed_op_shows_the_message_and_its_inputs(bench, inspector):
    bench.choose("upper", run=False)
    bench.player.feeds.type("table", "[[1, 2]]")
    select(bench, "upper", "two_by_two")
    assert "requested shape has 4" in bench.words(inspector.failure)
    assert "[[1 2]]" in bench.words(inspector.inputs)


def test_any_output_of_an_op_can_be_shown(bench, inspector):
    select(bench, "upper", "top")
    assert entries(inspector.value.view) == [2, 4]
    bench.press(inspector.value.slots, Qt.Key.Key_Down)
    assert entries(inspector.value.view) == [1, 1]


def test_any_iteration_can_be_picked_and_all_are_plotted(bench, inspector, tmp_path):
    select(bench, "doubled", "while/twice")
    [line] = inspector.iterations.chart.plot.listDataItems()
    assert line.yData.tolist() == [2, 4, 8, 16, 32]
    bench.click(inspector.iterations.save)
    bench.name_file(tmp_path / "plot.png")
    with Image.open(tmp_path / "plot.png") as picture:
        assert len(picture.getcolors(1 << 16)) > 50
    [slider] = inspector.iterations.sliders.values()
    bench.press(slider, Qt.Key.Key_Left, Qt.Key.Key_Left)
    assert entries(inspector.value.view) == [8]


def test_indexed_slices_show_as_dense_and_as_rows(bench, inspector):
    select(bench, "learn", "embedding")
    view = inspector.gradient.view
    assert entries(view) == [0, 0, 1, 1, 0, 0, 2, 2, 0, 0]
    bench.click(view.forms, view.forms.tabRect(1).center())
    assert entries(view) == [3, 1, 3]


def test_an_asked_gradient_says_what_is_summed_and_can_be_checked(bench, inspector):
    select(bench, "train", "prediction", run=False)
    act(bench, inspector, "Gradient of this with respect to")
    field = bench.dialog().findChild(QLineEdit)
    field.setText("W")
    bench.press(field, Qt.Key.Key_Return)
    assert entries(inspector.gradient.view) == [10]
    assert "prediction has shape [4], so it is summed" in bench.words(inspector)
    bench.click(inspector.gradient.check_button)
    assert "✓ Agrees" in bench.words(inspector)


def test_a_gradient_of_none_is_shown_as_none(bench, inspector):
    select(bench, "train", "prediction")
    act(bench, inspector, "Gradients of this")
    bench.player.view.select("y")
    bench.settle()
    assert inspector.gradient.view.message.text().startswith("None.")
    assert not inspector.gradient.view.table.isVisible()


def test_breaks_pins_and_fetches_are_set_on_the_subject(bench, inspector):
    player = bench.player
    select(bench, "train", "prediction", run=False)
    bench.click(inspector.doings.buttons[inspector.doings.pause])
    act(bench, inspector, "Pin")
    act(bench, inspector, "Break when")
    bench.type(bench.dialog().findChildren(QLineEdit)[1], "0.5")
    act(bench, inspector, "Fetch this")
    assert player.breaks.nodes == {"prediction"}
    assert player.breaks.bounds == {"prediction": Bounds(high=0.5)}
    assert player.training.pins == [TensorRef("prediction")]
    assert [output.name for output in player.outputs] == ["prediction"]


def test_why_lights_its_path_until_it_is_closed(bench, inspector):
    select(bench, "train", "prediction")
    why = inspector.doings.buttons[inspector.doings.why]
    bench.click(why)
    assert "Why did it run?" in bench.words(inspector)
    assert "loss" in bench.player.view.lit
    bench.click(why)
    assert not bench.player.view.lit


def test_a_scope_shows_its_parameters_and_its_output(bench, inspector):
    bench.choose("active")
    select(bench, "active", bench.player.view.folding.ancestors("convolution/active")[0])
    assert "162 parameters" in bench.words(inspector)
    assert inspector.value.view.shown.summary.shape == (2, 16, 16, 6)


def test_no_node_makes_the_panel_wider_than_its_column(bench, inspector):
    bench.choose("learn")
    for name in bench.player.recording.planned:
        bench.player.view.select(name)
        bench.settle()
        assert inspector.minimumSizeHint().width() <= 320, name
