"""Brings a capture to the state that its first run begins with."""

from collections.abc import Mapping
from contextlib import closing

import numpy as np

from tfviz.graph.nodes import NO_VALUE, TensorRef
from tfviz.worker.capture import Capture, State
from tfviz.worker.interpreter import eager
from tfviz.worker.interpreter.draws import Draws
from tfviz.worker.interpreter.eager import Tensor
from tfviz.worker.interpreter.plan import Plan
from tfviz.worker.interpreter.program import Program
from tfviz.worker.interpreter.replay import unrecorded
from tfviz.worker.interpreter.run import Conditions
from tfviz.worker.structure.initializers import initializers
from tfviz.worker.structure.shapes import variable_spec


def starting_variables(program: Program, capture: Capture, state: State) -> dict[str, Tensor]:
    nodes = program.graph.nodes
    for name, value in state.variables.items():
        if name in nodes:  # In place, so that a large model is not held twice.
            state.variables[name] = eager.to_tensor(value, variable_spec(nodes[name]).dtype)
    variables = {name: value for name, value in state.variables.items() if name in nodes}
    if capture.use_initializers:
        for variable, assign in initializers(program.graph).items():
            if variable not in variables:
                variables = _after(program, assign, {}, variables)
    return variables


def run_setup(program: Program, capture: Capture, variables: Mapping[str, Tensor]) -> None:
    """If one fails, only the runs that need its table or iterator will, and they say why."""
    feeds = as_feeds(program, capture.setup_feeds) | bound_feeds(capture)
    for name in capture.setup:
        _after(program, name.removeprefix("^"), feeds, variables)


def as_feeds(program: Program, values: Mapping[str, np.ndarray]) -> dict[TensorRef, Tensor]:
    feeds = {}
    for name, value in values.items():
        tensor = TensorRef.parse(name)
        if tensor.node in program.graph.nodes:
            dtype = program.graph.spec(tensor).dtype
            feeds[tensor] = eager.to_tensor(value, "" if dtype == "resource" else dtype)
    return feeds


def bound_feeds(capture: Capture) -> dict[TensorRef, Tensor]:
    return {TensorRef.parse(name): tensor for name, tensor in capture.bound.items()}


def _after(
    program: Program,
    target: str,
    feeds: Mapping[TensorRef, Tensor],
    variables: Mapping[str, Tensor],
) -> dict[str, Tensor]:
    plan = Plan(program, [TensorRef(TensorRef.parse(target).node, NO_VALUE)], feeds)
    with closing(unrecorded(Conditions(plan, feeds, variables, Draws()))) as run:
        run.finish()
        return run.variables.values
