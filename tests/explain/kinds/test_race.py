from tests.explain.twins import Twins, each, each_healthy, play


@each(
    Twins(
        "two optimizers in one call",
        """
        w = tf.Variable(1.0)
        first = tf.train.GradientDescentOptimizer(0.1).minimize(tf.square(w - 3))
        second = tf.train.GradientDescentOptimizer(0.1).minimize(tf.square(w + 2))
        session = tf.Session()
        session.run(w.initializer)
        «session.run([first, second])¦session.run(first), session.run(second)»
        """,
        says=("first (line 5) and second (line 6) both change w",),
        line="second = ",
    ),
    Twins(
        "a loss built outside the control dependency",
        """
        w = tf.get_variable("w", initializer=1.0, use_resource=True)
        optimizer = tf.train.GradientDescentOptimizer(0.1)
        first = optimizer.minimize(tf.square(w - 3))
        loss = tf.square(w + 2)
        with tf.control_dependencies([first]):
            second = optimizer.minimize(«loss¦tf.square(w + 2)»)
        with tf.Session() as session:
            session.run(w.initializer)
            session.run(second)
        """,
        says=("does not wait",),
        line="second = ",
    ),
    Twins(
        "a reset grouped with an increment",
        """
        count = tf.Variable(5)
        reset = tf.assign(count, 0)
        with tf.control_dependencies([«¦reset»]):
            bump = tf.assign_add(count, 1)
        session = tf.Session()
        session.run(count.initializer)
        session.run(tf.group(reset, bump))
        """,
        says=("both change count",),
        line="bump = ",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "race")


@each_healthy(
    two_optimizers_that_count_one_step="""
    a, b, step = tf.Variable(1.0), tf.Variable(2.0), tf.train.get_or_create_global_step()
    trains = [tf.train.AdamOptimizer().minimize(v * v, step, var_list=[v]) for v in (a, b)]
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    session.run(trains)
    """,
    a_train_op_with_its_loss_and_clipping="""
    w, step = tf.Variable([1.0, 2.0]), tf.train.get_or_create_global_step()
    loss = tf.reduce_sum(tf.gather(w, [0, 0]) ** 2)
    train = tf.train.AdamOptimizer().minimize(loss, step)
    with tf.control_dependencies([train]):
        clip = tf.assign(w, tf.clip_by_value(w, -1, 1))
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    session.run([train, clip, loss])
    """,
    writes_in_opposite_branches="""
    v, up = tf.Variable(1.0), tf.placeholder(tf.bool, [])
    moved = tf.cond(up, lambda: tf.assign(v, v + 1), lambda: tf.assign(v, v - 1))
    session = tf.Session()
    session.run(v.initializer)
    session.run(moved, {up: True})
    """,
    two_updates_in_a_traced_function="""
    w = tf.Variable(1.0)
    @tf.function
    def both():
        w.assign_sub(0.2 * (w - 3))
        w.assign_sub(0.2 * (w + 2))
    both()
    """,
)
def test_a_healthy_lookalike_raises_nothing(script, local_player, tmp_path):
    assert play(local_player, tmp_path, script) == ()
