"""Connects the items, passing through the plumbing between them."""

from collections.abc import Iterator

from tfviz.graph import ops
from tfviz.graph.nodes import Node, Region, RegionKind, TensorRef
from tfviz.layout.items import Item, ItemKind, Link, LinkKind
from tfviz.layout.nesting import region_id
from tfviz.layout.plumbing import Plumbing


def connect(plumbing: Plumbing, items: dict[str, Item]) -> list[Link]:
    """All links. It also gives each choice and loop its predicate, which may add an item."""
    graph = plumbing.graph
    links: list[Link] = []

    def source_of(name: str) -> str:
        return region_id(plumbing.completes[name]) if name in plumbing.completes else name

    def add(tensor: TensorRef, target: str, kind: LinkKind = LinkKind.DATA) -> None:
        if (origin := plumbing.origin(tensor)) and source_of(origin.node) in items:
            links.append(Link(source_of(origin.node), target, kind, origin))

    for name in plumbing.cards:
        node = graph.nodes[name]
        if variable := plumbing.loop_variables.get(name):
            add(variable.initial, name)
            add(variable.following, name, LinkKind.CARRIES)
            continue
        for tensor in node.inputs:
            add(tensor, name, LinkKind.CARRIES if _closes_loop(plumbing, tensor) else LinkKind.DATA)
        for waited in _waits_for(plumbing, node):
            if source_of(waited) in items:
                links.append(Link(source_of(waited), name, LinkKind.CONTROL))
        for function in graph.functions_of.get(name, ()):
            for tensor in function.results:
                add(tensor, name)

    parts: dict[str, list[Region]] = {}
    for region in graph.regions.values():
        if region.kind in (RegionKind.BRANCH, RegionKind.BODY) and region_id(region.name) in items:
            parts.setdefault(region.parent, []).append(region)
    for name, completed in plumbing.completes.items():
        branches = parts.get(completed, [])
        for branch, tensor in _handed_through(plumbing, graph.nodes[name], completed, branches):
            add(tensor, region_id(branch))

    users: dict[str, int] = {}
    for link in links:
        users[link.source] = users.get(link.source, 0) + 1
    for construct, decided in parts.items():
        region = graph.regions[construct]
        origin = plumbing.origin(region.predicate) if region.predicate else None
        if origin is None or source_of(origin.node) not in items:
            continue
        test = items[source_of(origin.node)]
        if region.kind is RegionKind.LOOP:
            if test.kind is not ItemKind.OP or graph.regions.get(test.region, region) is region:
                continue
        elif test.kind is ItemKind.OP and test.id not in users and test.region == region.parent:
            test.parent, test.phase = region_id(construct), items[region_id(construct)].phase
        else:
            links.append(Link(test.id, f"predicate:{construct}", LinkKind.DATA, origin))
            label = "case" if any(p.label.startswith("case") for p in decided) else "if"
            test = Item(links[-1].target, ItemKind.OP, label, origin.node, origin.slot)
            test.parent, test.region = region_id(construct), region.parent
            test.phase = items[test.parent].phase
            items[test.id] = test
        test.kind = ItemKind.PREDICATE
        for part in decided:
            if part.kind is RegionKind.BRANCH:  # A body stands beside its condition.
                links.append(Link(test.id, region_id(part.name), LinkKind.DECIDES))
    return [
        link for link in dict.fromkeys(links) if link.source != link.target and link.target in items
    ]


def _closes_loop(plumbing: Plumbing, tensor: TensorRef) -> bool:
    return plumbing.graph.nodes[tensor.node].op in ops.NEXT_ITERATIONS


def _waits_for(plumbing: Plumbing, node: Node) -> Iterator[str]:
    """The visible ops among its control inputs, through the NoOps that group them."""
    nodes = plumbing.graph.nodes
    # A read of a variable is out of sight, but that it follows a write is worth seeing.
    reads = [nodes[t.node] for t in node.inputs if t.node in plumbing.passes]
    writes = [n for read in reads for n in read.control_inputs if ops.writes_variable(nodes[n].op)]
    pending = [*node.control_inputs, *writes]
    seen = set(pending)
    while pending:
        waited = plumbing.graph.nodes[pending.pop()]
        if plumbing.is_card(waited.name) or waited.name in plumbing.completes:
            if waited.name not in plumbing.loop_variables:
                yield waited.name
        elif waited.op == "NoOp":
            pending.extend(name for name in waited.control_inputs if name not in seen)
            seen.update(waited.control_inputs)


def _handed_through(
    plumbing: Plumbing, node: Node, choice: str, branches: list[Region]
) -> Iterator[tuple[str, TensorRef]]:
    """Each branch that returns a tensor from outside as it is, with that tensor."""
    graph = plumbing.graph
    if graph.regions[choice].kind is not RegionKind.CHOICE:
        return
    results = [
        (branch.name, tensor)
        for branch in graph.functions_of.get(node.name, ())
        for tensor in branch.results
    ]
    for tensor in node.inputs if node.op in ops.MERGES else ():
        source = graph.nodes[tensor.node]
        sides = [branch.name for branch in branches if branch.index == tensor.slot]
        results.append((sides[0] if sides and source.op in ops.SWITCHES else source.region, tensor))
    for branch, tensor in results:
        origin = plumbing.origin(tensor)
        if origin and branch and graph.regions[branch].parent == choice:
            around = graph.regions_around(graph.nodes[origin.node].region)
            if all(region.name != branch for region in around):
                yield branch, tensor
