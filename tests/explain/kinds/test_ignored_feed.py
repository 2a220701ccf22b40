from tests.explain.twins import Twins, each, each_healthy, play


@each(
    Twins(
        "a resource variable",
        """
        v = tf.Variable(3.0, use_resource=«True¦False»)
        y = v * 2
        session = tf.Session()
        session.run(v.initializer)
        session.run(y, {v: 10})
        """,
        says=("reads the variable v afresh",),
        line="v = ",
    ),
    Twins(
        "a tensor behind another feed",
        """
        x = tf.constant(1.0)
        hidden = x + 1
        y = hidden * 2
        tf.Session().run(y, {x: 5«, hidden: 7¦»})
        """,
        says=("hidden is fed too",),
        line="x = ",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "ignored-feed")


@each_healthy(
    one_dictionary_for_every_call="""
    x, labels = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    tf.Session().run(x * 2, {x: 1, labels: 2})
    """,
)
def test_a_healthy_lookalike_raises_nothing(script, local_player, tmp_path):
    assert play(local_player, tmp_path, script) == ()
