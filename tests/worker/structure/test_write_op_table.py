import msgspec
import tensorflow as tf

from tfviz.graph import op_table
from tfviz.worker.structure import op_types
from tfviz.worker.structure.attributes import DTYPES
from tfviz.worker.structure.write_op_table import write


def test_the_table_is_what_the_installed_tensorflow_gives(tmp_path):
    write(tmp_path / "ops.json")
    fresh = msgspec.json.decode((tmp_path / "ops.json").read_bytes())["ops"]
    # Which other ops are registered depends on the build and on what has been imported.
    public = [name for name in dir(tf.raw_ops) if name in fresh]
    assert len(public) > 1400
    for name in public:
        assert op_table.op_type(name) == msgspec.convert(fresh[name], op_table.OpType)


def test_dtypes_are_numbered_as_tensorflow_numbers_them():
    assert [tf.as_dtype(number).name for number in range(1, len(DTYPES))] == list(DTYPES[1:])


def test_an_op_that_only_the_running_tensorflow_knows_is_found_there(monkeypatch):
    expected = op_table.op_type("MatMul")
    monkeypatch.setattr(op_table, "op_type", lambda op: None)
    assert op_types.find("MatMul") == expected
    assert op_types.find("Weird") is None
