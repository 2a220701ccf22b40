"""Whatever is done to a snapshot, it is either refused or can be used."""

import json
import random
from collections import defaultdict
from contextlib import suppress

import pytest

from tests.recording.snapshot.files import VERSION_1, members_of, pack, settle, signed
from tfviz.errors import ModelError
from tfviz.graph.nodes import TensorRef
from tfviz.player.player import Player
from tfviz.recording.snapshot.contents import CONTENTS, INDEX
from tfviz.recording.snapshot.reading import read_snapshot

MEMBERS = members_of(VERSION_1)
ODD = {
    int: [-2, -1, 0, 1, 7, 65, 10**6, 2**63 - 1],
    str: ["", "loss", "while", "while/body", "cond/true", "Identity", "Switch", "string", "重\n/"],
    float: [-1e308, 0.0, 1e308, None],
    bool: [False, True],
}
ANYTHING = [None, 0, "", [], {}, [[]], ["loss", 0]]


def mutated_bytes(content, draw):
    content = bytearray(content)
    for _ in range(draw.randint(1, 3)):
        # The ends hold the headers, where a change is not caught by a checksum.
        at = draw.choice(
            [draw.randrange(len(content)), draw.randrange(99), -draw.randint(1, 99) * 6]
        )
        at %= len(content)
        content[at : at + draw.choice([0, 1, 1, 1, 9])] = draw.randbytes(draw.choice([0, 1, 1, 4]))
    return bytes(content)


def places_in(value, field, found):
    """By field, so that a rare one is changed as often as the thousand steps."""
    for key in value if isinstance(value, dict) else range(len(value)):
        is_item = field[-1:] in (("nodes",), ("regions",), ("attrs",)) or (
            isinstance(key, int) and len(value) > 7
        )
        inner = (*field, "*" if is_item else key)
        found[inner].append((value, key))
        if isinstance(value[key], dict | list):
            places_in(value[key], inner, found)
    return found


def mutated_json(content, draw):
    root = json.loads(content)
    places = draw.choice(list(places_in(root, (), defaultdict(list)).values()))
    holder, key = draw.choice(places)
    twin, twin_key = draw.choice(places)
    how = draw.random()
    if how < 0.2:
        del holder[key]
    elif how < 0.45:
        holder[key] = json.loads(json.dumps(twin[twin_key]))
    else:
        holder[key] = draw.choice(ODD.get(type(holder[key]), ANYTHING))
    return json.dumps(root).encode()


def use(player):
    """Asks what the window asks."""
    player.findings.collect()
    for move in (player.controls.back, player.controls.step_into, player.controls.run):
        move()
        settle(player)
    keys = []
    for name, node in player.graph.nodes.items():
        player.state(name)
        player.view.folding.leaf_of(name)
        keys += player.recording.input_keys(name, player.cursor)
        for tensor in (TensorRef(name, slot) for slot in range(len(node.outputs))):
            keys += [player.value(tensor), player.old_value(tensor), player.gradients.shown(tensor)]
    for summary in player.tensors.summaries(list(filter(None, dict.fromkeys(keys)))):
        summary.text()


def test_changed_bytes_are_refused_or_change_nothing(tmp_path):
    path, whole = tmp_path / "run.tfviz", read_snapshot(VERSION_1).contents
    for seed in range(150):
        path.write_bytes(mutated_bytes(VERSION_1.read_bytes(), random.Random(seed)))
        with suppress(ModelError):
            assert read_snapshot(path).contents.steps == whole.steps, seed


def mutant(path, seed):
    draw = random.Random(seed)
    name = draw.choice([CONTENTS] * 6 + [INDEX] * 3 + [f"tensors/{draw.randint(1, 6)}.npy"])
    mutate = mutated_json if name.endswith(".json") else mutated_bytes
    return pack(path, signed(MEMBERS | {name: mutate(MEMBERS[name], draw)}))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::SyntaxWarning")
def test_changed_contents_with_new_checksums_are_refused_or_can_be_used(tmp_path):
    seeds, refused = [*range(40), 284, 529], 0  # The last two once broke the folding of a loop.
    with Player() as player:
        for seed in seeds:
            player.open(mutant(tmp_path / f"{seed}.tfviz", seed))
            player.wait(timeout=60)
            if player.problem.startswith("Cannot open"):
                refused += 1
            else:
                use(player)
    assert 10 < refused < 32
