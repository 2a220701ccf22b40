"""Knows which functions of a GraphDef's library each op runs in place."""

from collections.abc import Iterable, Iterator
from typing import Any

from tfviz import limits
from tfviz.errors import ModelError
from tfviz.graph import ops

_FUNCTION_ATTRS = {
    **dict.fromkeys(ops.CALLS, ("f",)),
    **dict.fromkeys(ops.IFS, ("else_branch", "then_branch")),
    **dict.fromkeys(ops.CASES, ("branches",)),
    **dict.fromkeys(ops.WHILES, ("cond", "body")),
}


def _functions_in(attr: Any) -> Any:
    return [attr.func] if attr.HasField("func") else attr.list.func


def mentioned_functions(attrs: Any) -> Iterator[str]:
    """Every function that a node's attributes name, whether it is opened in place or not."""
    for attr in attrs.values():
        for function in _functions_in(attr):
            yield function.name
            yield from mentioned_functions(function.attr)


class Library:
    def __init__(self, graph_def: Any) -> None:
        self.functions = {item.signature.name: item for item in graph_def.library.function}
        self.gradients = {
            item.function_name: item.gradient_func for item in graph_def.library.gradient
        }
        self._extents: dict[str, tuple[int, int]] = {}

    def run_by(self, node_def: Any) -> list[str]:
        """A call's function, a choice's branches by index, or a loop's condition and body."""
        op = node_def.op
        if op not in _FUNCTION_ATTRS:
            return [op] if op in self.functions else []
        names = []
        for key in _FUNCTION_ATTRS[op]:
            functions = _functions_in(node_def.attr[key]) if key in node_def.attr else ()
            names += [function.name for function in functions] or [""]
        return names

    def check_size(self, node_defs: Any) -> None:
        """Refuses a graph that would be endless, too deep or too large with its calls opened."""
        count = self._extent(node_defs, ())[0] if self.functions else len(node_defs)
        if count > limits.NODES:
            raise ModelError(
                f"The graph has {count:,} ops with every function call opened, "
                f"and the limit is {limits.NODES:,}."
            )

    def _extent(self, node_defs: Iterable[Any], callers: tuple[str, ...]) -> tuple[int, int]:
        count = depth = 0
        for node_def in node_defs:
            count += 1
            for name in self.run_by(node_def):
                if name in self.functions:
                    inner_count, inner_depth = self._function_extent(name, callers)
                    count += inner_count
                    depth = max(depth, inner_depth)
        return count, depth

    def _function_extent(self, name: str, callers: tuple[str, ...]) -> tuple[int, int]:
        if name in callers:
            chain = " → ".join((*callers[callers.index(name) :], name))
            raise ModelError(
                f"The function {name} is recursive ({chain}), so it cannot be opened in place."
            )
        if name not in self._extents:
            check_nesting(len(callers) + 1, name)
            function = self.functions[name]
            count, depth = self._extent(function.node_def, (*callers, name))
            self._extents[name] = count + len(function.signature.input_arg), depth + 1
        check_nesting(len(callers) + self._extents[name][1], name)
        return self._extents[name]


def check_nesting(depth: int, where: str) -> None:
    if depth > limits.NESTING:
        raise ModelError(
            f"Calls, branches and loops are nested more than {limits.NESTING} deep at {where}, "
            "which is past the limit."
        )
