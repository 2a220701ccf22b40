import pytest
import tensorflow as tf
from google.protobuf import text_format

from tfviz import limits
from tfviz.errors import ModelError
from tfviz.graph.nodes import Phase, RegionKind, SourceLine, TensorRef, TensorSpec
from tfviz.worker import marks
from tfviz.worker.marks import GradientMark, Marks, Place
from tfviz.worker.structure.flatten import flatten

SCALAR = tf.TensorSpec([], tf.float32)


def traced(function, *specs):
    return tf.function(function, autograph=False).get_concrete_function(*specs).graph.as_graph_def()


def parsed(text):
    return text_format.Parse(text, tf.compat.v1.GraphDef())


def calls(count, fan_out=1, last=""):
    """A graph that calls f0, which calls f1, and so on."""
    functions = []
    for index in range(count):
        called = f"f{index + 1}" if index + 1 < count else last or "NoOp"
        body = "".join(f'node_def {{ name: "n{i}" op: "{called}" }}' for i in range(fan_out))
        functions.append(f'function {{ signature {{ name: "f{index}" }} {body} }}')
    return parsed(f'node {{ name: "top" op: "f0" }} library {{ {" ".join(functions)} }}')


def test_outputs_have_the_dtypes_and_counts_that_tensorflow_gives(tf1):
    x = tf1.placeholder(tf.float64, [None, 6], name="x")
    tf.unique(tf.split(x, 3, axis=1)[2][0])
    tf.identity_n([x, tf.shape(x)])
    tf1.Variable(1, use_resource=False)
    live = tf1.get_default_graph()
    graph = flatten(live.as_graph_def(add_shapes=True)).graph
    assert list(graph.nodes) == [op.name for op in live.get_operations()]
    for op in live.get_operations():
        assert graph.nodes[op.name].outputs == tuple(
            TensorSpec(tensor.dtype.base_dtype.name, tuple(tensor.shape)) for tensor in op.outputs
        )
        assert [str(tensor) for tensor in graph.nodes[op.name].inputs] == [
            t.name for t in op.inputs
        ]


def test_attributes_that_were_left_out_have_their_defaults():
    graph = flatten(parsed('node { name: "s" op: "Shape" }')).graph
    assert graph.nodes["s"].attrs == {"out_type": "int32"}
    assert graph.nodes["s"].outputs == (TensorSpec("int32"),)


@pytest.mark.parametrize(("producer", "shape"), [(21, None), (22, ())])
def test_an_empty_placeholder_shape_once_meant_unknown(producer, shape):
    text = 'node { name: "x" op: "Placeholder" attr { key: "shape" value { shape {} } } }'
    graph = flatten(parsed(f"{text} versions {{ producer: {producer} }}")).graph
    assert graph.spec(TensorRef("x")).shape == shape


def test_an_unknown_op_has_a_problem_and_as_many_outputs_as_are_used():
    graph_def = parsed('node { name: "a" op: "Weird" } node { name: "b" op: "Neg" input: "a:2" }')
    node = flatten(graph_def).graph.nodes["a"]
    assert (node.problem, len(node.outputs)) == ("TensorFlow has no op called Weird.", 3)


def test_each_call_of_a_function_is_opened_in_place():
    @tf.function(autograph=False)
    def ranked(values):
        return tf.math.top_k(tf.stack([values, values]), name="top").indices

    flat = flatten(traced(lambda x: (ranked(x), ranked(-x)), SCALAR))
    graph = flat.graph
    for call, passed in (("PartitionedCall", "x"), ("PartitionedCall_1", "Neg")):
        region = graph.regions[call]
        assert (region.kind, region.node, region.label) == (RegionKind.CALL, call, "ranked")
        assert graph.nodes[call].region == ""
        assert region.arguments == (f"{call}/values",)
        assert graph.nodes[f"{call}/values"].inputs == (TensorRef(passed),)
        assert graph.nodes[region.results[0].node].inputs == (TensorRef(f"{call}/top", 1),)
        assert flat.origins[f"{call}/top"][1] == "top"
        assert flat.definitions[f"{call}/top"].op == "TopKV2"


def test_a_write_that_no_result_needs_is_an_effect():
    count = tf.Variable(0.0)

    @tf.function(autograph=False)
    def bump(x):
        count.assign_add(x)
        return x

    graph = flatten(traced(lambda x: bump(x), SCALAR)).graph
    (region,) = graph.regions.values()
    assert [graph.nodes[name].op for name in region.effects] == ["AssignAddVariableOp"]


def test_a_cond_inside_a_loop_is_named_without_repeats():
    def collatz(x):
        def step(n):
            return [tf.cond(n % 2 > 0, lambda: 3 * n + 1, lambda: n / 2)]

        return tf.while_loop(lambda n: n > 1, step, [x])

    graph = flatten(traced(collatz, SCALAR)).graph
    assert {name: (region.kind, region.parent) for name, region in graph.regions.items()} == {
        "while": (RegionKind.LOOP, ""),
        "while/cond": (RegionKind.CONDITION, "while"),
        "while/body": (RegionKind.BODY, "while"),
        "while/body/cond": (RegionKind.CHOICE, "while/body"),
        "while/body/cond/true": (RegionKind.BRANCH, "while/body/cond"),
        "while/body/cond/false": (RegionKind.BRANCH, "while/body/cond"),
    }
    assert graph.nodes["while/body/cond/true/mul"].region == "while/body/cond/true"
    assert graph.regions["while/body/cond/true"].index == 1
    assert graph.regions["while/body/cond"].predicate == TensorRef("while/body/Greater")
    assert graph.regions["while"].predicate == graph.regions["while/cond"].results[0]


