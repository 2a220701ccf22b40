"""The script forks after TensorFlow has started."""

from collections.abc import Iterator

from tfviz.explain.evidence import Evidence
from tfviz.explain.finding import Finding
from tfviz.graph.entries import NoteKind


def find(evidence: Evidence) -> Iterator[Finding]:
    for note in evidence.noted(NoteKind.FORK):
        yield Finding(
            "fork",
            "The script forks after TensorFlow has started",
            "A forked process gets TensorFlow's locks but not its threads, so the first op that it"
            " runs will hang, even in a new Session.",
            "Put the models in one graph, which TensorFlow runs in parallel itself, or start the"
            ' processes with multiprocessing.get_context("spawn").',
            source=note.source,
            lesson="ensemble",
            fatal=True,
        )
