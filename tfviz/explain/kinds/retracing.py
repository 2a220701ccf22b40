"""A function is traced again and again."""

from collections.abc import Iterator

from tfviz.explain.evidence import Evidence
from tfviz.explain.finding import Finding
from tfviz.graph.entries import NoteKind


def find(evidence: Evidence) -> Iterator[Finding]:
    for note in sorted(evidence.noted(NoteKind.RETRACE), key=lambda note: -note.count):
        if not note.detail:
            cause = "tf.function is applied to it anew each time"
            repair = "Make the tf.function once, outside the loop."
        else:
            cause = f"an argument keeps changing ({note.detail})"
            repair = (
                "Give tf.function an input_signature, with None for the size that varies."
                if "[" in note.detail
                else "Pass a tensor, such as tf.constant(n): each Python value needs its own graph."
            )
        yield Finding(
            "retracing",
            f"{note.node} is traced again and again",
            f"{note.node} was traced {note.count} times, because {cause}. Each trace builds a whole"
            " new graph, which costs far more than running one.",
            repair,
            source=note.source,
            lesson="tracing",
        )
