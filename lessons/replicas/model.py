"""A metric on two devices, made here by splitting one CPU in two."""

import tensorflow as tf

cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])


def metric_variable(name, aggregation):
    """Each replica has a copy of its own. The copies are combined when it is read."""
    on_read = tf.VariableSynchronization.ON_READ
    with strategy.scope():
        return tf.Variable(0.0, name=name, synchronization=on_read, aggregation=aggregation)


metric = metric_variable("metric", tf.VariableAggregation.SUM)
total = metric_variable("total", tf.VariableAggregation.SUM)
count = metric_variable("count", tf.VariableAggregation.SUM)


def shares(batch):
    halves = tf.split(batch, 2, name="split")
    return strategy.experimental_distribute_values_from_function(
        lambda context: halves[context.replica_id_in_sync_group]
    )


def keep_mean(share):
    metric.assign(tf.reduce_mean(share, name="mean"), read_value=False)


def keep_total_and_count(share):
    total.assign(tf.reduce_sum(share, name="sum"), read_value=False)
    count.assign(tf.size(share, tf.float32), read_value=False)


@tf.function
def measure(batch):
    strategy.run(keep_mean, [shares(batch)])
    return tf.identity(metric.read_value(), name="result")


@tf.function
def tally(batch):
    strategy.run(keep_total_and_count, [shares(batch)])
    return tf.divide(total, count, name="result")


batch = tf.constant([1.0, 2.0, 3.0, 4.0])
print(tally(batch))
print(measure(batch))
