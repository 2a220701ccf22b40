"""How large cards and frames are, in pixels at a zoom of 100%."""

from tfviz.layout.items import Item, ItemKind

CARD_HEIGHT = 48.0
DIAMOND_HEIGHT = 60.0
HEADER = 26.0  # Of an open scope.
PADDING = 12.0
PILL_ROOM = 132.0  # Beside a card that the backward pass will give a gradient.
MOST_ROOM = 220.0  # That a gradient may take there, if nothing is in the way.
STUB_ROOM = 16.0  # Above or below a card, for the name of what it is linked to.
GAP = 26.0  # Between ranks.

_NARROWEST, _WIDEST = 168, 280
_TITLE_LETTER, _DETAIL_LETTER = 7.6, 6.0
_SCOPE_DETAILS = {
    ItemKind.GRADIENTS: "backward",
    ItemKind.CHOICE: "choice",
    ItemKind.LOOP: "loop",
    ItemKind.CALL: "function",
}


def detail_of(item: Item) -> str:
    """What a card says beside its label."""
    if item.is_scope and not item.detail:
        return _SCOPE_DETAILS.get(item.kind, "")
    repeats = item.label.startswith(item.detail) and (item.operands or len(item.detail) > 10)
    detail = "" if repeats else item.detail
    operands = ", ".join(item.operands)
    return " · ".join(filter(None, (detail, operands if len(operands) <= 12 else "")))


def card_size(item: Item) -> tuple[float, float]:
    if item.kind is ItemKind.PREDICATE:
        return _stepped(30 + len(item.label) * 1.5 * _TITLE_LETTER), DIAMOND_HEIGHT
    margins = 48 if item.is_scope or item.kind is ItemKind.PLACEHOLDER else 36
    text = len(item.label) * _TITLE_LETTER + len(detail_of(item)) * _DETAIL_LETTER
    return _stepped(margins + text), CARD_HEIGHT


def note_width(note: str) -> float:
    return 28 + len(note) * _DETAIL_LETTER if note else 0


def header_width(item: Item) -> float:
    """The least width of an open scope."""
    extra = {ItemKind.LOOP: 210, ItemKind.CHOICE: 130}.get(item.kind, 70)
    return _stepped(len(item.label) * _TITLE_LETTER + extra)


def _stepped(width: float) -> float:
    """Few different widths make for a calmer picture."""
    return float(min(_WIDEST, max(_NARROWEST, -(-width // 28) * 28)))
