import pytest
import tensorflow as tf

from tfviz.explain.cuts import NO_GRADIENT

# How to call those that take more than one float tensor.
CALLS = {
    "FloorDiv": lambda x: tf.raw_ops.FloorDiv(x=x, y=x),
    "TruncateDiv": lambda x: tf.raw_ops.TruncateDiv(x=x, y=x),
    "OneHot": lambda x: tf.one_hot([0], 2, x, x),
    "ShapeN": lambda x: tf.raw_ops.ShapeN(input=[x])[0],
    "PyFunc": lambda x: tf.numpy_function(abs, [x], tf.float32),
    "PyFuncStateless": lambda x: tf.numpy_function(abs, [x], tf.float32, stateful=False),
    **dict.fromkeys(("StopGradient", "Shape", "Size", "Rank")),
}


@pytest.mark.parametrize("op", sorted(NO_GRADIENT - {"PreventGradient"}))
def test_tensorflow_agrees_that_an_op_has_no_gradient(op):
    with tf.Graph().as_default():
        x = tf.compat.v1.placeholder(tf.float32, [])
        y = (
            CALLS[op](x)
            if CALLS.get(op)
            else getattr(tf.raw_ops, op)(**{"input" if op in CALLS else "x": x})
        )
        assert y.op.type == op
        assert tf.gradients(tf.cast(y, tf.float32), x) == [None]
