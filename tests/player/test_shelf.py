import pytest
import tensorflow.compat.v1 as tf

from tests import live_graphs as live


def test_a_checkpoint_that_does_not_match_leaves_the_open_model_as_it_was(local_player, tmp_path):
    for size in (2, 3):
        with live.building() as graph:
            tf.negative(tf.Variable(tf.zeros(size), name="v"))
            saver = tf.train.Saver()
            with live.plain_session(graph) as session:
                saver.save(session, str(tmp_path / "model"), write_meta_graph=size == 2)
    with live.building() as graph:
        live.linear_regression()
    player = local_player
    live.open_graph(player, graph, tmp_path, ["train"])
    live.finish(player)
    player.feeds.type("y", "0 0 0 0")
    player.breaks.toggle("sub")

    player.open(tmp_path / "model.meta")
    player.wait(timeout=60)

    assert "model.meta" in player.problem
    assert player.model.path.name == "graph.pb"
    assert [output.name for output in player.outputs] == ["train"]
    assert (player.feeds.row("y").text, player.breaks.nodes) == ("0 0 0 0", {"sub"})
    assert live.variable(player, "W") == pytest.approx(-0.22)
