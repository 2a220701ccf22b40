import contextlib
import re

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from tfviz import limits
from tfviz.errors import FeedError
from tfviz.feeds.literals import literal_text, parse_literal
from tfviz.graph.nodes import TensorSpec

NUMERIC = "bool int8 uint8 int32 int64 uint64 float16 float32 float64 complex64 complex128".split()  # noqa: SIM905
SHAPES = arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3)


def parse(text, dtype="float32", shape=None):
    return parse_literal(text, TensorSpec(dtype, shape), "x")


@pytest.mark.parametrize(
    ("text", "dtype", "shape", "expected"),
    [
        ("3", "float32", (), 3),
        ("3", "float32", (None,), [3]),
        ("1 2 3", "float32", None, [1, 2, 3]),
        (" 1,2, 3, ", "int32", (None,), [1, 2, 3]),
        ("1; 2; 3", "int32", (None,), [1, 2, 3]),
        ("1 2 3", "float32", (None, 3), [[1, 2, 3]]),
        ("1 2 3", "float32", (None, 1), [[1], [2], [3]]),
        ("[[1 2]\n [3 4]]", "int32", None, [[1, 2], [3, 4]]),
        ("[1 2; 3 4]", "int32", None, [[1, 2], [3, 4]]),
        ("((1, 2), (3, 4))", "int32", None, [[1, 2], [3, 4]]),
        ("[1, 2], [3, 4]", "int32", None, [[1, 2], [3, 4]]),
        ("array([1., 2.], dtype=float32)", "float32", None, [1, 2]),
        ("np.array([1, 2], np.float32)", "float32", None, [1, 2]),
        ("[np.float32(0.5), np.float32(2.0)]", "float32", None, [0.5, 2]),
        ("tf.Tensor([1. 2.], shape=(2,), dtype=float32)", "float32", None, [1, 2]),
        ("<tf.Tensor: shape=(1,), dtype=int32, numpy=array([7], dtype=int32)>", "int32", None, [7]),
        ("[−1, –2.5, +.5, 1E2]", "float32", None, [-1, -2.5, 0.5, 100]),
        (
            "[NaN, -inf, ∞, np.nan, float('inf')]",
            "float32",
            None,
            [np.nan, -np.inf, np.inf, np.nan, np.inf],
        ),
        ("[True false 1 0]", "bool", None, [True, False, True, False]),
        ("[1e3, 2.0, 1_000]", "int32", None, [1000, 2, 1000]),
        ("9007199254740993.0", "int64", (), 9007199254740993),
        ("[1. +2.j 3.5-1.j]", "complex64", None, [1 + 2j, 3.5 - 1j]),
        ("[(1+2j), 3]", "complex64", None, [1 + 2j, 3]),
        ("1,5\t2\r\n3\t4\r\n", "float32", (None, 2), [[1.5, 2], [3, 4]]),
        ("1 2\n3 4", "float32", None, [[1, 2], [3, 4]]),
        ("[1, 255]", "quint8", None, [1, 255]),
        ("hello", "string", (), b"hello"),
        ("it's [fine], really", "string", (), b"it's [fine], really"),
        ("[UNK]", "string", (), b"[UNK]"),
        ("a good film", "string", (None,), [b"a good film"]),
        ("a good film, a bad one", "string", (None,), [b"a good film", b"a bad one"]),
        ("a b c", "string", (3,), [b"a", b"b", b"c"]),
        ("[cat dog 3]", "string", None, [b"cat", b"dog", b"3"]),
        ("[b'a\\xff' \"重み\" “c d”]", "string", None, [b"a\xff", "重み".encode(), b"c d"]),
        ("''", "string", (), b""),
    ],
)
def test_literals_read_as_people_type_them(text, dtype, shape, expected):
    value = parse(text, dtype, shape)
    assert value.shape == np.array(expected, object).shape
    np.testing.assert_array_equal(value, np.array(expected, value.dtype))


