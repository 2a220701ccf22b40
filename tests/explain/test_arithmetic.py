"""The worked arithmetic of an entry comes to what TensorFlow's kernel computed."""

import ast
import inspect
import math
import operator

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from tests.explain.twins import play
from tfviz.explain.arithmetic import FAMILIES, work_out
from tfviz.explain.arithmetic.elementwise import BROADCASTING
from tfviz.graph.graph import Graph
from tfviz.graph.nodes import Node, TensorRef, TensorSpec
from tfviz.graph.op_table import op_type
from tfviz.recording.keys import StepTensor
from tfviz.recording.queries import Entries
from tfviz.recording.recording import Recording
from tfviz.recording.steps import Step
from tfviz.recording.summary import summarize

quick = settings(max_examples=12, phases=[Phase.generate])
shapes = arrays.array_shapes(min_dims=1, max_dims=3, max_side=3)
sizes = st.integers(1, 3)


class OneStep:
    """A recording of one op, whose result TensorFlow's kernel has computed."""

    def __init__(self, op, inputs, attrs=None, result=None):
        attrs = attrs or {}
        if result is None:
            kernel = getattr(tf.raw_ops, op)
            result = kernel(
                **dict(zip(inspect.signature(kernel).parameters, inputs, strict=False)), **attrs
            )
        self.values = [np.asarray(value) for value in (*inputs, result)]
        names = list("abcde"[: len(inputs)])
        nodes = {name: Node(name, "Placeholder", outputs=(TensorSpec(),)) for name in names}
        taken = tuple(map(TensorRef, names))
        nodes["op"] = Node("op", op, taken, (), (TensorSpec(),), op_type(op).defaults | attrs)
        self.recording = Recording(Graph(nodes))
        self.recording.extend(
            Step(name, (value.shape,)) for name, value in zip(nodes, self.values, strict=True)
        )
        self.fetched = 0

    def array(self, key):
        return self.values[key.step]

    def summary(self, key):
        return summarize(self.array(key))

    def ask(self, query):
        answer = query.answer(self)
        self.fetched += answer.array.size if isinstance(query, Entries) else 0
        return answer

    def work(self, index):
        return work_out(self.recording, StepTensor(len(self.values) - 1), index, self.ask)

    def check(self, data):
        result = self.values[-1]
        for _ in range(3):
            index = tuple(data.draw(st.integers(0, size - 1)) for size in result.shape)
            working, kernel = (
                self.work(index),
                pytest.approx(float(result[index]), 1e-4, 1e-5, nan_ok=True),
            )
            assert working.value == kernel
            written = working.text.rpartition(" = ")[0]
            if "…" not in written and np.isfinite(result[index]):
                assert float(self.read(written)) == kernel

    def read(self, text):
        """What a reader with a pencil would make of the text."""
        for sign, python in SIGNS.items():
            text = text.replace(sign, python)
        with np.errstate(all="ignore"):
            return evaluate(
                ast.parse(text, mode="eval").body, dict(zip("abcde", self.values, strict=False))
            )


SIGNS = {
    "−": "-",
    "×": "*",
    "÷": "/",
    "^": "**",
    "²": "**2",
    "≠": "!=",
    "≤": "<=",
    "≥": ">=",
    "mod": "%",
}
OPERATORS = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.Pow: operator.pow, ast.Mod: operator.mod, ast.USub: operator.neg, ast.Not: operator.not_,
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge, ast.And: all, ast.Or: any,
}  # fmt: skip
OF_MANY = {"max", "min", "argmax", "argmin"}


def evaluate(node, names):
    def each(*parts):
        return [evaluate(part, names) for part in parts]

    match node:
        case ast.Constant(value):
            return value
        case ast.Subscript(ast.Name(name), index):
            return names[name][ast.literal_eval(index)]
        case ast.Name(name):
            return names[name]
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return OPERATORS[type(op)](*map(np.float64, each(left, right)))
        case ast.UnaryOp(op, operand):
            return OPERATORS[type(op)](*each(operand))
        case ast.BoolOp(op, values):
            return OPERATORS[type(op)](each(*values))
        case ast.IfExp(test, chosen, other):
            return each(chosen if each(test)[0] else other)[0]
        case ast.Call(ast.Name(name), given):
            return getattr(np, name)(each(*given) if name in OF_MANY else each(*given)[0])
    raise AssertionError(ast.dump(node))


def tensor(data, shape, dtype="float32"):
    """In quarters, which four digits show exactly."""
    quarters = np.random.default_rng(data.draw(st.integers(0, 999))).integers(-12, 13, shape)
    return np.asarray(quarters > 0 if dtype == "bool" else (quarters / 4).astype(dtype))


def dtype_for(op):
    return "bool" if op.startswith("Logical") or op in ("All", "Any") else "float32"


def of_family(example):
    return sorted(op for op, family in FAMILIES.items() if family is FAMILIES[example])


SPECIAL = {"AddN", "Cast", "BiasAdd", "Select", "SelectV2", "ClipByValue"}
PLAIN = [
    op
    for op in of_family("Mul")
    if op not in SPECIAL and not op.startswith(("Assign", "Apply", "Resource"))
]


