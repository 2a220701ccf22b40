import re

from tfviz.explain.op_notes import op_note, written_notes
from tfviz.graph.op_table import op_type


def test_every_note_is_about_a_real_op_and_names_only_inputs_that_it_has():
    assert len(written_notes()) > 150
    for op, note in written_notes().items():
        positions = [int(position) for position in re.findall(r"\{(\d)\}", note.did)]
        assert op == "_Arg" or max(positions, default=-1) < len(op_type(op).inputs), op


def test_an_op_without_a_note_is_described_from_its_definition():
    assert op_note("LRN") == (
        "Takes input, and gives output. Attributes: depth_radius, bias, alpha, beta."
    )


def test_an_op_that_tensorflow_lacks_is_said_to_be_unknown():
    assert "does not come with this op" in op_note("Weird")
