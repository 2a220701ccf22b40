from tests.explain.twins import CONTROL_FLOWS, Twins, each


@each(
    Twins(
        "a forgotten label",
        """
        x = tf.placeholder(tf.float32, [None])
        labels = tf.placeholder(tf.float32, [None])
        loss = tf.reduce_sum(tf.square(2 * x - labels))
        tf.Session().run(loss, {x: [1, 2]«¦, labels: [2, 4]»})
        """,
        says=("loss needs the placeholder labels", "float32 [?]"),
        line="labels = ",
        op="Placeholder",
    ),
    *(
        Twins(
            f"an untaken branch under {version} control flow",
            f"""
            {setting}
            training = tf.placeholder(tf.bool, [], name="training")
            noise = «tf.placeholder(tf.float32, [])¦tf.placeholder_with_default(0.0, [])»
            x = tf.constant(3.0)
            y = tf.cond(training, lambda: x + noise, lambda: x)
            with tf.Session() as session:
                y.eval({{training: False}})
            """,
            says=("Only the true branch of", "outside"),
            line="noise = ",
            op="Placeholder",
        )
        for version, setting in CONTROL_FLOWS.items()
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "unfed")
