"""Puts what was raised, as a graph was built, as it ran or by the script, into one form."""

import re
from dataclasses import dataclass

from tfviz.explain.evidence import Evidence
from tfviz.graph.entries import NoteKind
from tfviz.graph.nodes import SourceLine
from tfviz.recording.steps import FailureKind, RunStatus

LONGEST_GIST = 300
LONGEST_MESSAGE = 20_000
_NODE = re.compile(r"\[\[\{*node ([^\s}\]]+)|Detected at node '?([^\s']+)")
_NOISE = re.compile(
    r"\x1b\[\d+m|\{\{function_node \S+\}\} ?|in user code:|Graph execution error:"
    r"|Detected at node .*|^ *File \".*\n(?: {4,}\S.*\n)?|^Node: .*|<stack traces unavailable>"
    r"|Exception encountered when calling .*|^ *\w+Error: ",
    re.MULTILINE,
)
_TAIL = re.compile(
    r"\[\[\{*node | for '\{\{node|\[Op:|Original stack trace|(Call a|A)rguments received by"
)


@dataclass(frozen=True)
class Fault:
    message: str  # TensorFlow's or Python's, whole.
    node: str = ""
    source: SourceLine | None = None
    exception: str = ""  # Its class, if all that is known is that the script raised it.

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.gist(LONGEST_MESSAGE), re.IGNORECASE))

    def gist(self, longest: int = LONGEST_GIST) -> str:
        """The message without the stack traces and node dumps that TensorFlow wraps it in."""
        words = _TAIL.split(_NOISE.sub("", self.message[-LONGEST_MESSAGE:]))[0].split()
        text = " ".join(words)
        if len(text) > longest:
            return text[:longest].rpartition(" ")[0] + " …"
        return text if text.endswith((".", "?", "!")) or not text else f"{text}."


def faults(evidence: Evidence) -> list[Fault]:
    found = [
        Fault(note.message, evidence.known(note.node), note.source)
        for note in evidence.noted(NoteKind.BUILD_FAILED)
    ]
    if not found:  # Otherwise the script raised that very fault.
        found += _raised(evidence)
    failure = evidence.failure
    told = {fault.node for fault in found}
    elsewhere = (FailureKind.UNFED, FailureKind.UNINITIALIZED)
    if failure and failure.kind not in elsewhere and failure.node not in told:
        node = evidence.known(failure.node)
        found.insert(0, Fault(failure.message, node, evidence.source(node)))
    return found


def _raised(evidence: Evidence) -> list[Fault]:
    found = []
    for note in evidence.noted(NoteKind.SCRIPT_RAISED):
        named = _NODE.search(note.message)
        node = evidence.known(named[1] or named[2]) if named else ""
        replayed = named and (node in evidence.needed or evidence.failure)
        # Once the call that raised has been run here, perhaps with better feeds, that run speaks.
        if not (replayed and evidence.status is not RunStatus.UNFINISHED):
            source = evidence.source(node) or note.source
            found.append(Fault(note.message, node, source, note.detail))
    return found
