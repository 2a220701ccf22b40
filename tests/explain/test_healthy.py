"""Models with nothing wrong raise nothing."""

from importlib import resources

import numpy as np
import pytest

from tests.local_worker import local_player
from tests.test_corpus import WITH_VALUES, arrays, open_case, run

# It hands the result of a Softmax op to SoftmaxCrossEntropyWithLogits.
REAL_FAULTS = {"dl4j_g_09": [("logits", ("Softmax", "Reshape", "SoftmaxCrossEntropyWithLogits"))]}
EXAMPLES = sorted(
    path
    for path in map(str, resources.files("tfviz.resources.examples").iterdir())
    if path.endswith(".py")
)


@pytest.fixture(scope="module")
def player():
    with local_player() as shared:
        yield shared


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.rpartition("examples")[2][1:])
def test_a_built_in_example_raises_nothing(player, example):
    player.open(example)
    player.wait()
    run(player)
    assert player.findings.collect() == ()


@pytest.mark.parametrize("name", WITH_VALUES)
def test_a_model_with_finite_expected_values_raises_nothing(corpus, player, name):
    folder = corpus / name
    expected = arrays(folder, "expected.npz")
    if not all(np.isfinite(value).all() for value in expected.values() if value.dtype.kind == "f"):
        pytest.skip("its expected values are not finite")
    open_case(player, folder)
    player.fetch(expected)
    for key, value in arrays(folder, "feeds.npz").items():
        player.feeds.give(player.add_input(key), value)
    run(player)
    found = [(finding.kind, finding.path) for finding in player.findings.collect()]
    assert found == REAL_FAULTS.get(name, [])
