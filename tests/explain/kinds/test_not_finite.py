from tests.explain.twins import Twins, each, each_healthy, play


@each(
    Twins(
        "a mean of nothing",
        """
        x = tf.constant([1.0, 2.0])
        mean = tf.reduce_mean(tf.boolean_mask(x, x > «5¦1»))
        """,
        says=("no entries",),
        line="mean = ",
    ),
    Twins(
        "a mask multiplied by -inf",
        """
        kept = tf.constant([1.0, 0.0])
        mask = (1 - kept) * «-np.inf¦-1e9»
        """,
        says=("given an Inf",),
        line="mask = ",
    ),
    Twins(
        "a cosine just above 1",
        """
        angle = tf.acos(tf.constant(«1.001¦1.0») * 1)
        """,
        says=("Clip",),
        line="angle = ",
    ),
    Twins(
        "a hand-made cross-entropy",
        """
        logits = tf.placeholder(tf.float32, [1, 2])
        labels = tf.constant([[1.0, 0.0]])
        logs = «tf.log(tf.nn.softmax(logits))¦tf.nn.log_softmax(logits)»
        loss = -tf.reduce_sum(labels * logs)
        tf.Session().run(loss, {logits: [[200, 0]]})
        """,
        says=("logs made Inf at [0, 1]: log(0) = -Inf", "spreads to loss"),
        line="logs = ",
        op="Log",
    ),
    Twins(
        "the gradient behind a where",
        """
        x = tf.Variable([-1.0, 0.0, 4.0])
        with tf.GradientTape() as tape:
            logs = tf.math.log(«x¦tf.where(x > 0, x, 1.0)»)
            y = tf.where(x > 0, logs, 0.0)
        slope = tape.gradient(y, x)
        """,
        says=("The gradient of logs made Inf at [1]: 1 ÷ 0 = Inf", "tf.where hides"),
        line="logs = ",
        op="Reciprocal",
    ),
    Twins(
        "an overflow late in a loop",
        """
        @tf.function
        def grow(x):
            rounds = tf.TensorArray(tf.float32, 9)
            for i in tf.range(9):
                x = x * x
                rounds = rounds.write(i, x)
            return rounds.stack()
        grow(tf.constant(«10.0¦1.0»))
        """,
        says=("in round 6: 1e+32 × 1e+32 = Inf",),
        line="x = x * x",
        op="Mul",
    ),
    Twins(
        "a NaN that an argmax swallows",
        """
        x = tf.placeholder(tf.float32, [2])
        best = tf.argmax(x / «tf.reduce_sum(x)¦(tf.reduce_sum(x) + 1e-9)»)
        tf.Session().run(best, {x: [0, 0]})
        """,
        says=("0 ÷ 0 = NaN",),
        line="best = ",
        op="RealDiv",
    ),
    Twins(
        "a gap in the data that reaches a variable",
        """
        x = tf.placeholder(tf.float32, [2])
        w = tf.Variable(1.0)
        train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(w * x))
        session = tf.Session()
        session.run(w.initializer)
        session.run(train, {x: [1, «np.nan¦2»]})
        """,
        says=("x holds NaN at [1]", "spreads to w"),
        line="x = ",
        op="Placeholder",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "not-finite")


@each_healthy(
    a_masked_softmax="""
    scores = tf.constant([1.0, 2.0, 3.0]) + tf.constant([0.0, -np.inf, 0.0])
    weights = tf.nn.softmax(scores)
    best = tf.argmax(scores)
    """,
    a_nan_that_where_puts_aside="""
    x = tf.constant([-1.0, 4.0])
    y = tf.where(x > 0, tf.math.log(x), 0.0)
    """,
)
def test_a_healthy_lookalike_raises_nothing(script, local_player, tmp_path):
    assert play(local_player, tmp_path, script) == ()
