from tests.explain.twins import Twins, each, each_healthy, play


@each(
    Twins(
        "an initialiser after a restore",
        """
        w = tf.Variable(1.0)
        saver, init = tf.train.Saver(), tf.global_variables_initializer()
        with tf.Session() as session:
            session.run(init)
            path = saver.save(session, __file__ + ".trained")
            saver.restore(session, path)
            «session.run(init)  # again¦pass»
            session.run(w * 2)
        """,
        says=("faulty.py.trained was restored",),
        line="# again",
    ),
    Twins(
        "an imported graph, initialised for a new variable",
        """
        old = tf.Variable([1.0], name="old")
        with tf.Session() as session:
            old.initializer.run()
            path = tf.train.Saver().save(session, __file__ + ".model")
        with tf.Graph().as_default(), tf.Session() as session:
            tf.train.import_meta_graph(path + ".meta").restore(session, path)
            new = tf.Variable(2.0)
            «tf.global_variables_initializer()¦new.initializer».run()
            session.run(new * 2)
        """,
        says=("restore afterwards",),
        line="tf.global_variables_initializer().run",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "weights-lost")


@each_healthy(
    an_optimizer_reset_for_fine_tuning="""
    import os
    w, optimizer = tf.Variable(1.0), tf.train.AdamOptimizer()
    train, saver, session = optimizer.minimize(w * w), tf.train.Saver(), tf.Session()
    session.run(tf.global_variables_initializer())
    saver.restore(session, saver.save(session, os.path.join(os.path.dirname(__file__), "saved")))
    session.run(tf.variables_initializer(optimizer.variables()))
    session.run(train)
    """,
)
def test_a_healthy_lookalike_raises_nothing(script, local_player, tmp_path):
    assert play(local_player, tmp_path, script) == ()
