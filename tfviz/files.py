"""Writes a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from tfviz.errors import TfvizError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yields a stream whose bytes take the place of `path` only if the block succeeds."""
    target = path.resolve()
    draft = target.with_name(f".tfviz-{secrets.token_hex(6)}.part")
    try:
        with draft.open("x+b") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise TfvizError(f"Could not write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
