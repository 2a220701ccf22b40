from tests.explain.twins import Twins, each


@each(
    Twins(
        "an assign in the loop",
        """
        w, value = tf.Variable(0.0), tf.placeholder(tf.float32)
        put = w.assign(value)
        session = tf.Session()
        for i in range(12):
            session.run(«w.assign(float(i))¦put, {value: i}»)
        """,
        says=("Line 8 added new ops",),
        line="session.run(w",
    ),
    Twins(
        "an accuracy built in a function",
        """
        x = tf.placeholder(tf.float32, [2])
        best = tf.argmax(x)
        def evaluate(session):
            guess = «tf.argmax(x)¦best»
            return session.run(guess, {x: [1, 2]})
        with tf.Session() as session:
            for epoch in range(12):
                evaluate(session)
        """,
        says=("Line 7",),
        line="guess = ",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "graph-grows")
