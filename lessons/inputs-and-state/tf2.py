"""An argument is a placeholder. A variable keeps its value from call to call."""

import tensorflow as tf

balance = tf.Variable(100.0, name="balance")


@tf.function
def deposit(amount):
    balance.assign_add(amount, name="pay_in", read_value=False)


deposit(tf.constant(5.0))
print(balance.numpy())
