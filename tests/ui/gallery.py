"""A model with one of everything that the side panels show. Each run is an entry."""

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

x = tf.placeholder(tf.float32, [None], name="x")
y = tf.placeholder(tf.float32, [None], name="y")
W = tf.Variable(0.3, name="W")
b = tf.Variable(-0.3, name="b")
prediction = tf.add(W * x, b, name="prediction")
loss = tf.reduce_sum(tf.square(prediction - y), name="loss")
train = tf.train.GradientDescentOptimizer(0.01).minimize(loss, name="train")

pictures = tf.placeholder(tf.float32, [None, 16, 16, 3], name="pictures")
with tf.variable_scope("convolution"):
    kernel = tf.Variable(np.linspace(-1, 1, 162, dtype="f").reshape(3, 3, 3, 6), name="kernel")
    features = tf.nn.conv2d(pictures, kernel, 1, "SAME", name="features")
    active = tf.nn.relu(features, name="active")
peak = tf.reduce_max(active, name="peak")

embedding = tf.Variable(np.arange(10.0).reshape(5, 2), dtype=tf.float32, name="embedding")
total = tf.reduce_sum(tf.gather(embedding, [3, 1, 3]), name="total")
learn = tf.train.GradientDescentOptimizer(0.5).minimize(total, name="learn")

words = tf.placeholder(tf.string, [None], name="words")
table = tf.placeholder(tf.float32, [None, 2], name="table")
kinds = [
    tf.strings.upper(words, name="upper"),
    tf.greater(table, 2.0, name="greater"),
    tf.log(table - 2.0, name="logarithm"),
    tf.cast(table, tf.bfloat16, name="short"),
    tf.complex(table, table, name="complex"),
    tf.slice(table, [0, 0], [0, 2], name="nothing"),
    tf.math.top_k(table, name="top").values,
    tf.reshape(tf.range(1_000_000), [1000, 1000], name="million"),
    tf.reshape(table, [2, 2], name="two_by_two"),
]

start = tf.placeholder(tf.float32, [], name="start")
_, doubled = tf.while_loop(
    lambda i, value: i < 5, lambda i, value: (i + 1, tf.multiply(value, 2.0, "twice")), [0, start]
)

many = tf.add_n([tf.Variable(float(i), name=f"weight_{i}") for i in range(40)], name="many")

with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    session.run([active, peak], {pictures: np.sin(np.arange(1536) / 30).reshape(2, 16, 16, 3)})
    session.run([learn, total])
    session.run(kinds, {words: ["<b>a</b>", "重み"], table: [[1, 2], [3, 4]]})
    session.run(doubled, {start: 1})
    session.run(many)
    for _ in range(2):
        session.run([train, loss], {x: [1, 2, 3, 4], y: [0, -1, -2, -3]})
