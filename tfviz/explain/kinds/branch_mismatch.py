"""The branches of a tensor condition return different structures."""

import re
from collections.abc import Iterator

from tfviz.explain.evidence import Evidence
from tfviz.explain.faults import LONGEST_MESSAGE, Fault, faults, inputs_of
from tfviz.explain.finding import Finding
from tfviz.explain.flow import nodes_on
from tfviz.explain.naming import counted

_MISMATCH = (
    r"true_fn'? and '?false_fn|in the main and else branches|branches\[\d+\] arguments"
    r"|must also be initialized in the \w+ branch|branch must also have a return"
    r"|branches return different|in the main branch, but"
    r"|is None at the end of the \w+ branch|(true|false)_fn must have a return value"
)
_SIDES = re.compile(
    r"(?:First structure|true_fn output):(.*?)(?:Second structure|false_fn output):"
    r"(.*?)(?:More specifically|Error details|$)"
)


def find(evidence: Evidence) -> Iterator[Finding]:
    for fault in faults(evidence):
        in_cond = re.search(r"\b(cond|case)\(", evidence.line_text(fault.source))
        if fault.says(_MISMATCH) or (in_cond and fault.says("structure")):
            inputs = inputs_of(evidence, fault)
            condition = evidence.name(inputs[0]) if inputs else "The condition"
            yield Finding(
                "branch-mismatch",
                "The branches return different things",
                f"{condition} is a tensor, so both branches go into one graph and must return"
                f" alike. {_difference(fault)}",
                "Return the same from both branches, or make the condition a Python bool, which"
                " gives one graph for each case.",
                fault.node,
                fault.path_from(nodes_on(inputs)),
                fault.source,
                "python-if",
                fatal=True,
            )


def _difference(fault: Fault) -> str:
    sides = _SIDES.search(fault.gist(LONGEST_MESSAGE))
    true, false = (
        re.findall(r"dtype=(\w+)", side) for side in (sides.groups() if sides else ("", ""))
    )
    if true == false or not (true and false):
        return fault.gist(200)
    if len(true) == len(false):
        return f"The true branch returns {', '.join(true)}, and the false one {', '.join(false)}."
    return (
        f"The true branch returns {counted(len(true), 'tensor')}, and the false one {len(false)}."
    )
