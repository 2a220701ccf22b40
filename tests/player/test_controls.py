import pytest
import tensorflow.compat.v1 as tf

from tests import live_graphs as live
from tfviz.errors import FeedError, ModelError
from tfviz.recording.recording import NodeState


@pytest.fixture
def regression(local_player, tmp_path):
    with live.building() as graph:
        live.linear_regression()
    live.open_graph(local_player, graph, tmp_path, ["loss"])
    return local_player


@pytest.fixture
def scoped(local_player, tmp_path):
    with live.building() as graph:
        value = tf.abs(tf.placeholder_with_default(1.0, [], "x"), "before")
        with tf.name_scope("block"):
            value = tf.exp(tf.cos(tf.sin(value, "a"), "b"), "c")
        tf.tanh(value, "after")
    live.open_graph(local_player, graph, tmp_path, ["after"])
    local_player.controls.run_to("before")
    live.settle(local_player)
    return local_player


def visit(player, move, times):
    visited = []
    for _ in range(times):
        move()
        live.settle(player)
        visited.append(player.controls.current_node)
    return visited


def block(player):
    return player.view.folding.ancestors("block/a")[0]


def test_step_and_back_visit_the_visible_nodes(regression):
    shown = ["x", "y", "W", "b", "mul", "add", "sub", "Square", "loss"]
    assert visit(regression, regression.controls.step, 9) == shown
    assert visit(regression, regression.controls.back, 9) == [*shown[-2::-1], ""]
    assert regression.state("loss") is NodeState.WAITING


def test_a_breakpoint_holds_in_steps_that_were_already_recorded(regression):
    live.finish(regression)
    regression.controls.go_to(0)
    regression.breaks.toggle("sub")
    assert visit(regression, regression.controls.run, 2) == ["sub", "loss"]


def test_a_closed_scope_is_one_step_and_step_into_opens_it(scoped):
    scoped.view.set_open([block(scoped)], False)
    assert visit(scoped, scoped.controls.step, 1) == ["block/c"]
    assert visit(scoped, scoped.controls.back, 1) == ["before"]
    assert visit(scoped, scoped.controls.step_into, 1) == ["block/a"]
    assert block(scoped) in scoped.view.opened
    assert visit(scoped, scoped.controls.step_out, 1) == ["block/c"]


def test_step_over_takes_an_open_scope_as_one(scoped):
    scoped.view.set_open([block(scoped)])
    assert visit(scoped, scoped.controls.step_over, 2) == ["block/c", "after"]


def test_a_feed_that_does_not_fit_stays_as_typed_and_nothing_runs(regression):
    regression.feeds.type("x", "[[1, 2]]")
    assert regression.feeds.row("x").text == "[[1, 2]]"
    with pytest.raises(FeedError, match=r"x needs shape \[\?\]"):
        regression.controls.step()
    regression.feeds.type("x", "0 0 0 0")
    live.finish(regression)
    assert live.value(regression, "loss") == pytest.approx(0.09 + 0.49 + 2.89 + 7.29)


def test_another_fetch_needs_only_its_own_inputs(regression):
    regression.fetch(["mul"])
    live.finish(regression)
    assert regression.state("y") is NodeState.NOT_NEEDED


def test_an_unknown_name_suggests_the_near_one(regression):
    with pytest.raises(ModelError, match="Did you mean loss"):
        regression.fetch(["los"])
    with pytest.raises(ModelError, match="has 1 outputs"):
        regression.fetch(["loss:3"])
