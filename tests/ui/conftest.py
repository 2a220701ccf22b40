from pathlib import Path

import psutil
import pytest

from tests.ui.bench import Bench
from tests.ui.user import REGRESSION, User
from tfviz.player.player import Player
from tfviz.ui.look import look


@pytest.fixture(scope="session")
def gallery_player(qapp):
    """One real worker for all tests of the side panels."""
    look().apply("light")
    with Player() as player:
        player.open(Path(__file__).with_name("gallery.py"))
        player.wait(timeout=120)
        assert player.can_run, player.problem
        yield player


@pytest.fixture
def bench(gallery_player, qtbot):
    made = Bench(gallery_player, qtbot)
    yield made
    made.clear()


@pytest.fixture
def own_folders(tmp_path, monkeypatch):
    """Keeps the lessons' progress out of the real user's folders."""
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "data")


@pytest.fixture
def user(qtbot, local_player, tmp_path, own_folders):
    """At the welcome page of a window whose worker runs in this process."""
    user = User(qtbot, local_player, tmp_path)
    yield user
    user.quit()


@pytest.fixture
def regression(user):
    """With a copy of the linear regression example open."""
    user.open(user.write("model.py", REGRESSION.read_text()))
    return user


@pytest.fixture
def remote_user(qtbot, tmp_path, own_folders):
    """With real worker processes, none of which may outlive the window."""
    before = set(psutil.Process().children(recursive=True))
    with Player(interactive=True) as player:
        user = User(qtbot, player, tmp_path)
        yield user
        user.quit()
    assert set(psutil.Process().children(recursive=True)) <= before
