"""One time step of a recurrent network, written by hand."""

import tensorflow as tf

W = tf.Variable([[0.1, 0.2, 0.3]], name="W")
U = tf.Variable(tf.eye(3), name="U")


@tf.function(input_signature=[tf.TensorSpec([None, 1])])
def rnn_step(x):
    zero_state = tf.zeros([128, 3], name="zero_state")
    from_input = tf.matmul(x, W, name="from_input")
    from_state = tf.matmul(zero_state, U, name="from_state")
    both = tf.add(from_input, from_state, name="both")
    return tf.tanh(both, name="state")


print(rnn_step(tf.ones([128, 1])).shape)
