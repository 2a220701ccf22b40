import textwrap

import pytest

from tests.worker.loaders.traced.playing import Opened

IMPORTS = "import numpy as np, tensorflow as tf\n"


@pytest.fixture
def script(local_player, tmp_path, monkeypatch):
    """Opens a script. Its first line is added, so the given text begins on line 2."""
    monkeypatch.chdir(tmp_path)

    def open_script(text, **options):
        path = tmp_path / "model.py"
        path.write_text(IMPORTS + textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return Opened(local_player, path, **options)

    return open_script
