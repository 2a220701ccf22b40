from tests.explain.twins import Twins, each


@each(
    Twins(
        "one-hot labels for a sparse loss",
        """
        labels = tf.placeholder(tf.int32, «[None, 3]¦[None]»)
        scores = tf.placeholder(tf.float32, [None, 3])
        loss = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=scores)
        tf.Session().run(loss, {labels: [0], scores: [[1, 2, 3]]})
        """,
        says=("rank",),
        line="loss = ",
    ),
    Twins(
        "a vector for a signature of matrices",
        """
        double = tf.function(lambda x: x * 2, input_signature=[tf.TensorSpec([None, 2])])
        double(tf.constant(«[1.0, 2.0]¦[[1.0, 2.0]]»))
        """,
        says=("(None, 2)",),
        line="tf.constant",
    ),
    Twins(
        "a product that cannot be built",
        """
        x = tf.placeholder(tf.float32, [None, 3])
        W = tf.Variable(tf.ones([«4¦3», 2]))
        y = tf.matmul(tf.nn.relu(x), W)
        session = tf.Session()
        session.run(W.initializer)
        session.run(y, {x: np.ones((5, 3))})
        """,
        says=("[?, 3]", "[4, 2]", "the 3 comes from x (line 4)", "the 4 comes from W (line 5)"),
        line="tf.matmul",
        op="MatMul",
    ),
    Twins(
        "a state sized for another batch",
        """
        x = tf.placeholder(tf.float32, [None, 2])
        state = tf.zeros([«128¦tf.shape(x)[0]», 3])
        joined = tf.concat([tf.tanh(x), tf.tanh(state)], 1)
        tf.Session().run(joined, {x: [[1, 2]]})
        """,
        says=("the 1 comes from the value fed to x", "the 128 comes from state", "tf.shape"),
        line="tf.concat",
        op="ConcatV2",
    ),
    Twins(
        "two batches of different widths, joined along the first axis",
        """
        x = tf.placeholder(tf.float32, [2, 3])
        more = tf.ones([4, «5¦3»])
        joined = tf.concat([x, more], 0)
        tf.Session().run(joined, {x: np.ones((2, 3))})
        """,
        says=("the 3 comes from x", "the 5 comes from more"),
        line="tf.concat",
        op="ConcatV2",
    ),
    Twins(
        "a dynamic RNN whose first state has a fixed batch size",
        """
        x = tf.placeholder(tf.float32, [None, 3, 2])
        cell = tf.nn.rnn_cell.BasicRNNCell(4)
        start = cell.zero_state(«128¦tf.shape(x)[0]», tf.float32)
        outputs, _ = tf.nn.dynamic_rnn(cell, x, initial_state=start)
        session = tf.Session()
        session.run(tf.global_variables_initializer())
        session.run(outputs, {x: np.ones((1, 3, 2))})
        """,
        says=("the 1 comes from the value fed to x", "the 128 comes from start (line 6)"),
        line="dynamic_rnn",
        op="ConcatV2",
    ),
    Twins(
        "a static None in a reshape",
        """
        images = tf.placeholder(tf.float32, [None, 2, 2])
        batch = «images.get_shape().as_list()[0]¦tf.shape(images)[0]»
        flat = tf.reshape(images, [batch, 4])
        tf.Session().run(flat, {images: np.ones((3, 2, 2))})
        """,
        says=("Line 5", "None"),
        line="tf.reshape",
    ),
    Twins(
        "a static None in a traced function",
        """
        @tf.function(input_signature=[tf.TensorSpec([None], tf.int32)])
        def average(x):
            return tf.reduce_sum(x) // (2 * «x.shape[0]¦tf.shape(x)[0]»)
        average([1, 2])
        """,
        says=("Line 6", "tf.shape"),
        line="return",
    ),
    Twins(
        "a sum in a traced function",
        """
        @tf.function
        def shift(points, offset):
            return points + offset
        shift(tf.ones([4, 3]), tf.ones([«4¦3»]))
        """,
        says=("points of shape [4, 3]", "offset of shape [4]"),
        line="return",
        op="AddV2",
    ),
    Twins(
        "an eager reshape",
        """
        data = tf.range(6.0) * 2
        grid = tf.reshape(data, [«4¦3», 2])
        """,
        says=("6 ",),
        line="tf.reshape",
    ),
    Twins(
        "a feed of the wrong shape",
        """
        x = tf.placeholder(tf.float32, [None, 3], name="x")
        tf.Session().run(x * 2, {x: «[1, 2, 3]¦[[1, 2, 3]]»})
        """,
        says=("x (line 4) needs shape [?, 3]", "fed shape [3]"),
        line="run(",
    ),
    Twins(
        "a Keras model given too few features",
        """
        model = tf.keras.Sequential([tf.keras.Input((3,)), tf.keras.layers.Dense(1)])
        model(np.ones((2, «4¦3»), "float32"))
        """,
        says=("(2, 4)",),
        line="model(np",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "shape-mismatch")