@pytest.mark.parametrize("op", PLAIN)
@settings(quick, max_examples=5)
@given(data=st.data())
def test_an_elementwise_op(op, data):
    count = len(op_type(op).inputs)
    drawn = data.draw(arrays.mutually_broadcastable_shapes(num_shapes=count, max_dims=3))
    given = drawn.input_shapes if op in BROADCASTING else [drawn.result_shape] * count
    step = OneStep(op, [tensor(data, shape, dtype_for(op)) for shape in given])
    if op == "DivNoNan":  # Its text shows the division, and its remark the exception.
        step = OneStep(op, [step.values[0], abs(step.values[1]) + 1])
    step.check(data)


@quick
@given(data=st.data(), shape=shapes)
def test_choosing_clipping_casting_and_adding_many(data, shape):
    a, b, c = (tensor(data, shape) for _ in range(3))
    OneStep("SelectV2", [tensor(data, shape[-1:], "bool"), a, tensor(data, ())]).check(data)
    OneStep("Select", [tensor(data, shape[:1], "bool"), a, b]).check(data)
    OneStep("ClipByValue", [a, np.float32(-1), np.float32(2)]).check(data)
    OneStep("Cast", [a], {"DstT": "int32"}).check(data)
    OneStep("AddN", [a, b, c], result=tf.add_n([a, b, c])).check(data)


@quick
@given(
    data=st.data(),
    layout=st.sampled_from(["NHWC", "NCHW"]),
    shape=st.lists(sizes, min_size=2, max_size=4),
)
def test_a_bias_and_its_gradient(data, layout, shape):
    images, bias = tensor(data, shape), tensor(data, shape[1 if layout == "NCHW" else -1])
    OneStep("BiasAdd", [images, bias], {"data_format": layout}).check(data)
    OneStep("BiasAddGrad", [images], {"data_format": layout}).check(data)


@quick
@given(
    data=st.data(),
    rows=sizes,
    inner=st.integers(0, 9),
    columns=sizes,
    flips=st.tuples(st.booleans(), st.booleans()),
)
def test_a_matrix_product(data, rows, inner, columns, flips):
    matrices = [
        shape[::-1] if flip else shape
        for shape, flip in zip([(rows, inner), (inner, columns)], flips, strict=True)
    ]
    attrs = dict(zip(("transpose_a", "transpose_b"), flips, strict=True))
    OneStep("MatMul", [tensor(data, shape) for shape in matrices], attrs).check(data)
    batches = data.draw(arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=2)).input_shapes
    inputs = [tensor(data, batch + shape) for batch, shape in zip(batches, matrices, strict=True)]
    OneStep("BatchMatMulV2", inputs, dict(zip(("adj_x", "adj_y"), flips, strict=True))).check(data)


@pytest.mark.parametrize("op", of_family("Sum"))
@quick
@given(data=st.data(), shape=shapes, keep=st.booleans())
def test_a_reduction(op, data, shape, keep):
    if op.startswith("Arg"):
        axes, attrs = data.draw(st.integers(-len(shape), len(shape) - 1)), {}
    else:
        axes, attrs = data.draw(arrays.valid_tuple_axes(len(shape))), {"keep_dims": keep}
    OneStep(op, [tensor(data, shape, dtype_for(op)), np.array(axes, np.int32)], attrs).check(data)


@pytest.mark.parametrize("op", of_family("Softmax"))
@quick
@given(data=st.data(), shape=shapes)
def test_a_softmax(op, data, shape):
    OneStep(op, [tensor(data, shape)]).check(data)


@quick
@given(data=st.data(), shape=shapes, picks=arrays.array_shapes(min_dims=0, max_dims=2, max_side=3))
def test_a_gather(data, shape, picks):
    axis = data.draw(st.integers(0, len(shape) - 1))
    batch = data.draw(st.integers(0, axis))
    indices = data.draw(
        arrays.arrays(np.int32, shape[:batch] + picks, elements=st.integers(0, shape[axis] - 1))
    )
    axis -= data.draw(st.sampled_from([0, len(shape)]))
    OneStep(
        "GatherV2", [tensor(data, shape), indices, np.int32(axis)], {"batch_dims": batch}
    ).check(data)


@quick
@given(data=st.data(), shape=shapes)
def test_ops_that_move_entries(data, shape):
    a = np.arange(math.prod(shape), dtype=np.float32).reshape(shape)
    order, axis = (
        data.draw(st.permutations(range(a.ndim))),
        data.draw(st.integers(-a.ndim, a.ndim - 1)),
    )
    OneStep("Transpose", [a, np.int32(order)]).check(data)
    OneStep("Reshape", [a, np.int32([-1, *shape[:0:-1]])]).check(data)
    OneStep("ExpandDims", [a, np.int32(axis)]).check(data)
    OneStep("Squeeze", [a]).check(data)
    OneStep("Tile", [a, np.int32(order) + 1]).check(data)
    OneStep("BroadcastTo", [a, np.int32([2, *shape])]).check(data)
    OneStep("ConcatV2", [a, -a, np.int32(axis)], result=tf.concat([a, -a], axis)).check(data)
    OneStep("Pack", [a, -a], {"axis": axis}, result=tf.stack([a, -a], axis)).check(data)


