import contextlib
import io
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tfviz import limits
from tfviz.errors import FeedError
from tfviz.feeds.reading import read_feed, read_feeds
from tfviz.feeds.scaling import Scaling
from tfviz.graph.nodes import TensorSpec

VECTOR = TensorSpec("float32", (None,))


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


def header_only(shape):
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, header)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("a.npy", saved(np.save, np.array([1, 2], ">i8"))),
        ("a.NPZ", saved(np.savez_compressed, y=[0], x=[1, 2])),
        ("a.npz", saved(np.savez, [1, 2])),
        ("a.npz", saved(np.savez, y=[0], **{"x:0": [1, 2]})),
        ("mislabelled.csv", saved(np.save, [1, 2])),
        ("a.json", b"\xef\xbb\xbf[1, 2.0]"),
        ("a.json", b'{"y": 0, "x": [1, 2]}'),
        ("a.json", b'{"signature_name": "s", "instances": [{"x": 1, "y": 0}, {"x": 2, "y": 0}]}'),
        ("a.txt", b"[1. 2.]\n"),
        ("a.csv", b"PKG\n1\n2\n"),  # A zip file begins with PK too.
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_file_feeds_its_values(tmp_path, file, content):
    (tmp_path / file).write_bytes(content)
    value = read_feed(tmp_path / file, VECTOR, "x")
    np.testing.assert_array_equal(value, np.float32([1, 2]), strict=True)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("a.npy", None, "No such file"),
        ("a.npy", b"", "empty"),
        ("a.npy", b"1,2,3,4,5", "not a .npy file"),
        ("a.npy", saved(np.save, np.array([{}])), "pickled"),
        ("a.npy", header_only((1 << 40,)), "past the limit"),
        ("a.npy", header_only((100,)), "cut short"),
        ("a.npy", saved(np.save, [[1]]), "needs shape [?]"),
        ("a.npy", saved(np.save, ["word"]), "holds text"),
        ("a.npz", saved(np.savez, a=[1], b=[2]), "It holds: a, b"),
        ("a.npz", saved(np.savez, x=[1])[:60], "damaged"),
        ("a.json", b"[1,\n2,]", "line 2, column 3"),
        ("a.json", b"[1, null]", "entry [1] is empty"),
        ("a.json", b"[1e999]", "so large"),
        ("a.json", b'{"x": [1], "x": [2]}', "twice"),
        ("a.json", b"[" * 100_000, "nests deeper"),
        ("a.csv", bytes(99), "not UTF-8 text"),
        ("a.csv", "1,2".encode("utf-16"), "not UTF-8 text"),
        ("a.xlsx", b"PK", "Save the sheet as CSV"),
        ("a.png", b"no picture", "not a picture"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, file, content, cause):
    if content is not None:
        (tmp_path / file).write_bytes(content)
    with pytest.raises(FeedError, match=re.escape(cause)) as caught:
        read_feed(tmp_path / file, VECTOR, "x")
    assert file in str(caught.value)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("a.csv", "tea\ncafé".encode("cp1252"), "Line 2 of"),
        ("a.json", '["café"]'.encode("cp1252"), "not UTF-8"),
        ("a.txt", "['café']".encode("cp1252"), "not UTF-8"),
        ("a.json", rb'["fine", "\ud83d"]', "entry [1] holds half of a character"),
        ("a.txt", b'"Great film\nbad film\nfine\n', "quote"),
        ("a.txt", b'fine\n"Great" film\n', "Line 2 of"),
    ],
    ids=range(6),
)
def test_text_that_would_come_out_changed_is_refused(tmp_path, file, content, cause):
    (tmp_path / file).write_bytes(content)
    with pytest.raises(FeedError, match=re.escape(cause)):
        read_feed(tmp_path / file, TensorSpec("string", (None,)), "x")


