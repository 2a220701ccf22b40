"""What the window remembers from one start to the next."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import platformdirs

from tfviz import limits
from tfviz.files import replacing

RECENT_FILES = 8
MOST_RUNS = 10_000_000
SCALES = (0.85, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)


Positive = Annotated[int, msgspec.Meta(gt=0, lt=1 << 62)]
Pixels = Annotated[int, msgspec.Meta(ge=0, le=10_000)]


class Draft(msgspec.Struct, frozen=True):
    """Edits in the Source pane that are not yet saved."""

    original: str
    text: str


class Layout(msgspec.Struct):
    """In pixels at the usual text size."""

    left: Pixels = 290
    right: Pixels = 330
    timeline: Pixels = 134  # The height of the panes while the timeline is in front.
    panes: Pixels = 280  # And while another is.
    hidden: set[str] = set()  # Of "left", "right" and "bottom".


class Remembered(msgspec.Struct):
    version: Literal[1] = 1
    theme: Literal["light", "dark", "system"] = "system"
    scale: float = 1.0
    geometry: bytes = b""
    layout: Layout = msgspec.field(default_factory=Layout)
    recent: list[str] = []
    warned_of_scripts: bool = False
    budget: Positive = limits.DEFAULT_RECORDING_BYTES
    train_count: Annotated[int, msgspec.Meta(gt=0, le=MOST_RUNS)] = 1000
    steps_a_second: float = 2.0


class Drafts(msgspec.Struct):
    version: Literal[1] = 1
    by_source: dict[str, Draft] = {}


class Settings:
    """A file that is missing or damaged gives the defaults."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or platformdirs.user_config_path("tfviz", appauthor=False)
        self._writer = ThreadPoolExecutor(1, "tfviz settings")  # A busy disk can take a second.
        self.kept = Remembered()
        with suppress(OSError, ValueError):
            stored = (self.folder / "window.json").read_bytes()
            self.kept = msgspec.json.decode(stored, type=Remembered)
        self.kept.scale = min(SCALES, key=lambda scale: abs(scale - self.kept.scale))

    def save(self) -> None:
        """A folder that cannot be written costs only the memory of preferences."""
        self._writer.submit(self._write, "window.json", msgspec.json.encode(self.kept))

    def wait(self) -> None:
        """Until all is on disk."""
        self._writer.submit(lambda: None).result()

    def add_recent(self, path: Path) -> None:
        others = [name for name in self.kept.recent if name != str(path)]
        self.kept.recent = [str(path), *others][:RECENT_FILES]
        self.save()

    def drafts(self) -> dict[str, Draft]:
        with suppress(OSError, ValueError):
            stored = (self.folder / "drafts.json").read_bytes()
            return msgspec.json.decode(stored, type=Drafts).by_source
        return {}

    def keep_draft(self, source: str, draft: Draft | None) -> Future[None]:
        return self._writer.submit(self._write_draft, source, draft)

    def _write_draft(self, source: str, draft: Draft | None) -> None:
        """Reads before it writes, since another window may have drafts of its own."""
        drafts = self.drafts()
        if drafts.pop(source, None) != draft:
            drafts |= {source: draft} if draft else {}
            self._write("drafts.json", msgspec.json.encode(Drafts(by_source=drafts)))

    def _write(self, name: str, content: bytes) -> None:
        with suppress(OSError):  # `replacing` names the fault.
            self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self.folder / name) as stream:
            stream.write(content)
