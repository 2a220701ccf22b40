"""The built-in examples raise nothing. tests/test_corpus.py asks the same of outside models."""

from importlib import resources
from pathlib import Path

import pytest

EXAMPLES = sorted(Path(str(resources.files("tfviz.resources"))).glob("examples/[a-z]*.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_a_built_in_example_raises_nothing(local_player, example):
    local_player.open(example)
    local_player.wait()
    local_player.controls.run()
    assert local_player.findings.collect() == ()
    assert not local_player.problem
