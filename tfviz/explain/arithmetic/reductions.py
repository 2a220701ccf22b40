"""Ops that make one entry from a whole line or block: reductions, argmax and softmax."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tfviz.explain.arithmetic.operands import (
    Block,
    Derivation,
    Operands,
    joined,
    size_of,
    term,
    whole,
)
from tfviz.explain.naming import counted
from tfviz.recording.queries import Span
from tfviz.recording.text import number_text

# What stands between the terms, what stands around them, and what it comes to.
REDUCTIONS: dict[str, tuple[str, str, Callable[[np.ndarray], Any]]] = {
    "Sum": (" + ", "{terms}", np.sum),
    "Mean": (" + ", "({terms}) ÷ {count}", np.mean),
    "Prod": (" × ", "{terms}", np.prod),
    "Max": (", ", "max({terms})", np.max),
    "Min": (", ", "min({terms})", np.min),
    "All": (" and ", "{terms}", np.all),
    "Any": (" or ", "{terms}", np.any),
    "ArgMax": (", ", "argmax({terms})", np.argmax),
    "ArgMin": (", ", "argmin({terms})", np.argmin),
}


def reduction(operands: Operands) -> Derivation | None:
    shape, kept = operands.shapes[0], iter(operands.index)
    axes = {axis % len(shape) for axis in operands.setting(1)} if shape else set()
    keeps_axes = len(operands.shape) == len(shape)
    block: list[int | Span] = []
    for axis, size in enumerate(shape):
        at = next(kept) if keeps_axes or axis not in axes else 0
        block.append(whole(size) if axis in axes else at)
    return reduced(operands, operands.node.op, block)


def bias_gradient(operands: Operands) -> Derivation | None:
    block: list[int | Span] = [whole(size) for size in operands.shapes[0]]
    block[1 if operands.node.attrs.get("data_format") == "NCHW" else -1] = operands.index[0]
    return reduced(operands, "Sum", block)


def reduced(operands: Operands, op: str, block: Block) -> Derivation | None:
    separator, around, compute = REDUCTIONS[op]
    values, count = operands.take(0, block), size_of(block)
    if not count:
        return None
    terms = joined(separator, map(number_text if separator == ", " else term, values), count)
    value = compute(values) if len(values) == count else None
    remark = f"Over {counted(count, 'entry', 'entries')}."
    if op.startswith("Arg"):
        end = "largest" if op == "ArgMax" else "smallest"
        best = "" if value is None else f", {number_text(values[value])}"
        remark = f"The place of the {end} entry{best}, counted from 0."
    elif op == "Mean" and values.dtype.kind in "iu":
        value = None if value is None else np.trunc(value)
        remark = "A mean of whole numbers loses its fraction."
    text = around.format(terms=terms, count=count)
    return Derivation(text, f"{op.lower()}({operands.label(0, block)})", value, remark)


def softmax(operands: Operands) -> Derivation:
    count = operands.shape[-1]
    row: Block = [*operands.index[:-1], whole(count)]
    own, values = operands.entry(0, operands.index), operands.take(0, row)
    total = joined(" + ", (f"exp({number_text(value)})" for value in values), count)
    logarithm = own - np.logaddexp.reduce(values) if len(values) == count else None
    one, all_of_them = operands.label(0, operands.index), f"sum(exp({operands.label(0, row)}))"
    if operands.node.op == "LogSoftmax":
        return Derivation(f"{term(own)} − log({total})", f"{one} − log({all_of_them})", logarithm)
    value = None if logarithm is None else np.exp(logarithm)
    text = f"exp({number_text(own)}) ÷ ({total})"
    return Derivation(text, f"exp({one}) ÷ {all_of_them}", value, "Each row adds up to 1.")
