import pytest

from tests.tutor.samples import SCRIPT, write_lesson
from tfviz import limits
from tfviz.tutor.copies import Copies
from tfviz.tutor.faults import LessonError
from tfviz.tutor.parsing import read_lesson


@pytest.fixture
def lesson(tmp_path):
    return read_lesson(write_lesson(tmp_path / "doubling"))


def script_at(step, lesson, home):
    copies = Copies(lesson, home)
    copies.turn_to(step)
    return copies.folder / "model.py"


def test_an_edit_waits_in_its_own_step(lesson, tmp_path):
    script_at("Repair", lesson, tmp_path).write_text("mine")
    assert script_at("Predict", lesson, tmp_path).read_text() == SCRIPT
    assert script_at("Repair", lesson, tmp_path).read_text() == "mine"
    assert (lesson.folder / "model.py").read_text() == SCRIPT


def test_a_reset_edit_does_not_come_back(lesson, tmp_path):
    script_at("Repair", lesson, tmp_path).write_text("mine")
    script_at("Predict", lesson, tmp_path)
    script_at("Repair", lesson, tmp_path)
    Copies(lesson, tmp_path).reset()
    script_at("Predict", lesson, tmp_path)
    assert script_at("Repair", lesson, tmp_path).read_text() == SCRIPT


def test_the_authors_new_script_is_used_and_the_old_edit_kept(lesson, tmp_path):
    old = script_at("Repair", lesson, tmp_path)
    old.write_text("mine")
    (lesson.folder / "model.py").write_text("new")
    assert (script_at("Repair", lesson, tmp_path).read_text(), old.read_text()) == ("new", "mine")


def test_data_files_are_copied_too(lesson, tmp_path):
    (lesson.folder / "data").mkdir()
    (lesson.folder / "data" / "rows.csv").write_text("1,2")
    assert (script_at("Predict", lesson, tmp_path).parent / "data/rows.csv").read_text() == "1,2"


def test_a_huge_folder_is_refused(lesson, tmp_path):
    with (lesson.folder / "video").open("wb") as stream:
        stream.truncate(limits.LESSON_FOLDER_BYTES)
    with pytest.raises(LessonError, match="past the limit"):
        Copies(lesson, tmp_path)
