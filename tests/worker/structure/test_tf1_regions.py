import itertools

import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tfviz.errors import ModelError
from tfviz.graph import ops
from tfviz.graph.nodes import Phase, RegionKind, TensorRef
from tfviz.worker.structure.flatten import flatten


def flat_graph():
    return flatten(tf.compat.v1.get_default_graph().as_graph_def()).graph


def test_a_cond_is_one_choice_with_its_switches_outside(tf1):
    x = tf1.placeholder(tf.float32, [], name="x")
    outside = tf.square(x, name="outside")
    tf.cond(x > 0, lambda: tf.add(outside, 1, name="up"), lambda: tf.negative(x, name="down"))
    graph = flat_graph()
    assert list(graph.regions) == ["cond", "cond/true", "cond/false"]
    assert graph.regions["cond"].predicate == TensorRef("Greater")
    assert {name: node.region for name, node in graph.nodes.items() if node.region} == {
        "cond/switch_t": "cond/true",
        "cond/up/y": "cond/true",
        "cond/up": "cond/true",
        "cond/switch_f": "cond/false",
        "cond/down": "cond/false",
    }


def test_two_conds_on_one_predicate_are_two_choices(tf1):
    flag = tf1.placeholder(tf.bool, [])
    first = tf.cond(flag, lambda: 1.0, lambda: 2.0)
    tf.cond(flag, lambda: first + 1, lambda: first - 1)
    choices = [r.name for r in flat_graph().regions.values() if r.kind is RegionKind.CHOICE]
    assert choices == ["cond", "cond_1"]


def test_a_loop_has_its_condition_its_body_and_its_own_machinery(tf1):
    tf.while_loop(lambda i: i < 3, lambda i: [i + 1], [0])
    graph = flat_graph()
    assert graph.regions["while"].predicate == TensorRef("while/Less")
    assert {name.removeprefix("while/"): node.region for name, node in graph.nodes.items()} == {
        "Const": "",
        **dict.fromkeys(["Enter", "Merge", "LoopCond", "Switch", "Exit"], "while"),
        **dict.fromkeys(["Less/y", "Less"], "while/cond"),
        **dict.fromkeys(["Identity", "add/y", "add", "NextIteration"], "while/body"),
    }


def test_conds_in_a_loop_keep_their_own_names(tf1):
    def step(i):
        i = tf.cond(i > 1, lambda: i + 1, lambda: i + 2)
        return [tf.cond(i > 2, lambda: i + 1, lambda: i + 2)]

    tf.while_loop(lambda i: i < 9, step, [0])
    choices = [r for r in flat_graph().regions.values() if r.kind is RegionKind.CHOICE]
    assert [(r.name, r.parent) for r in choices] == [
        ("while/cond", "while/body"),
        ("while/cond_1", "while/body"),
    ]


def test_a_loop_inside_a_condition_lies_in_that_condition(tf1):
    def more(i):
        return (
            tf.while_loop(lambda j, k: j < 2, lambda j, k: [j + 1, k], [i, i], name="inner")[0] < 5
        )

    tf.while_loop(more, lambda i: [i + 1], [0])
    assert flat_graph().regions["while/inner"].parent == "while/cond"


def test_conds_nested_past_the_limit_are_refused():
    graph_def = tf.compat.v1.GraphDef()
    graph_def.node.add(name="s0", op="Switch")
    for index in range(1, 70):
        graph_def.node.add(name=f"p{index}", op="LogicalNot", input=[f"s{index - 1}:1"])
        graph_def.node.add(name=f"s{index}", op="Switch", input=[f"p{index}"] * 2)
    with pytest.raises(ModelError, match="nested more than 64 deep"):
        flatten(graph_def)


programs = st.recursive(
    st.just(("op",)),
    lambda inner: st.one_of(
        st.tuples(st.sampled_from(["cond", "then"]), inner, inner),
        st.tuples(st.just("loop"), inner),
    ),
    max_leaves=5,
)


def build(program, x, weight, path, expected, numbers):
    """Notes, for each op that it builds, the kinds of region that it was built in."""
    kind, *parts = program

    def inside(part, value, *steps):
        return build(part, value, weight, (*path, *steps), expected, numbers)

    if kind == "op":
        result = tf.multiply(x, weight, name=f"op{next(numbers)}")
        expected[result.op.name] = path
        return result
    if kind == "then":
        return inside(parts[1], inside(parts[0], x))
    if kind == "cond":
        return tf.cond(
            x > 0,
            lambda: inside(parts[0], x, "choice", "true"),
            lambda: inside(parts[1], x, "choice", "false"),
        )
    return tf.while_loop(
        lambda i, y: i < 2, lambda i, y: [i + 1, inside(parts[0], y, "loop", "body")], [0, x]
    )[1]


def path_of(graph, node):
    around = reversed(list(graph.regions_around(node.region)))
    return tuple(region.label or region.kind.value for region in around)


def test_nested_control_flow_and_its_gradient_lie_where_they_were_built(tf1):
    @settings(max_examples=25)
    @example(("cond", ("op",), ("loop", ("loop", ("op",)))))
    @given(programs)
    def check(program):
        expected = {}
        with tf.Graph().as_default():
            x, weight = tf1.placeholder(tf.float32, []), tf1.placeholder(tf.float32, [])
            tf.gradients(build(program, x, weight, (), expected, itertools.count()), [x, weight])
            graph = flat_graph()
        for name, path in expected.items():
            forward, backward = graph.nodes[name], graph.nodes[f"gradients/{name}_grad/Mul"]
            assert path_of(graph, forward) == path_of(graph, backward) == path
            assert (backward.phase, backward.forward) == (Phase.BACKWARD, name)
            # The gradient has regions of its own, or a closed one would wait for itself.
            own = {region.name for region in graph.regions_around(forward.region)}
            assert own.isdisjoint(region.name for region in graph.regions_around(backward.region))
        for node in graph.nodes.values():
            if node.op in ops.ENTERS | ops.EXITS:
                assert graph.regions[node.region].kind is RegionKind.LOOP

    check()