def test_a_node_keeps_the_name_that_tensorflow_gave_to_its_result():
    with tf.Graph().as_default() as live:
        x = tf.constant(4.0, name="x")
        tf.cond(x > 0, lambda: tf.divide(x, 2, name="halved"), lambda: tf.abs(x, name="layer_0"))
    flat = flatten(live.as_graph_def())
    assert flat.origins["cond/true/halved"][1] == "halved_0"
    assert "cond/false/layer_0" in flat.graph.nodes


def test_a_case_has_a_branch_for_each_index():
    branches = [lambda value=value: tf.constant(value) for value in range(3)]
    graph = flatten(
        traced(lambda i: tf.switch_case(i, branches), tf.TensorSpec([], tf.int32))
    ).graph
    (choice,) = (region for region in graph.regions.values() if region.node)
    assert [(r.name, r.index, r.label) for r in graph.functions_of[choice.node]] == [
        (f"{choice.name}/case_{index}", index, f"case {index}") for index in range(3)
    ]


def test_an_inner_name_gives_way_to_one_of_the_graph():
    graph_def = calls(1)
    graph_def.node.add(name="top/n0", op="NoOp")
    graph = flatten(graph_def).graph
    assert (graph.nodes["top/n0"].region, graph.nodes["top/n0_1"].region) == ("", "top")


def test_the_function_of_a_dataset_stays_closed():
    graph_def = traced(lambda: tf.data.Dataset.range(3).map(lambda i: i * 2).get_single_element())
    assert graph_def.library.function
    assert not flatten(graph_def).graph.regions


def test_marks_find_the_right_use_of_a_function_that_is_called_twice():
    def function(name):
        return f"""function {{
            signature {{ name: "{name}" input_arg {{ name: "a" type: DT_FLOAT }}
                         output_arg {{ name: "r" type: DT_FLOAT }} }}
            node_def {{ name: "neg" op: "Neg" input: "a" }}
            ret {{ key: "r" value: "neg:y:0" }} }}"""

    graph_def = parsed(f"""
        node {{ name: "x" op: "Placeholder" }}
        node {{ name: "first" op: "f" input: "x" }}
        node {{ name: "second" op: "f" input: "first" }}
        node {{ name: "back_second" op: "g" input: "x" }}
        node {{ name: "back_first" op: "g" input: "back_second" }}
        library {{ {function("f")} {function("g")} }}""")
    forward, backward = (item.node_def[0] for item in graph_def.library.function)
    line = SourceLine("model.py", 3)
    marks.write(forward, Marks(source=line, gradients=[GradientMark(0, Place("a", "g"))]))
    marks.write(backward, Marks(backward=True, forward=Place("neg", "f")))
    marks.write(graph_def.node[3], Marks(backward=True, forward=Place("second")))
    marks.write(graph_def.node[4], Marks(backward=True, forward=Place("first")))
    graph = flatten(graph_def).graph
    for call in ("first", "second"):
        assert graph.nodes[f"{call}/neg"].source == line
        assert graph.nodes[f"back_{call}/neg"].forward == f"{call}/neg"
        assert graph.nodes[f"back_{call}/a"].phase is Phase.BACKWARD
        (link,) = graph.gradients_of[f"{call}/neg"]
        assert link.values == TensorRef(f"back_{call}/a")


@pytest.mark.parametrize(
    ("graph_def", "cause"),
    [
        ('node { name: "a" op: "NoOp" } node { name: "a" op: "NoOp" }', "both named a"),
        ('node { op: "NoOp" }', "has no name"),
        ('node { name: "a" op: "Neg" input: "gone" }', "from gone, but no node has that name"),
        ('node { name: "a" op: "NoOp" input: "^gone" }', "from gone, but no node has that name"),
        (
            'node { name: "a" op: "Neg" } node { name: "b" op: "Neg" input: "a:1" }',
            "no such output",
        ),
        ('node { name: "a" op: "Neg" input: "a" }', "not a while loop: a → a"),
        (
            'node { name: "a" op: "Merge" input: "b" } node { name: "b" op: "Neg" input: "^a" }',
            "not a while loop: a → b → a",
        ),
        (
            'node { name: "a" op: "Split" attr { key: "num_split" value { i: 2000000000 } } }',
            "tensors, which is past the limit",
        ),
        (
            'node { name: "a" op: "Weird" } node { name: "b" op: "Neg" input: "a:2000000000" }',
            "tensors, which is past the limit",
        ),
        (calls(2, last="f0"), r"recursive \(f0 → f1 → f0\)"),
        (calls(limits.NESTING + 1), "nested more than 64 deep"),
        (calls(40, fan_out=2), "and the limit is 500,000"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "library",
)
def test_a_malformed_graph_is_refused_with_its_cause(graph_def, cause):
    with pytest.raises(ModelError, match=cause):
        flatten(parsed(graph_def) if isinstance(graph_def, str) else graph_def)


def test_nesting_up_to_the_limit_is_opened():
    assert len(flatten(calls(limits.NESTING)).graph.regions) == limits.NESTING


def test_a_chain_longer_than_pythons_stack_is_sorted():
    graph_def = parsed('node { name: "n5000" op: "Placeholder" }')
    for index in range(5000):
        graph_def.node.add(name=f"n{index}", op="Neg", input=[f"n{index + 1}"])
    assert len(flatten(graph_def).graph.nodes) == 5001
