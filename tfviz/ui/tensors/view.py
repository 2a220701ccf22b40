"""One tensor of a run, in the form that the user picks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QDialog, QMenu, QTabBar, QWidget

from tfviz.feeds.literals import entry_text
from tfviz.graph.nodes import shape_text
from tfviz.player.changes import Change
from tfviz.player.player import Player
from tfviz.player.tensors import Tensors
from tfviz.recording.keys import TensorKey, sparse_parts
from tfviz.ui.background import Latest
from tfviz.ui.bridge import listen
from tfviz.ui.flow import Flow
from tfviz.ui.look import look
from tfviz.ui.tensors import captions, exporting
from tfviz.ui.tensors.charts import HistogramPlot, LinePlot
from tfviz.ui.tensors.image import Image
from tfviz.ui.tensors.shown import Block, Index, Shown
from tfviz.ui.tensors.slicer import Slicer, offer_axes
from tfviz.ui.tensors.slicing import Slicing
from tfviz.ui.tensors.table import Table
from tfviz.ui.widgets import MARGIN, ElidedLabel, Label, button, column, set_role

PAGES = ("Table", "Plot", "Image", "Histogram")
SPARSE_FORMS = ("Dense", "Row numbers", "Their values")

_FEW_ENTRIES = 8


class Detail(Enum):
    FULL = auto()
    BRIEF = auto()  # A few entries are a bare table; more get tabs and statistics.
    TABLE = auto()  # Always a bare table.


class TensorView(QWidget):
    """Holds no more than what is in view, so a tensor may be of any size."""

    pointed = Signal(object)  # An entry's index.
    activated = Signal(object)  # The same, on a double click or Enter.
    _changed = Signal()

    def __init__(
        self, player: Player, tint: str = "positive", lines: int = 5, detail: Detail = Detail.FULL
    ) -> None:
        """`tint` names a theme colour; `lines` is the table's height, or 0 to fill the room."""
        super().__init__()
        self._player, self._tint, self._detail = player, tint, detail
        self._latest = Latest(self)
        self._wanted: tuple[Tensors, TensorKey] | None = None
        self._name = ""
        self._chosen_page: int | None = None
        self._lit: Sequence[Block] = ()
        self.shown: Shown | None = None
        self.slicing = Slicing.usual_for(())

        self.table = Table(tint, lines)
        self.image = Image(tint, compact=bool(lines))
        self.plot = LinePlot(tint, compact=bool(lines))
        self.histogram = HistogramPlot(tint, compact=bool(lines))
        self._pages = (self.table, self.plot, self.image, self.histogram)
        self.tabs = _tab_bar(PAGES, "How to show the tensor")
        self.forms = _tab_bar(SPARSE_FORMS, "Which form of the IndexedSlices")
        self.slicer = Slicer()
        self.message = Label(role="muted", wrap=True)
        self.note = Label(role="muted small", wrap=True)
        self.statistics = Label(role="mono muted small", wrap=True)
        self.alarm = Label(role="mono danger small")
        self.readout = ElidedLabel(role="mono small")
        self.more = button("…", self._open_menu, "quiet small", "Axes, enlarge, copy, save")
        self.more.setAccessibleName("More for this tensor")
        self._parts: tuple[QWidget, ...] = (
            *(self.slicer, *self._pages),
            *(self.message, self.note, self.statistics, self.alarm, self.readout),
        )
        self.setLayout(
            column(self.forms, Flow(self.tabs, None, self.more, spacing=0), *self._parts, spacing=5)
        )
        self._show_only()

        for page in self._pages:
            page.failed.connect(self._give_up)
        for picture in (self.plot, self.image, self.histogram):
            picture.described.connect(self.note.say)
        self.table.pointed.connect(self._point_at)
        self.image.pointed.connect(self._point_at)
        self.table.activated.connect(lambda index: self._pass_on(self.activated.emit, index))
        self.tabs.currentChanged.connect(self._choose_page)
        self.forms.currentChanged.connect(lambda: self._look_up())
        self.slicer.moved.connect(lambda axis, at: self._slice(self.slicing.at(axis, at)))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._open_menu)
        listen(self, player, Change.VALUES, self._look_up)

    def present(self, key: TensorKey | None, name: str, tensors: Tensors | None = None) -> None:
        """Call it again after each new run: a key means something only within one."""
        if name != self._name:
            self._name, self._lit, self.table.current = name, (), None
            self.table.setAccessibleName(f"Entries of {name}")
            self.image.light(())
        self._wanted = None if key is None else (tensors or self._player.tensors, key)
        self._look_up()
        self._changed.emit()

    def light(self, blocks: Sequence[Block]) -> None:
        """Marks blocks of entries, and turns to the plane that holds the first."""
        self._lit = blocks
        if self.shown and all(len(block) == len(self.slicing.shape) for block in blocks):
            if blocks:
                corner = tuple(start for start, _, _ in blocks[0])
                self._slice(replace(self.slicing, position=corner))
            self.table.light(blocks)
            self.image.light(blocks)

    def _look_up(self) -> None:
        if self._wanted is None:
            self.shown = None
            self._show_only()
            return
        tensors, key = self._wanted
        summary = tensors.peek(key)
        parts = sparse_parts(key) if summary and summary.sparse else None
        if parts:
            key = (key, *parts)[self.forms.currentIndex()]
            summary = tensors.peek(key)
        shown = Shown(tensors, key, summary) if summary else None
        if shown != self.shown:
            self.shown = shown
            self._arrange(is_sparse=bool(parts))

    def _arrange(self, *, is_sparse: bool) -> None:
        shown = self.shown
        if shown is None:  # On its way. All stays in place, so that stepping does not flicker.
            for label in (self.statistics, self.alarm, self.readout, self.message):
                label.setText(" ")
            self._turn_page()
            return
        summary = shown.summary
        self.statistics.setText(captions.statistics(summary))
        self.alarm.setText(f"{summary.nans:,} NaN   {summary.infs:,} Inf")
        self.message.setText(captions.why_no_entries(summary))
        few = _FEW_ENTRIES if self._detail is Detail.BRIEF and not is_sparse else 1
        bare = self._detail is Detail.TABLE or summary.size <= few
        parts: list[QWidget] = [self.forms] if is_sparse else []
        parts += [self.statistics] if self.statistics.text() and not bare else []
        parts += [] if summary.finite or bare else [self.alarm]
        if self.message.text():
            self._show_only(self.message, *parts)
            return
        if summary.shape != self.slicing.shape:
            self.slicing = Slicing.usual_for(summary.shape)
        has_pages = shown.is_real and not bare
        usual = "Image" if len(summary.shape) > 2 and summary.values is None else "Table"
        page = PAGES.index(usual) if self._chosen_page is None else self._chosen_page
        self.tabs.blockSignals(True)
        for number in range(1, len(PAGES)):
            self.tabs.setTabEnabled(number, has_pages)
        self.tabs.setCurrentIndex(page if has_pages else 0)
        self.tabs.blockSignals(False)
        parts += [] if bare else [self.tabs, self.more]
        self._show_only(self._pages[self.tabs.currentIndex()], *parts)
        self._turn_page()
        self.light(self._lit)

    def _turn_page(self) -> None:
        self._latest.forget()
        current = self._pages[self.tabs.currentIndex()]
        for page in self._pages:
            if page is not current or self.shown:
                page.setVisible(page is current)
        if self.shown:
            self.note.hide()
            self.slicer.present(self.slicing)
            self.slicer.setVisible(bool(self.slicer.boxes) and current is not self.histogram)
        current.present(self.shown, self.slicing)

    def _show_only(self, *visible: QWidget) -> None:
        for part in (self.forms, self.tabs, self.more, *self._parts):
            part.setVisible(part in visible)

    def _choose_page(self, page: int) -> None:
        self._chosen_page = page
        self._turn_page()

    def _slice(self, slicing: Slicing) -> None:
        if slicing != self.slicing:
            self.slicing = slicing
            self._turn_page()

    def _give_up(self, problem: str) -> None:
        """The entries cannot be had, so what is left is called a summary."""
        if self.shown:
            summary = self.shown.summary
            known = f"Summary: shape {shape_text(summary.shape)}, beginning {summary.head}"
            self.message.setText(f"{problem}\n{known}")
            self._show_only(self.message, self.statistics)
            self.alarm.setVisible(not summary.finite)

    def _point_at(self, index: Index) -> None:
        def read_out(entry: np.ndarray) -> None:
            value = entry[()]
            text = entry_text(value[:2000] if isinstance(value, bytes) else value)
            self.readout.say(f"{list(index)} = {text}" if index else f"exactly {text}")

        self._latest.forget()
        if self.shown:
            self.shown.fetch(index, self._latest(read_out), lambda error: None)
            self._pass_on(self.pointed.emit, index)

    def _pass_on(self, emit: Callable[[Index], object], index: Index) -> None:
        """An index into one part of IndexedSlices is none into the tensor."""
        if self.shown and self._wanted and self.shown.key == self._wanted[1]:
            emit(index)

    def _open_menu(self, at: QPoint | None = None) -> None:
        shown, player, name = self.shown, self._player, self._name
        if shown is None or shown.summary.absence:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self.message.isHidden():
            offer_axes(menu, self.slicing, self._slice, for_image=self.image.isVisible())
        menu.addAction("Enlarge", self._enlarge)
        copy = menu.addAction("Copy values", lambda: exporting.copy_values(player, shown))
        copy.setEnabled(shown.summary.size <= exporting.COPIED_ENTRIES)
        for suffix in (".npy", ".csv"):
            save = partial(exporting.save_values, self, player, shown, name, suffix)
            menu.addAction(f"Save as {suffix}…", save)
        page = self._pages[self.tabs.currentIndex()]
        menu.addAction("Save picture…", lambda: exporting.save_picture(page, player, name))
        menu.popup(self.mapToGlobal(self.more.geometry().bottomLeft() if at is None else at))

    def _enlarge(self) -> None:
        """Opens a window that follows this view from step to step."""
        dialog = QDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        large = TensorView(self._player, self._tint, lines=0)
        large.slicing, large._chosen_page = self.slicing, self.tabs.currentIndex()
        large.pointed.connect(self.pointed)
        large.activated.connect(self.activated)

        def follow() -> None:
            tensors, key = self._wanted or (None, None)
            dialog.setWindowTitle(self._name)
            large.present(key, self._name, tensors)

        self._changed.connect(follow)
        dialog.finished.connect(lambda: self._changed.disconnect(follow))
        follow()
        dialog.setLayout(column(large, margin=MARGIN))
        dialog.resize(look().px(820), look().px(560))
        dialog.show()


def _tab_bar(titles: Sequence[str], purpose: str) -> QTabBar:
    bar = QTabBar(expanding=False, usesScrollButtons=False)
    bar.setAccessibleName(purpose)
    set_role(bar, "tight")
    for title in titles:
        bar.addTab(title)
    return bar