@pytest.mark.parametrize("file", ["a.csv", "a.json"])
def test_a_text_file_past_the_limit_is_refused(tmp_path, file):
    with (tmp_path / file).open("wb") as stream:
        stream.truncate(limits.TEXT_FEED_BYTES + 1)
    with pytest.raises(FeedError, match="past the limit of 256 MiB"):
        read_feed(tmp_path / file, VECTOR, "x")


def test_a_picture_past_the_limit_is_refused_by_its_header(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 10000 10000 255\n")
    with pytest.raises(FeedError, match="past the limit of 80,000,000 pixels"):
        read_feed(tmp_path / "a.pgm", TensorSpec(), "x")


PIECES = [*',;\t |\n\r"#%.-[]{}:01x', "1,5", "1.234", "1e999", "nan", "sep=", '"x"', "null", "²"]


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=1), max_size=14),
    st.sampled_from(["a.csv", "a.txt", "a.json"]),
    st.sampled_from(["float32", "uint8", "bool", "string", ""]),
    st.sampled_from([None, (), (None,), (None, 2), (None, None, 2)]),
)
def test_any_text_file_gives_a_fitting_value_or_a_message(
    tmp_path_factory, pieces, file, dtype, shape
):
    path, spec = tmp_path_factory.getbasetemp() / file, TensorSpec(dtype, shape)
    path.write_bytes(b"".join(pieces))
    with contextlib.suppress(FeedError):
        assert spec.admits(read_feed(path, spec, "x").shape)


def test_an_archive_of_feeds_keeps_its_names_and_order(tmp_path):
    np.savez(tmp_path / "feeds.npz", **{"b/c:0": [1], "a": [2]})
    feeds = read_feeds(tmp_path / "feeds.npz")
    assert [(key, value.tolist()) for key, value in feeds.items()] == [("b/c:0", [1]), ("a", [2])]


@pytest.fixture
def red(tmp_path):
    Image.new("RGB", (6, 4), "red").save(tmp_path / "red.png")
    return tmp_path / "red.png"


@pytest.mark.parametrize(
    ("wanted", "shape"),
    [
        ((None, 8, 8, 3), (1, 8, 8, 3)),
        ((None, None, None, 1), (1, 4, 6, 1)),
        ((2, 3, 8, 8), (2, 3, 8, 8)),
        ((None, 28, 28), (1, 28, 28)),
        ((None, 784), (1, 784)),
        ((5, 7), (5, 7)),
        (None, (1, 4, 6, 3)),
    ],
)
def test_a_picture_is_fitted_to_the_input(red, wanted, shape):
    assert read_feed(red, TensorSpec("float32", wanted), "x").shape == shape


@pytest.mark.parametrize(
    ("dtype", "scaling", "pixel"),
    [
        ("float32", None, [1, 0, 0]),
        ("uint8", None, [255, 0, 0]),
        ("float32", Scaling.BYTES, [255, 0, 0]),
        ("float32", Scaling.SIGNED, [1, -1, -1]),
        ("float32", Scaling.INVERTED, [0, 1, 1]),
    ],
)
def test_a_picture_is_scaled_as_chosen(red, dtype, scaling, pixel):
    assert read_feed(red, TensorSpec(dtype, (1, 1, 3)), "x", scaling).tolist() == [[pixel]]


def test_sixteen_bits_are_scaled_and_transparency_is_white(tmp_path):
    Image.fromarray(np.uint16([[257 * 51]])).save(tmp_path / "deep.png")
    Image.new("RGBA", (1, 1)).save(tmp_path / "clear.png")
    spec = TensorSpec("uint8", (1, 1, 1))
    assert read_feed(tmp_path / "deep.png", spec, "x").item() == 51
    assert read_feed(tmp_path / "clear.png", spec, "x").item() == 255


def test_a_string_input_gets_the_encoded_picture(red):
    assert read_feed(red, TensorSpec("string", (None,)), "x").tolist() == [red.read_bytes()]
