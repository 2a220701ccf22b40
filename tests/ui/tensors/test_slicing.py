import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

from tfviz.ui.tensors.slicing import Slicing


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((32, 28, 28, 1), (1, 2, 3)),
        ((32, 3, 28, 28), (2, 3, 1)),
        ((5, 5, 1, 32), (0, 1, 3)),
        ((64, 48, 3), (0, 1, 2)),
        ((32, 28, 28), (1, 2, 0)),
    ],
)
def test_the_usual_layouts_are_recognised(shape, axes):
    slicing = Slicing.usual_for(shape)
    assert (slicing.rows, slicing.columns, slicing.channels) == axes


def test_flattened_digits_fold_but_a_wide_layer_does_not():
    assert Slicing.usual_for((8, 784)).fold
    assert not Slicing.usual_for((8, 1024)).fold


@given(array_shapes(min_dims=2, max_dims=5, max_side=3), st.data())
def test_a_plane_holds_the_entries_that_its_indices_name(shape, data):
    array = np.arange(np.prod(shape)).reshape(shape)
    axes = st.integers(0, len(shape) - 1)
    slicing = Slicing.usual_for(shape).with_role("rows", data.draw(axes))
    slicing = slicing.with_role("columns", data.draw(axes))
    for axis, size in enumerate(shape):
        slicing = slicing.at(axis, data.draw(st.integers(0, size - 1)))
    part = slicing.part((0, slicing.height, 1), (0, slicing.width, 1))
    [plane] = slicing.arranged(array[tuple(slice(*span) for span in part)])
    assert all(array[slicing.index(*place)] == entry for place, entry in np.ndenumerate(plane))
