"""Remembers how far the learner has come."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import msgspec
import platformdirs
from msgspec import Struct

from tfviz import limits
from tfviz.errors import TfvizError
from tfviz.files import replacing
from tfviz.tutor.course import built_in_folder
from tfviz.tutor.lesson import Lesson

VERSION = 1


def data_folder() -> Path:
    return platformdirs.user_data_path("tfviz", appauthor=False)


class _Visit(Struct):
    """Steps go by title, so that a step added to a lesson shifts nothing."""

    at: str = ""
    done: list[str] = []


class _Versioned(Struct):
    version: int


class _Saved(_Versioned):
    latest: str = ""
    lessons: dict[str, _Visit] = {}


class Progress:
    """Each change reads the file again before it writes, since another window may share it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "progress.json"
        self.notice = ""  # What the learner should know about the file.
        self._saved = _Saved(VERSION)
        self._unsaved = False

    def load(self) -> bool:
        """Whether the file may be written."""
        try:
            with self.path.open(encoding="utf-8-sig") as stream:
                text = stream.read(limits.LESSON_FILE_BYTES)
            if msgspec.json.decode(text, type=_Versioned).version > VERSION:
                self.notice = f"A newer tfviz wrote {self.path}, so this one saves no progress."
                return False
            saved = msgspec.json.decode(text, type=_Saved)
        except (FileNotFoundError, NotADirectoryError):
            return True
        except OSError as error:
            self.notice = f"{self.path} cannot be read ({error.strerror}), so nothing is saved."
            return False
        except (ValueError, RecursionError, msgspec.DecodeError):
            return self._set_aside()
        if not self._unsaved:
            self._saved = saved
        return True

    def record(self, lesson: Lesson, index: int, *, done: bool = False) -> None:
        writable = self.load()
        title = lesson.pages[index].title
        visit = self._saved.lessons.setdefault(_key(lesson), _Visit())
        self._saved.latest, visit.at = _key(lesson), title
        if done and title not in visit.done:
            visit.done.append(title)
        self._unsaved = not (writable and self._write())

    def done(self, lesson: Lesson) -> list[bool]:
        visit = self._saved.lessons.get(_key(lesson), _Visit())
        return [page.title in visit.done for page in lesson.pages]

    def finished(self, lesson: Lesson) -> bool:
        return all(self.done(lesson))

    def begun(self, lesson: Lesson) -> bool:
        return _key(lesson) in self._saved.lessons

    def place(self, lesson: Lesson) -> int:
        """The step to go on from; the first, for a lesson that is finished."""
        at = self._saved.lessons.get(_key(lesson), _Visit()).at
        titles = [page.title for page in lesson.pages]
        return titles.index(at) if at in titles and not self.finished(lesson) else 0

    def to_continue(self, course: Sequence[Lesson]) -> Lesson | None:
        """The latest lesson, or else the next one that is not finished."""
        keys = [_key(lesson) for lesson in course]
        start = keys.index(self._saved.latest) if self._saved.latest in keys else 0
        ahead = (*course[start:], *course[:start])
        return next((lesson for lesson in ahead if not self.finished(lesson)), None)

    def _write(self) -> bool:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self.path) as stream:
                stream.write(msgspec.json.format(msgspec.json.encode(self._saved)))
        except (OSError, TfvizError) as error:
            self.notice = f"Your progress is not being saved. {error}"
            return False
        return True

    def _set_aside(self) -> bool:
        names = (self.path.with_name(f"progress.damaged-{n}.json") for n in itertools.count(1))
        aside = next(path for path in names if not path.exists())
        try:
            self.path.rename(aside)
        except OSError as error:
            self.notice = f"{self.path} is damaged and cannot be moved ({error.strerror})."
            return False
        self.notice = f"The record of your progress was damaged. It is kept as {aside}."
        return True


def _key(lesson: Lesson) -> str:
    return lesson.name if lesson.folder.parent == built_in_folder() else str(lesson.folder)
