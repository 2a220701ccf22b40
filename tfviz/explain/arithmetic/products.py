"""Matrix products: a row times a column."""

from tfviz.explain.arithmetic.operands import (
    Block,
    Derivation,
    Operands,
    broadcast_index,
    sum_of_products,
    whole,
)
from tfviz.explain.naming import counted


def matmul(operands: Operands) -> Derivation:
    attrs, (*batch, row, column) = operands.node.attrs, operands.index
    left_flipped = bool(attrs.get("transpose_a") or attrs.get("adj_x"))
    right_flipped = bool(attrs.get("transpose_b") or attrs.get("adj_y"))
    count = operands.shapes[0][-2 if left_flipped else -1]
    left: Block = [whole(count), row] if left_flipped else [row, whole(count)]
    right: Block = [column, whole(count)] if right_flipped else [whole(count), column]
    blocks = [
        [*broadcast_index(batch, shape[:-2]), *line]
        for shape, line in zip(operands.shapes, (left, right), strict=True)
    ]
    first, second = (
        operands.take(position, block).conj()
        if attrs.get(adjoint)
        else operands.take(position, block)
        for (position, block), adjoint in zip(enumerate(blocks), ("adj_x", "adj_y"), strict=True)
    )
    text, value = sum_of_products(first, second, count)
    terms = " · ".join(operands.label(*pair) for pair in enumerate(blocks))
    return Derivation(text, terms, value, f"A sum of {counted(count, 'product')}.")
