"""An op made NaN or Inf from finite inputs, and it reached something that matters."""

from collections.abc import Iterator

from tfviz.explain.arithmetic import work_out
from tfviz.explain.evidence import Evidence
from tfviz.explain.finding import Finding
from tfviz.explain.flow import nodes_on
from tfviz.explain.naming import index_text
from tfviz.explain.taint import Key, Taint
from tfviz.graph import ops
from tfviz.graph.nodes import Phase, TensorRef
from tfviz.recording.keys import StepTensor
from tfviz.recording.summary import Summary

_REPAIRS = {
    "Log": "Keep its input above 0: add a small number, or use a fused op such as"
    " softmax_cross_entropy_with_logits.",
    "Exp": "Subtract the largest entry first, or use tf.nn.softplus or tf.reduce_logsumexp.",
    "Sqrt": "Keep its input above 0 by adding a small number.",
    "RealDiv": "Keep the divisor away from 0, or use tf.math.divide_no_nan.",
    "Pow": "Keep the base above 0 where the power is negative or not whole.",
    "Acos": "Clip its input to between -1 and 1: rounding can take it just outside.",
    "Softmax": "Leave each row one finite score: mask with -1e9, not with -inf.",
}
_KIN = {
    "Log1p": "Log",
    "Rsqrt": "Sqrt",
    "Div": "RealDiv",
    "Reciprocal": "RealDiv",
    "Inv": "RealDiv",
    "FloorDiv": "RealDiv",
    "Xlogy": "Log",
    "Asin": "Acos",
    "Atanh": "Acos",
    "LogSoftmax": "Softmax",
}
# They can overflow both ways within one step, which gives NaN.
_ADDING_UP = {"MatMul", "BatchMatMulV2", "Conv2D", "Einsum", "Sum", "Mean", "AddN"}
_TOO_LARGE = "The numbers outgrew their dtype. Lower the learning rate, or scale the inputs down."
_UNDEFINED = "It has no result for these inputs. Keep them in the range where it has one."
_EMPTY = "It was given no entries at all. Divide a sum by the count with tf.math.divide_no_nan."
_FROM_INF = "It was given an Inf, and 0 × Inf and Inf − Inf are NaN. Use a large finite number."
_MASKED = (
    "tf.where hides the value but not its gradient. Make the input of {} safe too, with a tf.where"
    " of its own."
)


def find(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.end:
        return
    taint = Taint(evidence)
    trail = next(filter(None, map(taint.trail_from, taint.symptoms())), None)
    if trail is None:
        return
    culprit, key = trail[-1], taint.first(trail[-1])
    node, summary = evidence.graph.nodes[culprit.node], evidence.summary(key)
    if key is None or summary is None:
        return
    what = "NaN" if summary.nans else "Inf"
    name, index = evidence.name(node.name), taint.entry(key, summary)
    where = f" at {index_text(index)}" if index else ""
    forward = evidence.graph.nodes.get(node.forward or "", node)
    repair = _repair(evidence, forward.op, key, summary)
    if node.op in ops.VARIABLES and not isinstance(key, StepTensor) and not key.position:
        title = f"{name} holds {what}"
        message = f"{name} already holds {what}{where} as this run begins."
        repair = (
            "An earlier step made it, often with too high a learning rate. To see which, train"
            " from the start in the window, with the pause on NaN or Inf switched on."
        )
    elif not evidence.flow.sources(culprit) or culprit in evidence.fed:
        title, message = f"{name} brings in {what}", f"{name} holds {what}{where} from the start."
        repair = "Clean the data: drop or fill in its missing and infinite values."
    else:
        who = f"the gradient of {evidence.name(forward.name)}" if forward is not node else name
        title = f"{who[0].upper() + who[1:] if forward is not node else who} made {what}"
        message = f"{title}{where}{_cause(evidence, key, index)}."
        masks = (
            evidence.flow.op(user) for user in evidence.flow.real_users(TensorRef(forward.name))
        )
        if node.phase is Phase.BACKWARD and {"Select", "SelectV2"} & set(masks):
            repair = _MASKED.format(evidence.name(forward.name))
    if (end := evidence.name(trail[0])) != name and len(trail) > 1:
        message += f" From there it spreads to {evidence.fetched.get(trail[0].node, end)}."
    path, source = nodes_on(reversed(trail)), evidence.source(node.name)
    stopped = (
        evidence.failure is not None
        and evidence.flow.op(TensorRef(evidence.failure.node)) == "CheckNumerics"
    )
    yield Finding(
        "not-finite", title, message, repair, node.name, path, source, "nan-hunt", fatal=stopped
    )


def _repair(evidence: Evidence, op: str, key: Key, made: Summary) -> str:
    given = _given(evidence, key)
    if known := _REPAIRS.get(_KIN.get(op, op)):
        return known
    if not made.nans:
        return _TOO_LARGE
    if given and 0 in given[0].shape:
        return _EMPTY
    if any(summary.infs for summary in given):
        return _FROM_INF
    return _TOO_LARGE if op in _ADDING_UP or not given else _UNDEFINED


def _given(evidence: Evidence, key: Key) -> list[Summary]:
    if not isinstance(key, StepTensor):
        return []
    inputs = evidence.recording.input_keys(evidence.recording.steps[key.step].node, key.step + 1)
    return [summary for summary in map(evidence.summary, inputs) if summary]


def _cause(evidence: Evidence, key: object, index: tuple[int, ...] | None) -> str:
    if not isinstance(key, StepTensor):
        return ""
    step = evidence.recording.steps[key.step]
    turn = f" in round {step.iteration[-1] + 1}" if step.iteration else ""
    working = None if index is None else work_out(evidence.recording, key, index, evidence.ask)
    if working:
        return f"{turn}: {working.text}"
    texts = [summary.text(30) for summary in _given(evidence, key)]
    return f"{turn} from {' and '.join(texts[:3])}" if texts else turn
