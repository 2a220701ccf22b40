from tests.explain.twins import Twins, each


@each(
    Twins(
        "a softmax before the fused loss",
        """
        x = tf.placeholder(tf.float32, [None, 2])
        scores = tf.matmul(x, tf.ones([2, 3]))
        y = tf.nn.softmax(scores)
        loss = tf.nn.softmax_cross_entropy_with_logits_v2([[0.0, 1.0, 0.0]], «y¦scores»)
        tf.Session().run(loss, {x: [[1, 2]]})
        """,
        says=("y (line 6) already gives probabilities",),
        line="loss = ",
        op="SoftmaxCrossEntropyWithLogits",
    ),
    Twins(
        "a sigmoid before the fused loss",
        """
        scores = tf.constant([1.0, -2.0]) * 2
        chance = tf.sigmoid(scores)
        loss = tf.nn.sigmoid_cross_entropy_with_logits([1.0, 0.0], «chance¦scores»)
        """,
        says=("sigmoid again",),
        line="loss = ",
    ),
    Twins(
        "a Keras loss that expects probabilities",
        """
        model = tf.keras.Sequential([tf.keras.Input((2,)), tf.keras.layers.Dense(3)])
        model.compile("sgd", tf.keras.losses.SparseCategoricalCrossentropy(«¦from_logits=True»))
        model.train_on_batch(np.ones((2, 2)), np.array([0, 1]))
        model.predict_on_batch(np.ones((2, 2)))
        """,
        says=("raw scores", "from_logits=True"),
        line="",
        op="Log",
    ),
    Twins(
        "an eager binary cross-entropy",
        """
        layer = tf.keras.layers.Dense(1«¦, activation="sigmoid"»)
        loss = tf.keras.losses.binary_crossentropy(tf.ones([2, 1]), layer(tf.ones([2, 3])))
        """,
        says=("raw scores",),
        line="",
        op="Log",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "logits")
