"""Finds the branches and loops that TF1 spells with Switch, Merge, Enter and Exit."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from tfviz import limits
from tfviz.graph import ops
from tfviz.graph.graph import Graph
from tfviz.graph.nodes import Node, Phase, Region, RegionKind, TensorRef
from tfviz.worker.structure.gradient_names import gradient_scope
from tfviz.worker.structure.library import check_nesting
from tfviz.worker.structure.names import UniqueNames


@dataclass(eq=False)
class _Context:
    """Where a tensor is alive: a whole function, one side of a predicate, or a loop's frame."""

    parent: "_Context | None" = None
    name: str = ""
    predicate: TensorRef | None = None
    side: int | None = None  # None for a frame.
    gradient: str = ""  # Of a frame that the backward pass built: that pass's scope.
    in_condition: bool = False  # It lies directly in a frame, and computes that loop's predicate.
    chain: list["_Context"] = field(init=False)  # From the outermost down to itself.

    def __post_init__(self) -> None:
        self.chain = [*self.parent.chain, self] if self.parent else [self]
        check_nesting(len(self.chain) - 1, self.name)

    @property
    def is_frame(self) -> bool:
        return self.parent is not None and self.side is None

    @property
    def frame(self) -> "_Context":
        """The innermost frame, or else the whole function."""
        return next(context for context in reversed(self.chain) if context.side is None)


def add_tf1_regions(graph: Graph, order: list[str], names: UniqueNames) -> None:
    if any(node.op in ops.SWITCHES or node.op in ops.ENTERS for node in graph.nodes.values()):
        _Regions(graph, _Contexts(graph, order), names).add()


class _Contexts:
    """Follows contexts along the edges, as the executor follows dead tensors and frames."""

    def __init__(self, graph: Graph, order: list[str]) -> None:
        self._nodes = graph.nodes
        self.of_node: dict[str, _Context] = {}
        self.loop_ops: set[str] = set()
        self.condition_ops: set[str] = set()
        self._of_outputs: dict[str, tuple[_Context, ...]] = {}  # Where not that of the node.
        self._known: dict[tuple[object, ...], _Context] = {}
        for name in order:
            self._place(graph.nodes[name])
        for node in graph.nodes.values():
            if node.op == "LoopCond" and node.name in self.loop_ops:
                self._find_condition(node)

    def _of(self, name: str, slot: int) -> _Context:
        outputs = self._of_outputs.get(name)
        if outputs is None or (slot < 0 and len(outputs) > 1):
            return self.of_node[name]
        return outputs[slot]

    def _place(self, node: Node) -> None:
        name, op = node.name, node.op
        if (node.region,) not in self._known:
            self._known[node.region,] = _Context(name=node.region)
        context = self._known[node.region,]
        if op == ops.ARGUMENT:
            self.of_node[name] = context
            return
        inputs = [self._of(*tensor) for tensor in node.inputs if tensor.node in self.of_node]
        if op in ops.MERGES and inputs:
            chains = zip(*(item.chain for item in inputs), strict=False)
            context = [context, *(level[0] for level in chains if len(set(level)) == 1)][-1]
        else:
            inputs += (self._of(control, -1) for control in node.control_inputs)
            context = max(inputs, key=lambda item: len(item.chain), default=context)

        if op in ops.ENTERS:
            context = self._enter(node, context)
        elif op == "ControlTrigger":  # It fires on dead inputs too.
            context = context.frame
        elif op in ops.EXITS and (outside := context.frame.parent):
            context = context.frame
            self._of_outputs[name] = (outside,)
        elif op in ops.SWITCHES and len(node.inputs) == 2 and not self._steers_loop(node):
            self._of_outputs[name] = self._sides(node, context)
        self.of_node[name] = context
        if context.is_frame and self._steers_loop(node):
            self.loop_ops.add(name)

    def _steers_loop(self, node: Node) -> bool:
        if node.op in ops.SWITCHES:
            return any(self._nodes[tensor.node].op == "LoopCond" for tensor in node.inputs[1:])
        if node.op in ops.MERGES:
            return any(self._nodes[tensor.node].op in ops.NEXT_ITERATIONS for tensor in node.inputs)
        return node.op in ops.ENTERS or node.op in ops.EXITS or node.op == "LoopCond"

    def _enter(self, node: Node, outside: _Context) -> _Context:
        name = str(node.attrs.get("frame_name", ""))
        key = (node.region, name)
        if key not in self._known:
            self._known[key] = _Context(outside, name, gradient=_pass_of(node))
        if node.phase is Phase.FORWARD:
            self._known[key].gradient = ""
        return self._known[key]

    def _sides(self, switch: Node, outside: _Context) -> tuple[_Context, ...]:
        key = self._original(switch.inputs[1])
        scope = switch.name.rpartition("/")[0]
        # tf.cond switches on the predicate itself once, and on its copy `pred_id` from then on.
        copy = self._nodes.get(f"{scope}/pred_id")
        if copy is None or copy.inputs != switch.inputs[1:]:
            copy = self._nodes[key.node]
        predicate = switch.inputs[1]
        if copy.name.endswith("/pred_id") and copy.inputs:
            key, predicate = TensorRef(copy.name), copy.inputs[0]
            scope = copy.name.removesuffix("/pred_id")
        for around in outside.chain:
            if self._known.get((around.parent, key, around.side)) is around:
                return (outside, outside)  # This predicate has been decided already.
        for side in (0, 1):
            if (outside, key, side) not in self._known:
                other = self._known.get((outside, key, 0))
                name = other.name if other else scope or switch.name
                self._known[outside, key, side] = _Context(outside, name, predicate, side)
        return self._known[outside, key, 0], self._known[outside, key, 1]

    def _original(self, tensor: TensorRef) -> TensorRef:
        """A tensor as it was before being brought into branches and loops."""
        for _ in range(limits.NESTING):
            node = self._nodes[tensor.node]
            if not node.inputs or not (node.op in ops.SWITCHES or node.attrs.get("is_constant")):
                break
            tensor = node.inputs[0]
        return tensor

    def _find_condition(self, loop_cond: Node) -> None:
        frame = self.of_node[loop_cond.name]
        frame.predicate = loop_cond.inputs[0] if loop_cond.inputs else None
        if not frame.name.endswith("while_context") and loop_cond.name.endswith("/LoopCond"):
            frame.name = loop_cond.name.removesuffix("/LoopCond")
        depth = len(frame.chain)
        pending, seen = [loop_cond], {loop_cond.name}
        while pending:
            node = pending.pop()
            for name in (*(tensor.node for tensor in node.inputs), *node.control_inputs):
                context = self.of_node[name]
                if name in seen or frame not in context.chain:
                    continue
                seen.add(name)
                if context is not frame:
                    context.chain[depth].in_condition = True
                elif name in self.loop_ops:
                    continue
                else:
                    self.condition_ops.add(name)
                pending.append(self._nodes[name])


