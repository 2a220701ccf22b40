"""`tfviz lesson`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from tfviz.errors import TfvizError

if TYPE_CHECKING:
    from tfviz.tutor.lesson import Lesson

Target = Annotated[
    str | None,
    typer.Argument(metavar="[NAME|FOLDER]", help="A lesson, or a folder of lessons. Default: all."),
]
List = Annotated[bool, typer.Option("--list", help="List the lessons, with your progress.")]
Verify = Annotated[
    bool, typer.Option("--verify", help="Play them with no window, and report their mistakes.")
]


def lesson(target: Target = None, list_them: List = False, verify: Verify = False) -> None:
    """Take a lesson, or go on with the course."""
    from tfviz.tutor import course

    lessons = course.find(target) if target else course.built_in()
    if list_them:
        _list(lessons)
    if verify:
        _verify(lessons)
    if not (list_them or verify):
        _open_window(target or str(course.built_in_folder()))


def _list(lessons: Sequence["Lesson"]) -> None:
    from tfviz.tutor.progress import Progress, data_folder

    progress = Progress(data_folder())
    progress.load()
    if progress.notice:
        print(progress.notice, file=sys.stderr)
    width, chapter = max(len(lesson.name) for lesson in lessons), ""
    for lesson in lessons:
        if lesson.chapter != chapter:
            print(chapter := lesson.chapter)
        done = progress.done(lesson)
        state = (
            " (finished)" if all(done) else f" ({sum(done)} of {len(done)})" if any(done) else ""
        )
        print(f"  {lesson.name:{width}}  {lesson.question or lesson.title}{state}")


def _verify(lessons: Sequence["Lesson"]) -> None:
    from tfviz.player.player import Player
    from tfviz.tutor.verifying import verify

    faulty = 0
    with TemporaryDirectory(prefix="tfviz-") as scratch, Player(interactive=True) as player:
        for lesson in lessons:
            faults = verify(player, lesson, Path(scratch))
            faulty += bool(faults)
            print(f"{'FAILED' if faults else 'ok':6}  {lesson.name}", flush=True)
            for fault in faults:
                print(fault, file=sys.stderr, flush=True)
    if faulty:
        raise TfvizError(f"{faulty} of {len(lessons)} lessons did not play to the end.")


def _open_window(target: str) -> None:
    from tfviz.ui.preflight import window_problem

    if problem := window_problem():
        raise TfvizError(problem)

    from tfviz.ui.app import main

    sys.exit(main(lesson=target))
