"""Answers "Why?" about a node."""

from msgspec import Struct

from tfviz.explain.evidence import Evidence
from tfviz.graph.nodes import TensorRef


class Reason(Struct, frozen=True):
    question: str  # "Why did it run?"
    answer: str
    path: tuple[str, ...] = ()  # The nodes to light up, in the order that values flow.


def why(
    evidence: Evidence, node: str, position: int, target: TensorRef | None = None
) -> list[Reason]:
    path = evidence.path_to_fetch(node)
    if not path:
        return [Reason("Why does it not run?", "Nothing that is fetched depends on it.")]
    return [Reason("Why does it run?", f"The fetch {evidence.fetched[path[-1]]} needs it.", path)]
