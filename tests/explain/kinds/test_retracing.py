from tests.explain.twins import Twins, each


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
