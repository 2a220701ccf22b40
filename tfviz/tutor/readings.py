"""The values that a lesson can read off the player, such as `shape of x`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tfviz.feeds.literals import parse_literal
from tfviz.graph.nodes import RegionKind, TensorSpec
from tfviz.player.player import Player
from tfviz.recording.keys import Fed, TensorKey, VariableAt
from tfviz.recording.summary import SMALL, Absence, Summary, summarize
from tfviz.recording.text import tensor_text
from tfviz.tutor import phrases
from tfviz.tutor.faults import LessonError, located
from tfviz.tutor.jobs import Job, until
from tfviz.tutor.naming import tensor_named

_LITERAL = re.compile(r"[\[(+\-−.\d]|(?:true|false|nan|inf)$", re.IGNORECASE)
_INDEXED = re.compile(r"(.*\S)\[(\d{1,6}(?:, ?\d{1,6})*)\]")
_NOT_YET = Summary(absence=Absence.UNINITIALIZED)
_TEXT_WIDTH = 80

_Source = TensorKey | int | None


def _gradient_by(player: Player, target: str, name: str) -> _Source:
    return player.gradients.between(tensor_named(player, target), tensor_named(player, name))


def _own_gradient(player: Player, name: str) -> _Source:
    return player.recording.gradient_key(tensor_named(player, name), player.cursor)


def _value(player: Player, name: str) -> _Source:
    tensor = tensor_named(player, name)
    return player.value(tensor) or (Fed(tensor) if tensor in player.transport.fed else None)


def _runs(player: Player, name: str) -> int:
    steps = player.recording.steps_of(tensor_named(player, name).node)
    return sum(step < player.cursor for step in steps)


def _rounds(player: Player) -> int:
    return sum(
        player.recording.round_at(region.name, player.cursor)
        for region in player.graph.regions.values()
        if region.kind is RegionKind.LOOP
    )


def _graphs(player: Player, function: str) -> int:
    entries = player.model.entries if player.model else {}
    return sum(re.split(r"[ (]", name)[0] == function for name in entries)


def _prints(player: Player, text: str) -> int:
    lines = player.model.output.splitlines() if player.model else []
    return sum(line.startswith(text) for line in lines)


def _ops(player: Player, op: str) -> int:
    return sum(node.op == op for node in player.graph.nodes.values())


_SOURCES: dict[str, Callable[..., _Source]] = {
    "gradient of NAME by NAME": _gradient_by,
    "gradient of NAME": _own_gradient,
    "start of NAME": lambda player, name: VariableAt(tensor_named(player, name).node),
    "runs of NAME": _runs,
    "number of rounds": _rounds,
    "number of outputs": lambda player: len(player.outputs),
    "number of NAME ops": _ops,
    "graphs of NAME": _graphs,
    "prints of TEXT": _prints,
    "NAME": _value,
}
_SUBJECTS = {
    "runs of NAME": "The number of times that {} has run",
    "graphs of NAME": "The number of graphs for {}",
    "prints of TEXT": "The number of printed lines that begin “{}”",
}
_MEASURES: dict[str, Callable[[Summary], object]] = {
    "shape of VALUE": lambda summary: summary.shape,
    "bytes of VALUE": lambda summary: summary.nbytes,
    "mean of VALUE": lambda summary: np.nan if summary.mean is None else summary.mean,
}


@dataclass(frozen=True)
class Reading:
    text: str
    line: int
    form: str = ""  # Empty for a literal.
    slots: tuple[str, ...] = ()
    measure: str = ""
    index: tuple[int, ...] = ()

    @classmethod
    def parse(cls, text: str, line: int) -> "Reading":
        rest = text = text.strip()
        with located(line):
            if _LITERAL.match(text):
                numbers(text, "This value")
                return cls(text, line)
            index: tuple[int, ...] = ()
            if indexed := _INDEXED.fullmatch(text):
                rest, index = indexed[1], tuple(map(int, indexed[2].split(",")))
            measure = next((form for form in _MEASURES if phrases.match(form, rest)), "")
            rest = rest.split(maxsplit=2)[2] if measure else rest
            for form in _SOURCES:
                if (slots := phrases.match(form, rest)) is not None:
                    return cls(text, line, form, slots, measure, index)
            raise phrases.refusal(text, "a value that can be read", [*_SOURCES, *_MEASURES])

    @property
    def subject(self) -> str:
        """As the beginning of a sentence."""
        if self.form in _SUBJECTS:
            return _SUBJECTS[self.form].format(*self.slots)
        return f"The {self.text}" if " " in self.text else self.text

    def read(self, player: Player, it: str = "") -> Job[Summary]:
        """At the cursor. `it` is the node that the word "it" stands for."""
        if not self.form:
            return summarize(numbers(self.text, "This value"))
        with located(self.line):
            slots = [it if it and slot == "it" else slot for slot in self.slots]
            source = _SOURCES[self.form](player, *slots)
        if source is None or not player.can_run:
            return _NOT_YET
        if isinstance(source, int):
            return summarize(np.array(source))
        summary = yield from until(lambda: player.tensors.peek(source))
        if self.measure and not summary.absence:
            summary = summarize(np.array(_MEASURES[self.measure](summary)))
        if self.index and not summary.absence:
            try:
                summary = summarize(np.asarray(self.entries(summary)[self.index]))
            except IndexError:
                return _NOT_YET
        return summary

    def entries(self, summary: Summary) -> np.ndarray:
        if summary.values is None or summary.dtype == "string":
            cause = (
                f"Only up to {SMALL} numbers can be compared, and {self.text} is {say(summary)}."
            )
            raise LessonError(cause, self.line)
        return summary.values.astype(np.float64)


def numbers(text: str, name: str) -> np.ndarray:
    """A literal of any shape, with True as 1."""
    return parse_literal(text, TensorSpec("float64"), name)


def say(summary: Summary) -> str:
    """As the picture writes it."""
    if summary.values is not None and summary.size <= 16:
        return tensor_text(summary.values, _TEXT_WIDTH * 2)
    return summary.text(_TEXT_WIDTH)
