"""The errors that point an author to a line of a lesson."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfviz.errors import TfvizError


class LessonError(TfvizError):
    """A mistake in a lesson. Whoever knows the line or the file adds it on the way up."""

    def __init__(self, cause: str, line: int = 0, path: Path | None = None) -> None:
        super().__init__(cause)
        self.cause, self.line, self.path = cause, line, path

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line) if part)
        return f"{place}: {self.cause}" if self.path else self.cause


@contextmanager
def located(line: int = 0, path: Path | None = None) -> Iterator[None]:
    """Gives a place to any fault in the block that has none."""
    try:
        yield
    except LessonError as error:
        error.line, error.path = error.line or line, error.path or path
        raise
    except TfvizError as error:
        raise LessonError(str(error), line, path) from error
