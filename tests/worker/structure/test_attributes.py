import numpy as np
import pytest
import tensorflow as tf

from tfviz.worker.structure.attributes import constant_text


@pytest.mark.parametrize(
    ("value", "dtype", "shape", "text"),
    [
        (0.3, tf.float32, None, "0.3"),
        ([[1, 2], [3, 4]], tf.int64, None, "[[1, 2], [3, 4]]"),
        (7, tf.uint8, [3], "[7, 7, 7]"),
        (1.5, tf.float16, None, "1.5"),
        (-2.0, tf.bfloat16, None, "-2"),
        (1 + 2j, tf.complex64, None, "(1+2j)"),
        ([True, False], tf.bool, None, "[True, False]"),
        (['a"b', "é"], tf.string, None, '["a\\"b", "é"]'),
        (np.zeros([0]), tf.float64, None, "[]"),
        (np.zeros([17]), tf.float64, None, None),
    ],
)
def test_a_small_constant_reads_as_it_was_typed(value, dtype, shape, text):
    assert constant_text(tf.make_tensor_proto(value, dtype, shape)) == text


def test_a_damaged_constant_has_no_text():
    tensor = tf.make_tensor_proto([1.0, 2.0])
    tensor.tensor_content = b"abc"
    assert constant_text(tensor) is None
