from tests.explain.twins import Twins, each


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
