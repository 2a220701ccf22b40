"""Ops that slide a window over an image: 2-D convolution and pooling."""

from collections.abc import Sequence
from dataclasses import replace

from tfviz.explain.arithmetic.operands import Block, Derivation, Operands, size_of, sum_of_products
from tfviz.explain.arithmetic.reductions import reduced
from tfviz.explain.naming import counted
from tfviz.recording.queries import Span


def convolution(operands: Operands) -> Derivation:
    height, width, depth, filters = operands.shapes[1]
    channel_axis = _layout(operands).index("C")
    channel = operands.index[channel_axis]
    (rows, filter_rows), (columns, filter_columns) = _window(operands, (height, width))
    channels: int | Span
    if operands.node.op == "Conv2D":
        groups = operands.shapes[0][channel_axis] // depth
        first = channel // (filters // groups) * depth
        channels = (first, first + depth, 1)
        weights: Block = [filter_rows, filter_columns, (0, depth, 1), channel]
    else:
        channels, multiple = divmod(channel, filters)
        weights = [filter_rows, filter_columns, channels, multiple]
    patch = _patch(operands, rows, columns, channels)
    count = size_of(patch)
    pixels, factors = operands.take(0, patch), operands.take(1, weights)
    if channel_axis == 1 and len(pixels) == count > 0:  # A filter always has its channels last.
        pixels = pixels.reshape(size_of([channels]), -1).T.ravel()
    text, value = sum_of_products(pixels, factors, count)
    remark = f"A sum of {counted(count, 'product')}."
    if size_of([rows, columns]) < height * width:
        remark += " The rest of the filter lies on padding, which is 0."
    terms = f"sum({operands.label(0, patch)} × {operands.label(1, weights)})"
    return Derivation(text, terms, value, remark)


def pooling(operands: Operands) -> Derivation | None:
    layout, sizes = _layout(operands), operands.node.attrs["ksize"]
    if sizes[layout.index("C")] != 1:
        return None
    height, width = sizes[layout.index("H")], sizes[layout.index("W")]
    (rows, _), (columns, _) = _window(operands, (height, width))
    patch = _patch(operands, rows, columns, operands.index[layout.index("C")])
    derivation = reduced(operands, "Max" if operands.node.op == "MaxPool" else "Mean", patch)
    if derivation and size_of(patch) < height * width:
        return replace(derivation, remark="The rest of the window is padding, and does not count.")
    return derivation


def _layout(operands: Operands) -> str:
    return "NCHW" if operands.node.attrs.get("data_format") == "NCHW" else "NHWC"


def _patch(operands: Operands, rows: Span, columns: Span, channels: int | Span) -> Block:
    parts: dict[str, int | Span] = {"N": operands.index[0], "H": rows, "W": columns, "C": channels}
    return [parts[letter] for letter in _layout(operands)]


def _window(operands: Operands, sizes: Sequence[int]) -> list[tuple[Span, Span]]:
    """For rows, then columns: the part of the image under the window, and the window's own."""
    attrs, spans = operands.node.attrs, []
    for letter, size in zip("HW", sizes, strict=True):
        axis = _layout(operands).index(letter)
        stride, gap = attrs["strides"][axis], attrs.get("dilations", [1] * 4)[axis]
        extent, padding = operands.shapes[0][axis], 0
        if attrs["padding"] == "SAME":
            reach = (operands.shape[axis] - 1) * stride + (size - 1) * gap + 1
            padding = max(reach - extent, 0) // 2
        elif attrs["padding"] == "EXPLICIT":
            padding = attrs["explicit_paddings"][2 * axis]
        start = operands.index[axis] * stride - padding
        inside = [tap for tap in range(size) if 0 <= start + tap * gap < extent]
        if not inside:
            spans.append(((0, 0, 1), (0, 0, 1)))
            continue
        under = (start + inside[0] * gap, start + inside[-1] * gap + 1, gap)
        spans.append((under, (inside[0], inside[-1] + 1, 1)))
    return spans
