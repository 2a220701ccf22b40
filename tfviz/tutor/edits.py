"""A change to a script, written as the lines to take out and the lines to put in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tfviz.tutor.faults import LessonError


@dataclass(frozen=True)
class Edit:
    line: int  # In the lesson.
    old: tuple[str, ...]
    new: tuple[str, ...]

    def position(self, script: Sequence[str]) -> int:
        """The index of the first old line. Indentation does not count."""
        wanted = [line.strip() for line in self.old]
        lines = [line.strip() for line in script]
        found = [
            at
            for at, line in enumerate(lines)
            if line == wanted[0] and lines[at : at + len(wanted)] == wanted
        ]
        if len(found) != 1:
            cause = "is in the script more than once" if found else "is not in the script"
            raise LessonError(f"The text to replace, “{wanted[0]}”, {cause}.", self.line)
        return found[0]


def parse_edits(lines: Iterable[tuple[int, str]]) -> tuple[Edit, ...]:
    hunks: list[tuple[int, list[str], list[str]]] = []
    apart = True
    for number, text in lines:
        sign, code = text.lstrip()[:1], text.lstrip()[1:].rstrip()
        if sign == "-":
            if apart or hunks[-1][2]:
                hunks.append((number, [], []))
            hunks[-1][1].append(code)
        elif sign == "+" and not apart:
            hunks[-1][2].append(code)
        elif sign:
            cause = "Give the old lines, each after a “-”, and then the new ones, each after a “+”."
            raise LessonError(cause, number)
        apart = not sign
    return tuple(Edit(number, tuple(old), tuple(new)) for number, old, new in hunks)


def apply_edits(edits: Iterable[Edit], script: str) -> str:
    """New lines are indented as the first old one, plus what they have more than it."""
    lines = script.split("\n")
    for edit in edits:
        at = edit.position(lines)
        shift = _indent(lines[at]) - _indent(edit.old[0])
        blank = "\t" if lines[at].startswith("\t") else " "
        new = [(blank * (_indent(line) + shift) + line.lstrip()).rstrip() for line in edit.new]
        lines[at : at + len(edit.old)] = new
    return "\n".join(lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
