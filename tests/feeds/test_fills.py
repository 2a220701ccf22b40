import pytest

from tfviz.errors import FeedError
from tfviz.feeds.dtypes import numpy_dtype
from tfviz.feeds.fills import Fill, fill
from tfviz.graph.nodes import TensorSpec


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "uint8", "bool", "string", "complex64"])
def test_every_fill_fits_its_input(dtype):
    for kind in Fill:
        for shape in [(), (None, 300), (0,)]:
            value = fill(kind, TensorSpec(dtype, shape), "x")
            assert TensorSpec(dtype, shape).admits(value.shape)
            assert value.dtype == numpy_dtype(dtype, "x")


def test_a_range_counts_through_the_shape():
    assert fill(Fill.RANGE, TensorSpec("int32", (None, 2)), "x", (2, 2)).tolist() == [
        [0, 1],
        [2, 3],
    ]


def test_a_random_fill_follows_its_seed():
    draws = [
        fill(Fill.RANDOM, TensorSpec("float32", (3,)), "x", seed=s).tolist() for s in (1, 1, 2)
    ]
    assert draws[0] == draws[1] != draws[2]


def test_a_fill_past_the_limit_is_refused():
    with pytest.raises(FeedError, match="past the limit"):
        fill(Fill.ONES, TensorSpec("float32", (10**6, 10**6)), "x")


def test_a_colour_picture_of_free_size_is_large_enough_for_a_deep_network():
    assert fill(Fill.ZEROS, TensorSpec("float32", (None, None, None, 3)), "x").shape[1] == 224
