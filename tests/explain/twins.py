"""A faulty script and its repaired twin, written as one text with «faulty¦repaired» parts."""

import re
from dataclasses import dataclass
from textwrap import dedent

import pytest

HEAD = "import numpy as np\nimport tensorflow as tf\n"
CONTROL_FLOWS = {"TF1": "", "TF2": "tf.compat.v1.enable_control_flow_v2()"}
_PART = re.compile(r"«(.*?)¦(.*?)»", re.DOTALL)


def play(player, folder, script, name="model.py"):
    """Opens the script, runs its last call to the end, and gives the findings."""
    path = folder / name
    path.write_text(HEAD + dedent(script), encoding="utf-8")
    player.open(path)
    player.wait()
    if player.can_run and not player.shelf.failed:
        player.controls.run()
    findings = player.findings.collect()
    assert not player.problem_details, player.problem_details
    return findings


@dataclass
class Twins:
    name: str
    script: str
    says: tuple[str, ...]
    line: str  # Part of the line that the finding points at.
    op: str | None = None  # Of the node that it points at.

    @property
    def faulty(self):
        return _PART.sub(r"\1", self.script)

    @property
    def repaired(self):
        return _PART.sub(r"\2", self.script)

    def check(self, player, folder, kind):
        self.check_faulty(player, folder, kind)
        assert play(player, folder, self.repaired, "repaired.py") == ()

    def check_faulty(self, player, folder, kind):
        findings = play(player, folder, self.faulty, "faulty.py")
        assert [found.kind for found in findings] == [kind], findings
        found = findings[0]
        for words in self.says:
            assert words in f"{found.message} {found.repair}"
        assert self.line in (HEAD + dedent(self.faulty)).split("\n")[found.source.line - 1]
        if found.node:
            graph = player.model.graphs[found.entry or player.entry.name]
            assert found.node in found.path
            assert set(found.path) <= set(graph.nodes)
        if self.op:
            assert graph.nodes[found.node].op == self.op


def each(*twins):
    return pytest.mark.parametrize("twins", twins, ids=lambda twins: twins.name)


def each_healthy(**scripts):
    return pytest.mark.parametrize("script", scripts.values(), ids=scripts.keys())
