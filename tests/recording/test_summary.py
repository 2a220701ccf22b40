import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as arrays

from tfviz.recording.arrays import pack, unpack
from tfviz.recording.queries import histogram_of
from tfviz.recording.summary import summarize
from tfviz.recording.text import tensor_text

REAL = arrays.arrays(
    arrays.floating_dtypes(endianness="=") | arrays.integer_dtypes(endianness="="),
    arrays.array_shapes(min_dims=0, max_dims=5, min_side=0, max_side=4),
)


@settings(max_examples=200)
@given(REAL)
def test_a_summary_and_a_histogram_account_for_every_entry(array):
    summary, finite = summarize(array), array[np.isfinite(array)]
    assert (summary.nans, summary.infs) == (np.isnan(array).sum(), np.isinf(array).sum())
    assert summary.minimum == (float(finite.min()) if finite.size else None)
    assert histogram_of(array, 10).counts.sum() == finite.size
    assert unpack(pack(array)).tobytes() == array.tobytes()


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (np.float32(23.66), "23.66"),
        ([[1, 2], [3, 4]], "[[1 2] [3 4]]"),
        ([-0.0, np.nan, -np.inf, 123456.7, 1e-9], "[0 NaN -Inf 123457 1e-09]"),
        ([True], "[True]"),
        (np.array([b"<b>", "重み".encode()], object), "['<b>' '重み']"),
        (range(100), "[0 1 2 3 4 5 6 7 8 9 10 11 12 …"),
    ],
)
def test_tensors_are_written_as_numpy_users_read_them(array, text):
    assert tensor_text(np.asarray(array), 30) == text


def test_what_does_not_fit_becomes_shape_and_range():
    assert summarize(np.arange(600.0).reshape(2, 300)).text(24) == "[2, 300] 0 … 599"
