"""Lays out the inside of one open scope."""

from collections.abc import Mapping, Sequence

from tfviz.layout import sizes
from tfviz.layout.blocks import Block, Frame, Point
from tfviz.layout.dot import Place
from tfviz.layout.items import PARTS, Item, ItemKind
from tfviz.layout.ranks import PORT_INSET, Ranks
from tfviz.layout.wiring import BORDER, Bundle, Wire

_CARD_MIDDLE = 84.0
_COLUMN_GAP = 36.0
_ROW_WIDTH = 1100.0  # Past this, cards that nothing is wired to go on in another row.


def arrange(
    scope: Item | None,
    blocks: list[Block],
    wires: Sequence[Wire],
    aside: Mapping[str, Bundle | None],
    place: Place,
) -> Frame:
    frame = Frame(blocks)
    wired = {end for wire in wires for end in (wire.tail, wire.head)}
    column = [block for block in blocks if block.item.id in aside]
    main = [block for block in blocks if block.item.id not in aside]
    loose = [block for block in main if block.item.id not in wired]
    if (len(loose) <= 2 or any(block.item.kind in PARTS for block in loose)) and wires:
        loose = []
    ranks = Ranks([block for block in main if block not in loose], wires, place)
    frame.lines = ranks.lines
    top = max(
        (block.y + block.height + block.below + sizes.GAP for block in ranks.blocks), default=0
    )
    _add_rows(loose, max((x + sizes.GAP for x in _exits(frame)), default=0), top)
    _add_column(frame, main, column, aside, ranks)
    _enclose(frame, scope)
    return frame


def _exits(frame: Frame) -> list[float]:
    """Where lines run on down to the border, past all that is added beneath the ranks."""
    return [points[-1][0] for wire, points in frame.lines if wire.head == BORDER]


def _add_rows(blocks: list[Block], left: float, top: float) -> None:
    area = sum((block.width + block.right) * (block.height + sizes.GAP) for block in blocks)
    limit = max(_ROW_WIDTH / 2, min(_ROW_WIDTH, area**0.5 * 1.6), area**0.5)
    x, bottom = 0.0, top
    for block in blocks:
        if x and x + block.width > limit:
            x, top = 0.0, bottom + sizes.GAP
        block.x, block.y = left + x, top + block.above
        x = block.end - left + sizes.GAP
        bottom = max(bottom, block.y + block.height + block.below)


def _add_column(
    frame: Frame,
    main: list[Block],
    column: list[Block],
    leads: Mapping[str, Bundle | None],
    ranks: Ranks,
) -> None:
    """Gradients and updates stand beside the forward pass, so opening them does not disturb it."""
    if not column:
        return
    column.sort(key=lambda block: (block.item.kind is ItemKind.UNUSED, block.item.kind))
    blocks = {block.item.id: block for block in frame.blocks}
    lead = leads[column[0].item.id]
    origin = blocks[lead.source] if lead else None
    floor = ranks.floor_of(origin) if origin and origin in ranks.blocks else None
    lowest = max((block.y + block.height - sizes.CARD_HEIGHT for block in main), default=0)
    y = lowest if floor is None else floor + sizes.GAP + 8
    edges = [block.end for block in main if block.y + block.height > y - sizes.GAP]
    edges += [x for _, points in frame.lines for x, height in points if height > y - sizes.GAP]
    edges += _exits(frame)
    beneath = origin.x + origin.width - PORT_INSET - _CARD_MIDDLE if origin else 0
    left = max(
        [edge + _COLUMN_GAP for edge in edges], default=max(beneath, origin.x if origin else 0)
    )
    previous = None
    for block in column:
        block.x, block.y = left, y
        y += block.height + sizes.GAP + 12
        lead = leads[block.item.id]
        source = blocks[lead.source] if lead else None
        end = (left + _CARD_MIDDLE, block.y)
        if lead and source and (source is previous or (not previous and floor is not None)):
            x = end[0] if previous else source.x + source.width - PORT_INSET
            points = [(x, source.y + source.height), end]
            if not previous and floor is not None:
                points.insert(1, (x, floor))
            frame.lines.append((Wire(lead.source, lead.source, lead.target, [lead]), points))
        previous = block


def _enclose(frame: Frame, scope: Item | None) -> None:
    """Moves all inside the frame's padding, and draws the lines that cross it to its border."""
    points = [point for _, line in frame.lines for point in line]
    xs = [x for x, _ in points] + [x for block in frame.blocks for x in (block.x, block.end)]
    ys = [y for _, y in points] + [b.y + b.height + b.below for b in frame.blocks]
    left, width = min(xs, default=0), max(xs, default=0) - min(xs, default=0)
    padding, top = (sizes.PADDING, sizes.HEADER + 2) if scope else (0, 0)
    frame.width = max(width + 2 * padding, sizes.header_width(scope) if scope else 0)
    leaves = any(wire.head == BORDER for wire, _ in frame.lines)
    frame.height = top + max(ys, default=0) + (padding / 2 if leaves else padding)
    shift = (frame.width - width) / 2 - left
    for block in frame.blocks:
        block.x += shift
        block.y += top
    for wire, line in frame.lines:
        line[:] = [(x + shift, y + top) for x, y in line]
        if wire.tail == BORDER:
            frame.entries[wire.source] = line[0][0]
            line.insert(0, (line[0][0], 0))
        if wire.head == BORDER:
            frame.exits[wire.source] = line[-1][0]
            line.append((line[-1][0], frame.height))
        line[:] = _without_repeats(line)


def _without_repeats(line: list[Point]) -> list[Point]:
    kept = line[:1]
    for x, y in line[1:]:
        if len(kept) > 1 and abs(x - kept[-1][0]) < 0.01 and abs(x - kept[-2][0]) < 0.01:
            kept.pop()
        if (x, y) != kept[-1] or len(kept) == 1:
            kept.append((x, y))
    return kept[1:] if len(kept) > 2 and kept[0] == kept[1] else kept
