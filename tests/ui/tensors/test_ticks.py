from math import log10

import pytest

from tfviz.ui.tensors.ticks import ticks


def labels(low, high, length=300, **kind):
    return [tick.label for tick in ticks(low, high, length, lambda text: 10 * len(text), **kind)]


@pytest.mark.parametrize(
    ("low", "high", "length", "expected"),
    [
        (-20, 1020, 300, ["0", "200", "400", "600", "800", "1000"]),
        (-20, 1020, 100, ["0", "500", "1000"]),
        (0.6931469, 0.6931473, 300, ["0.6931470", "0.6931472"]),
        (-1e-9, 2.1e-8, 150, ["0", "1e-08", "2e-08"]),
        (1, 1, 300, []),
    ],
)
def test_labels_are_round_distinct_and_as_many_as_fit(low, high, length, expected):
    assert labels(low, high, length) == expected


def test_a_count_has_no_tick_between_two_integers():
    assert labels(0.9, 3.1, whole=True) == ["1", "2", "3"]
    assert labels(0.5, 1.5, whole=True) == ["1"]


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.419965, 0.420001, ["0.41997", "0.41998", "0.41999", "0.42000"]),
        (0.15, 6, ["0.2", "0.5", "1", "2", "5"]),
        (5e-11, 30, ["1e-10", "1e-05", "1"]),
    ],
)
def test_a_logarithmic_axis_is_labelled_however_narrow_or_wide(low, high, expected):
    assert labels(log10(low), log10(high), 330, logarithmic=True) == expected
