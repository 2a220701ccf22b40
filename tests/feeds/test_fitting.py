import numpy as np
import pytest

from tfviz.errors import FeedError
from tfviz.feeds.fitting import fit
from tfviz.graph.nodes import TensorSpec


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (1.5, "int32"),
        (np.nan, "int32"),
        (-1, "uint64"),
        (2.0**63, "int64"),
        (np.uint64(2**63), "int64"),
        (2**70, "int64"),
        (70_000, "float16"),
        (1e39, "bfloat16"),
        (np.inf, "float8_e4m3fn"),
        (1j, "float32"),
        (2, "bool"),
        (3, "string"),
        (np.datetime64("2020"), "int64"),
        ([[1], [1, 2]], "int32"),
    ],
)
def test_a_conversion_that_would_lose_the_value_is_refused(value, dtype):
    with pytest.raises(FeedError, match=r"^x "):
        fit(value, TensorSpec(dtype), "x")


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [(2.0, "int8", 2), (True, "float32", 1), (1 + 0j, "bool", True), ("é", "string", "é".encode())],
)
def test_a_lossless_conversion_is_made(value, dtype, expected):
    assert fit([value], TensorSpec(dtype, (1,)), "x").tolist() == [expected]
