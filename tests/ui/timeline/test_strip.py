from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tfviz.graph.graph import Graph
from tfviz.graph.nodes import Node, Phase
from tfviz.recording.recording import Recording
from tfviz.recording.steps import Step
from tfviz.ui.timeline.phases import PHASES, StepPhases


def test_dragging_along_the_timeline_runs_ops_and_goes_back(regression):
    pane = regression.window.timeline
    strip, planned = pane.strip, regression.player.recording.planned
    phases = [PHASES[code] for code, _ in groupby(strip.phases.sample(len(planned)))]
    assert phases == [Phase.FORWARD, Phase.BACKWARD, Phase.UPDATE]

    loss = planned.index("loss")
    QTest.mousePress(strip, Qt.LeftButton, pos=strip.cell(len(planned) - 1).center().toPoint())
    regression.settle()
    assert regression.value("W") == "-0.22"
    QTest.mouseMove(strip, strip.cell(loss).center().toPoint())
    QTest.mouseRelease(strip, Qt.LeftButton)
    regression.settle()
    assert regression.value("W") == "0.3"
    assert "23.66" in pane.sentence.text()
    assert pane.count.text() == f"op {loss + 1} of {len(planned)}"

    regression.press("Ctrl+2", "Left")
    assert regression.value("loss") is None
    regression.press("Home")
    assert regression.player.cursor == 0


def test_a_long_loop_takes_its_share_of_the_strip_ahead_of_what_is_to_come():
    nodes = {phase.value: Node(phase.value, "NoOp", phase=phase) for phase in Phase}
    recording = Recording(Graph(nodes), list(nodes))
    phases = StepPhases(recording)
    for node in ("forward", "backward"):
        recording.extend([Step(node)] * 50_000)
        phases.catch_up()
    assert phases.total == 100_001
    assert phases.node(100_000) == "update"
    assert phases.sample(4) == [0, 0, 1, 1]
