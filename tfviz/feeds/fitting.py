"""Checks an array against an input, and converts it without losing a value."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tfviz import limits
from tfviz.errors import FeedError
from tfviz.feeds.dtypes import (
    Array,
    Family,
    family_of,
    integer_range,
    largest_float,
    numpy_dtype,
    widened,
)
from tfviz.graph.nodes import Shape, TensorSpec, shape_text

Locator = Callable[[int], str]  # Says where an entry stands in the user's text, by flat index.

_LONGEST_EXAMPLE = 12


def fit(array: ArrayLike, spec: TensorSpec, name: str) -> Array:
    """The array in the input's dtype. Floats are rounded; any other loss is a FeedError."""
    try:
        values = np.asarray(array, dtype=object if spec.dtype == "string" else None)
    except ValueError:
        raise FeedError(f"{name} needs rows of one length, but this value's differ.") from None
    if not spec.admits(values.shape):
        raise FeedError(shape_mismatch(values.shape, spec, name))
    return convert(values, spec.dtype, name)


def convert(values: Array, dtype: str, name: str, locate: Locator | None = None) -> Array:
    given = family_of(values.dtype)
    if given is None:
        raise FeedError(f"{name} cannot take values of numpy's type {values.dtype}.")
    dtype = dtype or ("string" if given is Family.STRING else values.dtype.name)
    target = numpy_dtype(dtype, name)
    check_size(values.shape, target, name)
    wanted = family_of(target)
    assert wanted is not None

    def refuse(wrong: Array, needs: str) -> None:
        if wrong.any():
            index = int(np.argmax(wrong))
            place = locate(index) if locate else entry_name(index, values.shape)
            raise FeedError(f"{name} is {dtype} and {needs}, but {place} is {values.flat[index]}.")

    if values.size == 0:
        return np.empty(values.shape, target)
    if wanted is Family.STRING:
        return _byte_strings(values, name)
    if given is Family.STRING:
        raise FeedError(f"{name} is {dtype} and needs {wanted.value}, but this value holds text.")
    if values.dtype == target:
        return values
    numbers = widened(values)
    if given is Family.COMPLEX and wanted is not Family.COMPLEX:
        refuse(numbers.imag != 0, f"needs {wanted.value}")
        numbers = numbers.real
    if wanted is Family.BOOL:
        refuse((numbers != 0) & (numbers != 1), "needs True or False (or 1 or 0)")
    elif wanted is Family.INTEGER and given is not Family.BOOL:
        if numbers.dtype.kind == "f":
            numbers = numbers.astype(np.float64, copy=False)
            refuse(~np.isfinite(numbers) | (numbers != np.floor(numbers)), "needs whole numbers")
        low, high = integer_range(target)
        # high + 1 is a power of two, so it compares exactly with floats as well.
        refuse((numbers < low) | (numbers >= high + 1), f"holds {low} to {high}")
    with np.errstate(all="ignore"):
        converted = numbers.astype(target)
        if wanted in (Family.FLOAT, Family.COMPLEX):
            overflowed = np.isfinite(numbers) & ~np.isfinite(converted)
            refuse(overflowed, f"holds sizes up to {largest_float(target):.5g}")
            refuse(np.isinf(numbers) & np.isnan(converted) & ~np.isnan(numbers), "has no infinity")
    return converted


def check_size(shape: tuple[int, ...], dtype: np.dtype[Any], name: str) -> None:
    """Call it before allocating."""
    if len(shape) > limits.FEED_RANK:
        raise FeedError(f"{name} would have {len(shape)} axes; the limit is {limits.FEED_RANK}.")
    # An axis of 0 must not hide an absurd one beside it.
    if math.prod(size or 1 for size in shape) * (dtype.itemsize or 1) > limits.FEED_BYTES:
        raise FeedError(
            f"A value of shape {shape_text(shape)} for {name} is past the limit of "
            f"{limits.FEED_BYTES // limits.MEBIBYTE} MiB for a feed. Use a smaller batch."
        )


def entry_name(index: int, shape: tuple[int, ...]) -> str:
    if not shape:
        return "this value"
    return f"entry {[int(position) for position in np.unravel_index(index, shape)]}"


def shape_mismatch(
    shape: tuple[int, ...], spec: TensorSpec, name: str, subject: str = "this value"
) -> str:
    assert spec.shape is not None
    needs = f"needs shape {shape_text(spec.shape)}" if spec.shape else "needs a single value"
    has = f"has shape {shape_text(shape)}" if shape else "is a single value"
    return f"{name} {needs}, but {subject} {has}.{_advice(shape, spec.shape, spec.dtype)}"


def _advice(shape: tuple[int, ...], wanted: Shape, dtype: str) -> str:
    example = tuple(1 if size is None else size for size in wanted)
    if None in wanted and 0 not in example and math.prod(shape) <= _LONGEST_EXAMPLE:
        free, repeats = wanted.index(None), max(1, math.prod(shape) // math.prod(example))
        example = (*example[:free], repeats, *example[free + 1 :])
    if math.prod(example) > _LONGEST_EXAMPLE or 0 in example:
        if wanted and TensorSpec(shape=wanted).admits((1, *shape)):
            return " It lacks the first axis, the batch: put one more [ ] around it."
        return ""
    samples: dict[str, ArrayLike] = {"bool": [True, False], "string": list("abcd")}
    words = samples.get(dtype, np.arange(1, _LONGEST_EXAMPLE + 1))
    return f" Try {np.resize(np.array(words), example).tolist()}."


def _byte_strings(values: Array, name: str) -> Array:
    strings = np.empty(values.size, object)
    for index, value in enumerate(values.flat):
        try:
            value = value.encode(errors="surrogateescape") if isinstance(value, str) else value
        except UnicodeEncodeError:  # JSON can spell one, as where an emoji was cut in two.
            place = entry_name(index, values.shape)
            raise FeedError(f"{name} needs text, but {place} holds half of a character.") from None
        if not isinstance(value, bytes):
            place = entry_name(index, values.shape)
            raise FeedError(f"{name} is string and needs text, but {place} is {value}.")
        strings[index] = bytes(value)
    return strings.reshape(values.shape)
