import pytest

from tfviz.tutor.edits import apply_edits, parse_edits
from tfviz.tutor.faults import LessonError

SCRIPT = "def f():\n    a = 1\n    if b:\n        c = 2\n"


def edited(diff, script=SCRIPT):
    return apply_edits(parse_edits(enumerate(diff.split("\n"), 1)), script)


def test_new_lines_take_the_indentation_of_the_script():
    diff = "- a = 1\n- if b:\n+ if b:\n+     a = 1\n-c = 2\n+c = 3"
    assert edited(diff) == "def f():\n    if b:\n        a = 1\n        c = 3\n"


def test_a_script_that_is_indented_with_tabs_keeps_them():
    script = SCRIPT.replace("    ", "\t")
    assert edited("- c = 2\n+ c = 3", script) == script.replace("2", "3")


def test_a_new_line_may_stand_further_left_than_the_old():
    assert edited("-     c = 2\n+     pass\n+ c = 2").endswith("        pass\n    c = 2\n")


def test_a_line_that_occurs_twice_is_not_guessed_at():
    with pytest.raises(LessonError, match="more than once"):
        edited("- a = 1\n+ a = 2", SCRIPT * 2)
