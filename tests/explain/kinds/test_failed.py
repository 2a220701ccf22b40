from tests.explain.twins import Twins, each


@each(
    Twins(
        "a tensor as a feed",
        """
        x = tf.placeholder(tf.float32, [2])
        tf.Session().run(x * 2, {x: «tf¦np».ones([2])})
        """,
        says=("Feed a NumPy array",),
        line="ones",
    ),
    Twins(
        "an index out of range",
        """
        ids = tf.placeholder(tf.int32, [None])
        rows = tf.gather(tf.ones([3, 2]), ids)
        tf.Session().run(rows, {ids: [0, «3¦2»]})
        """,
        says=("is not in [0, 3)", "count from 0"),
        line="tf.gather",
        op="GatherV2",
    ),
    Twins(
        "a mistake before any graph",
        """
        sizes = {"hidden": 3}
        print(tf.ones(sizes[«"width"¦"hidden"»]) * 2)
        """,
        says=("width",),
        line="print",
    ),
)
def test_the_fault_is_found_and_its_repair_is_not(twins, local_player, tmp_path):
    twins.check(local_player, tmp_path, "failed")