@pytest.mark.parametrize(
    ("text", "dtype", "shape", "message"),
    [
        (
            "[1, 2, 3, 4]",
            "float32",
            (None, 3),
            "x needs shape [?, 3], but this value has shape [4]. Try [[1, 2, 3]].",
        ),
        ("1 2", "bool", (), "needs True or False, but entry [1] is '2'"),
        ("[1]", "float32", (), "x needs a single value"),
        ("", "float32", None, "x has no value"),
        (
            "[[1, 2], [3]]",
            "float32",
            None,
            "entry [0] is a list of 2 values and entry [1] is a list of 1",
        ),
        ("[1, 2", "float32", None, "never closed"),
        ("[1, 2]]", "float32", None, "closes nothing"),
        ("[1,,2]", "float32", None, "lacks an entry"),
        ("['a]", "string", None, "quote at character 2"),
        ("[1, two]", "float32", None, "entry [1] is 'two'"),
        ("[1.5]", "int32", None, "needs whole numbers"),
        ("nan", "int32", None, "needs whole numbers"),
        ("256", "uint8", None, "holds 0 to 255"),
        ("1e999999999", "int64", None, "holds -9223372036854775808 to"),
        ("1e39", "float32", None, "holds sizes up to 3.4028e+38"),
        ("1e999", "float64", None, "so large"),
        ("1e-50", "float32", None, "too small to tell from 0"),
        ("1j", "float32", None, "needs real numbers"),
        ("1,5 2,5", "float32", None, "a point for decimals"),
        ("1,000", "float32", None, "may group thousands"),
        ("[1 2 ... 9]", "float32", None, "left out"),
        ("np.zeros(3)", "float32", None, "code is never run"),
        ("__import__('os')", "float32", None, "needs real numbers"),
        ("[" * 10_000, "float32", None, "nests deeper"),
        ("1", "resource", None, "cannot be given a value"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_does_not_fit_is_explained(text, dtype, shape, message):
    with pytest.raises(FeedError, match=re.escape(message)):
        parse(text, dtype, shape)


def test_a_literal_past_the_limit_is_refused():
    with pytest.raises(FeedError, match="Feed it from a file"):
        parse("1 " * limits.LITERAL_CHARACTERS)


def test_an_unknown_dtype_follows_the_words():
    found = [parse(text, "").dtype.name for text in ("1", "1.5", "True", "word")]
    assert found == ["int32", "float32", "bool", "object"]


@given(st.sampled_from(NUMERIC).flatmap(lambda dtype: arrays.arrays(dtype, SHAPES)))
def test_literal_text_is_read_back_exactly(array):
    again = parse(literal_text(array), array.dtype.name)
    np.testing.assert_array_equal(again, array, strict=True)


def test_every_bfloat16_is_read_back_to_the_bit():
    every = np.arange(0, 2**16, 7, dtype=np.uint16).view(ml_dtypes.bfloat16)
    with np.errstate(invalid="ignore"):
        every = every[~np.isnan(every)]
    assert parse(literal_text(every), "bfloat16").tobytes() == every.tobytes()


@given(st.lists(st.binary() | st.text().map(str.encode), min_size=1, max_size=3), st.booleans())
def test_any_strings_are_read_back_exactly(strings, scalar):
    array = np.array(strings[0] if scalar else strings, object)
    assert parse(literal_text(array), "string", array.shape).tolist() == array.tolist()


@given(arrays.arrays("int32", arrays.array_shapes(max_dims=3)), st.sampled_from([str, repr]))
def test_what_numpy_prints_is_read(array, printer):
    np.testing.assert_array_equal(parse(printer(array), "int32"), array, strict=True)


PIECES = [*"[](),; \t\n'\"\\-.e%019jx", "array(", "shape=(0,", "nan", "True", "1,234", "\x00", "²"]


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(PIECES), max_size=10).map("".join),
    st.sampled_from(["float32", "uint8", "bool", "string", "complex64", ""]),
    st.sampled_from([None, (), (None,), (None, 2)]),
)
def test_any_text_gives_a_fitting_value_or_a_message(text, dtype, shape):
    with contextlib.suppress(FeedError):
        assert TensorSpec(dtype, shape).admits(parse(text, dtype, shape).shape)
