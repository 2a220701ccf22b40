"""An op that changes state serves one branch, but was built outside it and so always runs."""

from collections.abc import Iterator

from tfviz.explain.branches import sole_branch
from tfviz.explain.evidence import Evidence
from tfviz.explain.finding import Finding
from tfviz.explain.naming import region_name
from tfviz.graph.nodes import Phase, RegionKind


def find(evidence: Evidence) -> Iterator[Finding]:
    graph = evidence.graph
    if not any(region.kind is RegionKind.CHOICE for region in graph.regions.values()):
        return
    for name, node in graph.nodes.items():
        variable = graph.variable_written_by(name) if name in evidence.needed else None
        only = sole_branch(evidence, name) if variable else None
        if not variable or not only or graph.nodes[only[1][-1]].phase is Phase.BACKWARD:
            continue
        branch, path = only
        taken = evidence.recording.taken(branch.parent, evidence.end)
        ran = " It ran this time, though that branch was not taken."
        yield Finding(
            "outside-branch",
            f"{evidence.name(variable)} changes whichever branch is taken",
            f"Only {region_name(graph, branch)} uses {evidence.name(name)}, but it was built outside"
            " that branch, so it always runs." + (ran if taken not in (None, branch.index) else ""),
            "Build it inside the branch's function.",
            name,
            path,
            node.source,
            "cond",
        )
