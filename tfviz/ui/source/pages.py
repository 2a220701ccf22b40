"""One file or notebook cell of a model, and how an edit of it reaches the disk."""

import io
import re
import tokenize
import warnings
from dataclasses import dataclass
from pathlib import Path

from tfviz.errors import TfvizError
from tfviz.files import replacing
from tfviz.graph.entries import SourceFile
from tfviz.player.model import Model

_CELL = re.compile(r".+\.ipynb cell (\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Page:
    model: Model
    file: SourceFile

    @property
    def cell(self) -> int:
        """Its number among a notebook's code cells, from 1; 0 for a plain file."""
        match = _CELL.fullmatch(self.file.name)
        return int(match[1]) if match else 0

    @property
    def path(self) -> Path | None:
        if self.cell:
            return None if self.model.recorded else self.model.path
        return Path(self.file.path) if self.file.path and not self.model.recorded else None

    @property
    def key(self) -> str:
        """The same for this page however often its model is opened."""
        return f"{self.path}#{self.cell}" if self.path else f"{self.model.path}#{self.file.name}"

    def save(self, text: str, target: Path) -> None:
        """Keeps the file's encoding and line endings, and all of a notebook but this cell."""
        assert self.path
        try:
            stored = self.path.read_bytes() if self.cell or self.path.exists() else b""
            content = self._with_cell(stored, text) if self.cell else _encode_like(stored, text)
        except (OSError, ValueError, SyntaxError, LookupError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise TfvizError(f"Could not save {self.file.name}: {cause}.") from error
        with replacing(target) as stream:
            stream.write(content)

    def _with_cell(self, stored: bytes, text: str) -> bytes:
        import nbformat  # Slow to import.

        with warnings.catch_warnings(action="ignore"):
            notebook = nbformat.convert(nbformat.reader.reads(stored.decode("utf-8-sig")), 4)
            cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
            found = cells[self.cell - 1 : self.cell]
            if not found or found[0].source.splitlines() != self.file.text.splitlines():
                raise ValueError("the notebook has changed on disk, so reload it first")
            found[0].source = text
            return f"{nbformat.v4.writes(notebook)}\n".encode()


def _encode_like(stored: bytes, text: str) -> bytes:
    marked = stored.startswith(b"\xef\xbb\xbf")
    encoding, _ = tokenize.detect_encoding(io.BytesIO(text.encode()).readline)
    lines = text.replace("\n", "\r\n") if b"\r\n" in stored else text
    return lines.encode("utf-8-sig" if marked and encoding == "utf-8" else encoding)
