"""From a classifier's scores to its accuracy."""

import tensorflow as tf


@tf.function
def evaluate(logits, labels):
    predicted = tf.argmax(logits, axis=1, output_type=tf.int32, name="predicted")
    correct = tf.equal(predicted, labels, name="correct")
    points = tf.cast(correct, tf.float32, name="points")
    accuracy = tf.reduce_mean(points, name="accuracy")
    confusion = tf.math.confusion_matrix(labels, predicted, num_classes=3, name="confusion")
    return accuracy, confusion


@tf.function
def count_up(logits, labels):
    predicted = tf.argmax(logits, axis=1, output_type=tf.int32, name="predicted")
    correct = tf.equal(predicted, labels, name="correct")
    points = tf.cast(correct, tf.int32, name="points")
    return tf.reduce_mean(points, name="accuracy")


logits = tf.constant([[4.0, 1, 0], [0, 2, 3], [1, 0, 5], [-3, -1, -2]])
labels = tf.constant([0, 1, 2, 1])
print(count_up(logits, labels))
print(evaluate(logits, labels))
