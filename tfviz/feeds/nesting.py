"""Turns lists of lists of words into an array."""

from typing import TypeAlias

from tfviz import limits
from tfviz.errors import FeedError
from tfviz.feeds.dtypes import Array
from tfviz.feeds.fitting import entry_name
from tfviz.feeds.words import Word, read_words

Nested: TypeAlias = "Word | list[Nested]"


def read_nested(nested: Nested, dtype: str, name: str) -> Array:
    words, shape = flatten(nested, name)
    return read_words(words, dtype, name, lambda index: entry_name(index, shape)).reshape(shape)


def flatten(nested: Nested, name: str) -> tuple[list[Word], tuple[int, ...]]:
    level = [nested]
    shape: tuple[int, ...] = ()
    while any(isinstance(item, list) for item in level):
        sizes = [len(item) if isinstance(item, list) else None for item in level]
        odd = next((index for index, size in enumerate(sizes) if size != sizes[0]), None)
        if odd is not None:
            raise FeedError(
                f"{name} needs rows of one length, but {entry_name(0, shape)} "
                f"{_extent(sizes[0])} and {entry_name(odd, shape)} {_extent(sizes[odd])}."
            )
        shape += (sizes[0] or 0,)
        if len(shape) > limits.FEED_RANK:
            raise too_deep(name)
        level = [child for item in level if isinstance(item, list) for child in item]
    return [item for item in level if not isinstance(item, list)], shape


def too_deep(name: str) -> FeedError:
    return FeedError(f"The value for {name} nests deeper than the limit of {limits.FEED_RANK}.")


def _extent(size: int | None) -> str:
    if size is None:
        return "is a single value"
    return "is a list of 1 value" if size == 1 else f"is a list of {size} values"
