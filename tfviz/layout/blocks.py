"""The children of a scope while they are being laid out."""

from dataclasses import dataclass, field

from tfviz.layout.items import Item
from tfviz.layout.wiring import Wire

Point = tuple[float, float]


@dataclass(slots=True, eq=False)
class Block:
    """A child of the scope: a card, or an open scope that has been laid out."""

    item: Item
    width: float
    height: float
    frame: "Frame | None" = None
    right: float = 0  # Room that is kept free beside, above and below it.
    above: float = 0
    below: float = 0
    note_width: float = 0  # Of the names above it, which lines keep clear of.
    x: float = 0
    y: float = 0

    @property
    def centre(self) -> float:
        return self.x + self.width / 2

    @property
    def end(self) -> float:
        return self.x + self.width + self.right


@dataclass(slots=True, eq=False)
class Frame:
    """All is measured from its top left corner."""

    blocks: list[Block]
    width: float = 0
    height: float = 0
    lines: list[tuple[Wire, list[Point]]] = field(default_factory=list)
    # By source: where its line crosses the top, and the bottom.
    entries: dict[str, float] = field(default_factory=dict)
    exits: dict[str, float] = field(default_factory=dict)
