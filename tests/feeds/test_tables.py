import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from tfviz.errors import FeedError
from tfviz.feeds.reading import read_feed, read_rows
from tfviz.feeds.tables import ColumnsError, parse_table
from tfviz.graph.nodes import TensorSpec

CLEAN = [[1.5, -2], [1234.25, 4]]


def parse(text, shape=(None, 2), dtype="float32", **choices):
    return parse_table(text, TensorSpec(dtype, shape), "x", "t.csv", **choices).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2\n1234.25,4",
        "a;b\r\n1,5;-2\r\n1.234,25;4\r\n",
        "sep=;\n1,5;−2\n1 234,25;4\n",
        "Prices, spring 2024\n\na,b\n1.5,-2\n,\n\n1234.25,4\n,\n",
        "Prices;\nExported;2024\na;b\n1,5;-2\n1234,25;4\n",
        '"1,5",-2\n"1234,25",4\n',
        '1.5,-2\n"1,234.25",4\n',
        ",,\n,a,b,\n,1.5,-2,\n,1234.25,4,\n",
        ",a,b\n0,1.5,-2\n1,1234.25,4\n",
        ",0,1\n0,1.5,-2\n1,1234.25,4\n",
        "# from np.savetxt, run 3\n1.500e+00  -2.0e+00\n 1.23425e+03 4\n",
        "150%\t-2\r1234.25\t4\r",
    ],
)
def test_tables_as_people_save_them_feed_the_same_values(text):
    assert parse(text) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_the_encoding_does_not_change_the_numbers(tmp_path, encoding):
    path = tmp_path / "größe.csv"
    path.write_text("Größe\tPreis\n1,5\t-2\n1234,25\t4\n", encoding)
    assert read_feed(path, TensorSpec("float32", (None, 2)), "x").tolist() == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n\n3,\n", "row 4, column 2 ('b') of t.csv is empty"),
        ("1,two\n3,4\n", "row 1, column 2 of t.csv is 'two'"),
        ("N/A,N/A\n3,4\n", "row 1, column 1 of t.csv is 'N/A'"),
        ("1,2\n3\n", "row 2, column 2 of t.csv is empty"),
        ("1,2\n3,4,5\n", "Row 1 has 2 filled, and row 2 has 3"),
        ("1,2\n3,4\nTotal,6\n", "row 3, column 1 of t.csv is 'Total'"),
        ("1.234;2\n", "may mean 1.234 or 1234"),
        ("1,234\t2\n", "may mean 1234 or 1.234"),
        ("1,5;2.5\n", "'2.5' in row 1, column 2 of t.csv has '.' as its decimal mark"),
        ("1,1e39\n", "row 1, column 2 of t.csv is 1e+39"),
        ("\n\n", "no numbers"),
    ],
)
def test_a_bad_or_ambiguous_cell_is_named(text, message):
    with pytest.raises(FeedError, match=re.escape(message)):
        parse(text)


def test_one_column_of_decimal_commas_is_read_only_where_it_is_certain():
    assert parse("x\n1,5\n2,5\n", (None,)) == [1.5, 2.5]
    assert parse("1,5\n2\n", (None,)) == [1.5, 2]
    assert parse("1,5\n2,5\n") == [[1, 5], [2, 5]]
    with pytest.raises(FeedError, match="decimal commas"):
        parse("1,5\n2,5\n", (None,))


@pytest.mark.parametrize(
    ("text", "shape", "expected"),
    [
        ("1\n2\n", (None,), [1, 2]),
        ("1,2\n", (None,), [1, 2]),
        ("1\n2\n", (None, 1), [[1], [2]]),
        ("7\n", (), 7),
        ("1,2,3,4\n", (None, 2, 2), [[[1, 2], [3, 4]]]),
        ("1,2\n3,4\n", (None, 2, 2), [[[1, 2], [3, 4]]]),
        ("w,x\n1,2\n3,4\n", (None,), [2, 4]),
    ],
)
def test_rows_and_columns_take_the_shape_of_the_input(text, shape, expected):
    assert parse(text, shape) == expected


def test_a_wider_table_offers_its_columns():
    text = "a,b,kind\n1,2,cat\n3,4,dog\n"
    with pytest.raises(ColumnsError, match="2 rows of 3 columns") as caught:
        parse(text)
    assert caught.value.headings == ("a", "b", "kind")
    assert parse(text, columns=[0, 1]) == [[1, 2], [3, 4]]


def test_a_missing_value_in_one_column_is_not_taken_for_an_empty_row():
    assert parse("x\n1\n  \n2\n", (None,)) == [1, 2]
    with pytest.raises(FeedError, match=r"row 3, column 1 of t\.csv is empty"):
        parse('x\n1\n""\n2\n', (None,))


def test_large_integers_are_exact():
    assert parse("9007199254740993,1\n", dtype="int64") == [[9007199254740993, 1]]


def test_lines_of_text_keep_their_commas():
    assert parse("x\ngood, really\nbad\n", (None,), "string") == [b"good, really", b"bad"]


def test_a_table_for_batches_may_be_longer_than_the_input(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("1\n2\n3\n")
    assert read_rows(path, TensorSpec("int32", (2,)), "x").tolist() == [1, 2, 3]


@given(
    arrays.arrays("int32", st.tuples(st.integers(1, 4), st.integers(2, 4))),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", "."), (" ", ".")]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from(["", "Results", "Week 3, final; checked"]),
    st.booleans(),
)
def test_any_dialect_feeds_the_same_values(cents, marks, newline, title, header):
    delimiter, decimal = marks
    values = cents / 100
    lines = [
        delimiter.join(f"{value:.2f}".replace(".", decimal) for value in row) for row in values
    ]
    if header:
        lines = [title, delimiter.join("abcd"[: values.shape[1]]), *lines]
    assert parse(newline.join(lines), (None, values.shape[1]), "float64") == values.tolist()
