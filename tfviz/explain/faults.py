"""Puts what was raised, as a graph was built, as it ran or by the script, into one form."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tfviz.explain.evidence import Evidence
from tfviz.graph.entries import NoteKind
from tfviz.graph.nodes import SourceLine, TensorRef
from tfviz.recording.steps import FailureKind

LONGEST_GIST = 300
LONGEST_MESSAGE = 20_000
# What a running graph raises, as against Python or a graph that is being built.
_KERNEL_ERRORS = ("InvalidArgumentError", "FailedPreconditionError", "NotFoundError")
_NOISE = re.compile(
    r"\x1b\[\d+m|\{\{function_node \S+\}\} ?|in user code:|Graph execution error:"
    r"|Detected at node .*|^ *File \".*\n(?: {4,}\S.*\n)?|^Node: .*|<stack traces unavailable>"
    r"|Exception encountered when calling .*|^ *\w+Error: ",
    re.MULTILINE,
)
_TAIL = re.compile(
    r"\[\[\{*node | for '\{\{node|\[Op:|Original stack trace| See https?:| You can attempt"
    r"|(Call a|A)rguments received by|; NodeDef: | Received args: "
)


@dataclass(frozen=True)
class Fault:
    message: str  # TensorFlow's or Python's, whole.
    node: str = ""
    source: SourceLine | None = None
    exception: str = ""  # Its class, if all that is known is that the script raised it.

    def path_from(self, earlier: Iterable[str]) -> tuple[str, ...]:
        """Those nodes and then its own; empty if it has none."""
        return (*earlier, self.node) if self.node else ()

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.gist(LONGEST_MESSAGE), re.IGNORECASE))

    def gist(self, longest: int = LONGEST_GIST) -> str:
        """The message without the stack traces and node dumps that TensorFlow wraps it in."""
        words = _TAIL.split(_NOISE.sub("", self.message[-LONGEST_MESSAGE:]))[0].split()
        text = " ".join(words)
        if len(text) > longest:
            return text[:longest].rpartition(" ")[0] + " …"
        return text if text.endswith((".", "?", "!")) or not text else f"{text}."


def inputs_of(evidence: Evidence, fault: Fault) -> tuple[TensorRef, ...]:
    return evidence.graph.nodes[fault.node].inputs if fault.node else ()


def faults(evidence: Evidence) -> list[Fault]:
    found = [
        Fault(note.message, evidence.known(note.node), note.source)
        for note in evidence.noted(NoteKind.BUILD_FAILED)
    ]
    failure = evidence.failure
    if not found:  # Otherwise the script raised that very fault.
        found = [
            Fault(note.message, source=note.source, exception=note.detail)
            for note in evidence.noted(NoteKind.SCRIPT_RAISED)
            # The run here tells the same with a node and its inputs.
            if not (failure and note.detail in _KERNEL_ERRORS and evidence.was_called)
        ]
    if failure is None or failure.kind in (FailureKind.UNFED, FailureKind.UNINITIALIZED):
        return found
    node = evidence.known(failure.node)
    if node and any(fault.node == node for fault in found):
        return found
    return [Fault(failure.message, node, evidence.source(node)), *found]


def line_behind(evidence: Evidence, fault: Fault, pattern: str) -> int | None:
    """The failing line, or one that assigns what it uses, if its text has the pattern."""
    lines = evidence.lines_to(fault.source)
    wanted: set[str] = set()
    for number, line in reversed(list(enumerate(lines, 1))):
        assigned, equals, _ = line.partition(" = " if " = " in line else "=")
        if number == len(lines) or (equals and wanted & set(re.findall(r"\w+", assigned))):
            if re.search(pattern, line):
                return number
            wanted |= set(re.findall(r"(?<![\w.])[A-Za-z_]\w*(?![\w.(])", line))
    return None
