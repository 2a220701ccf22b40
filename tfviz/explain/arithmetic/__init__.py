"""Works out one entry of an op's result from the entries of its inputs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfviz.errors import TfvizError
from tfviz.explain.arithmetic import moves, products, reductions, windows
from tfviz.explain.arithmetic.elementwise import ELEMENTWISE, elementwise
from tfviz.explain.arithmetic.operands import Derivation, Operands
from tfviz.explain.arithmetic.working import Working
from tfviz.explain.naming import tensor_name
from tfviz.explain.values import Ask, entries, summaries
from tfviz.recording.keys import StepTensor, TensorKey, VariableAt
from tfviz.recording.recording import Recording
from tfviz.recording.text import number_text

FAMILIES: dict[str, Callable[[Operands], Derivation | None]] = {
    **dict.fromkeys(ELEMENTWISE, elementwise),
    **dict.fromkeys(("MatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"), products.matmul),
    **dict.fromkeys(reductions.REDUCTIONS, reductions.reduction),
    **dict.fromkeys(("Softmax", "LogSoftmax"), reductions.softmax),
    **dict.fromkeys(("Reshape", "Squeeze", "ExpandDims"), moves.reshape),
    **dict.fromkeys(("Gather", "GatherV2", "ResourceGather"), moves.gather),
    **dict.fromkeys(("Conv2D", "DepthwiseConv2dNative"), windows.convolution),
    **dict.fromkeys(("MaxPool", "AvgPool"), windows.pooling),
    "BiasAddGrad": reductions.bias_gradient,
    "Transpose": moves.transpose,
    "ConcatV2": moves.concat,
    "Pack": moves.stack,
    "Tile": moves.tile,
    "BroadcastTo": moves.broadcast_to,
}


def work_out(
    recording: Recording, key: TensorKey, index: Sequence[int], ask: Ask
) -> Working | None:
    """None if the op has no arithmetic to show, or its inputs were not kept.

    A variable's key gives the update that last wrote to it.
    """
    if not isinstance(key, StepTensor | VariableAt):
        return None
    at = key.step if isinstance(key, StepTensor) else key.position - 1
    step = recording.steps[at] if 0 <= at < len(recording.steps) else None
    if step is None or step.fed or step.overridden:
        return None
    node = recording.graph.nodes[step.node]
    keys = [given for given in recording.input_keys(node.name, at + 1) if given]
    if node.op not in FAMILIES or len(keys) < len(node.inputs):
        return None
    names = [tensor_name(recording.graph, tensor) for tensor in node.inputs]
    try:
        result, *given = summaries(ask, [key, *keys])
        if len(index) != len(result.shape) or min(index, default=0) < 0:
            return None
        place, shapes = tuple(map(int, index)), [summary.shape for summary in given]
        actual = entries(ask, key, place)[()]
        operands = Operands(node, place, result.shape, keys, shapes, names, ask)
        with np.errstate(all="ignore"):
            derivation = FAMILIES[node.op](operands)
    except TfvizError:
        return None
    if derivation is None:
        return None
    value = (
        derivation.value.item() if isinstance(derivation.value, np.generic) else derivation.value
    )
    remark = derivation.remark
    if _overflowed(value, actual):
        remark = f"That is {number_text(value)}, too large for {result.dtype}."
    text = f"{derivation.text} = {number_text(actual)}"
    return Working(text, derivation.terms, remark, tuple(operands.used), value)


def _overflowed(exact: object, actual: Any) -> bool:
    return isinstance(exact, float) and bool(np.isfinite(exact) and np.isinf(actual))
