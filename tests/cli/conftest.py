import pytest

from tests.local_worker import LocalWorkers
from tfviz.cli import main


@pytest.fixture
def tfviz(capsys, monkeypatch):
    """Gives the exit code, stdout and stderr. The worker runs in this process."""
    monkeypatch.setattr("tfviz.player.shelf.Workers", LocalWorkers)

    def call(*words):
        with pytest.raises(SystemExit) as ended:
            main([str(word) for word in words])
        return ended.value.code, *capsys.readouterr()

    return call
