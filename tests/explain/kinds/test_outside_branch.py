from tests.explain.twins import CONTROL_FLOWS, Twins, each, each_healthy, play


@each(
    Twins(
        "an assignment that a branch returns",
        """
        count, go = tf.Variable(0), tf.placeholder(tf.bool, [])
        bump = tf.assign_add(count, 1)
        result = tf.cond(go, lambda: «bump¦tf.assign_add(count, 1)», lambda: tf.identity(count))
        session = tf.Session()
        session.run(count.initializer)
        session.run(result, {go: False})
        """,
        says=("Only the true branch", "uses bump", "It ran this time"),
        line="bump = ",
    ),
    *(
        Twins(
            f"an update that a branch waits for under {version} control flow",
            f"""
            {setting}
            x = tf.Variable([1.0], use_resource={version == "TF2"})
            frozen = tf.placeholder(tf.bool, [])
            update = tf.assign(x, [2.0])
            def updated():
                with tf.control_dependencies([«update¦tf.assign(x, [2.0])»]):
                    return tf.identity(x)
            y = tf.cond(frozen, lambda: tf.identity(x), updated)
            with tf.Session() as session:
                session.run(x.initializer)
                y.eval({{frozen: True}})
            """,
            says=("branch", "always runs"),
            line="update = ",
        )
        for version, setting in CONTROL_FLOWS.items()
    ),
    Twins(
        "an increment in a traced function",
        """
        count = tf.Variable(0)
        @tf.function
        def maybe(go):
            «bumped = count.assign_add(1)¦pass»
            return tf.cond(go, lambda: «bumped¦count.assign_add(1)» + 0, lambda: tf.constant(0))
        maybe(tf.constant(False))
        """,
        says=("always runs",),
        line="assign_add",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "outside-branch")


@each_healthy(
    a_total_that_the_branch_applies_and_resets="""
    w, total, due = tf.Variable(1.0), tf.Variable(0.0), tf.placeholder(tf.bool, [])
    added = total.assign_add(0.5)
    def apply():
        with tf.control_dependencies([w.assign_sub(added)]):
            return tf.identity(total.assign(0.0))
    step = tf.cond(due, apply, lambda: tf.constant(0.0))
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    session.run(step, {due: False})
    """,
    a_counter_before_a_condition="""
    steps = tf.Variable(0)
    @tf.function
    def step(log):
        steps.assign_add(1)
        return tf.cond(log, lambda: steps + 0, lambda: tf.constant(0))
    step(tf.constant(False))
    """,
    a_whole_cond_that_waits_for_an_update="""
    x, go = tf.Variable(1.0), tf.placeholder(tf.bool, [])
    with tf.control_dependencies([tf.assign(x, 2.0)]):
        y = tf.cond(go, lambda: x * 2, lambda: tf.constant(0.0))
    session = tf.Session()
    session.run(x.initializer)
    session.run(y, {go: True})
    """,
)
def test_a_healthy_lookalike_raises_nothing(script, local_player, tmp_path):
    assert play(local_player, tmp_path, script) == ()
