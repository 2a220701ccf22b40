"""An op is given tensors whose dtypes disagree."""

from collections.abc import Iterator

from tfviz.explain.evidence import Evidence
from tfviz.explain.faults import faults, inputs_of
from tfviz.explain.finding import Finding
from tfviz.explain.flow import nodes_on, shortest_path
from tfviz.explain.naming import listed
from tfviz.graph.nodes import TensorRef

_MIXED = (
    r"has type \w+ that does not match|was expected to be a \w+ tensor but is|don't all match"
    r"|must have the same dtype,|requested dtype \w+ for Tensor with dtype"
)
_REFUSED = (
    r"not in (the )?list of allowed|Expected \w+(,| passed to) .*but got|to EagerTensor of dtype"
    r"|Incompatible type conversion|Could not find device for node"
    r"|Can not cast TensorSpec.*?dtype=(?P<given>tf\.\w+),.* to TensorSpec.*?dtype=(?!(?P=given)\b)"
)


def find(evidence: Evidence) -> Iterator[Finding]:
    for fault in faults(evidence):
        if not fault.says(f"{_MIXED}|{_REFUSED}"):
            continue
        inputs = inputs_of(evidence, fault)
        by_dtype = {_dtype(evidence, tensor): tensor for tensor in reversed(inputs)}
        by_dtype.pop("", None)
        message, path = fault.gist(), nodes_on(inputs)
        if len(by_dtype) > 1:
            trails = [
                _dtype_trail(evidence, tensor) for tensor in inputs if tensor in by_dtype.values()
            ]
            sides = listed([_side(evidence, trail) for trail in trails])
            message = f"{evidence.name(fault.node)} was given {sides}."
            mixed = fault.says(_MIXED)
            message += (
                " TensorFlow never converts a tensor by itself." if mixed else f" {fault.gist()}"
            )
            path = nodes_on(tensor for trail in trails for tensor in reversed(trail))
        yield Finding(
            "dtype-mismatch",
            "Dtypes do not fit",
            message,
            "Convert one side with tf.cast, or make it with the dtype of the other. NumPy's floats"
            " are float64, and a number without a point is an integer.",
            fault.node,
            fault.path_from(path),
            fault.source,
            "shapes",
            fatal=True,
        )


def _dtype(evidence: Evidence, tensor: TensorRef) -> str:
    dtype = evidence.graph.spec(tensor).dtype
    return (
        str(evidence.graph.nodes[tensor.node].attrs.get("dtype", ""))
        if dtype == "resource"
        else dtype
    )


def _dtype_trail(evidence: Evidence, tensor: TensorRef) -> list[TensorRef]:
    """Back to the nearest tensor that has this dtype without taking it from an input."""

    def alike(at: TensorRef) -> list[TensorRef]:
        sources = evidence.flow.sources(at)
        return [
            source for source in sources if _dtype(evidence, source) == _dtype(evidence, tensor)
        ][:1]

    return shortest_path(tensor, alike, lambda at: not alike(at)) or [tensor]


def _side(evidence: Evidence, trail: list[TensorRef]) -> str:
    name, dtype = evidence.name(trail[0]), _dtype(evidence, trail[0])
    if evidence.name(trail[-1]) == name:
        source = evidence.source(trail[-1].node)
        return f"{name}, which is {dtype}" + (f" (line {source.line})" if source else "")
    return f"{name}, which is {dtype} because {evidence.with_line(trail[-1].node)} is"
