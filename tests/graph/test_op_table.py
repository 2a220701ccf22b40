from tfviz.graph.op_table import op_type


def test_inputs_are_named_one_tensor_at_a_time():
    assert op_type("ConcatV2").input_names({"N": 2}) == ["values[0]", "values[1]", "axis"]
    assert op_type("IdentityN").output_names({"T": ["bool"]}) == ["output[0]"]


def test_an_op_has_its_attributes_and_their_defaults():
    assert op_type("MatMul").attrs["T"] == "type"
    assert op_type("MatMul").defaults["transpose_a"] is False


def test_an_op_that_tensorflow_lacks_has_no_type():
    assert op_type("Weird") is None
