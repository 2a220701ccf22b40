"""Ops that move entries about and change none."""

from collections.abc import Sequence

import numpy as np

from tfviz.explain.arithmetic.operands import Derivation, Operands, broadcast_index


def reshape(operands: Operands) -> Derivation:
    place = int(np.ravel_multi_index(operands.index, operands.shape)) if operands.shape else 0
    index = [int(at) for at in np.unravel_index(place, operands.shapes[0])]
    return _moved(operands, 0, index, f"Both are entry {place:,} when read row by row, from 0.")


def transpose(operands: Operands) -> Derivation:
    order = operands.setting(1)
    by_axis = {axis % len(order): at for axis, at in zip(order, operands.index, strict=True)}
    index = [by_axis[axis] for axis in range(len(order))]
    return _moved(operands, 0, index, f"The axes are taken in the order {order}.")


def gather(operands: Operands) -> Derivation:
    index, rank, index_rank = operands.index, len(operands.shapes[0]), len(operands.shapes[1])
    batch = int(operands.node.attrs.get("batch_dims", 0))
    batch += index_rank if batch < 0 else 0
    axis = max(operands.setting(2)[0] % rank if operands.node.op == "GatherV2" else 0, batch)
    after = axis + index_rank - batch
    where = [*index[:batch], *index[axis:after]]
    chosen = int(operands.entry(1, where))
    remark = f"{operands.label(1, where)} is {chosen}."
    return _moved(operands, 0, [*index[:axis], chosen, *index[after:]], remark)


def concat(operands: Operands) -> Derivation:
    index, position = list(operands.index), 0
    axis = operands.setting(-1)[0]
    while index[axis] >= operands.shapes[position][axis]:
        index[axis] -= operands.shapes[position][axis]
        position += 1
    return _moved(operands, position, index)


def stack(operands: Operands) -> Derivation:
    index = list(operands.index)
    return _moved(operands, index.pop(operands.node.attrs.get("axis", 0)), index)


def tile(operands: Operands) -> Derivation:
    shape = operands.shapes[0]
    return _moved(operands, 0, [at % size for at, size in zip(operands.index, shape, strict=True)])


def broadcast_to(operands: Operands) -> Derivation:
    return _moved(operands, 0, broadcast_index(operands.index, operands.shapes[0]))


def _moved(operands: Operands, position: int, index: Sequence[int], remark: str = "") -> Derivation:
    return Derivation(operands.label(position, index), "", operands.entry(position, index), remark)
