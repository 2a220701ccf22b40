"""An initialiser ran after a checkpoint was restored."""

from collections.abc import Iterator

from tfviz.explain.evidence import Evidence
from tfviz.explain.finding import Finding
from tfviz.graph.entries import NoteKind


def find(evidence: Evidence) -> Iterator[Finding]:
    for note in evidence.noted(NoteKind.WEIGHTS_LOST):
        node = evidence.known(note.node)
        checkpoint = note.detail.replace("\\", "/").rpartition("/")[2] or "the checkpoint"
        yield Finding(
            "weights-lost",
            "The restored weights are overwritten",
            f"{evidence.name(note.node)} ran after {checkpoint} was restored, and put first values"
            " in the place of the trained ones.",
            "Initialise first and restore afterwards, or initialise only the variables that the"
            " checkpoint lacks.",
            node,
            (node,) if node else (),
            note.source,
            "inputs-and-state",
        )
