"""Two writes to one variable run in the same call, and nothing says which comes first."""

from collections.abc import Iterator
from itertools import combinations, islice

from tfviz.explain.evidence import Evidence
from tfviz.explain.finding import Finding
from tfviz.explain.flow import reachable
from tfviz.explain.naming import listed
from tfviz.explain.order import Order
from tfviz.graph.entries import EntryKind
from tfviz.graph.nodes import NO_VALUE, TensorRef

# Elsewhere TensorFlow keeps writes in the order of the program.
_UNORDERED = (EntryKind.SESSION_RUN, EntryKind.GRAPH, EntryKind.SIGNATURE)
_ADDING = ("Add", "Sub", "AddVariableOp", "SubVariableOp")
MOST_PAIRS = 200  # Of one variable.


def find(evidence: Evidence) -> Iterator[Finding]:
    if evidence.entry is None or evidence.entry.kind not in _UNORDERED:
        return
    if evidence.entry.kind is EntryKind.GRAPH and not evidence.started:
        return
    graph, writes = evidence.graph, dict[str, list[str]]()
    for name in graph.nodes:
        if name in evidence.needed and (variable := graph.variable_written_by(name)):
            writes.setdefault(variable, []).append(name)
    shared = {variable: names for variable, names in writes.items() if len(names) > 1}
    if not shared:
        return
    reads = {variable: _reads(evidence, variable) for variable in shared}
    order = Order(graph, [name for group in (*shared.values(), *reads.values()) for name in group])
    races: dict[tuple[object, ...], list[tuple[str, str, str, str]]] = {}
    for variable, names in shared.items():
        for first, second in islice(combinations(names, 2), MOST_PAIRS):
            if order.precedes(second, first):
                first, second = second, first
            if rival := _rival(evidence, order, first, second, reads[variable]):
                lines = (evidence.source(first), evidence.source(second))
                races.setdefault(lines, []).append((variable, first, second, rival))
                break
    for group in races.values():
        yield _finding(evidence, [variable for variable, *_ in group], *group[0][1:])


def _reads(evidence: Evidence, variable: str) -> list[str]:
    """The ops that take the variable's value at the moment when they run."""
    flow = evidence.flow

    def passes_on(at: TensorRef) -> bool:  # A reference variable's Identity shares its memory.
        return flow.is_copy(at) and flow.op(at) != "ReadVariableOp"

    handles = reachable([TensorRef(variable)], lambda at: filter(passes_on, flow.users(at)))
    return [
        user.node
        for handle in handles
        for user in flow.users(handle)
        if user.node in evidence.needed and not passes_on(user)
        if evidence.graph.variable_written_by(user.node) != variable
    ]


def _rival(evidence: Evidence, order: Order, first: str, second: str, reads: list[str]) -> str:
    """What `first` races with: the other write, or a read that the other write is made from."""
    branches = [evidence.flow.branches_around(name) for name in (first, second)]
    if any(a.parent == b.parent and a != b for a in branches[0] for b in branches[1]):
        return ""
    if "AssignMovingAvg" in first and "AssignMovingAvg" in second:  # One layer, used twice.
        return ""
    feeding = [
        read for read in reads if order.precedes(read, first) or order.precedes(read, second)
    ]
    if order.precedes(first, second):
        return next((read for read in feeding if not order.relates(read, first)), "")
    adding = all(evidence.graph.nodes[name].op.endswith(_ADDING) for name in (first, second))
    shown = {output.tensor.node for output in evidence.outputs if output.tensor.slot != NO_VALUE}
    seen = any(
        name in shown or any(order.precedes(name, read) for read in reads)
        for name in (first, second)
    )
    return "" if adding and not feeding and not seen else second


def _finding(
    evidence: Evidence, variables: list[str], first: str, second: str, rival: str
) -> Finding:
    names = listed([evidence.name(variable) for variable in variables])
    one, other = (_called(evidence, write) for write in (first, second))
    if one == other:
        one, other = first, second
    message = (
        f"{one} and {other} both change {names} in this run, and nothing says which goes first."
        " The result can differ from run to run."
    )
    if rival != second:
        message = (
            f"{other} waits for {one} to change {names}, but {_reader(evidence, rival)}, which it"
            " is computed from, does not wait. It may read the old value or the new."
        )
    return Finding(
        "race",
        f"A race for {names}",
        message,
        "Run them in separate calls, merge them into one update, or build the second, with all"
        " that it reads, inside tf.control_dependencies([first]).",
        second,
        tuple(dict.fromkeys((variables[0], first, rival, second))),
        evidence.source(second),
        "two-optimizers",
        writes=(first, rival),
        write_names=(one, other if rival == second else _reader(evidence, rival)),
    )


def _reader(evidence: Evidence, read: str) -> str:
    source = evidence.source(read)
    return f"the read at line {source.line}" if source else evidence.name(read)


def _called(evidence: Evidence, write: str) -> str:
    """An optimizer's write goes by the name of its train op."""
    nodes, path = evidence.graph.nodes, evidence.path_to_fetch(write)
    near = [name for name in path[:3] if nodes[name].source == nodes[write].source]
    named = (name for name in near if nodes[name].alias or name in evidence.fetched)
    return evidence.with_line(next(named, write))