class _Regions:
    """Gives each context its regions. A cond's gradient gets a choice of its own."""

    def __init__(self, graph: Graph, contexts: _Contexts, names: UniqueNames) -> None:
        self._graph = graph
        self._contexts = contexts
        self._names = names
        self._made: dict[tuple[_Context, str], str] = {}
        self._choices: dict[tuple[str, str, TensorRef | None, str], str] = {}
        self._parts: dict[tuple[str, str], str] = {}
        self._given_names = {context.name for context in contexts.of_node.values()}

    def add(self) -> None:
        nodes, regions = self._graph.nodes, self._graph.regions
        for name, node in nodes.items():
            context = self._contexts.of_node[name]
            if context.parent is None:
                continue
            region = self._region(context, _pass_of(node))
            if context.is_frame and name not in self._contexts.loop_ops:
                region = self._loop_part(region, name in self._contexts.condition_ops)
            nodes[name] = replace(node, region=region)
        for name, held in regions.items():
            if held.node:
                regions[name] = replace(held, parent=nodes[held.node].region)

    def _region(self, context: _Context, gradient: str) -> str:
        if context.parent is None:
            return context.name
        if context.frame.parent:  # What the backward pass adds to a forward loop stays in it.
            gradient = context.frame.gradient
        if (context, gradient) not in self._made:
            parent = self._region(context.parent, gradient)
            if context.parent.is_frame:
                parent = self._loop_part(parent, context.in_condition)
            self._made[context, gradient] = (
                self._loop(context, parent)
                if context.side is None
                else self._branch(context, context.side, parent, gradient)
            )
        return self._made[context, gradient]

    def _loop(self, frame: _Context, parent: str) -> str:
        name = self._names.claim(frame.name.removesuffix("while_context").strip("/") or "while")
        self._graph.regions[name] = Region(name, RegionKind.LOOP, parent, predicate=frame.predicate)
        self._add_part(Region("cond", RegionKind.CONDITION, name))
        self._add_part(Region("body", RegionKind.BODY, name))
        return name

    def _loop_part(self, loop: str, in_condition: bool) -> str:
        return self._parts[loop, "cond" if in_condition else "body"]

    def _branch(self, context: _Context, side: int, parent: str, gradient: str) -> str:
        key = (parent, context.name, context.predicate, gradient)
        if key not in self._choices:
            wanted = context.name
            if wanted == gradient:
                wanted += "/cond"
            elif gradient and not wanted.startswith(gradient + "/"):
                wanted = f"{gradient}/{wanted}_grad"
            name = self._choices[key] = self._names.claim(wanted)
            self._graph.regions[name] = Region(
                name, RegionKind.CHOICE, parent, predicate=context.predicate
            )
            self._add_part(Region("true", RegionKind.BRANCH, name, index=1, label="true"))
            self._add_part(Region("false", RegionKind.BRANCH, name, index=0, label="false"))
        return self._parts[self._choices[key], "true" if side else "false"]

    def _add_part(self, part: Region) -> None:
        wanted = f"{part.parent}/{part.name}"
        if wanted in self._given_names:  # A `tf.cond` in a loop is itself called "while/cond".
            wanted += "_part"
        name = self._parts[part.parent, part.name] = self._names.claim(wanted)
        self._graph.regions[name] = replace(part, name=name)


def _pass_of(node: Node) -> str:
    """The scope of the backward pass that built a node; empty for any other node."""
    return gradient_scope(node.name) or "gradients" if node.phase is Phase.BACKWARD else ""
