"""A variable is read before it has a value."""

import re
from collections.abc import Iterator

from tfviz.explain.evidence import Evidence
from tfviz.explain.faults import faults
from tfviz.explain.finding import Finding
from tfviz.recording.steps import FailureKind

_RAISED = re.compile(r"(?:uninitialized value|Could not find variable) ([\w/.-]*\w)")


def find(evidence: Evidence) -> Iterator[Finding]:
    failure = evidence.failure
    if failure and failure.kind is FailureKind.UNINITIALIZED:
        yield _finding(evidence, failure.variable or failure.node, failure.node)
        return
    for fault in faults(evidence):
        if named := _RAISED.search(fault.message):
            yield _finding(evidence, named[1], fault.node)


def _finding(evidence: Evidence, variable: str, reader: str) -> Finding:
    name, node = evidence.name(variable), evidence.known(variable)
    path = evidence.path_to_fetch(node or reader) if node or reader else ()
    fetch = evidence.fetched[path[-1]] if path else "The run"
    return Finding(
        "uninitialized",
        f"{name} has no value yet",
        f"{fetch} reads the variable {name}, but its initialiser has not run in this session.",
        "Run tf.global_variables_initializer() first, and build it after the last variable and"
        " optimizer. Metrics need tf.local_variables_initializer().",
        node,
        path,
        evidence.source(node),
        "inputs-and-state",
        fatal=True,
    )
