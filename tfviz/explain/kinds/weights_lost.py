"""An initialiser ran after a checkpoint was restored."""

from collections.abc import Iterator

from tfviz.explain.evidence import Evidence
from tfviz.explain.finding import Finding
from tfviz.graph.entries import NoteKind
from tfviz.graph.nodes import NO_VALUE, TensorRef


def find(evidence: Evidence) -> Iterator[Finding]:
    for note in evidence.noted(NoteKind.WEIGHTS_LOST):
        if _spares_the_weights(evidence, note.node):
            continue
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


def _spares_the_weights(evidence: Evidence, initialiser: str) -> bool:
    """Fine-tuning often begins by resetting the optimizer's slots or the step counter."""
    variables = evidence.entry.variables if evidence.entry else ()
    state = {variable.name for variable in variables if not variable.trainable}
    written = {
        variable
        for graph in evidence.graphs
        if initialiser in graph.nodes
        for name in graph.needed([TensorRef(initialiser, NO_VALUE)], ())
        if (variable := graph.variable_written_by(name))
    }
    return bool(written) and written <= state
