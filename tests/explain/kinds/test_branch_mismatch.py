from tests.explain.twins import Twins, each


@each(
    Twins(
        "a bare 0 beside a float",
        """
        @tf.function
        def relu(x):
            if x > 0:
                return x
            return «0¦0.0»
        relu(tf.constant(1.0))
        """,
        says=("float32", "int32"),
        line="if x > 0",
    ),
    Twins(
        "a cond with one output and two",
        """
        training = tf.placeholder(tf.bool, [])
        x = tf.constant(1.0)
        out = tf.cond(training, lambda: (x, x * 2), lambda: «x¦(x, x)»)
        tf.Session().run(out, {training: True})
        """,
        says=("both branches", "returns 2 tensors, and the false one 1"),
        line="tf.cond",
    ),
    Twins(
        "a Python if on a tensor",
        """
        @tf.function
        def model(x, training):
            if training:
                return x, x * 2, x * 3
            return x
        model(tf.constant(1.0), «tf.constant(True)¦True»)
        """,
        says=("Python bool",),
        line="if training",
    ),
    Twins(
        "branches of different dtypes",
        """
        @tf.function
        def sign(x):
            return tf.cond(x > 0, lambda: tf.constant(1.0), lambda: tf.constant(«0¦0.0»))
        sign(tf.constant(1.0))
        """,
        says=("returns float32, and the false one int32",),
        line="tf.cond",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "branch-mismatch")
