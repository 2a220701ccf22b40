"""`tfviz export`."""

import math
import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from tfviz import limits
from tfviz.cli import options
from tfviz.errors import ModelError, TfvizError

if TYPE_CHECKING:
    from tfviz.cli.session import Session
    from tfviz.player.player import Player

_PICTURE = "What the file shows"


class ThemeName(StrEnum):
    LIGHT = "light"
    DARK = "dark"


def _check_scale(scale: float | None) -> float | None:
    if scale is not None and not 0 < scale < math.inf:
        raise typer.BadParameter("It must be a number above 0.")
    return scale


def _option(*names: str, help: str, **more: object) -> object:
    return typer.Option(*names, help=help, rich_help_panel=_PICTURE, **more)  # type: ignore[call-overload]


Output = Annotated[
    Path,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Ends in .svg, .pdf, .png, .gif, .html, .dot, .graphml or .tfviz.",
    ),
]
Scope = Annotated[str | None, _option("--scope", metavar="NAME", help="Only this scope, opened.")]
Step = Annotated[
    int | None,
    _option("--step", metavar="N", min=0, help="After this step of `tfviz run`, not the last."),
]
Values = Annotated[
    bool | None,
    _option("--values/--no-values", help="Default: for a script, or given a feed or a fetch."),
]
Gradients = Annotated[bool, _option("--gradients/--no-gradients", help="Beside the values.")]
Legend = Annotated[bool, _option("--legend", help="Say what the forms and colours mean.")]
EveryOp = Annotated[bool, _option("--every-op", help="Do not fold the plumbing away.")]
Theme = Annotated[ThemeName, _option("--theme", help="The colours.")]
Scale = Annotated[
    float | None,
    _option("--scale", metavar="X", callback=_check_scale, help="Default: 2 for PNG, 1 for GIF."),
]
Transparent = Annotated[bool, _option("--transparent", help="No background: SVG, PDF and PNG.")]
LargestTensor = Annotated[
    int,
    _option(
        "--largest-tensor",
        metavar="ENTRIES",
        min=0,
        help="A .tfviz file keeps only the summary of a larger one.",
    ),
]


def export(
    context: typer.Context,
    model: options.Model,
    output: Output,
    entry: options.EntryName = None,
    feed: options.Feed = None,
    feeds: options.FeedsFile = None,
    fetch: options.Fetch = None,
    repeat: options.Repeat = 1,
    scope: Scope = None,
    step: Step = None,
    values: Values = None,
    gradients: Gradients = True,
    legend: Legend = False,
    every_op: EveryOp = False,
    theme: Theme = ThemeName.LIGHT,
    scale: Scale = None,
    transparent: Transparent = False,
    largest_tensor: LargestTensor = limits.DEFAULT_KEPT_ENTRIES,
    time_limit: options.TimeLimit = None,
    keras: options.Keras = None,
    trust: options.Trust = False,
) -> None:
    """Write a picture, an animation, a page or a snapshot. The format follows the suffix."""
    from tfviz.cli.session import opened
    from tfviz.player.model import SCRIPT_SUFFIXES
    from tfviz.recording.snapshot.reading import is_snapshot
    from tfviz.snapshots import formats, jobs
    from tfviz.snapshots.request import ExportRequest

    try:
        chosen = formats.format_of(output)
    except TfvizError as error:
        raise typer.BadParameter(str(error), param_hint="--output") from error
    if values is False and (step is not None or repeat > 1 or chosen.suffix == ".gif"):
        raise typer.BadParameter("--step, --repeat and a GIF need a run.", param_hint="--no-values")
    if not output.absolute().parent.is_dir():  # Before the model is run for nothing.
        raise TfvizError(f"Could not write {output}: there is no folder {output.parent}.")
    if values is None and (feed or feeds or fetch or repeat > 1 or step is not None):
        values = True
    brings_values = model.suffix.lower() in SCRIPT_SUFFIXES or is_snapshot(model)
    runs = values or (values is None and (brings_values or chosen.suffix == ".gif"))
    if chosen.is_drawn:
        _start_qt()

    request = options.request_for(context, model, time_limit, keras, trust)
    with opened(msgspec.structs.replace(request, structure_only=not runs)) as session:
        player = session.player
        session.settle()
        saved_cursor = player.cursor
        session.prepare(options.Choices(entry, feed, feeds, fetch, repeat))
        runs = runs and (values or chosen.suffix == ".gif" or _has_values(player))
        fault = _run(session, step, None if chosen.every_step else saved_cursor) if runs else ""
        if every_op:
            player.view.set_show_all(True)
        wanted = ExportRequest(theme=theme, scale=scale or chosen.scale, transparent=transparent)
        wanted = replace(wanted, values=runs, gradients=gradients, legend=legend)
        wanted = replace(wanted, scope=_open_scope(player, scope), kept_entries=largest_tensor)
        jobs.finish(player, formats.export(player, wanted, output))
        if fault := "\n".join(filter(None, (fault, session.script_fault))):
            if player.model and player.model.recorded:
                print(f"Note: {fault}", file=sys.stderr)
            else:
                raise ModelError(f"{fault}\n{output} was written, and shows how far it came.")


def _start_qt() -> None:
    try:
        from PySide6.QtGui import QGuiApplication
    except ImportError as error:
        raise TfvizError(f"Pictures need Qt, which lacks a system library: {error}") from error
    if QGuiApplication.instance() is None:
        # Windows needs no display for its own platform, and its offscreen one has no fonts.
        QGuiApplication(
            ["tfviz", "-platform", "windows" if sys.platform == "win32" else "offscreen"]
        )


def _has_values(player: "Player") -> bool:
    """Not so a script that only builds a graph, or a snapshot of one."""
    if player.model and player.model.recorded:
        return bool(player.recording.steps or player.recording.failure)
    unfed = [r.input.name for r in player.feeds.rows if r.shape is None and not r.input.optional]
    if unfed and player.entry and not player.entry.calls:
        print(f"Note: No values are shown: nothing feeds {', '.join(unfed)}.", file=sys.stderr)
        return False
    return True


def _run(session: "Session", step: int | None, saved_cursor: int | None) -> str:
    """Leaves the cursor at the step to show. Returns why the run did not get there, if so."""
    from tfviz.cli.steps import listed_steps

    player = session.player
    player.controls.run()
    session.settle()
    listed = listed_steps(player)
    if step is not None and step > len(listed):
        raise ModelError(f"There is no step {step}: the run has {len(listed)}. {session.run_fault}")
    if step is not None:
        player.controls.go_to(listed[step - 1] + 1 if step else 0)
        return ""
    fault = session.run_fault
    if player.model and player.model.recorded and saved_cursor is not None:
        player.controls.go_to(saved_cursor)
    return fault


def _open_scope(player: "Player", name: str | None) -> str:
    from tfviz.snapshots.scopes import find_scope

    if name is None:
        return ""
    folding = player.view.folding
    scope = find_scope(folding, name)
    player.view.set_open([scope, *folding.ancestors(scope)])
    return scope
