"""Two devices must be set up before TensorFlow starts, so all cases share one fresh worker."""

import pytest

from tests.explain.twins import play
from tfviz.player.player import Player

SCRIPT = """
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
batch = strategy.experimental_distribute_values_from_function(
    lambda replica: tf.constant([1.0, 2.0]) + 2 * replica.replica_id_in_sync_group
)

def on_read(name, aggregation):
    with strategy.scope():
        when = tf.VariableSynchronization.ON_READ
        return tf.Variable(0.0, False, name=name, synchronization=when, aggregation=aggregation)

summed, total, count = (on_read(name, tf.VariableAggregation.SUM) for name in "stc")
averaged = on_read("averaged", tf.VariableAggregation.MEAN)
with strategy.scope():
    w = tf.Variable(1.0, name="w")
    optimizer = tf.keras.optimizers.SGD(0.1)

@tf.function
def summed_variable(batch):
    strategy.run(lambda x: summed.assign(tf.reduce_mean(x)), (batch,))
    return summed.read_value()

@tf.function
def averaged_variable(batch):
    strategy.run(lambda x: averaged.assign(tf.reduce_mean(x)), (batch,))
    return averaged.read_value()

@tf.function
def total_and_count(batch):
    strategy.run(lambda x: (total.assign_add(tf.reduce_mean(x)), count.assign_add(1.0)), (batch,))
    return total / count

@tf.function
def averaged_reduce(batch):
    return strategy.reduce("MEAN", strategy.run(lambda x: tf.reduce_mean(x), (batch,)), None)

@tf.function
def summed_shares(batch):
    shares = strategy.run(lambda x: tf.nn.compute_average_loss(x), (batch,))
    return strategy.reduce("SUM", shares, None)

@tf.function
def summed_all_reduce(batch):
    def each(x):
        return tf.distribute.get_replica_context().all_reduce("SUM", tf.reduce_mean(x))
    return strategy.experimental_local_results(strategy.run(each, (batch,)))

@tf.function
def summed_reduce(batch):
    means = strategy.run(lambda x: tf.reduce_mean(x), (batch,))
    return strategy.reduce("SUM", means, None)

def train(batch, reduce):
    def each(x):
        with tf.GradientTape() as tape:
            loss = reduce(w * x)
        optimizer.apply_gradients([(tape.gradient(loss, w), w)])
    strategy.run(each, (batch,))

@tf.function
def train_on_means(batch):
    train(batch, tf.reduce_mean)

@tf.function
def train_on_shares(batch):
    train(batch, tf.nn.compute_average_loss)

for step in (
    train_on_shares, train_on_means,
    summed_variable, averaged_variable, total_and_count, averaged_reduce, summed_shares,
    summed_all_reduce, summed_reduce,
):
    step(batch)
"""


@pytest.fixture(scope="module")
def by_entry(tmp_path_factory):
    with Player() as player:
        findings = play(player, tmp_path_factory.mktemp("replicas"), SCRIPT)
        assert not player.problem
        return {found.entry or player.entry.name: found for found in findings}


def test_only_the_functions_that_sum_means_are_at_fault(by_entry):
    assert {entry: found.kind for entry, found in by_entry.items()} == dict.fromkeys(
        ["summed_reduce", "summed_variable", "summed_all_reduce", "train_on_means"], "replica-sum"
    )


def test_the_mean_of_each_replica_is_quoted(by_entry):
    assert "Each of 2 replicas takes a mean (1.5 and 3.5)" in by_entry["summed_reduce"].message


def test_a_variable_is_repaired_by_its_aggregation(by_entry):
    assert "aggregation" in by_entry["summed_variable"].repair
