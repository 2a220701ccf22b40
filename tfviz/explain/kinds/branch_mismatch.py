"""The branches of a tensor condition return different structures."""

from collections.abc import Iterator

from tfviz.explain.evidence import Evidence
from tfviz.explain.faults import faults
from tfviz.explain.finding import Finding

_MISMATCH = (
    r"true_fn'? and '?false_fn|in the main and else branches|must also be initialized in the \w+ branch"
    r"|branch must also have a return|branches\[\d+\] arguments|is None at the end of the \w+ branch"
    r"|(true|false)_fn must have a return value"
)


def find(evidence: Evidence) -> Iterator[Finding]:
    for fault in faults(evidence):
        if fault.says(_MISMATCH):
            yield Finding(
                "branch-mismatch",
                "The branches return different things",
                "The condition is a tensor, so both branches go into one graph, and must return as"
                f" many tensors, of the same dtypes. TensorFlow says: {fault.gist(220)}",
                "Return the same from both branches, or make the condition a Python bool, which"
                " gives one graph for each case.",
                source=fault.source,
                lesson="python-if",
                fatal=True,
            )
