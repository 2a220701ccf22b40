from tests.explain.twins import Twins, each, each_healthy, play


@each(
    Twins(
        "a column of predictions against a row of labels",
        """
        x = tf.placeholder(tf.float32, [None, 1])
        y = tf.placeholder(tf.float32, [None])
        prediction = tf.matmul(x, [[1.0]])
        loss = tf.reduce_sum(tf.square(«prediction¦prediction[:, 0]» - y))
        tf.Session().run(loss, {x: [[1], [2], [3]], y: [1, 2, 3]})
        """,
        says=("y has shape [3]", "prediction has shape [3, 1]", "9 numbers, not 3"),
        line="loss = ",
        op="Sub",
    ),
    Twins(
        "an eager accuracy",
        """
        guesses = tf.cast(tf.constant([[0.9], [0.2]]) > 0.5, tf.int32)
        labels = tf.constant(«[1, 0]¦[[1], [0]]»)
        accuracy = tf.reduce_mean(tf.cast(tf.equal(guesses, labels), tf.float32))
        """,
        says=("[2, 1]",),
        line="accuracy = ",
        op="Equal",
    ),
    Twins(
        "a hand-written RNN given one example",
        """
        x = tf.placeholder(tf.float32, [None, 2, 3])
        W, U = tf.ones([3, 4]), tf.ones([4, 4])
        state = start = tf.zeros([«128¦tf.shape(x)[0]», 4])
        for column in tf.unstack(x, axis=1):
            state = tf.tanh(tf.matmul(column, W) + tf.matmul(state, U))
        tf.Session().run(state, {x: np.ones((1, 2, 3))})
        """,
        says=("x holds one example", "fixed at 128", "[128, 4]"),
        line="tf.tanh",
    ),
    Twins(
        "a traced loop given one example",
        """
        @tf.function
        def rnn(x):
            state = tf.zeros([«8¦tf.shape(x)[0]», 2])
            for t in tf.range(3):
                state = tf.tanh(x[:, t] + state @ tf.ones([2, 2]))
            return state
        rnn(tf.ones([1, 3, 2]))
        """,
        says=("fixed at 8",),
        line="tf.tanh",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "broadcast")


@each_healthy(
    costs_of_every_pair="""
    a, b = tf.constant([1.0, 2.0]) * 2, tf.constant([3.0, 4.0]) * 2
    costs = tf.reduce_sum(tf.abs(tf.reshape(a, [-1, 1]) - b), axis=1)
    """,
    labels_against_themselves="""
    labels = tf.constant([[0], [1], [0]])
    pairs = tf.reduce_sum(tf.cast(tf.equal(labels, tf.squeeze(labels)), tf.float32))
    """,
    as_many_examples_as_centres="""
    x = tf.placeholder(tf.float32, [None, 1])
    y = tf.reduce_sum(tf.exp(-tf.square(x - [0.0, 1.0, 2.0])), 1)
    tf.Session().run(y, {x: np.ones((3, 1))})
    """,
    quantiles_in_an_entry_that_is_not_run="""
    y = tf.placeholder(tf.float32, [None, 1])
    loss = tf.reduce_mean(y * [0.1, 0.5, 0.9])
    tf.Session().run(loss, {y: np.ones((5, 1))})
    tf.Session().run(tf.shape(y), {y: np.ones((5, 1))})
    """,
    pairwise_distances="""
    a = tf.constant([1.0, 2.0, 4.0]) * 2
    spread = tf.reduce_sum(tf.abs(a[:, None] - a)) + tf.reduce_sum(tf.expand_dims(a, 1) * (a + 1))
    """,
    nearest_neighbour="""
    known = tf.constant([[0.0, 1.0], [2.0, 3.0], [4.0, 5.0]])
    query = tf.placeholder(tf.float32, [None, 2])
    nearest = tf.argmin(tf.reduce_sum(tf.abs(known - query), 1))
    tf.Session().run(nearest, {query: [[2, 2]]})
    """,
)
def test_a_healthy_lookalike_raises_nothing(script, local_player, tmp_path):
    assert play(local_player, tmp_path, script) == ()
