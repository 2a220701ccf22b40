"""A function is traced again and again."""

import re
from collections.abc import Iterator

from tfviz.explain.evidence import Evidence
from tfviz.explain.finding import Finding
from tfviz.graph.entries import NoteKind

_TENSOR = r"\w+\[[^\]]*\]"
_FLAG = "(True|False|None)"
# A full batch and the last ones of two data sets, or a few dtypes; each with a flag on and off.
_FEW_VALUES = rf"\w+: ({_TENSOR}(, {_TENSOR}){{1,2}}|{_FLAG}(, {_FLAG})+)"
_FEW_TRACES = 6


def find(evidence: Evidence) -> Iterator[Finding]:
    for note in sorted(evidence.noted(NoteKind.RETRACE), key=lambda note: -note.count):
        settles = all(re.fullmatch(_FEW_VALUES, part) for part in note.detail.split("; "))
        if settles and note.count <= _FEW_TRACES:
            continue
        if not note.detail:
            cause = "tf.function is applied to it anew each time"
            repair = "Make the tf.function once, outside the loop."
        else:
            cause = f"an argument keeps changing ({note.detail})"
            repair = _repair(note.detail)
        yield Finding(
            "retracing",
            f"{note.node} is traced again and again",
            f"{note.node} was traced {note.count} times, because {cause}. Each trace builds a whole"
            " new graph, which costs far more than running one.",
            repair,
            source=note.source,
            lesson="tracing",
        )


def _repair(changes: str) -> str:
    if re.search(_TENSOR, changes):
        return "Give tf.function an input_signature, with None for the size that varies."
    if "<object>" in changes:
        return "Pass the same object each time, or its values as tensors: each needs its own graph."
    return "Pass a tensor, such as tf.constant(n): each Python value needs its own graph."
