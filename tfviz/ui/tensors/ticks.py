"""Chooses the round numbers that label an axis."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

_MOST_TICKS = 8
_ROUND = (1, 2, 5)
_LARGEST_EXPONENT = 300


class Tick(NamedTuple):
    position: float
    label: str


def ticks(
    low: float,
    high: float,
    length: float,
    room: Callable[[str], float],
    *,
    whole: bool = False,
    logarithmic: bool = False,
) -> list[Tick]:
    """As many as fit in `length` pixels, of which a label takes `room`.

    On a logarithmic axis, `low`, `high` and the positions are exponents of ten.
    """
    if not 0 < high - low < math.inf:
        return []
    scale = length / (high - low)
    choices = _logarithmic(low, high) if logarithmic else _linear(low, high, whole=whole)
    finer: list[Tick] = []
    for choice in choices:
        if len(choice) < 2:
            continue
        finer = choice
        needed = max(room(tick.label) for tick in choice)
        if all((b.position - a.position) * scale >= needed for a, b in pairwise(choice)):
            return choice
    if not finer:
        return next(_linear(low, high, whole=whole), []) if whole else []
    first, last = finer[0], finer[-1]
    apart = (last.position - first.position) * scale >= max(room(first.label), room(last.label))
    return [first, last] if apart else [first]


def _linear(low: float, high: float, *, whole: bool = False) -> Iterator[list[Tick]]:
    """Ever sparser sets of evenly spaced ticks."""
    finest = max((high - low) / _MOST_TICKS, math.ulp(max(abs(low), abs(high))) * 4, whole)
    start = math.floor(math.log10(finest))
    for exponent in (start, start + 1):
        for step in (digit * 10.0**exponent for digit in _ROUND):
            if step >= finest:
                counts = range(math.ceil(low / step), math.floor(high / step) + 1)
                yield _labelled([count * step for count in counts], exponent)


def _logarithmic(low: float, high: float) -> Iterator[list[Tick]]:
    low, high = max(low, -_LARGEST_EXPONENT), min(high, _LARGEST_EXPONENT)
    if low >= high:
        return
    if high - low < 1:  # Too narrow to hold two powers of ten.
        for choice in _linear(10**low, 10**high):
            yield [Tick(math.log10(value), label) for value, label in choice]
        return
    if high - low < 3:
        powers = range(math.floor(low), math.ceil(high) + 1)
        values = [digit * 10.0**power for power in powers for digit in _ROUND]
        yield [Tick(math.log10(v), f"{v:g}") for v in values if low <= math.log10(v) <= high]
    for choice in _linear(low, high, whole=True):
        yield [Tick(power, f"{10**power:g}") for power, _ in choice]


def _labelled(values: list[float], exponent: int) -> list[Tick]:
    """With every digit down to 10**`exponent`, so that close values read differently."""
    largest = max(map(abs, values), default=0) or 1
    if 1e-4 <= largest < 1e7:
        form = f".{max(0, -exponent)}f"
    else:
        form = f".{max(1, math.floor(math.log10(largest)) - exponent + 1)}g"
    return [Tick(value, format(value, form) if value else "0") for value in values]