def channels_first(op, inputs, attrs, result):
    """Not every CPU has these kernels, so the channels-last result is turned round instead."""
    turned = {
        name: [value[0], value[3], *value[1:3]]
        for name, value in attrs.items()
        if name in ("strides", "dilations", "ksize")
    }
    inputs = [inputs[0].transpose(0, 3, 1, 2), *inputs[1:]]
    return OneStep(
        op, inputs, attrs | turned | {"data_format": "NCHW"}, result.transpose(0, 3, 1, 2)
    )


@settings(quick, max_examples=40)
@given(
    data=st.data(),
    window=st.tuples(sizes, sizes),
    depth=st.integers(1, 2),
    padding=st.sampled_from(["SAME", "VALID", "EXPLICIT"]),
)
def test_a_convolution(data, window, depth, padding):
    spaced = data.draw(st.sampled_from(["strides", "dilations"]))
    attrs = {
        "strides": [1] * 4,
        spaced: [1, data.draw(st.integers(1, 2)), 2, 1],
        "padding": padding,
    }
    if padding == "EXPLICIT":
        attrs["explicit_paddings"] = [0, 0, 3, 1, 0, 2, 0, 0]
    inputs = [tensor(data, (2, 5, 6, depth)), tensor(data, (*window, depth, 2))]
    step = OneStep("Conv2D", inputs, attrs)
    step.check(data)
    if padding != "EXPLICIT":
        channels_first("Conv2D", inputs, attrs, step.values[-1]).check(data)
        OneStep(
            "DepthwiseConv2dNative", inputs, {"strides": [1, 2, 2, 1], "padding": padding}
        ).check(data)


@pytest.mark.parametrize("op", of_family("MaxPool"))
@quick
@given(
    data=st.data(),
    window=st.tuples(sizes, sizes),
    strides=st.tuples(sizes, sizes),
    padding=st.sampled_from(["SAME", "VALID"]),
)
def test_a_pooling(op, data, window, strides, padding):
    attrs = {"ksize": [1, *window, 1], "strides": [1, *strides, 1], "padding": padding}
    step = OneStep(op, [tensor(data, (2, 4, 5, 2))], attrs)
    step.check(data)
    channels_first(op, step.values[:1], attrs, step.values[-1]).check(data)


def test_the_entries_behind_a_product_are_its_row_and_its_column():
    working = OneStep("MatMul", [np.float32([[1, 2], [3, 4]]), np.float32([[5, 6], [7, -8]])]).work(
        (0, 1)
    )
    assert (working.text, working.terms) == ("1 × 6 + 2 × (-8) = -10", "a[0, :] · b[:, 1]")
    lit = [[index for index in np.ndindex(2, 2) if used.holds(index)] for used in working.used]
    assert lit == [[(0, 0), (0, 1)], [(0, 1), (1, 1)]]


def test_a_huge_input_is_not_fetched():
    step = OneStep("Sum", [np.ones((2000, 1000), np.float32), np.int32([0, 1])])
    working = step.work(())
    assert working.text == "1 + 1 + 1 + 1 + … = 2000000"
    assert working.used[0].holds((1999, 999))
    assert step.fetched < 20


@pytest.mark.parametrize("index", [(), (2,), (-1,), (0, 0)])
def test_an_entry_outside_the_result_has_no_arithmetic(index):
    assert OneStep("Neg", [np.float32([1, 2])]).work(index) is None


def test_an_overflow_is_put_down_to_the_dtype():
    working = OneStep("Exp", [np.float32(100)]).work(())
    assert (working.text, working.remark) == (
        "exp(100) = Inf",
        "That is 2.688e+43, too large for float32.",
    )


@pytest.mark.parametrize("resource", [False, True])
def test_a_real_run_is_worked_out_in_the_names_of_its_script(resource, local_player, tmp_path):
    play(
        local_player,
        tmp_path,
        f"""
    W, b = (tf.Variable(value, use_resource={resource}) for value in (0.3, -0.3))
    x = tf.placeholder(tf.float32, [None])
    prediction = W * x + b
    loss = tf.reduce_sum(tf.square(prediction - [0.0, -1.0, -2.0, -3.0]))
    train = tf.train.GradientDescentOptimizer(0.01).minimize(loss)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    session.run(train, {{x: [1, 2, 3, 4]}})
    """,
    )
    worked = []
    for name, index in (("prediction", (1,)), ("W", ())):
        key = local_player.value(local_player.find(name))
        local_player.explanations.work_out(key, index, worked.append)
        local_player.wait()
    assert [working.text for working in worked] == ["0.6 + (-0.3) = 0.3", "0.3 − 0.01 × 52 = -0.22"]
    assert (worked[0].terms, worked[0].remark) == ("mul[1] + b", "b is broadcast to [4].")
