from tests.explain.twins import Twins, each


@each(
    Twins(
        "integers for a signature of floats",
        """
        double = tf.function(lambda x: x * 2, input_signature=[tf.TensorSpec([None, 2])])
        double(tf.constant(«[[1, 2]]¦[[1.0, 2.0]]»))
        """,
        says=("int32",),
        line="tf.constant",
    ),
    Twins(
        "NumPy weights in a graph",
        """
        x = tf.placeholder(tf.float32, [1, 2])
        weights = tf.constant(np.ones((2, 2)«¦, "float32"»))
        y = tf.matmul(x, weights * 2)
        tf.Session().run(y, {x: [[1, 2]]})
        """,
        says=("x, which is float32", "float64 because weights (line 5) is"),
        line="tf.matmul",
        op="MatMul",
    ),
    Twins(
        "an integer in eager code",
        """
        count = tf.constant(«3¦3.0»)
        price = tf.constant(2.5)
        total = count * price
        """,
        says=("int32", "float"),
        line="total = ",
    ),
    Twins(
        "labels in a traced function",
        """
        @tf.function
        def correct(scores, labels):
            return tf.equal(tf.argmax(scores, 1), «labels¦tf.cast(labels, tf.int64)»)
        correct(tf.ones([2, 3]), tf.constant([0, 1]))
        """,
        says=("int64", "labels, which is int32"),
        line="return",
        op="Equal",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "dtype-mismatch")
