"""Rearranges the tree of items so that every box that is left says something."""

from collections.abc import Iterator

from tfviz.graph.nodes import Phase
from tfviz.layout.items import CONSTRUCTS, SOURCES, Item, ItemKind, Link, LinkKind, shared_start

_NAMED = frozenset({ItemKind.SCOPE, ItemKind.LAYER})
_KEPT_EMPTY = CONSTRUCTS | {ItemKind.BRANCH}


def path_to(items: dict[str, Item], item: str) -> list[str]:
    """The scopes around an item, outermost first."""
    path = []
    while item := items[item].parent:
        path.append(item)
    return path[::-1]


def move_weights_to_users(items: dict[str, Item], links: list[Link]) -> None:
    """A variable or a constant goes to the innermost scope that holds all its uses."""
    users: dict[str, list[Item]] = {}
    for link in links:
        if items[link.source].kind in (ItemKind.VARIABLE, ItemKind.CONSTANT):
            users.setdefault(link.source, []).append(items[link.target])
    for name, targets in users.items():
        item = items[name]
        paths = [path_to(items, target.id) for target in targets]
        used = [path for path in paths if path[:1] != ["unused:"]] or paths
        forward = [p for p in used if all(items[s].phase is Phase.FORWARD for s in p)]
        shared = shared_start(forward or used)
        own = path_to(items, name)
        for depth, scope in enumerate(shared):
            if items[scope].kind in CONSTRUCTS and scope not in own:
                del shared[depth:]
                break
        if item.region and len(shared) < len(own):
            continue
        item.parent = shared[-1] if shared else ""
        folder = items[own[-1]] if own else None
        if folder and folder.kind in _NAMED and folder.id not in shared:
            inside = {items[scope].label for scope in shared}
            if folder.label not in inside and name.endswith("/" + item.label):
                item.label = f"{folder.label}/{item.label}"


def fill_children(items: dict[str, Item], links: list[Link]) -> list[str]:
    """Fills in `children` without the scopes that add nothing, and returns the top level."""
    top = Item("", ItemKind.BODY, "")
    for item in items.values():
        (items[item.parent] if item.parent else top).children.append(item.id)
    linked = {end for link in links if link.kind is not LinkKind.DECIDES for end in link[:2]}
    for scope in reversed(list(_outside_in(items, top))):
        kept: list[str] = []
        for child in [items[name] for name in scope.children]:
            if child.is_scope and _is_needless(items, child) and child.id not in linked:
                kept += _dissolve(items, child, scope)
            else:
                kept.append(child.id)
        scope.children = kept
        while (wrapper := _wrapper(items, scope)) and wrapper.id not in linked:
            scope.children.remove(wrapper.id)
            scope.children += _dissolve(items, wrapper, scope)
    links[:] = [link for link in links if link.source in items and link.target in items]
    return top.children


def _outside_in(items: dict[str, Item], top: Item) -> Iterator[Item]:
    scopes = [top]
    for scope in scopes:
        yield scope
        scopes += [items[child] for child in scope.children if items[child].is_scope]


def _is_needless(items: dict[str, Item], scope: Item) -> bool:
    if not scope.children:
        return scope.kind not in _KEPT_EMPTY
    if len(scope.children) > 1 or scope.kind is not ItemKind.SCOPE:
        return False
    only = items[scope.children[0]]
    if scope.phase is Phase.BACKWARD:
        if only.is_scope:
            only.label = f"{scope.label}/{only.label.removeprefix('∂ ')}"
        else:
            only.label = scope.label
    elif only.label != scope.label:
        plain = only.detail.lower().startswith(only.label.lower().rstrip("_0123456789"))
        only.label = scope.label if plain and not only.is_scope else f"{scope.label}/{only.label}"
    return True


def _wrapper(items: dict[str, Item], scope: Item) -> Item | None:
    """A name scope or a call that holds all the work of the scope around it."""
    working = [items[name] for name in scope.children if items[name].kind not in SOURCES]
    working = [
        item for item in working if item.kind is not ItemKind.UNUSED and item.detail != "Identity"
    ]
    if len(working) != 1:
        return None
    only = working[0]
    holds_layers = any(items[child].kind is ItemKind.LAYER for child in only.children)
    is_model = only.kind is ItemKind.LAYER and holds_layers
    return only if is_model or only.kind in (ItemKind.SCOPE, ItemKind.CALL) else None


def _dissolve(items: dict[str, Item], scope: Item, outer: Item) -> list[str]:
    for child in scope.children:
        items[child].parent = outer.id
    del items[scope.id]
    return scope.children
