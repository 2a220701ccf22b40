from tests.explain.twins import Twins, each


@each(
    Twins(
        "no initialiser at all",
        """
        W = tf.Variable([0.3])
        y = W * 2
        session = tf.Session()
        «¦session.run(tf.global_variables_initializer())»
        session.run(y)
        """,
        says=("y reads the variable W",),
        line="W = ",
    ),
    Twins(
        "an initialiser built before the optimizer",
        """
        w = tf.get_variable("w", [2], use_resource=True)
        init = tf.global_variables_initializer()
        train = tf.train.AdamOptimizer().minimize(tf.reduce_sum(w * w))
        «¦init = tf.global_variables_initializer()»
        with tf.Session() as session:
            init.run()
            train.run()
        """,
        says=("train reads the variable",),
        line="AdamOptimizer",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "uninitialized")
