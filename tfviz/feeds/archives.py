"""Reads numpy's .npy and .npz files, checking each header before it allocates."""

import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from numpy.lib import format as npy

from tfviz import limits
from tfviz.errors import FeedError
from tfviz.feeds.dtypes import Array
from tfviz.feeds.fitting import check_size

NPY_MAGIC = npy.MAGIC_PREFIX
ZIP_MAGIC = b"PK\x03\x04"

_DAMAGE = (
    ValueError,
    EOFError,
    SyntaxError,
    TypeError,
    RuntimeError,  # An encrypted zip, or a compression that Python lacks.
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def read_npy(path: Path) -> Array:
    with _reporting_damage(path, ".npy"), path.open("rb") as stream:
        return _read(stream, path.stat().st_size, str(path))


def npz_keys(path: Path) -> list[str]:
    with _reporting_damage(path, ".npz"), zipfile.ZipFile(path) as archive:
        return list(_members(archive, path))


def read_npz(path: Path, keys: list[str]) -> dict[str, Array]:
    arrays = {}
    with _reporting_damage(path, ".npz"), zipfile.ZipFile(path) as archive:
        members = _members(archive, path)
        if sum(members[key].file_size for key in keys) > limits.UNPACKED_BYTES:
            limit = limits.UNPACKED_BYTES // limits.GIBIBYTE
            raise FeedError(f"{path} unpacks to more than the limit of {limit} GiB.")
        for key in keys:
            with archive.open(members[key]) as stream:
                arrays[key] = _read(stream, members[key].file_size, f"{key} in {path}")
    return arrays


def _members(archive: zipfile.ZipFile, path: Path) -> dict[str, zipfile.ZipInfo]:
    members = {
        member.filename.removesuffix(".npy"): member
        for member in archive.infolist()
        if member.filename.endswith(".npy") and not member.filename.startswith("__MACOSX/")
    }
    if not members:
        raise FeedError(f"{path} holds no arrays. Save them with np.savez, or a table as CSV.")
    return members


def _read(stream: IO[bytes], size: int, source: str) -> Array:
    major, _ = npy.read_magic(stream)
    read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise FeedError(
            f"{source} holds pickled Python objects, which could run code, so it is not read. "
            "Save numbers or strings: np.array(values, dtype=float) or dtype=str."
        )
    check_size(shape, dtype, source)
    if math.prod(shape) * dtype.itemsize > size - stream.tell():
        raise FeedError(f"{source} is cut short. Save or copy it again.")
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


@contextmanager
def _reporting_damage(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise FeedError(f"{path} is damaged, or is not a {kind} file: {error}.") from None
