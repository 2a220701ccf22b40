import pytest

from tests.tutor.samples import changed, line_of, write_lesson
from tfviz.tutor.parsing import read_lesson
from tfviz.tutor.verifying import verify


@pytest.mark.parametrize(
    ("old", "new", "at", "says"),
    [
        ("double = 10", "double > 1", "goal: Make", "hold before"),
        ("feed a = 5", "feed a = 6", "goal: Make", "do not hold after the solution. double is 12"),
        ("double = 10", "dubble = 10", "goal: Make", "no tensor named dubble"),
        ("wrong: 3.75", "wrong: 7.5", "question: What will", "listed as wrong"),
        ("when: spare ran", "when: a ran", "question: Does", "Every answer"),
        ("when: spare did not run", "when: run fails", "question: Does", "No answer"),
        ("[[a]] is fed", "{{double}} is fed", "{{double}} is fed", "does not hold"),
        ("wrong: a\n", "wrong: spare\n", "question: Which", "listed as wrong"),
    ],
)
def test_a_step_that_would_not_work_is_reported(old, new, at, says, local_player, tmp_path):
    text = changed(old, new)
    (fault,) = verify(local_player, read_lesson(write_lesson(tmp_path / "l", text)), tmp_path)
    assert (fault.path, fault.line) == (tmp_path / "l" / "lesson.md", line_of(text, at))
    assert says in fault.cause
