"""The commands on a snapshot, each in a real process in which TensorFlow cannot start."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.recording.snapshot.files import VERSION_1
from tfviz.cli import main

# Python runs this as it starts: in the command, and in every process that the command begins.
TRIPWIRE = """
import os, sys

def watch(event, details):
    if event == "import" and details[0].startswith("tensorflow"):
        open(os.environ["TRIPPED"], "w").close()
        os._exit(3)

sys.addaudithook(watch)
"""
COMMANDS = """
import json, sys
from tfviz.cli import main
for words in json.loads(sys.argv[1]):
    try:
        main(words)
    except SystemExit as end:
        if end.code:
            raise
"""


def without_tensorflow(folder, *commands):
    (folder / "tripwire").mkdir()
    (folder / "tripwire" / "sitecustomize.py").write_text(TRIPWIRE)
    paths = {"PYTHONPATH": str(folder / "tripwire"), "TRIPPED": str(folder / "tripped")}
    return subprocess.run(
        [sys.executable, "-c", COMMANDS, json.dumps(commands)],
        cwd=folder,
        env=os.environ | paths,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def test_every_command_works_without_the_model_and_without_tensorflow(tmp_path):
    shutil.copy(VERSION_1, tmp_path / "a.tfviz")
    done = without_tensorflow(
        tmp_path,
        *(["export", "a.tfviz", "-o", name] for name in ("b.svg", "b.dot", "b.tfviz")),
        *([command, "b.tfviz", "--json"] for command in ("info", "run", "explain")),
    )
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "tripped").exists()
    info, run, explain = map(json.loads, done.stdout.splitlines()[-3:])
    assert [item["name"] for item in info["entries"][0]["inputs"]] == ["rows", "words"]
    values = {item["name"]: item["value"] for item in run["outputs"] + run["variables"]}
    assert (values["loss"], values["scale"], values["words"][1]) == (40, -3, "重み!")
    assert [(found["kind"], found["node"]) for found in explain["findings"]] == [
        ("not-finite", "log")
    ]
    assert ">loss<" in (tmp_path / "b.svg").read_text(encoding="utf-8")
    assert "while/body/mul" in (tmp_path / "b.dot").read_text(encoding="utf-8")


def test_the_tripwire_does_catch_a_worker_that_starts_tensorflow(tmp_path):
    done = without_tensorflow(tmp_path, ["run", str(VERSION_1.with_name("version_1_model.py"))])
    assert done.returncode == 1
    assert (tmp_path / "tripped").exists()


def run(capsys, *words):
    with pytest.raises(SystemExit) as ended:
        main(["run", str(VERSION_1), *map(str, words)])
    return ended.value.code, *capsys.readouterr()


@pytest.mark.parametrize("words", [["--feed", "rows=[0, 1]"], ["--repeat", "2"]])
def test_feeds_and_further_runs_are_refused(capsys, words):
    code, out, errors = run(capsys, *words)
    assert (code, out) == (1, "")
    assert "version_1.tfviz is a snapshot of one run. Open the model" in errors


def test_any_recorded_tensor_can_be_fetched(capsys):
    code, out, _ = run(capsys, "--fetch", "Gather")
    assert code == 0
    assert out.splitlines()[-1] == "Gather = [[1 2] [5 6]]  (float32 [2, 2])"


def test_an_output_that_was_too_large_shows_its_summary_and_is_not_saved_in_silence(
    capsys, tmp_path
):
    assert "large = [100] 0 … 99. The snapshot keeps only a summary" in run(capsys)[1]
    code, _, errors = run(capsys, "--save", tmp_path / "out.npz")
    assert code == 0
    assert "large is not in out.npz. The snapshot keeps only a summary" in errors
