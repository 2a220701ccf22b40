import pytest

from tfviz.tutor.edits import apply_edits, parse_edits
from tfviz.tutor.faults import LessonError

SCRIPT = "def f():\n    a = 1\n    if b:\n        c = 2\n"


def edited(diff, script=SCRIPT):
    return apply_edits(parse_edits(enumerate(diff.split("\n"), 1)), script)


def test_new_lines_take_the_indentation_of_the_script():
    diff = "- a = 1\n- if b:\n+ if b:\n+     a = 1\n-c = 2\n+c = 3"
    assert edited(diff) == "def f():\n    if b:\n        a = 1\n        c = 3\n"


def test_a_line_that_occurs_twice_is_not_guessed_at():
    with pytest.raises(LessonError, match="more than once"):
        edited("- a = 1\n+ a = 2", SCRIPT * 2)
