"""Reads an input's value from a file of any kind that we take."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tfviz import limits
from tfviz.errors import FeedError
from tfviz.feeds import archives
from tfviz.feeds.documents import key_for, parse_json
from tfviz.feeds.dtypes import Array
from tfviz.feeds.fitting import fit
from tfviz.feeds.literals import parse_literal
from tfviz.feeds.scaling import Scaling
from tfviz.feeds.tables import parse_table
from tfviz.graph.nodes import TensorSpec

ARRAY_SUFFIXES = (".npy", ".npz")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json")
PICTURE_SUFFIXES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".bmp",
    ".gif",
    ".tif",
    ".tiff",
    ".webp",
    ".pgm",
    ".ppm",
)
_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def read_feed(
    path: Path,
    spec: TensorSpec,
    name: str,
    scaling: Scaling | None = None,
    key: str | None = None,
    columns: Sequence[int] | None = None,
) -> Array:
    """`scaling` is for a picture, `key` for a .npz or JSON file and `columns` for a table."""
    path = Path(path)
    suffix = path.suffix.lower()
    with _naming(path):
        with path.open("rb") as stream:
            start = stream.read(len(archives.NPY_MAGIC))
        if not start:
            raise FeedError(f"{path} is empty.")
        if suffix in _WORKBOOK_SUFFIXES:
            raise FeedError(f"{path} is a workbook. Save the sheet as CSV, or paste its cells.")
        if is_picture(path):
            return _picture(path, spec, name, scaling)
        if start.startswith(archives.ZIP_MAGIC) or (
            suffix == ".npz" and start != archives.NPY_MAGIC
        ):
            key = key_for(key or name, archives.npz_keys(path))
            return fit(archives.read_npz(path, [key])[key], spec, name)
        if start == archives.NPY_MAGIC or suffix == ".npy":
            return fit(archives.read_npy(path), spec, name)
        text = _text(path, spec)
        if suffix == ".json":
            return fit(parse_json(text, spec.dtype, key or name), spec, name)
        if suffix not in (".csv", ".tsv") and text.lstrip().startswith(("[", "array(")):
            return parse_literal(text, spec, name)
        return parse_table(text, spec, name, str(path), columns)


def read_rows(
    path: Path,
    spec: TensorSpec,
    name: str,
    key: str | None = None,
    columns: Sequence[int] | None = None,
) -> Array:
    """Reads any number of examples along the first axis, to be fed in batches."""
    if spec.shape == ():
        raise FeedError(f"{name} is a single value, so it takes no batches.")
    any_rows = TensorSpec(spec.dtype, spec.shape and (None, *spec.shape[1:]))
    return np.atleast_1d(read_feed(path, any_rows, name, key=key, columns=columns))


def read_feeds(path: Path) -> dict[str, Array]:
    """Every array of a .npz file, in order and as stored. Pass each through `fit`."""
    path = Path(path)
    with _naming(path):
        return archives.read_npz(path, archives.npz_keys(path))


def _picture(path: Path, spec: TensorSpec, name: str, scaling: Scaling | None) -> Array:
    if spec.dtype == "string":  # The model decodes the file itself.
        _check_length(path, limits.FEED_BYTES)
        encoded = np.empty([1] * len(spec.shape or ()), object)
        encoded.fill(path.read_bytes())
        return fit(encoded, spec, name)
    from tfviz.feeds.pictures import read_picture  # Pillow is slow to import.

    return read_picture(path, spec, name, scaling)


def _text(path: Path, spec: TensorSpec) -> str:
    _check_length(path, limits.TEXT_FEED_BYTES)
    # Above numbers, a heading in an old code page does no harm.
    errors = "strict" if spec.dtype in ("string", "") else "replace"
    try:
        text = path.read_bytes().decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FeedError(f"Line {line} of {path} is not UTF-8. Save the file as UTF-8.") from None
    if "\0" in text:
        raise FeedError(
            f"{path} is not UTF-8 text. Save a table or JSON as UTF-8, or feed a .npy, .npz or "
            "picture file."
        )
    return text


def _check_length(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise FeedError(f"{path} is past the limit of {limit // limits.MEBIBYTE} MiB for its kind.")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Makes every fault a FeedError that names the file."""
    try:
        yield
    except OSError as error:
        raise FeedError(f"Could not read {path}: {error.strerror or error}.") from None
    except FeedError as error:
        if str(path) not in str(error):
            error.args = (f"{path}: {error}",)
        raise
