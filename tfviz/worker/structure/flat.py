"""A graph with every function opened in place, beside the definitions that run it."""

from dataclasses import dataclass
from typing import Any

from tfviz.graph.graph import Graph


@dataclass(frozen=True)
class FlatGraph:
    graph: Graph
    # Each node's NodeDef, for its attributes alone: names and inputs are those of `graph`.
    # `_Arg` nodes have none.
    definitions: dict[str, Any]
    # For each node inside a function: (the function's name in the library, its own name there).
    origins: dict[str, tuple[str, str]]
