"""Answers "Why?" about a node: why it runs or does not, must be fed, or has no gradient."""

from msgspec import Struct

from tfviz.explain.branches import sole_branch
from tfviz.explain.evidence import Evidence
from tfviz.explain.flat_gradients import gradient_reason
from tfviz.explain.flow import shortest_path
from tfviz.explain.naming import counted, listed, region_name
from tfviz.graph import ops
from tfviz.graph.nodes import Region, RegionKind, TensorRef
from tfviz.recording.recording import NodeState


class Reason(Struct, frozen=True):
    question: str  # "Why did it run?"
    answer: str
    path: tuple[str, ...] = ()  # The nodes to light up, in the order that values flow.


def why(
    evidence: Evidence, node: str, position: int, target: TensorRef | None = None
) -> list[Reason]:
    """`target` is what the user differentiates; with none, the model's own loss is meant."""
    if node not in evidence.graph.nodes:
        return []
    reasons = [_running(evidence, node, position)]
    if evidence.graph.nodes[node].op in ops.PLACEHOLDERS and node in evidence.needed:
        reasons.append(_feeding(evidence, node))
    if gradient := gradient_reason(evidence, node, position, target):
        reasons.append(Reason(*gradient))
    return reasons


def _running(evidence: Evidence, node: str, position: int) -> Reason:
    recording, state = evidence.recording, evidence.recording.state(node, position)
    if state is NodeState.FAILED and evidence.failure:
        inputs = (tensor.node for tensor in evidence.graph.nodes[node].inputs)
        return Reason("Why did it fail?", evidence.failure.message, (*inputs, node))
    if node not in evidence.needed:
        return _not_needed(evidence, node)
    region = evidence.graph.nodes[node].region
    if state is NodeState.SKIPPED:
        if branch := recording.skipped_branch(region, position):
            return Reason("Why did it not run?", *_choice(evidence, node, branch, position))
        for body in evidence.graph.regions_around(region):
            if body.kind is RegionKind.BODY and not recording.round_at(body.parent, position):
                loop = evidence.graph.regions[body.parent]
                name = region_name(evidence.graph, loop)
                answer = f"It is in the body of {name}, whose condition was False from the start."
                return Reason("Why did it not run?", answer, (*_predicate(loop), node))
        return Reason(
            "Why did it not run?",
            "No value reached it: its input comes from a branch that was not taken.",
            (node,),
        )
    path = evidence.path_to_fetch(node)
    answer = _need(evidence, path)
    branches = evidence.flow.branches_around(node)
    if branches and recording.taken(branches[0].parent, position) is not None:
        answer += " " + _choice(evidence, node, branches[0], position)[0]
    elif branches:
        answer += f" It runs only if {region_name(evidence.graph, branches[0])} is taken."
    elif only := sole_branch(evidence, node):
        user = region_name(evidence.graph, only[0])
        answer += f" Only {user} uses it, but it was built outside, so it runs either way."
    if (count := len(recording.steps_of(node))) > 1:
        answer += f" It is in a loop, and has run {counted(count, 'time')}."
    if state is NodeState.WAITING and evidence.failure and position >= evidence.end:
        answer = (
            f"The run stopped before its turn, when {evidence.name(evidence.failure.node)} failed."
        )
        return Reason("Why did it not run?", answer, (evidence.failure.node, node))
    return Reason(
        "Why will it run?" if state is NodeState.WAITING else "Why did it run?", answer, path
    )


def _need(evidence: Evidence, path: tuple[str, ...]) -> str:
    if not path:
        return "The branch or loop around it needs it."
    fetch = evidence.fetched[path[-1]]
    if len(path) == 1:
        return "It is fetched."
    flow = evidence.flow
    between = [evidence.name(name) for name in path[1:-1] if not flow.is_copy(TensorRef(name))]
    chain = [evidence.name(path[0]), *between, fetch]
    chain = chain if len(chain) <= 6 else [*chain[:3], "…", *chain[-2:]]
    return f"The fetch {fetch} needs it: {' → '.join(dict.fromkeys(chain))}."


def _not_needed(evidence: Evidence, node: str) -> Reason:
    question, fed = "Why does it not run?", {tensor.node for tensor in evidence.fed}
    hidden = shortest_path(node, evidence.flow.waiting_for, lambda name: name in evidence.needed)
    if hidden and hidden[-1] in fed:
        answer = f"{evidence.name(hidden[-1])} is fed, so nothing need compute it."
        return Reason(question, answer, tuple(hidden))
    names = list(evidence.fetched.values())
    fetches = (
        f"{listed(names)} {'does' if len(names) == 1 else 'do'} not" if names else "no fetch does"
    )
    return Reason(
        question, f"TensorFlow runs only what a fetch needs, and {fetches} depend on it.", (node,)
    )


def _choice(
    evidence: Evidence, node: str, branch: Region, position: int
) -> tuple[str, tuple[str, ...]]:
    choice = evidence.graph.regions[branch.parent]
    taken = evidence.recording.taken(choice.name, position)
    value = bool(taken) if branch.label in ("true", "false") else taken
    predicate = evidence.name(choice.predicate) if choice.predicate else "its predicate"
    joint = "and" if taken == branch.index else "but"
    answer = f"It is in {region_name(evidence.graph, branch)}, {joint} {predicate} was {value}."
    return answer, (*_predicate(choice), node)


def _predicate(region: Region) -> tuple[str, ...]:
    return (region.predicate.node,) if region.predicate else ()


def _feeding(evidence: Evidence, node: str) -> Reason:
    path = evidence.path_to_fetch(node)
    if evidence.graph.nodes[node].op == "PlaceholderWithDefault":
        return Reason("Must it be fed?", "No: without a feed it takes its default.", (node,))
    fetch = evidence.fetched[path[-1]] if path else "the run"
    answer = (
        f"A placeholder has no value of its own and keeps none between runs, and {fetch} needs it."
    )
    return Reason("Why must it be fed?", answer, path)
