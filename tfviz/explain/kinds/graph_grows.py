"""Ops are added to the graph on each turn of a run loop."""

from collections.abc import Iterator

from tfviz.explain.evidence import Evidence
from tfviz.explain.finding import Finding
from tfviz.explain.naming import counted
from tfviz.graph.entries import NoteKind


def find(evidence: Evidence) -> Iterator[Finding]:
    for note in sorted(evidence.noted(NoteKind.GRAPH_GROWS), key=lambda note: -note.count):
        nodes = evidence.graph.nodes.values()
        added = tuple(node.name for node in nodes if note.source and node.source == note.source)
        line = f"Line {note.source.line}" if note.source else "The loop"
        yield Finding(
            "graph-grows",
            "The graph grows in a loop",
            f"{line} added new ops before each of {counted(note.count, 'run')}. Ops are never"
            " removed, so each run is slower than the last and memory fills up.",
            "Build the op once, before the loop, and feed what changes through a placeholder."
            " graph.finalize() turns any later op into an error.",
            evidence.known(note.node),
            added,
            note.source,
            "build-then-run",
        )
