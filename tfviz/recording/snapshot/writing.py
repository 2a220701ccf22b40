"""Writes a snapshot, holding only a few tensors at a time."""

import hashlib
import io
import zipfile
from collections.abc import Iterable
from typing import BinaryIO

import msgspec
import numpy as np

from tfviz import limits
from tfviz.errors import TfvizError
from tfviz.recording.keys import TensorKey
from tfviz.recording.snapshot import contents as parts
from tfviz.recording.snapshot.contents import Contents, StoredArray, StoredSummary, StoredTensor
from tfviz.recording.summary import Summary, dtype_name
from tfviz.recording.text import bytes_text

_OWN_MEMBER = 64 * 1024  # Bytes. Smaller tensors share members, since a loop makes so many.
_SHARED_MEMBER = limits.MEBIBYTE

Tensor = tuple[TensorKey, Summary, np.ndarray | None]  # With no array, the summary is stored.


def write_snapshot(stream: BinaryIO, contents: Contents, tensors: Iterable[Tensor]) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        members = _Members(archive)
        members.add(parts.CONTENTS, msgspec.json.encode(contents))
        index = [members.stored(*tensor) for tensor in tensors]
        for dtype in list(members.pools):
            members.flush(dtype)
        members.add(parts.INDEX, msgspec.json.encode(index))
        manifest = parts.Manifest(parts.FORMAT, parts.VERSION, members.digests)
        members.add(parts.MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))


class _Members:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._unpacked = self._named = 0
        self._seen: dict[object, StoredArray] = {}
        self.pools: dict[np.dtype[np.generic], tuple[str, bytearray]] = {}
        self.digests: dict[str, str] = {}

    def stored(self, key: TensorKey, summary: Summary, array: np.ndarray | None) -> StoredTensor:
        key = parts.filed_under(key)
        if array is not None:
            return StoredTensor(key, self._array(array), sparse=summary.sparse)
        facts = {name: getattr(summary, name) for name in StoredSummary.__struct_fields__}
        facts["thumbnail"] = None if summary.thumbnail is None else self._array(summary.thumbnail)
        return StoredTensor(key, summary=StoredSummary(**facts), sparse=summary.sparse)

    def add(self, name: str, content: bytes) -> None:
        """A file that the reader would refuse is not written."""
        self._unpacked += len(content)
        if name.endswith(".json") and (
            len(content) > limits.SNAPSHOT_JSON_BYTES
            or parts.weight_of(content) > limits.SNAPSHOT_JSON_VALUES
        ):
            raise TfvizError(
                "The run has too many ops and steps for a snapshot. Export a shorter one."
            )
        if self._unpacked > limits.SNAPSHOT_BYTES:
            raise TfvizError(
                f"The snapshot would hold more than {bytes_text(limits.SNAPSHOT_BYTES)}. "
                "Lower the size of the largest tensor that it keeps."
            )
        self.digests[name] = hashlib.sha256(content).hexdigest()
        # ZipInfo's date is fixed, so the same run gives the same file.
        self._archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)

    def flush(self, dtype: np.dtype[np.generic]) -> None:
        name, content = self.pools.pop(dtype)
        self._add_npy(name, np.frombuffer(content, dtype))

    def _array(self, array: np.ndarray) -> StoredArray:
        dtype, lengths = dtype_name(array), None
        if dtype == "string":
            entries = array.ravel().tolist()
            plain = np.frombuffer(b"".join(entries), np.uint8)
            lengths = self._array(np.array([len(entry) for entry in entries], np.uint32))
        else:  # A .npy file has no name for bfloat16 and its kin.
            plain = array if array.dtype.isbuiltin != 2 else array.view(f"u{array.itemsize}")
        content = plain.tobytes()
        identity = dtype, array.shape, lengths, hashlib.sha256(content).digest()
        if identity not in self._seen:
            name, start = self._place(plain, content)
            self._seen[identity] = StoredArray(name, dtype, array.shape, start, lengths)
        return self._seen[identity]

    def _place(self, plain: np.ndarray, content: bytes) -> tuple[str, int]:
        if len(content) >= _OWN_MEMBER:
            name = self._new_name()
            self._add_npy(name, np.ascontiguousarray(plain))
            return name, 0
        if plain.dtype not in self.pools:
            self.pools[plain.dtype] = self._new_name(), bytearray()
        name, pool = self.pools[plain.dtype]
        start = len(pool) // plain.itemsize
        pool += content
        if len(pool) >= _SHARED_MEMBER:
            self.flush(plain.dtype)
        return name, start

    def _new_name(self) -> str:
        self._named += 1
        return f"tensors/{self._named}.npy"

    def _add_npy(self, name: str, array: np.ndarray) -> None:
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        self.add(name, buffer.getvalue())
