from tests.explain.twins import Twins, each, each_healthy, play


@each(
    Twins(
        "a Python number",
        """
        @tf.function
        def scale(x, factor):
            return x * factor
        for i in range(6):
            scale(tf.ones(2), «float(i)¦tf.constant(float(i))»)
        """,
        says=("scale was traced 6 times", "factor", "Pass a tensor"),
        line="scale(tf.ones",
    ),
    Twins(
        "a growing batch",
        """
        @tf.function«¦(input_signature=[tf.TensorSpec([None])])»
        def total(values):
            return tf.reduce_sum(values)
        for size in range(1, 7):
            total(tf.ones(size))
        """,
        says=("values", "input_signature"),
        line="total(tf.ones",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "retracing")


@each_healthy(
    one_trace_for_each_dtype="""
    double = tf.function(lambda a: a + a)
    for value in (1, 1.5, "a"):
        double(tf.constant(value))
    """,
    last_batches_in_training_and_testing="""
    step = tf.function(lambda x, training: x * 2 if training else x + 1)
    for size, training in ((4, True), (3, True), (4, False), (1, False)):
        step(tf.ones([size, 2]), training)
    """,
)
def test_a_healthy_lookalike_raises_nothing(script, local_player, tmp_path):
    assert play(local_player, tmp_path, script) == ()
