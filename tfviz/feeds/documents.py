"""Reads an input's value from JSON."""

import json
from typing import Any

from tfviz import limits
from tfviz.errors import FeedError
from tfviz.feeds.dtypes import Array
from tfviz.feeds.nesting import Nested, read_nested, too_deep
from tfviz.graph.nodes import TensorRef

_SERVING_KEYS = ("instances", "inputs")  # As in a request to TensorFlow Serving.


def parse_json(text: str, dtype: str, name: str) -> Array:
    """Takes nested lists, or an object or a list of objects that holds them under `name`."""
    try:
        # Numbers stay words, so that none is rounded or overflows before its dtype is known.
        document = json.loads(
            text, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_object
        )
    except json.JSONDecodeError as error:
        raise FeedError(
            f"This is not JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except RecursionError:
        raise too_deep(name) from None
    return read_nested(_nested(document, name, 0), dtype, name)


def key_for(name: str, keys: list[str]) -> str:
    """Of a file's named values, the one for this input: its namesake, or the only one."""
    namesakes = [key for key in keys if TensorRef.parse(key) == TensorRef.parse(name)]
    if namesakes or len(keys) == 1:
        return (namesakes or keys)[0]
    listed = ", ".join(keys[:8]) + (", …" if len(keys) > 8 else "")
    raise KeysError(f"Nothing here is called {name}. It holds: {listed or 'nothing'}.", keys)


class KeysError(FeedError):
    """A file holds several values and none has the input's name, so the user could choose."""

    def __init__(self, message: str, keys: list[str]) -> None:
        super().__init__(message)
        self.keys = tuple(keys)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise FeedError(f"The key {key!r} appears twice. Remove one.")
        found[key] = value
    return found


def _nested(value: Any, name: str, depth: int) -> Nested:
    if depth > limits.FEED_RANK + len(_SERVING_KEYS):
        raise too_deep(name)
    if isinstance(value, dict):
        wrappers = [key for key in _SERVING_KEYS if key in value and name not in value]
        key = wrappers[0] if wrappers else key_for(name, list(value))
        return _nested(value[key], name, depth + 1)
    if isinstance(value, list):
        return [item if type(item) is str else _nested(item, name, depth + 1) for item in value]
    return "" if value is None else str(value)
