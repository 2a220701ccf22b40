"""The model that version_1.tfviz was made from."""

import tensorflow as tf

table = tf.Variable([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], name="table")
scale = tf.Variable(2.0, name="scale")


@tf.function
def train(rows, words):
    with tf.GradientTape() as tape:
        total = tf.reduce_sum(tf.gather(table, rows), name="picked")
        for _ in tf.range(2):
            total = total * scale
        loss = tf.identity(total if total > 0 else -total, name="loss")
    of_table, of_scale = tape.gradient(loss, [table, scale])
    table.scatter_sub(of_table)
    scale.assign_sub(0.125 * of_scale)
    return {
        "loss": loss,
        "words": tf.strings.join([words, "!"], name="words_out"),
        "brain": tf.cast(loss, tf.bfloat16, name="brain"),
        "large": tf.range(100.0, name="large"),
        "log": tf.math.log([-1.0, 0.0, 1.0], name="log"),
    }


train(tf.constant([0, 2]), tf.constant(["</script>", "重み", ""]))
