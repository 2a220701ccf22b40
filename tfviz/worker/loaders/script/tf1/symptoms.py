"""Notices the faults that show only in the order of a script's `Session.run` calls."""

from collections import Counter
from typing import Any
from weakref import WeakKeyDictionary

from tfviz.graph import ops as kinds
from tfviz.graph.entries import Note, NoteKind
from tfviz.graph.nodes import SourceLine
from tfviz.worker.loaders.script.live import facts
from tfviz.worker.loaders.script.tf1.memory import Feeds
from tfviz.worker.loaders.script.tf1.plans import Plan, Purpose
from tfviz.worker.loaders.script.watch import Watch

TURNS = 3  # From the same place this many times, it is a loop.
Stack = tuple[SourceLine, ...]


def user_stack(watch: Watch) -> Stack:
    return tuple(filter(None, map(watch.sources.line_in, watch.sources.frames())))


class Growth:
    """Ops that one line adds to one graph between the turns of a run loop."""

    def __init__(self, graph: Any) -> None:
        self._graph = graph
        self._version = 0
        self._turns: Counter[tuple[Stack, SourceLine | None]] = Counter()
        self._first: dict[tuple[Stack, SourceLine | None], str] = {}
        self.is_endless = False

    def before_run(self, watch: Watch) -> None:
        version, self._version = self._version, self._graph.version
        if version == self._version:
            return
        added = self._graph.get_operations()[version:]
        # New variables mean a new model, as in a search over settings.
        if version and any(op.type in kinds.VARIABLES for op in added):
            return
        stack = user_stack(watch)
        for line, op in {facts.of(op).source: op for op in added}.items():
            self._first.setdefault((stack, line), op.name)
            self._turns[stack, line] += 1
            self.is_endless |= self._turns[stack, line] >= TURNS

    def notes(self) -> list[Note]:
        return [
            Note(NoteKind.GRAPH_GROWS, node=self._first[place], source=place[1], count=turns)
            for place, turns in self._turns.items()
            if turns >= TURNS
        ]


class LostWeights:
    """An initialiser that overwrites what a checkpoint gave, before any training used it."""

    def __init__(self) -> None:
        self._restored: WeakKeyDictionary[Any, tuple[frozenset[Any], str]] = WeakKeyDictionary()

    def after_run(self, watch: Watch, session: Any, plan: Plan, op: str, feeds: Feeds) -> None:
        if plan.purpose is Purpose.RESTORE:
            paths = [value.item() for value in feeds.values() if value.size == 1]
            path = paths[0] if paths else ""
            text = path.decode(errors="replace") if isinstance(path, bytes) else str(path)
            self._restored[session] = (plan.written, text)
        elif plan.written and session in self._restored:
            variables, path = self._restored[session]
            if plan.purpose is Purpose.INITIALIZE and variables & plan.written:
                watch.note(Note(NoteKind.WEIGHTS_LOST, node=op, source=watch.here(), detail=path))
            self._restored[session] = (variables - plan.written, path)
