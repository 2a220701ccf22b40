"""A feed that TensorFlow would not use, though it looks as if it should count."""

from collections.abc import Iterator

from tfviz.explain.evidence import Evidence
from tfviz.explain.finding import Finding
from tfviz.explain.flow import shortest_path
from tfviz.explain.naming import listed
from tfviz.graph import ops


def find(evidence: Evidence) -> Iterator[Finding]:
    flow, fed = evidence.flow, set(evidence.fed) - set(evidence.ignored)
    for tensor in evidence.ignored:
        origin = flow.origin(tensor)
        name, path = evidence.name(origin.node), [origin.node, tensor.node]
        fetches = listed(list(evidence.fetched.values()))
        if flow.op(origin) in ops.VARIABLES and origin.node in evidence.needed:
            message = f"Each op reads the variable {name} afresh, so none sees the value fed to it."
            repair = f"Assign the value to {name}, or feed a placeholder_with_default made from it."
        elif flow.op(tensor) in ops.PLACEHOLDERS:
            continue  # One feed dictionary for every call is common, and does no harm.
        elif hiding := shortest_path(tensor, flow.users, fed.__contains__):
            later = evidence.name(hiding[-1].node)
            message = f"{later} is fed too, so it is not computed from the value fed to {name}."
            repair, path = "Feed only one of the two.", [at.node for at in hiding]
        else:
            message = f"Nothing that {fetches} needs reads {name}, so its feed changes nothing."
            repair = "Feed a tensor that the fetch is computed from, or leave this feed out."
        yield Finding(
            "ignored-feed",
            f"The feed for {name} is ignored",
            message,
            repair,
            origin.node,
            tuple(dict.fromkeys(path)),
            evidence.source(origin.node),
            "inputs-and-state",
        )
