"""Follows what a script does with its Keras models, and makes their entries."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf

from tfviz import limits
from tfviz.graph import ops
from tfviz.graph.entries import Note, NoteKind
from tfviz.worker import internals
from tfviz.worker.loaders.script.patches import replaced, wrapped
from tfviz.worker.loaders.traced import notices, variables
from tfviz.worker.loaders.traced.attempts import attempted
from tfviz.worker.loaders.traced.calls import Call, Calls, Followed, Listener
from tfviz.worker.loaders.traced.concrete import TracedEntry
from tfviz.worker.loaders.traced.draws import Heard
from tfviz.worker.loaders.traced.ledger import Ledger, Tracked
from tfviz.worker.loaders.traced.models.entries import Batch, Example, ModelEntries
from tfviz.worker.loaders.traced.models.layers import Layers, is_model
from tfviz.worker.loaders.traced.shapes import parse_specs

_TRAINS = ("fit", "train_on_batch")
_PREDICTS = ("predict", "predict_on_batch")
_TESTS = ("evaluate", "test_on_batch")
# The functions that those methods trace, in Keras 3 and then in Keras 2.
_STEP_FUNCTIONS = frozenset(
    {"one_step_on_data", "one_step_on_data_distributed", "multi_step_on_data"}
    | {"multi_step_on_iterator", "train_function", "predict_function", "test_function"}
)


@dataclass(eq=False)
class _Use:
    """What has been seen of one model."""

    entries: ModelEntries
    example: Example | None = None  # Its first batch, in any method.
    forward: dict[bool, Tracked | None] = field(default_factory=dict)  # By training mode.
    values: dict[int, Any] | None = None  # By handle: what its first forward pass began with.
    steps: dict[Any, Followed] = field(default_factory=dict)  # By trace.


class Uses:
    def __init__(self, ledger: Ledger, calls: Calls, layers: Layers, listener: Listener) -> None:
        self._ledger = ledger
        self._watch = ledger.watch
        self._calls = calls
        self._layers = layers
        self._listener = listener
        self._made: list[Any] = []
        self._uses: dict[int, _Use | None] = {}
        layers.on_made = self._layer_made
        layers.around_outermost = self._layer_called

    @contextmanager
    def followed_in(self, keras: Any) -> Iterator[None]:
        with ExitStack() as stack:
            for method in (*_TRAINS, *_PREDICTS, *_TESTS):
                around = functools.partial(self._method, method)
                stack.enter_context(wrapped(keras.Model, method, around))
            yield

    def _layer_made(self, layer: Any) -> None:
        if is_model(layer) and len(self._made) < 10 * limits.KERAS_MODELS:
            self._made.append(layer)

    def _use(self, model: Any) -> _Use | None:
        """None for the models past the limit."""
        if id(model) not in self._uses:
            if len(self._uses) >= limits.KERAS_MODELS:
                message = f"Only the first {limits.KERAS_MODELS} Keras models have entries."
                self._watch.note(Note(NoteKind.NOTICE, message))
                return None
            prefix = f"{model.name}: " if self._uses else ""
            named = ModelEntries(
                model, self._watch.sources, lambda what: self._watch.entry_name(prefix + what)
            )
            self._uses[id(model)] = _Use(named)
        return self._uses[id(model)]

    def _method(self, name: str, method: Any, model: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not tf.executing_eagerly():
            return method(model, *args, **kwargs)
        self._listener.before_function()
        claim = functools.partial(self._step_called, name, self._use(model))
        with self._ledger.aside(), replaced(self._calls, "claim", claim):
            return method(model, *args, **kwargs)

    def _step_called(self, method: str, use: _Use | None, call: Call) -> Any:
        if use is None or call.concrete.graph.name not in _STEP_FUNCTIONS:
            return call.run()
        if method in _TRAINS:
            return self._train(use, call)
        tracked = use.forward.get(False)
        if method in _PREDICTS and tracked is not None:
            tracked.calls += 1
            self._ledger.last_called = tracked
        if (False in use.forward) if method in _PREDICTS else (use.example is not None):
            return self._calls.run_tapped(call)
        with self._ledger.aside():
            before = _values_by_handle(use.entries.model)
        with self._ledger.hearing() as heard:
            results = self._calls.run_tapped(call)
        example = _example_in(call, heard)
        use.example = use.example or example
        if method in _PREDICTS and example is not None:
            self._add_forward(use, example, before, training=False, heard=heard)
        return results

    def _train(self, use: _Use, call: Call) -> Any:
        if call.concrete not in use.steps:
            # Keras traces again for a smaller last batch. That is the same step, not an entry.
            first = next(iter(use.steps.values()), None)
            use.steps[call.concrete] = Followed(use.entries.fitted_step, same_as=first)
        if use.example is not None:
            return self._calls.run(use.steps[call.concrete], call)
        with self._ledger.hearing() as heard:
            try:
                return self._calls.run(use.steps[call.concrete], call)
            finally:
                use.example = _example_in(call, heard)

    def _layer_called(
        self, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any], run: Callable[[], Any]
    ) -> Any:
        is_ours = self._ledger.is_aside or self._calls.claim is not None
        if (
            is_ours
            or not is_model(model)
            or not internals.ops.executing_eagerly_outside_functions()
        ):
            return run()
        training = kwargs.get("training") is True
        use = self._uses.get(id(model))
        if use is not None and training in use.forward:
            if tracked := use.forward[training]:
                tracked.calls += 1
                if tf.executing_eagerly() and not internals.record.could_possibly_record():
                    self._ledger.last_called = tracked
            return run()
        with self._ledger.aside():
            example = _example_of(model, args, kwargs)
        use = None if example is None else self._use(model)
        if use is None or example is None:
            return run()
        if not tf.executing_eagerly():
            use.example = use.example or example.with_tensors(example.specs())
            return run()
        with self._ledger.aside():
            before = _values_by_handle(model)
        with _overheard(before) as drawn:
            results = run()
        use.example = use.example or example
        self._add_forward(use, example, before, training=training, drawn=drawn)
        return results

    def _add_forward(
        self,
        use: _Use,
        example: Example,
        values: dict[int, Any],
        *,
        training: bool,
        called: bool = True,
        heard: Heard | None = None,
        drawn: Sequence[tuple[str, Any]] = (),
    ) -> None:
        use.forward[training] = None
        model = use.entries.model
        line = self._watch.here() if called else self._layers.line_of(model)
        is_default = (
            not internals.record.could_possibly_record()
            if called
            else self._ledger.last_called is None
        )
        with self._ledger.aside(), attempted(self._watch, model.name, line):
            entry = use.entries.forward(example, training=training)
            now = entry.variables()
            start = {n: values.get(id(entry.handles[n]), value) for n, value in now.items()}
            capture = entry.capture
            capture.start = entry.state(example.tensors, start, heard or {})
            capture.start.draws |= _match_draws(entry, drawn)
            capture.source = line
            if called:
                capture.notices += tuple(notices.about_draws(capture))
                use.example, use.values = example, values
            tracked = use.forward[training] = Tracked(capture, entry.handles, calls=int(called))
            self._ledger.add(tracked, entry.notes, default=is_default)

    def report(self) -> None:
        """Adds the entries that the script never ran."""
        inside = {id(layer) for model in self._made for layer in internals.keras_parts(model)}
        for model in self._made:
            if id(model) not in inside and self._watch.error is None:
                self._use(model)
        for use in filter(None, self._uses.values()):
            self._complete(use)

    def _complete(self, use: _Use) -> None:
        model = use.entries.model
        line = self._layers.line_of(model)
        example = use.example
        with attempted(self._watch, model.name, line):
            shapes = self._watch.request.shapes.get(model.name)
            if example is None and shapes is not None:
                example = Example.of(parse_specs(shapes), model)
            example = example or Example.declared(model)
        if example is None:
            self._watch.note(Note(NoteKind.NEEDS_SHAPES, node=model.name, source=line, detail="x"))
            return
        for training in (False, True):
            if training not in use.forward:
                self._add_forward(use, example, use.values or {}, training=training, called=False)
        for tracked in filter(None, use.forward.values()):
            if not all(use.forward.values()):
                tracked.capture.other_mode = ""
        if not use.steps and getattr(model, "optimizer", None) is not None:
            with attempted(self._watch, f"The train step of {model.name}", line):
                entry = use.entries.train_step(example)
                entry.capture.start = entry.state(None, entry.variables(), {})
                entry.capture.source = line
                self._ledger.add(Tracked(entry.capture, entry.handles), entry.notes, default=False)


def _values_by_handle(model: Any) -> dict[int, Any]:
    try:
        held = model.variables
    except ValueError:  # Keras 2 will not list them before the model is built.
        return {}
    own = (v if isinstance(v, tf.Variable) else v.value for v in held)
    handles = (part.handle for variable in own for part in getattr(variable, "values", [variable]))
    return {id(handle): variables.value_of(handle) for handle in handles}


def _example_of(model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Example | None:
    """None for a call on symbolic tensors, which only builds a larger model."""
    example = Example(args, {key: value for key, value in kwargs.items() if key != "training"})
    whole = (example.args, example.kwargs)
    if any(type(leaf).__name__ == "KerasTensor" for leaf in tf.nest.flatten(whole)):
        return None

    def as_tensor(leaf: Any) -> Any:
        return tf.convert_to_tensor(leaf) if isinstance(leaf, np.ndarray | tf.Variable) else leaf

    example = Example(*tf.nest.map_structure(as_tensor, whole))
    if not example.tensors:
        return None
    return example.cast_like(None, model.compute_dtype) if tf.executing_eagerly() else example


def _example_in(call: Call, heard: Heard) -> Example | None:
    """The model's input in a call of one of Keras's own functions."""
    batch = Batch.of(call.concrete)
    if batch is None or not batch.from_iterator:
        return batch and batch.example(call.passed)
    taken = (results[0] for (_, op), results in heard.items() if "IteratorGetNext" in op)
    return batch.example(next(taken, ()))


@contextmanager
def _overheard(values: dict[int, Any]) -> Iterator[list[tuple[str, Any]]]:
    """Yields what an eager call draws. Adds to `values` the variables that it creates."""
    drawn: list[tuple[str, Any]] = []

    def hear(op_type: str | bytes, inputs: Any, _: Any, outputs: Any, *__: Any, **___: Any) -> None:
        op = tf.compat.as_str(op_type)
        if op in ops.RANDOM:
            drawn.append((op, outputs))
        elif op == "AssignVariableOp" and id(inputs[0]) not in values:
            values[id(inputs[0])] = inputs[1]
            drawn[:] = [each for each in drawn if each[1][0].shape != inputs[1].shape]

    internals.op_callbacks.add_op_callback(hear)
    try:
        yield drawn
    finally:
        internals.op_callbacks.remove_op_callback(hear)


def _match_draws(entry: TracedEntry, drawn: Sequence[tuple[str, Any]]) -> dict[Any, Any]:
    """An eager call draws in the order in which a trace of it builds its random ops."""
    random = [node for node in entry.capture.graph_def.node if node.op in ops.RANDOM]
    if [node.op for node in random] != [op for op, _ in drawn]:
        return {}
    return {node.name: [outputs] for node, (_, outputs) in zip(random, drawn, strict=True)}
