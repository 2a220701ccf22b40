"""Gives every command its place in the menu bar and the graph's context menu."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from tfviz.ui.widgets import caption

if TYPE_CHECKING:
    from tfviz.ui.window.main_window import MainWindow

Group = Sequence[QAction | QMenu]


def menu(parent: QWidget, title: str, *groups: Group) -> QMenu:
    """With a line between the groups."""
    made = QMenu(title, parent)
    for group in groups:
        made.addSeparator()
        made.addActions([item.menuAction() if isinstance(item, QMenu) else item for item in group])
    return made


def fill_menu_bar(window: "MainWindow") -> None:
    opening, running, debugging = window.opening, window.running, window.debugging
    viewing, going, appearance = window.viewing, window.navigating, window.appearance
    sub = partial(menu, window)
    script = sub("Script", [opening.arguments, opening.not_finite], opening.keras)
    for top in (
        sub(
            "&File",
            [opening.file, opening.folder, _recent_menu(window)],
            [going.save, opening.reload, script],
            window.exporting.commands,
            window.comparing.commands,
            [opening.close, going.quit],
        ),
        sub(
            "&Run",
            [going.entry],
            [running.step, running.back, running.into, running.over, running.out],
            [running.play, sub("Speed of play", running.speeds)],
            [running.run, running.run_to, running.restart, running.stop],
            [running.train, sub("Runs to train", running.counts)],
            [running.budget],
        ),
        sub(
            "&Debug",
            window.inspector.commands,
            [debugging.undo, debugging.own_fetches, debugging.not_finite, debugging.clear],
            [*window.feeds.commands, *window.variables.commands],
            window.curves.commands,
        ),
        sub(
            "&View",
            viewing.zooms,
            [viewing.show_all, viewing.by_device, viewing.legend],
            [viewing.scope, *viewing.traces],
            [sub("Theme", appearance.themes), *appearance.sizes],
            [sub("Panels", going.sides), going.full_screen],
        ),
        sub(
            "&Go",
            [going.find, going.line],
            [going.graph, *going.panes, going.findings, going.notices],
        ),
        sub("&Learn", [going.lessons], window.lesson.commands, [going.about]),
    ):
        window.menuBar().addMenu(top)


def canvas_menu(window: "MainWindow") -> QMenu:
    """Only what applies to the selection, or with none, to the whole graph."""
    running, debugging, viewing = window.running, window.debugging, window.viewing
    groups: list[Sequence[QAction]] = [viewing.zooms[:1], [viewing.show_all, viewing.by_device]]
    if window.player.view.selected:
        groups = [
            [viewing.scope, running.run_to],
            window.inspector.commands,
            [*viewing.traces, window.navigating.line],
        ]
    groups.append([debugging.own_fetches, debugging.undo])
    usable = ([command for command in group if command.isEnabled()] for group in groups)
    made = menu(window, "", *usable)
    made.aboutToHide.connect(made.deleteLater)
    return made


def _recent_menu(window: "MainWindow") -> QMenu:
    recent = QMenu("Open recent", window)

    def refill() -> None:
        recent.clear()
        for name in window.settings.kept.recent:
            recent.addAction(caption(name), partial(window.opening.open, Path(name)))
        recent.setEnabled(not recent.isEmpty())
        recent.addSeparator()
        recent.addAction("Forget these", window.opening.forget_recent)

    window.opening.recent_changed.connect(refill, Qt.ConnectionType.QueuedConnection)
    refill()
    return recent
