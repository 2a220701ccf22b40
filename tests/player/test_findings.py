import pytest

from tests.explain.twins import HEAD, play
from tfviz.player.changes import Change

LOG = """
x = tf.placeholder(tf.float32, [], name="x")
y = tf.log(x, name="y")
tf.Session().run(y, {x: 0})
"""


def test_nothing_is_sought_until_someone_asks(local_player, tmp_path):
    heard = []
    local_player.subscribe(lambda change: heard.append(Change.FINDINGS in change))
    (tmp_path / "log.py").write_text(HEAD + LOG)
    local_player.open(tmp_path / "log.py")
    local_player.wait()
    local_player.controls.run()
    local_player.wait()
    assert not any(heard)
    assert local_player.findings.all == ()
    local_player.wait()
    assert any(heard)
    assert [found.kind for found in local_player.findings.of("y")] == ["not-finite"]


def test_findings_follow_the_latest_feed(local_player, tmp_path):
    play(local_player, tmp_path, LOG)
    for text, kinds in (("1", []), ("", ["unfed"]), ("-1", ["not-finite"]), ("2", [])):
        local_player.feeds.type("x", "0")
        local_player.controls.run()
        local_player.pump()  # Findings about that run are under way as the next begins.
        local_player.feeds.type("x", text)
        local_player.controls.run()
        assert [found.kind for found in local_player.findings.collect()] == kinds


def test_a_fault_in_a_graph_that_entries_share_is_told_once(local_player, tmp_path):
    script = """
    w, y = tf.Variable([[1.0]]), tf.placeholder(tf.float32, [None])
    loss = tf.reduce_mean(tf.matmul(tf.reshape(y, [-1, 1]), w) - y)
    session = tf.Session()
    session.run(w.initializer)
    session.run(loss * 2, {y: [1, 2]})
    session.run(loss, {y: [1, 2]})
    """
    findings = play(local_player, tmp_path, script)
    assert [(found.kind, found.entry) for found in findings] == [("broadcast", "")]


def test_a_race_can_be_run_in_either_order(local_player, tmp_path):
    script = """
    w = tf.Variable(1.0)
    steps = [tf.train.GradientDescentOptimizer(0.1).minimize((w - aim) ** 2) for aim in (3, -2)]
    session = tf.Session()
    session.run(w.initializer)
    session.run(steps)
    """
    (race,) = play(local_player, tmp_path, script)
    assert race.write_names == ("GradientDescent (line 5)", "GradientDescent_1 (line 5)")
    for order, result in ((race.writes, 0.72), (race.writes[::-1], 0.92)):
        local_player.run_first(order)
        local_player.wait()
        w = local_player.tensors.array(local_player.value(local_player.find("w")))
        assert w == pytest.approx(result)
