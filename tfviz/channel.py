"""Carries typed messages over a pair of pipes."""

import struct
import threading
from collections.abc import Iterator
from functools import cache
from typing import IO, Any

import msgspec
import numpy as np

from tfviz.recording.arrays import pack, unpack

_LENGTH = struct.Struct("<Q")


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], receives: Any) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._decoder = decoder(receives)
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        """Safe from any thread. Raises OSError if the other end is gone."""
        body = ENCODER.encode(message)
        with self._sending:
            self._outgoing.write(_LENGTH.pack(len(body)) + body)
            self._outgoing.flush()

    def __iter__(self) -> Iterator[Any]:
        """Each message as it arrives, until the other end is gone."""
        while len(header := self._incoming.read(_LENGTH.size)) == _LENGTH.size:
            (length,) = _LENGTH.unpack(header)
            body = self._incoming.read(length)
            if len(body) < length:
                return
            yield self._decoder.decode(body)


def _encode(item: object) -> object:
    if isinstance(item, np.ndarray):
        return pack(item)
    if isinstance(item, np.generic):
        return item.item()
    raise NotImplementedError(f"{type(item)} cannot be sent")


ENCODER = msgspec.msgpack.Encoder(enc_hook=_encode)


@cache
def decoder(kinds: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kinds, dec_hook=lambda _, item: unpack(item))
